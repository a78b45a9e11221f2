"""What pretraining GPT and BERT have in common: the settings of their shape, and the word loss."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from lab.model import Model
from lab.models.backbone import Backbone
from lab.models.bert import MaskedWordHead
from lab.models.gpt import NextWordHead
from lab.pretraining.recipe import Settings
from lab.training.objective import Objective
from lab.training.word_loss import word_loss
from lab.weights.alterations import runs_as


@dataclass(frozen=True, kw_only=True)
class TransformerTraining(Settings):
    layers: int
    width: int
    heads: int
    feed_forward: int | None = None  # None for four times the width
    length: int  # tokens in a row
    context: int | None = None  # the positions that the model has; None for `length`
    dropout: float = 0.1
    lower: bool = True  # the tokenizer drops capitals and accents
    warm_up: int  # steps, but at most a tenth of the run
    optimiser: Literal["adam", "muon"] = "adam"
    decay: float = 0.01
    clip: float | None = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("layers", "width", "heads", "feed_forward", "clip"):
            self.require(name, (value := getattr(self, name)) is None or value > 0, "more than 0")
        for name in ("warm_up", "decay"):
            self.require(name, getattr(self, name) >= 0, "0 or more")
        self.require("heads", self.width % self.heads == 0, f"a divisor of the width, {self.width}")
        self.require("length", self.length >= 5, "5 or more")
        fits = self.context is None or self.context >= self.length
        self.require("context", fits, f"at least the length, {self.length}")
        self.require("dropout", 0 <= self.dropout < 1, "a number from 0 to below 1")

    def shape(self, vocabulary: int) -> dict[str, Any]:
        """As the networks' own settings name it."""
        return {
            "vocabulary": vocabulary,
            "layers": self.layers,
            "width": self.width,
            "heads": self.heads,
            "feed_forward": self.feed_forward or 4 * self.width,
            "context": self.context or self.length,
            "dropout": self.dropout,
        }

    def shaped_like(self, parent: Backbone) -> Self:
        """A loaded model keeps its shape, its vocabulary and its dropout."""
        vocabulary, width = parent.embedding_table().shape
        own = getattr(parent, "settings", None)  # a network that transformers runs has none
        return replace(
            self,
            vocabulary=vocabulary,
            layers=parent.layers,
            width=width,
            heads=parent.heads if own else 1,
            feed_forward=own.feed_forward if own else None,
            length=min(self.length, parent.context or self.length),
            context=parent.context,
            dropout=own.dropout if own else 0.0,
        )


class TransformerObjective(Objective):
    def __init__(self, model: Model, settings: TransformerTraining, scored: float = 1.0) -> None:
        """`scored` is the share of the tokens at which a word is guessed."""
        super().__init__()
        self.backbone, self.heads = model.backbone, model.heads
        self.rows, self.clip, self._warm_up = settings.batch, settings.clip, settings.warm_up
        # Numbers kept for the backward pass: about 22 vectors and 3 rows of attention in a block.
        block = 22 * settings.width + 3 * model.backbone.heads * settings.length
        token = settings.layers * block + 3 * scored * len(model.tokenizer)
        self.row_bytes = int(4 * settings.length * token)

    def warm_up(self, steps: int) -> int:
        return min(self._warm_up, steps // 10)


def guessing_loss(head: nn.Module, states: Tensor, targets: Tensor) -> Tensor:
    """The summed cross-entropy of `head(states)`, for states (token, width) and targets (token)."""
    if isinstance(head, MaskedWordHead) and runs_as(head, MaskedWordHead):
        return word_loss(head.hidden(states), head.table(), head.bias, targets)
    if isinstance(head, NextWordHead) and runs_as(head, NextWordHead):
        return word_loss(states, head.table(), None, targets)
    return functional.cross_entropy(head(states).to(torch.float32), targets, reduction="sum")
