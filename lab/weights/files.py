"""The files of a model's folder, as transformers saves them: settings, weights and tokenizer."""

import json
from pathlib import Path
from typing import Any

import tokenizers
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer
from tokenizers.implementations.byte_level_bpe import ByteLevelBPETokenizer
from torch import Tensor

from lab.errors import ModelError
from lab.text.tokenizer import PieceTokenizer
from lab.weights.aligned import align_in_memory, aligned_folder
from lab.weights.hub import weight_files

ROLES = ("pad", "unk", "mask", "cls", "sep", "bos", "eos")
_USUAL_ROLES = {
    "bert": {"pad": "[PAD]", "unk": "[UNK]", "mask": "[MASK]", "cls": "[CLS]", "sep": "[SEP]"},
    "gpt2": {"bos": "<|endoftext|>", "eos": "<|endoftext|>"},
    "openai-gpt": {"unk": "<unk>"},
}


def read_settings(file: Path) -> dict[str, Any]:
    """The object in a JSON file, or an empty one if there is no such file."""
    try:
        settings = json.loads(file.read_bytes()) if file.is_file() else {}
    except ValueError:
        settings = None
    if not isinstance(settings, dict):
        raise ModelError(f"{file} is damaged: save or download the model again.")
    return settings


def check_weight_files(folder: Path) -> list[Path]:
    files = weight_files(folder)
    for file in files:
        if not file.is_file():
            raise ModelError(
                f"{folder} has no {file.name}: save the model as safetensors, "
                "since pickled weights can run code and are never loaded."
            )
    return files


def read_weights(folder: Path) -> dict[str, Tensor]:
    """Memory-mapped: nothing is read until it is used, and processes share one copy."""
    weights: dict[str, Tensor] = {}
    files, aligned = check_weight_files(folder), aligned_folder(folder)
    for file in files:
        try:
            weights |= load_file(aligned / file.name)
        except SafetensorError as error:
            raise ModelError(f"{file} is damaged: save or download the model again.") from error
    align_in_memory(weights.values())
    return weights


def read_tokenizer(folder: Path, model_type: str) -> PieceTokenizer:
    settings = read_settings(folder / "special_tokens_map.json")
    settings |= read_settings(folder / "tokenizer_config.json")
    roles = dict(_USUAL_ROLES[model_type])
    for role in ROLES:
        if token := settings.get(f"{role}_token"):
            roles[role] = token["content"] if isinstance(token, dict) else token
    try:
        backend = _backend(folder, model_type, settings)
    except Exception as error:  # the library raises nothing narrower
        raise ModelError(
            f"The tokenizer in {folder} is damaged: save or download the model again."
        ) from error
    if backend is None:
        raise ModelError(f"{folder} has no tokenizer: save the model's tokenizer there too.")
    backend.add_special_tokens([t for t in roles.values() if backend.token_to_id(t) is not None])
    return PieceTokenizer(backend, roles)


def _backend(folder: Path, model_type: str, settings: dict[str, Any]) -> Any:
    if (folder / "tokenizer.json").is_file():
        return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    built: Any
    if model_type == "bert" and (folder / "vocab.txt").is_file():
        built = BertWordPieceTokenizer(
            str(folder / "vocab.txt"),
            lowercase=settings.get("do_lower_case", True),
            strip_accents=settings.get("strip_accents"),
            handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
        )
    elif model_type == "gpt2" and (folder / "vocab.json").is_file():
        built = ByteLevelBPETokenizer(
            str(folder / "vocab.json"),
            str(folder / "merges.txt"),
            add_prefix_space=settings.get("add_prefix_space", False),
        )
    else:
        return None
    added = read_settings(folder / "added_tokens.json")
    built.add_tokens(sorted(added, key=added.__getitem__))
    return tokenizers.Tokenizer.from_str(built.to_str())
