"""What every network offers: a batch in, the states of every layer out.

Axes are named the same everywhere: batch, token, width, head, query, key, layer.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional

from lab.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Batch:
    """Token ids, padded on the right. Each tensor is (batch, token)."""

    ids: Tensor
    real: Tensor | None = None  # False at padding; None where there is no padding
    segments: Tensor | None = None
    characters: Tensor | None = None  # (batch, token, slot), for a model that offers "characters"

    def reversed(self, x: Tensor) -> Tensor:
        """(batch, token, ...) with each text's tokens in reverse, and its padding still last."""
        if self.real is None:
            return x.flip(1)
        rows, places = (torch.arange(size, device=x.device) for size in self.real.shape)
        mirrored = self.real.sum(dim=1, keepdim=True) - 1 - places
        return x[rows[:, None], torch.where(self.real, mirrored, places)]


@dataclass(frozen=True)
class Mask:
    """Which keys each query may look at."""

    allowed: Tensor | None  # it broadcasts over (batch, head, query, key); None allows all
    is_triangle: bool = False  # it hides the later tokens, and nothing else

    @classmethod
    def of(cls, batch: Batch, causal: bool, earlier: int = 0) -> "Mask":
        """It hides padding and, if `causal`, later tokens. `earlier` counts the cached tokens."""
        length, allowed = batch.ids.shape[1], None
        if causal and length > 1:
            allowed = batch.ids.new_ones(length, earlier + length, dtype=torch.bool).tril(earlier)
        if batch.real is None:
            return cls(allowed, is_triangle=allowed is not None and not earlier)
        real = functional.pad(batch.real, (earlier, 0), value=True)[:, None, None, :]
        return cls(real if allowed is None else allowed & real)

    def hide(self, scores: Tensor) -> Tensor:
        """The softmax turns a score of minus infinity into a weight of 0."""
        return scores if self.allowed is None else scores.masked_fill(~self.allowed, -math.inf)


class Cache(Protocol):
    """What is remembered of the tokens read so far. The caller owns it, not the network."""

    def keep_rows(self, rows: Tensor) -> None:
        """Go on with these rows of the batch, as a beam search does."""


@dataclass(frozen=True)
class Request:
    """What to return besides the states, and what to do differently for once."""

    attention: bool = False
    steps: bool = False  # every intermediate result of every block
    causal: bool | None = None  # put the causal mask on, or take it off
    edit_attention: Callable[[int, Tensor], Tensor] | None = None  # (block, weights) -> weights
    cache: Cache | None = None  # from `new_cache`; the batch then holds only the new tokens
    chunk: int | None = None  # a gradient runs back through at most this many tokens (BPT3C)

    def edited(self, block: int, weights: Tensor) -> Tensor:
        return self.edit_attention(block, weights) if self.edit_attention else weights


STATES_ONLY = Request()


@dataclass
class Reading:
    states: list[Tensor]  # the input layer, then each layer above it: (batch, token, width)
    attention: list[Tensor] = field(default_factory=list)  # (batch, head, query, key)
    steps: list[dict[str, Tensor]] = field(default_factory=list)  # named in `Block.forward`


class Backbone(nn.Module, ABC):
    """A network that keeps no state between calls.

    `offers` says what it can do, so that nothing has to ask for its name:
    "context" (a word's state depends on the other words), "attention", "causal" (it reads left
    to right), "cache", "chunks", "internals" (a request's `steps`, `causal` and
    `edit_attention`), and "characters" (it reads a word by its spelling, so none is unknown).
    """

    offers: frozenset[str]
    layers: int  # not counting the input layer
    context: int | None  # the most tokens that it reads at once
    heads: int = 0
    reads_backwards: bool = False  # so it has seen the whole text at the first token
    top_width: int | None = None  # if the top layer is narrower than the others, and padded

    @abstractmethod
    def forward(self, batch: Batch, request: Request = STATES_ONLY) -> Reading: ...

    @abstractmethod
    def embedding_table(self) -> Tensor:
        """(vocabulary, width): one vector for each token, before position or context."""

    @abstractmethod
    def layer_groups(self) -> list[list[nn.Parameter]]:
        """All parameters, from the bottom to the top."""

    def grouped(self, *layers: nn.Module) -> list[list[nn.Parameter]]:
        """Each parameter once: in the first of these layers that has it, or else in the last."""
        depths: dict[nn.Parameter, int] = {}
        for depth, layer in [*enumerate(layers), (len(layers) - 1, self)]:
            for parameter in layer.parameters():
                depths.setdefault(parameter, depth)
        return [[each for each in depths if depths[each] == depth] for depth in range(len(layers))]

    def pool(self, states: Tensor) -> Tensor:
        """One vector for a whole input, (batch, width), from the state of its first token."""
        return states[:, 0]

    def finish(self, states: Tensor) -> Tensor:
        """What the top layer's states have had done to them, and lower ones have not."""
        return states

    def meet(self, tokenizer: Tokenizer) -> None:
        """A `Model` shows it its tokenizer, in case it has to know how an id is spelled."""

    def without_context(self) -> "Backbone | None":
        """Its input layer as a network of its own, where that is more than `embedding_table`."""
        return None

    def new_cache(self) -> Cache:
        raise NotImplementedError("Only a backbone that offers 'cache' has one.")
