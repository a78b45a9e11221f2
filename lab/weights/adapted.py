"""Load any other architecture with transformers: safetensors only, and no remote code."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import nn

from lab.errors import LabError, ModelError, quoted
from lab.models.adapter import AdaptedWordHead, Adapter
from lab.models.backbone import Batch
from lab.text.tokenizer import PieceTokenizer
from lab.weights.adapter_family import adapter_for, loader_for
from lab.weights.aligned import align_in_memory, aligned_folder
from lab.weights.files import ROLES
from lab.weights.published import misfit

_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


def load_adapted(
    folder: Path, config: Mapping[str, Any], name: str
) -> tuple[Adapter, PieceTokenizer, dict[str, nn.Module]]:
    kind = config.get("model_type")
    if not isinstance(kind, str) or kind not in transformers.CONFIG_MAPPING:
        raise ModelError(
            f"{name} is of a kind ({quoted(kind)}) that transformers has no code for, and code "
            "from elsewhere is never run: choose another model."
        )
    try:
        with _quiet():
            return _load(folder, name)
    except LabError:
        raise
    except Exception as error:
        raise ModelError(
            f"{name} could not be loaded ({quoted(error, 160)}): choose a text encoder or decoder."
        ) from error


def _load(folder: Path, name: str) -> tuple[Adapter, PieceTokenizer, dict[str, nn.Module]]:
    config = transformers.AutoConfig.from_pretrained(folder, **_LOCAL)
    loader, causal = loader_for(config)
    whole, report = loader.from_pretrained(
        aligned_folder(folder),
        config=config,
        attn_implementation="eager",  # the only one that returns its weights
        dtype=torch.float32,
        use_safetensors=True,
        ignore_mismatched_sizes=True,  # to report them ourselves
        output_loading_info=True,
        **_LOCAL,
    )
    align_in_memory([*whole.parameters(), *whole.buffers()])
    absent = _check_weights(whole, report, name)

    theirs: Any = transformers.AutoTokenizer.from_pretrained(folder, **_LOCAL)
    if len(theirs) <= len(theirs.all_special_ids) + 1:
        raise ModelError(f"{folder} has no tokenizer: save the model's tokenizer there too.")
    roles = {role: token for role in ROLES if (token := getattr(theirs, f"{role}_token", None))}
    tokenizer = PieceTokenizer(theirs.backend_tokenizer, roles)

    backbone = adapter_for(whole, causal=causal, context=_context(whole)).eval()
    if backbone.whole_config is not None:
        warnings.warn(f"{name} has an encoder and a decoder: this is its encoder.", stacklevel=5)
    ids = torch.tensor([tokenizer.encode("A short trial.").ids])
    with torch.inference_mode():
        states = backbone(Batch(ids)).states[-1]
        head = None if absent or whole is whole.base_model else _word_head(whole, ids, states)
    return backbone, tokenizer, {"lm": head} if head else {}


def _check_weights(whole: Any, report: Mapping[str, Any], name: str) -> set[str]:
    """transformers fills what is missing with random numbers. Return what the head lacks."""
    absent = {*report["missing_keys"], *(entry[0] for entry in report["mismatched_keys"])}
    absent = {key for key in absent if "pooler" not in key}
    if whole.config.is_encoder_decoder:  # the decoder is not used
        absent = {key for key in absent if not key.startswith("decoder.")}
    prefix = "" if whole is whole.base_model else whole.base_model_prefix + "."
    if needed := sorted(key for key in absent if key.startswith(prefix)):
        raise misfit(name, f"{needed[0]} is missing or has another shape")
    unexpected = [key for key in report["unexpected_keys"] if not key.startswith("decoder.")]
    if any(f".{whole.config.num_hidden_layers}." in key for key in unexpected):
        raise misfit(name, "there are more layers than it says")
    return absent


def _context(whole: Any) -> int | None:
    positions: int | None = getattr(whole.config, "max_position_embeddings", None)
    if positions is not None and positions < 1:  # XLNet's way to say that it has no limit
        return None
    table = getattr(getattr(whole.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)  # RoBERTa counts positions from after it
    return positions if positions is None or padding is None else positions - padding - 1


def _word_head(whole: Any, ids: torch.Tensor, states: torch.Tensor) -> nn.Module | None:
    """The head alone, if that gives what the whole model gives."""
    head = AdaptedWordHead(whole)
    try:
        agrees = torch.allclose(head(states), whole(input_ids=ids).logits, atol=1e-3)
    except (AttributeError, TypeError, ValueError):
        return None
    return head if agrees else None


@contextmanager
def _quiet() -> Iterator[None]:
    logging = transformers.utils.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
