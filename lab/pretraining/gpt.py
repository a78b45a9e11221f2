"""Pretraining GPT (Radford et al. 2018): guess each next token of running text.

The network is in lab/models/gpt.py. "base" is the paper's model and recipe; "large" has the shape
of GPT-2 medium. Departures:

- Words are split at spaces and punctuation, where the paper used ftfy and spaCy.
- A run is counted in steps: 3 million of them are about its 100 passes over a billion tokens.
- Warm-up takes at most a tenth of a run, and starts one step above zero.
- The weight decay of 0.01 and the clipping at 1 are those of the released fine-tuning code.
- "tiny" and "mini" start from the tokens' frequencies; see `prime` in recipes/gpt.py.
- As in the paper, nothing marks the end of a document, so a row may run over into the next.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from lab.model import Model
from lab.models.backbone import Batch
from lab.pretraining.order import shuffled
from lab.pretraining.recipe import Text
from lab.pretraining.transformer import TransformerObjective, TransformerTraining, guessing_loss
from lab.text.pieces import Ids
from lab.training import schedules
from lab.training.muon import Muon, matrices_of
from lab.training.objective import Slice, Tensors, TrainingError, chance
from lab.training.optimisers import adamw


@dataclass(frozen=True, kw_only=True)
class GptTraining(TransformerTraining):
    pre_norm: bool = False  # GPT-2's blocks
    primed: bool = False  # start from the tokens' frequencies


def _size(layers: int, width: int, heads: int, **rest: Any) -> GptTraining:
    return GptTraining(layers=layers, width=width, heads=heads, **rest)


_SMALL = {"length": 128, "warm_up": 500, "primed": True}
_PAPER = {"batch": 64, "steps": 3_000_000, "rate": 2.5e-4, "warm_up": 2000}
SIZES = {
    "tiny": _size(2, 64, 2, vocabulary=2000, batch=8, steps=300, rate=3e-3, dropout=0.0, **_SMALL),
    "mini": _size(4, 256, 4, vocabulary=8192, batch=32, steps=10_000, rate=1e-3, **_SMALL),
    "base": _size(12, 768, 12, vocabulary=40_478, length=512, **_PAPER),
    "large": _size(24, 1024, 16, vocabulary=50_257, length=1024, pre_norm=True, **_PAPER),
}


class NextWord(TransformerObjective):
    """The loss is -log P(token | the tokens before it), at every position of a row at once."""

    def __init__(self, model: Model, text: Text, settings: GptTraining, seed: int) -> None:
        super().__init__(model, settings)
        self.settings, self.seed = settings, seed
        self.weights, self.perplexity_of = {"next_word": 1.0}, ("next_word",)
        self.ids, self.held_ids = (part.ids for part in text.tokens(model.tokenizer))
        if len(self.ids) <= settings.length or len(self.held_ids) < 2:
            raise TrainingError(
                f"The corpus has {len(self.ids):,} tokens and {len(self.held_ids):,} held out, "
                f"too few for rows of {settings.length}: lower length, or give more text."
            )

    def draw(self, step: int, rows: range) -> Slice:
        """The text is cut into rows, at other places in each pass."""
        length, starts = self.settings.length, []
        count = max(1, (len(self.ids) - length) // length)
        slack = len(self.ids) - count * length
        for row in rows:
            epoch, window = shuffled(self.seed, count, step * self.rows + row)
            starts.append(window * length + int(chance(self.seed, epoch, 0).integers(slack)))
        return _windows(self.ids, starts, length)

    def forward(self, tensors: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        states = self.backbone(Batch(tensors["ids"])).states[-1]  # (batch, token, width)
        following = tensors["targets"]  # (batch, token): the same text, one token further on
        loss = guessing_loss(self.heads["lm"], states.flatten(0, 1), following.flatten())
        return {"next_word": loss}, {}

    def rate(self, step: int, steps: int) -> float:
        return schedules.cosine(step, steps, self.settings.rate, self.warm_up(steps))

    def optimiser(self) -> torch.optim.Optimizer:
        if self.settings.optimiser == "muon":
            return Muon(self, matrices_of(self.backbone), decay=self.settings.decay)
        return adamw(self, decay=self.settings.decay)

    def held_out(self, rows: int) -> Iterator[Slice]:
        """Every token but the first is guessed once."""
        length = self.settings.length
        whole, rest = divmod(len(self.held_ids) - 1, length)
        starts = range(0, whole * length, length)
        for first in range(0, whole, rows):
            yield _windows(self.held_ids, list(starts[first : first + rows]), length)
        if rest:
            yield _windows(self.held_ids, [whole * length], rest)


def _windows(ids: Ids, starts: list[int], length: int) -> Slice:
    rows = torch.from_numpy(ids[np.add.outer(starts, np.arange(length + 1))].astype(np.int64))
    tensors = {"ids": rows[:, :-1].contiguous(), "targets": rows[:, 1:].contiguous()}
    return Slice(tensors, {"next_word": len(starts) * length}, len(starts) * length)
