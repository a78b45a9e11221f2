"""A model in the formats of other tools: a folder for transformers, or a file of word vectors."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file
from torch import nn

from lab.downstream.answers import head_of
from lab.downstream.shape import TASK
from lab.errors import ModelError
from lab.model import Model
from lab.models.bert import Bert
from lab.models.gpt import Gpt
from lab.models.own_modules import own_module
from lab.storage import written_aside
from lab.text.tokenizer import PieceTokenizer
from lab.weights import published
from lab.weights.alterations import refuse_altered
from lab.weights.loading import load
from lab.weights.networks import ADAPTER, describe, family_of, without_task
from lab.weights.published import Weights

_VECTOR_FILES = (".vec", ".txt", ".bin")
_ACTIVATIONS = {"erf": "gelu", "tanh": "gelu_new"}


def export(
    model: Model | str | os.PathLike[str], path: str | os.PathLike[str], *, backbone: bool = False
) -> None:
    """Save a model in a format that other tools read.

    ```python
    import lab

    lab.export("bert-mini", "my-bert")  # a folder for transformers
    lab.export("word2vec-mini", "my-vectors.vec")  # a file for gensim
    ```

    `model` is a `Model`, or any name or path that `lab.load` takes. The ending of `path` chooses
    the format.

    - A path that ends in `.vec`, `.txt` or `.bin` gets the whole words of any model's embedding
      table, in word2vec's format. That is binary for `.bin`, and text for the other two. The file
      must be new.
    - Any other path becomes a folder that `from_pretrained` in transformers loads, with the
      tokenizer in it. The folder must be new or empty. This works for BERT, GPT and the other
      Transformers, but not for word2vec, ELMo or ULMFiT.

    A fine-tuned model's folder holds its task's head and labels too. Give `backbone=True` to leave
    those out.

    A `LabError` says what to do if transformers has no such model, if you have changed the model's
    modules in Python, or if the path cannot be written. No half-written folder is left behind.
    """
    model = model if isinstance(model, Model) else load(model, device="cpu")
    target = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on "~nobody")
    if target.suffix in _VECTOR_FILES:
        from lab.weights.word2vec import save_vectors

        save_vectors(model, target)
        return
    if family_of(model.backbone) not in ("bert", "gpt", ADAPTER):
        raise ModelError(
            f"transformers has no model like {model.name}: "
            "give a path that ends in .vec to save its word vectors."
        )
    if backbone:
        model = without_task(model)
    if module := own_module(model.backbone):
        raise ModelError(
            f"{module.title} is not in transformers: keep {model.name} as a run, with out=."
        )
    refuse_altered(model, "save its state_dict yourself")
    try:
        if target.exists() and (target.is_file() or any(target.iterdir())):
            raise ModelError(f"{target} exists already: choose a new folder.")
        with written_aside(target.resolve()) as draft:
            draft.mkdir()
            _write_tokenizer(model, draft)
            (_write_with_task if TASK in model.heads else _write_network)(model, draft)
    except (OSError, SafetensorError) as error:
        raise ModelError(
            f"{target} could not be written ({error}): make room, or choose another folder."
        ) from error


def _write_network(model: Model, folder: Path) -> None:
    backbone = model.backbone
    if not isinstance(backbone, Bert | Gpt):
        from lab.weights.adapter_family import their_model

        their_model(model).save_pretrained(folder)
        return
    config, weights = _in_their_names(model)
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")
    if {"causal", "lm"} <= model.offers:  # by default, transformers writes on past a short context
        most = {"max_new_tokens": min(256, backbone.settings.context // 2)}
        (folder / "generation_config.json").write_text(json.dumps(most) + "\n")
    plain = {name: tensor.cpu().contiguous() for name, tensor in weights.items()}
    save_file(plain, folder / "model.safetensors", {"format": "pt"})


def _write_with_task(model: Model, folder: Path) -> None:
    from transformers import PreTrainedTokenizerFast

    from lab.weights.export_heads import their_task_model

    tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
    their_task_model(model, *_in_their_names(model), tokenizer).save_pretrained(folder)


def _in_their_names(model: Model) -> tuple[dict[str, Any], Weights]:
    backbone: Any = model.backbone
    if not isinstance(backbone, Bert | Gpt):
        return describe(model)["settings"]["config"], backbone.network.state_dict()
    config, weights = _bert(backbone, model.heads) if isinstance(backbone, Bert) else _gpt(backbone)
    roles = model.tokenizer.roles
    return config | {f"{role}_token_id": roles.get(role) for role in ("pad", "bos", "eos")}, weights


def _write_tokenizer(model: Model, folder: Path) -> None:
    """The general class reads tokenizer.json as it is; a model's own would rebuild parts of it."""
    tokenizer, backbone = model.tokenizer, model.backbone
    assert isinstance(tokenizer, PieceTokenizer)
    backend, roles = tokenizer.backend, dict(tokenizer.roles)
    shape = head_of(model).shape if TASK in model.heads else None
    if shape and shape.markers:
        from lab.weights.export_heads import with_markers

        backend = with_markers(backend, shape.markers)
        roles.setdefault("pad", shape.markers[0])  # it never ends a row, so it can fill one
    (folder / "tokenizer.json").write_text(backend.to_str(), encoding="utf-8")
    has_segments = isinstance(backbone, Bert) or getattr(backbone, "has_segments", False)
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", *["token_type_ids"] * has_segments, "attention_mask"],
        "model_max_length": shape.length if shape else backbone.context,
        **{f"{role}_token": backend.id_to_token(number) for role, number in roles.items()},
    }
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2) + "\n")


