"""What the loop asks of whatever it trains: a batch for each step, and a loss for each batch.

A step's batch has `rows` rows. Processes and accumulation share them out in slices. So that the
sharing changes nothing, a loss is given as a sum, and the loop divides it by the number of
targets in the whole batch.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lab.errors import LabError

Tensors = dict[str, Tensor]


class TrainingError(LabError):
    """A run that cannot start or go on."""


@dataclass(frozen=True)
class Slice:
    """Some rows of a batch."""

    tensors: Tensors  # on the CPU; the loop moves them to the device
    counts: Mapping[str, int]  # for each part of the loss, how many terms its sum has here
    tokens: int  # of the text, without padding


class Objective(nn.Module, ABC):
    """It holds, as submodules, everything that is trained; its `state_dict` is checkpointed.

    Nothing else about it may change between steps, or a resumed run would differ. Every
    parameter that requires a gradient must get a dense one in every `forward`.
    """

    rows: int
    weights: Mapping[str, float]  # every part of the loss, and its weight in the total
    perplexity_of: tuple[str, ...] = ()  # the parts whose mean is a log perplexity, if any
    clip: float | None = None  # the largest norm of the gradient
    row_bytes: int = 0  # roughly the memory that a row takes in a step, to choose accumulation by
    passing_gradient_bytes: int = 0  # of gradients for matrices that are worked out, not stored

    @abstractmethod
    def draw(self, step: int, rows: range) -> Slice:
        """These rows of this step's batch. Steps count from 0.

        A row depends only on the seed, the step and its number: draw it from `chance`.
        """

    @abstractmethod
    def held_out(self, rows: int) -> Iterator[Slice]:
        """The held-out text once, in slices of at most `rows` rows, the same on every call.

        The loop may stop early. It starts with nothing carried, in `eval` mode.
        """

    @abstractmethod
    def forward(self, tensors: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        """The sum for each part named in the slice's `counts`, and what to carry onward.

        `carried` is what these rows returned a step ago, detached, and empty at first. Its
        tensors have the rows on axis 0. The loop seeds torch before each call, for dropout,
        and may call it under autocast. Read no values here (`item`, `nonzero`, a boolean
        index), as that makes the host wait for a GPU: work out indices in `draw`.
        """

    @abstractmethod
    def rate(self, step: int, steps: int) -> float:
        """The learning rate. Under a time budget, `steps` is the latest estimate."""

    @abstractmethod
    def optimiser(self) -> torch.optim.Optimizer | None:
        """Made once the parameters are on their device; None if `update` takes the steps."""

    def share_of_rate(self, group: Mapping[str, Any], step: int) -> float:
        """The loop sets the "lr" of each of the optimiser's groups to the rate times this."""
        return 1.0

    def as_published(self) -> AbstractContextManager[None]:
        """Within it, the model has the weights for the run's own file, where those are not the
        checkpoint's."""
        return nullcontext()

    def update(self, tensors: Tensors, rate: float) -> Tensors:
        """Change the weights without autograd, and return the sums as `forward` does.

        Such an objective trains in one process, in full precision.
        """
        raise NotImplementedError("Only an objective without an optimiser takes its own steps.")


def chance(seed: int, *place: int) -> np.random.Generator:
    """Random numbers that belong to one place in a run, such as `chance(seed, step, row)`."""
    return np.random.default_rng([len(place), *place, seed])
