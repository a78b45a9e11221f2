"""A private copy of a model to train: with its weights or fresh ones, and with further tokens."""

import hashlib
import uuid
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lab.errors import ModelError
from lab.model import Model, Origin
from lab.models.static import Static
from lab.models.word2vec import Word2Vec, Word2VecShape
from lab.pretraining.tokenizers import word_tokenizer
from lab.storage import fingerprint
from lab.text.tokenizer import PieceTokenizer, WordTokenizer
from lab.text.words import fold
from lab.weights.alterations import require_stock_call
from lab.weights.copies import change_settings, draw_afresh, private_copy
from lab.weights.networks import ADAPTER, describe, whole

# ULMFiT's classifier, where the setting `dropout` is 0.4.
_ULMFIT_DROPOUTS = {"embedding": 0.05, "input": 0.4, "weight": 0.5, "hidden": 0.3, "output": 0.4}


def small_noise(table: Tensor, rows: int) -> Tensor:
    return 0.02 * torch.randn(rows, *table.shape[1:])


def mean_row(table: Tensor, rows: int) -> Tensor:
    return table.mean(dim=0).expand(rows, *table.shape[1:])


def copy_of(
    parent: Model,
    *,
    fresh: bool = False,
    dropout: float | None = None,
    new_tokens: int = 0,
    new_rows: Callable[[Tensor, int], Tensor] = small_noise,
) -> Model:
    """It keeps what the user has replaced or frozen, and leaves behind any task."""
    model = private_copy(parent)
    model.origin = Origin(parent.name, uuid.uuid4().hex)
    described = describe(model)
    settings = described["settings"]
    changes: dict[str, Any] = {} if dropout is None else _dropouts(settings, dropout)
    if new_tokens and described["family"] == ADAPTER:
        rows = len(parent.backbone.embedding_table()) + new_tokens
        changes["config"] = settings["config"] | {"vocab_size": rows}
    elif new_tokens:
        changes["vocabulary"] = settings["vocabulary"] + new_tokens
    change_settings(model, changes, _empty_rows if fresh else new_rows)
    if fresh:
        draw_afresh(model)
    return model


def _empty_rows(table: Tensor, rows: int) -> Tensor:
    return table.new_zeros(rows, *table.shape[1:])


def _dropouts(settings: dict[str, Any], dropout: float) -> dict[str, float]:
    if "weight_dropout" in settings:
        return {f"{name}_dropout": rate * dropout / 0.4 for name, rate in _ULMFIT_DROPOUTS.items()}
    return {"dropout": dropout} if "dropout" in settings else {}


def identity_of(model: Model) -> str:
    """It changes with any weight or token, and with what is frozen, where a fingerprint samples."""
    assert isinstance(model.tokenizer, PieceTokenizer)
    digest = hashlib.sha256()
    for name, parameter in whole(model.backbone, model.heads).named_parameters():
        digest.update(f"{name} {parameter.requires_grad}".encode())
        digest.update(parameter.detach().float().cpu().contiguous().numpy().data)
    return fingerprint(describe(model), model.tokenizer.backend.get_vocab(), digest.hexdigest())


def storable(model: Model) -> Model:
    """A bare table of vectors becomes a word2vec model, which a run can hold."""
    if type(model.backbone) is not Static:
        if "context" not in model.offers and "characters" in model.offers:
            raise ModelError(f"{model.name} is only a part of a model: leave out “static:”.")
        return model
    require_stock_call(model.backbone, Static, "start from the vectors as they were loaded")
    table, tokenizer = model.backbone.embedding_table().detach().cpu(), model.tokenizer
    if isinstance(tokenizer, WordTokenizer):
        words, vectors = word_vectors(model)
        tokenizer = word_tokenizer(words)
        table = torch.zeros(len(tokenizer), table.shape[1])
        table[[tokenizer.backend.token_to_id(word) for word in words]] = vectors
    backbone = Word2Vec(Word2VecShape(*table.shape))
    backbone.table.data = table
    backbone.requires_grad_(model.backbone.embedding_table().requires_grad)
    return Model(backbone, tokenizer, {}, model.origin)


def word_vectors(model: Model, most: int | None = None) -> tuple[list[str], Tensor]:
    """Its words in lower case, each with the vector of its commonest spelling."""
    rows: dict[str, int] = {}
    special = model.tokenizer.special_ids
    for number in range(len(model.tokenizer))[:most]:
        if number not in special:
            rows.setdefault(fold(model.tokenizer.token(number)), number)
    return list(rows), model.backbone.embedding_table().detach().cpu()[list(rows.values())]
