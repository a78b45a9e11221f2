"""The memory that a training step holds, measured on a real step."""

import weakref
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

from lab.training.state import State


@dataclass(frozen=True)
class Footprint:
    """In bytes."""

    weights: int
    gradients: int
    optimiser: int  # Adam's two averages
    activations: int  # what the forward pass saves for the backward pass

    @property
    def total(self) -> int:
        return self.weights + self.gradients + self.optimiser + self.activations


class Meter(torch.autograd.graph.saved_tensors_hooks):
    """Take a step inside `with meter:`, and then `read` it. Tensors that share memory count once,
    and of accumulated slices only the largest counts."""

    def __init__(self, state: State) -> None:
        super().__init__(self._saved, lambda tensor: tensor)
        self._state = state
        self._weights = _sizes([*state.objective.parameters(), *state.objective.buffers()])
        self._users: Counter[int] = Counter()  # of each block of memory, by its address
        self._now = self._most = 0

    def read(self) -> Footprint:
        objective, optimiser = self._state.objective, self._state.optimiser
        learned = (
            optimiser.state if optimiser else {}
        )  # it has an entry for whatever had a gradient
        averages = [each for own in learned.values() for each in own.values()]
        return Footprint(
            weights=sum(self._weights.values()),
            gradients=sum(each.nbytes for each in learned) + objective.passing_gradient_bytes,
            optimiser=sum(_sizes(filter(torch.is_tensor, averages)).values()),
            activations=self._most,
        )

    def _saved(self, tensor: Tensor) -> Tensor:
        kept = tensor.detach()  # the graph alone holds this, and lets go in the backward pass
        [(address, size)] = _sizes([kept]).items()
        if address not in self._weights:
            self._now += 0 if self._users[address] else size
            self._users[address] += 1
            self._most = max(self._most, self._now)
            weakref.finalize(kept, self._freed, address, size)
        return kept

    def _freed(self, address: int, size: int) -> None:
        self._users[address] -= 1
        self._now -= 0 if self._users[address] else size


def _sizes(tensors: Iterable[Tensor]) -> dict[int, int]:
    """Of the blocks of memory behind them, by address."""
    blocks = (each.untyped_storage() for each in tensors)
    return {block.data_ptr(): block.nbytes() for block in blocks}
