"""Text for a recurrent model: each row of a batch goes on where that row stopped a step ago.

So the LSTM's state can be carried from step to step, and the model learns to use more context
than the few tokens that one gradient runs back through.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lab.data.token_cache import TokenCache
from lab.models.lstm import State
from lab.pretraining.recipe import Settings
from lab.training.objective import Tensors, chance

Ids = NDArray[np.int64]

HELD_OUT_WINDOW = 200  # tokens, read from a zero state


@dataclass(frozen=True, kw_only=True)
class StreamSettings(Settings):
    length: int  # tokens in a row, which is as far back as a gradient runs
    carry: int = 20  # steps for which a row reads on, before it starts afresh somewhere else
    zipf_start: bool = False  # whether the softmax knows from the start which words are common

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("length", self.length >= 2, "2 or more")
        self.require_counts("carry")


class Stream:
    """A corpus as one ring of tokens, with a marker before and after each unit of it.

    `starts` says where the units (sentences or documents) start in `tokens.ids`, and where the
    last one ends. The ring is never built, so the corpus stays on disk.
    """

    def __init__(self, tokens: TokenCache, starts: Ids, markers: tuple[int, int]) -> None:
        self.ids, self.markers = tokens.ids, markers
        self.starts = starts + 2 * np.arange(len(starts))  # in the ring

    def __len__(self) -> int:
        return int(self.starts[-1])

    def read(self, firsts: Ids, length: int, *, backward: bool = False) -> Ids:
        """(row, length + 1): `length` tokens from each place, and the one that follows them.
        Backward, places count from the end."""
        places = (firsts[:, None] + np.arange(length + 1)) % len(self)
        if backward:
            places = len(self) - 1 - places
        units = np.searchsorted(self.starts, places, side="right") - 1
        ids = np.where(places == self.starts[units], *self.markers)
        is_word = (self.starts[units] < places) & (places < self.starts[units + 1] - 1)
        ids[is_word] = self.ids[(places - 2 * units - 1)[is_word]]
        return ids

    def windows(self, tokens_at_once: int) -> Iterator[tuple[Ids, int]]:
        """Places and a length for `read`, such that each token but the first is a target once."""
        whole, rest = divmod(len(self) - 1, HELD_OUT_WINDOW)
        rows = max(1, tokens_at_once // HELD_OUT_WINDOW)
        for first in range(0, whole, rows):
            yield np.arange(first, min(first + rows, whole)) * HELD_OUT_WINDOW, HELD_OUT_WINDOW
        if rest:
            yield np.array([whole * HELD_OUT_WINDOW]), rest


class Walk:
    """Where each row reads at each step.

    The ring is cut into passages of `carry` steps, and each epoch deals them all out to the rows
    in a new order. The rows change passage at different steps, so every batch is like every other.
    """

    def __init__(self, size: int, settings: StreamSettings, seed: int) -> None:
        self.size, self.settings, self.seed = size, settings, seed
        self.passage = settings.carry * settings.length
        self.passages = -(-size // self.passage)
        self._dealt = lru_cache(maxsize=2 * settings.batch)(self._deal)

    def places(self, step: int, rows: range) -> tuple[Ids, NDArray[np.bool_]]:
        """For each row, its first token's place, and whether it goes on from the step before."""
        batch, carry = self.settings.batch, self.settings.carry
        numbers = np.array(rows)
        turns, within = np.divmod(step + numbers * carry // batch, carry)
        epochs, passages = np.divmod(turns * batch + numbers, self.passages)
        firsts = [self._dealt(int(e))[p] for e, p in zip(epochs, passages, strict=True)]
        return np.array(firsts) + within * self.settings.length, within > 0

    def _deal(self, epoch: int) -> Ids:
        random = chance(self.seed, 0, epoch)
        return random.permutation(self.passages) * self.passage + random.integers(self.size)


def to_carry(states: Iterable[State]) -> Tensors:
    """Each layer's last state, (row, ...), by the names under which a checkpoint keeps it."""
    return {
        f"{name}{layer}": part
        for layer, state in enumerate(states)
        for name, part in zip("hc", state, strict=True)
    }


def carried_on(carried: Tensors, goes_on: Tensor) -> list[State]:
    """Those states again, with zeros for the rows that start afresh. At first there are none."""

    def kept(part: Tensor) -> Tensor:
        return torch.where(goes_on.view(-1, *[1] * (part.dim() - 1)), part, 0)

    return [(kept(carried[f"h{n}"]), kept(carried[f"c{n}"])) for n in range(len(carried) // 2)]


@torch.no_grad()
def start_at_zipf(bias: Tensor) -> None:
    """Set each word's bias so that, knowing nothing else, its chance is 1 over its rank.

    Words are numbered from the commonest. From a bias of zero, an LSTM first spends its own states
    on saying which words are common, and is slow to free them for the context.
    """
    scores = -torch.arange(1, len(bias) + 1, device=bias.device).log()
    bias.copy_(scores - scores.mean())
