"""Learning a task: its batches, its loss, and what learns."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lab.downstream.answers import head_of
from lab.downstream.head import read_states
from lab.downstream.rows import as_tensors, padded
from lab.finetuning.encoding import UNSCORED, Encoded
from lab.finetuning.features import Features
from lab.finetuning.layered import Layered, Layers
from lab.finetuning.lora_network import Lora
from lab.finetuning.settings import Tuning
from lab.model import Model
from lab.models.backbone import Batch
from lab.models.bert import Bert
from lab.pretraining.packed import first_places, top_layer
from lab.pretraining.transformer import guessing_loss
from lab.training.objective import Slice, Tensors, chance

_BATCHES_SORTED = 20  # texts of like length share a batch, among this many batches


class Task(Layered):
    def __init__(
        self,
        model: Model,
        examples: Sequence[Encoded],
        held: Sequence[Encoded],
        tuning: Tuning,
        *,
        frozen: bool,
        steps: int | None,
        seed: int,
        lora: Lora | None = None,
    ) -> None:
        super().__init__()
        self.backbone, self.heads, self.head = model.backbone, model.heads, head_of(model)
        self.examples, self.held, self.tuning, self.seed = examples, held, tuning, seed
        self.frozen, self.pad = frozen, model.tokenizer.roles.get("pad", 0)
        self.features: Features | None = None
        self.lora = lora
        if lora:
            written_out = (each.target.weight for each in lora.adapted if each.is_written_out)
            self.passing_gradient_bytes = sum(weight.nbytes for weight in written_out)
        self.rows, self.clip = min(tuning.batch, len(examples)), tuning.clip
        self.epoch = math.ceil(len(examples) / self.rows)  # in steps
        self.steps = steps or math.ceil(tuning.epochs * self.epoch)
        self._batches = lru_cache(maxsize=1)(self._batches_of)

        shape = self.head.shape
        self.weights = {"task": 1.0}
        if tuning.auxiliary:
            self.weights["next_word"] = tuning.auxiliary
        if shape.kind != "regression":
            self.weights["accuracy"] = 0.0  # only reported
        self._choose_what_learns()
        layers = len(self.backbone.layer_groups())
        self.rates, self.decay = tuning.rates(self.steps, len(examples), layers), tuning.decay
        longest = max(example.tokens for example in examples)
        block = 22 * shape.width + 3 * self.backbone.heads * min(longest, shape.length)
        self.row_bytes = 4 * longest * layers * (shape.width if frozen else block)

    def _choose_what_learns(self) -> None:
        shape = self.head.shape
        uses_pooler = shape.pooling == "first" and shape.is_pooled
        learns = not (self.frozen or self.lora)
        for name, parameter in self.backbone.named_parameters():
            parameter.requires_grad_(learns and bool(uses_pooler or "pooler" not in name))
        own = {*self.backbone.parameters()}
        for name, head in self.heads.items():
            if head is not self.head:
                for parameter in {*head.parameters()} - own:
                    parameter.requires_grad_(learns and name == "lm" and self.tuning.auxiliary > 0)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.backbone.train(mode and not self.frozen)
        return self

    def as_published(self) -> AbstractContextManager[None]:
        return self.lora.merged_weights() if self.lora else nullcontext()

    def _batches_of(self, epoch: int) -> list[list[int]]:
        """Every example once, and a few twice to fill the last batch."""
        dice = chance(self.seed, epoch)
        order = np.resize(dice.permutation(len(self.examples)), self.epoch * self.rows).tolist()
        # Batch norm needs a fair sample, and so does a run of few steps.
        sorted_batches = 1 if self.head.shape.batch_norm else min(_BATCHES_SORTED, self.epoch // 4)
        pool = self.rows * max(1, sorted_batches)
        for start in range(0, len(order), pool):
            part = order[start : start + pool]
            order[start : start + pool] = sorted(part, key=lambda n: self.examples[n].tokens)
        return [order[n * self.rows : (n + 1) * self.rows] for n in dice.permutation(self.epoch)]

    def draw(self, step: int, rows: range) -> Slice:
        epoch, batch = divmod(step, self.epoch)
        numbers = self._batches(epoch)[batch]
        return self._slice([self.examples[numbers[row]] for row in rows], self.tuning.auxiliary > 0)

    def held_out(self, rows: int) -> Iterator[Slice]:
        ordered = sorted(self.held, key=lambda example: example.tokens)
        for start in range(0, len(ordered), rows):
            yield self._slice(ordered[start : start + rows], auxiliary=False)

    def _slice(self, examples: Sequence[Encoded], auxiliary: bool) -> Slice:
        kind, count = self.head.shape.kind, len(examples)
        tensors = as_tensors([example.rows for example in examples], self.pad)
        targets: list[Any] = [example.target for example in examples]
        if kind in ("tagging", "roles", "questions"):
            tensors["targets"] = padded(targets, UNSCORED)
            count = count if kind == "questions" else int((tensors["targets"] != UNSCORED).sum())
        else:
            tensors["targets"] = torch.tensor(targets)
        counts = {name: count for name in self.weights if name != "next_word"}
        if auxiliary:  # the tokens that have a next one
            tensors["guessing"] = tensors["real"][:, 1:].nonzero()
            counts["next_word"] = len(tensors["guessing"])
        if self.features:
            tensors["states"] = self.features.of([row for each in examples for row in each.rows])
        return Slice(tensors, counts, sum(example.tokens for example in examples))

    def forward(self, tensors: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        if "states" in tensors:
            states = list(tensors["states"].float().unbind(dim=2))
        elif isinstance(self.backbone, Bert) and self.head.shape.layers == "top":
            states = [self._top_of_bert(tensors)]
        else:
            states = read_states(self.backbone, self.head.shape, tensors)
        sums = self._task_loss(self.head(states, tensors), tensors["targets"])
        if "guessing" in tensors:
            rows, places = tensors["guessing"].T
            following = tensors["ids"][rows, places + 1]
            sums["next_word"] = guessing_loss(self.heads["lm"], states[-1][rows, places], following)
        return sums, {}

    def _top_of_bert(self, tensors: Tensors) -> Tensor:
        ids, shape = tensors["ids"], self.head.shape
        reads_only_first = shape.is_pooled and shape.pooling == "first" and not shape.lstm_width
        read = first_places(ids) if reads_only_first and "guessing" not in tensors else None
        return top_layer(self.backbone, Batch(ids, tensors["real"], tensors["segments"]), read)

    def _task_loss(self, scores: Tensor, targets: Tensor) -> Tensors:
        kind = self.head.shape.kind
        if kind == "regression":
            return {"task": functional.mse_loss(scores[:, 0], targets, reduction="sum")}
        if kind in ("tagging", "roles"):
            scores, targets = scores.flatten(0, 1), targets.flatten()
        loss = functional.cross_entropy(scores, targets, reduction="sum")
        is_right = scores.argmax(dim=1) == targets
        if kind == "questions":  # one softmax over the tokens for the start, and one for the end
            loss, is_right = loss / 2, is_right.all(dim=1)
        return {"task": loss, "accuracy": is_right.float().sum()}

    def layers(self) -> Layers:
        """What learns, from the task's own layers down to the embeddings."""
        below = self.backbone.layer_groups()[::-1]
        if self.lora:
            below = [self.lora.learning_for(group) for group in below]
        own = {*self.backbone.parameters()}
        top = [each for each in self.heads.parameters() if each not in own]
        return [[each for each in group if each.requires_grad] for group in (top, *below)]
