"""Putting a task's head on a backbone."""

import statistics
from typing import Any, cast

import torch

from lab.data.rows import Examples
from lab.downstream.head import TaskHead
from lab.downstream.shape import TASK, Kind, Pooling, TaskShape
from lab.errors import ModelError
from lab.finetuning.backbones import copy_of, word_vectors
from lab.finetuning.settings import Tuning, takes_markers
from lab.model import Model
from lab.progress import Progress
from lab.training.objective import TrainingError
from lab.weights.loading import load

_LONGEST_QUESTION_ROW, _LONGEST_ROW, _LONGEST_DOCUMENT = 384, 512, 1400  # BERT's twice; ULMFiT's
_CONCAT_HIDDEN, _HIDDEN = 50, 128
_MOST_VECTORS = 50_000


def assemble(
    parent: Model, strategy: str, tuning: Tuning, train: Examples, progress: Progress
) -> Model:
    """A new model. Seed torch first."""
    marked, rows = takes_markers(parent, strategy), 0
    if marked:
        rows = len(parent.backbone.embedding_table())
    model = copy_of(
        parent, fresh=strategy == "scratch", dropout=tuning.dropout, new_tokens=3 * marked
    )
    words, vectors = _static_vectors(tuning, progress)
    kind = cast(Kind, train.task)
    is_similarity = kind == "regression" and marked
    both_orders = is_similarity if tuning.both_orders is None else tuning.both_orders
    is_concat_head = tuning.concat and kind == "classification"
    joins_vectors = kind in ("roles", "coreference")
    shape = TaskShape(
        **_answers(train),
        **_input(model, tuning),
        length=_length(model, tuning, kind),
        markers=(rows, rows + 1, rows + 2) if marked else (),
        both_orders=both_orders and train.has_pairs,
        last_piece="causal" in model.offers,
        words=tuple(words),
        word_width=vectors.shape[1],
        lstm_width=tuning.lstm_width if tuning.head == "bilstm" else 0,
        pooling=_pooling(model, strategy, tuning, marked),
        hidden=_CONCAT_HIDDEN if is_concat_head else _HIDDEN if joins_vectors else 0,
        batch_norm=is_concat_head,
        dropout=tuning.dropout,
    )
    model.heads[TASK] = head = TaskHead(model.backbone, shape).eval()
    if head.lstm and words:  # as large as the normalised states; row 0 is for unknown words
        head.lstm.vectors.weight[0], head.lstm.vectors.weight[1:] = 0, vectors / vectors.std()
    return model


def check_fits(parent: Model, strategy: str, tuning: Tuning) -> None:
    """Refuse the settings that this model cannot follow."""
    context = parent.backbone.context
    if tuning.length and context and tuning.length > context:
        raise TrainingError(f"{parent.name} reads at most {context:,} tokens: lower length.")
    has_next_word = takes_markers(parent, strategy) and "lm" in parent.offers
    if tuning.auxiliary and not (has_next_word and tuning.layers != "none"):
        raise TrainingError(
            "The auxiliary loss needs a GPT that is being trained: set auxiliary to 0."
        )
    if tuning.layers == "none" and strategy != "frozen":
        raise TrainingError("With no layers read, none can be trained: choose the strategy frozen.")
    _check_lora(strategy, tuning)


def _check_lora(strategy: str, tuning: Tuning) -> None:
    if strategy != "lora":
        for name in ("rank", "alpha", "targets"):
            if getattr(tuning, name) is not None:
                raise TrainingError(
                    f"The setting {name} is LoRA's: leave it out, or choose the strategy lora."
                )
        return
    for name in ("rank", "alpha"):
        tuning.require(name, getattr(tuning, name) is not None, "more than 0")
    if tuning.lm_epochs or tuning.new_words:
        raise TrainingError(
            "LoRA keeps the pretrained weights and words as they are: "
            "leave out lm_epochs and new_words, or choose another strategy."
        )


def _answers(train: Examples) -> dict[str, Any]:
    found: dict[str, Any] = {"kind": train.task}
    if train.task in ("classification", "regression"):
        found["pairs"] = train.has_pairs
    if train.task == "regression":
        values = [row.value or 0.0 for row in train]
        found |= {"centre": statistics.fmean(values), "spread": statistics.pstdev(values) or 1.0}
    elif train.task == "questions":
        found["abstains"] = not all(row.answers for row in train)
    elif train.task != "choice":
        found["labels"] = train.labels
    return found


def _input(model: Model, tuning: Tuning) -> dict[str, Any]:
    depth, _, width = model.read("a", attention=False).states.shape
    is_top = tuning.layers == "top"
    width = (model.backbone.top_width or width) if is_top else width
    chunk = tuning.chunk if is_top and "chunks" in model.offers else None
    return {"layers": tuning.layers, "depth": depth, "width": width, "chunk": chunk}


def _length(model: Model, tuning: Tuning, kind: Kind) -> int:
    context = model.backbone.context
    usual = _LONGEST_QUESTION_ROW if kind == "questions" else _LONGEST_ROW
    if tuning.chunk and "chunks" in model.offers:
        usual = _LONGEST_DOCUMENT
    return tuning.length or min(usual, context or usual)


def _pooling(model: Model, strategy: str, tuning: Tuning, marked: bool) -> Pooling:
    if tuning.concat:
        return "concat"
    if strategy == "frozen" or tuning.head == "bilstm" or tuning.layers == "mix":
        return "mean"
    if marked:
        return "last"
    return "first" if "cls" in model.tokenizer.roles and "causal" not in model.offers else "mean"


def _static_vectors(tuning: Tuning, progress: Progress) -> tuple[list[str], torch.Tensor]:
    if tuning.head != "bilstm" or tuning.vectors is None:
        return [], torch.empty(0, 0)
    source = load(tuning.vectors, device="cpu", progress=progress)
    if "context" in source.offers:
        raise ModelError(f"{source.name} is no table of word vectors: give word2vec's or GloVe's.")
    return word_vectors(source, _MOST_VECTORS)