def _bert(bert: Bert, heads: nn.ModuleDict) -> tuple[dict[str, Any], Weights]:
    """transformers has no boundary head, and a leaking head is of no use: they stay behind."""
    settings, architecture = bert.settings, "BertModel"
    weights = _renamed(bert, published.BERT_NAMES, "bert.")
    if "lm" in heads:
        weights |= _renamed(heads["lm"], published.MASKED_WORD_HEAD_NAMES)
        architecture = "BertLMHeadModel" if settings.causal else "BertForMaskedLM"
    if "next_sentence" in heads:
        weights |= _renamed(heads["next_sentence"], published.NEXT_SENTENCE_HEAD_NAMES)
        architecture = "BertForPreTraining" if "lm" in heads else "BertForNextSentencePrediction"
    config = {
        "model_type": "bert",
        "architectures": [architecture],
        "vocab_size": settings.vocabulary,
        "num_hidden_layers": settings.layers,
        "hidden_size": settings.width,
        "num_attention_heads": settings.heads,
        "intermediate_size": settings.feed_forward,
        "max_position_embeddings": settings.context,
        "type_vocab_size": settings.segments,
        "hidden_act": _ACTIVATIONS[settings.gelu],
        "hidden_dropout_prob": settings.dropout,
        "attention_probs_dropout_prob": settings.dropout,
        "layer_norm_eps": settings.norm_epsilon,
        "is_decoder": settings.causal,
    }
    return config, weights


def _gpt(gpt: Gpt) -> tuple[dict[str, Any], Weights]:
    settings = gpt.settings
    names = dict(published.GPT_NAMES)
    config: dict[str, Any] = {
        "vocab_size": settings.vocabulary,
        "n_layer": settings.layers,
        "n_embd": settings.width,
        "n_head": settings.heads,
        "n_positions": settings.context,
        "layer_norm_epsilon": settings.norm_epsilon,
        **dict.fromkeys(("embd_pdrop", "attn_pdrop", "resid_pdrop"), settings.dropout),
    }
    if settings.pre_norm:
        config |= {"model_type": "gpt2", "architectures": ["GPT2LMHeadModel"]}
        config |= {"n_inner": settings.feed_forward}
        config |= {"activation_function": _ACTIVATIONS[settings.gelu]}
    elif settings.feed_forward == 4 * settings.width:
        config |= {"model_type": "openai-gpt", "architectures": ["OpenAIGPTLMHeadModel"]}
        names |= {"tokens": "tokens_embed", "positions": "positions_embed"}
    else:
        raise ModelError(
            "transformers' GPT-1 has a feed-forward layer of four times the width: "
            "train with that, or with pre_norm."
        )
    weights = _renamed(gpt, names, "transformer.")
    for key in [key for key in weights if ".c_attn.query" in key]:  # three projections as one
        parts = [weights.pop(key.replace("query", part)) for part in ("query", "key", "value")]
        weights[key.replace(".query", "")] = torch.cat(parts)
    return config, {key: each.t() if ".c_" in key else each for key, each in weights.items()}


def _renamed(module: nn.Module, names: Mapping[str, str], prefix: str = "") -> Weights:
    own = module.state_dict()
    return {prefix + published.their_name(name, names): tensor for name, tensor in own.items()}
