"""The Transformer block that BERT and GPT share: self-attention, then a feed-forward network."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from lab.models.backbone import Mask, Reading, Request
from lab.models.fast.attention import can_fuse, fused_attention
from lab.models.fast.dropout import Dropout
from lab.models.fast.linear import Linear

Gelu = Literal["erf", "tanh"]


@dataclass(frozen=True)
class TransformerSettings:
    vocabulary: int
    layers: int = 12
    width: int = 768
    heads: int = 12
    feed_forward: int = 3072
    context: int = 512
    dropout: float = 0.1
    norm_epsilon: float = 1e-5
    gelu: Gelu = "tanh"
    pre_norm: bool = False  # normalise before each half of the block, not after it

    def __post_init__(self) -> None:
        if self.heads < 1 or self.width % self.heads:
            raise ValueError(f"{self.heads} heads do not divide a width of {self.width}")


class SelfAttention(nn.Module):
    """softmax(q·k / √d) · v, in several heads at once."""

    def __init__(self, settings: TransformerSettings, index: int) -> None:
        super().__init__()
        self.index, self.heads = index, settings.heads
        self.query = Linear(settings.width, settings.width)
        self.key = Linear(settings.width, settings.width)
        self.value = Linear(settings.width, settings.width)
        self.output = Linear(settings.width, settings.width)
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, mask: Mask, request: Request, steps: dict[str, Tensor]) -> Tensor:
        """From (batch, token, width) to the same. What the views show is left in `steps`."""
        queries, keys, values = (self.split(each(x)) for each in (self.query, self.key, self.value))
        keys, values = with_cached(request, self.index, keys, values)
        if can_fuse(request):  # the lines below, in one faster call
            return self.join(fused_attention(queries, keys, values, mask, self.dropout))

        scores = queries @ keys.mT / math.sqrt(keys.shape[-1])  # (batch, head, query, key)
        scores = mask.hide(scores)
        weights = scores.softmax(dim=-1)  # each query's weights add up to 1
        weights = request.edited(self.index, weights)  # unchanged, unless a view is experimenting
        mixed = self.dropout(weights) @ values  # (batch, head, query, d)

        steps.update(queries=queries, keys=keys, values=values, weights=weights, mixed=mixed)
        return self.join(mixed)

    def split(self, x: Tensor) -> Tensor:
        """From (batch, token, width) to (batch, head, token, d), where d is width / heads."""
        return torch.unflatten(x, -1, (self.heads, -1)).transpose(1, 2)

    def join(self, mixed: Tensor) -> Tensor:
        """The heads side by side again, through one more linear map."""
        output: Tensor = self.output(mixed.transpose(1, 2).flatten(2))
        return output


class Block(nn.Module):
    """Each half adds its result to its input: the residual connection."""

    def __init__(self, settings: TransformerSettings, index: int) -> None:
        super().__init__()
        self.pre_norm = settings.pre_norm
        self.attention = SelfAttention(settings, index)
        self.attention_norm = nn.LayerNorm(settings.width, settings.norm_epsilon)
        self.expand = Linear(settings.width, settings.feed_forward)
        self.activate: Callable[[Tensor], Tensor] = partial(gelu, form=settings.gelu)
        self.contract = Linear(settings.feed_forward, settings.width)
        self.feed_forward_norm = nn.LayerNorm(settings.width, settings.norm_epsilon)
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, mask: Mask, request: Request) -> dict[str, Tensor]:
        """Every step by name, in the order in which it is made. The result is "output"."""
        s = {"input": x}  # (batch, token, width)
        if self.pre_norm:  # GPT-2: the residual stream itself is never normalised
            s["attention_norm"] = self.attention_norm(x)
            s["attention"] = self.attention(s["attention_norm"], mask, request, s)
            s["attention_sum"] = x + self.dropout(s["attention"])
            s["feed_forward_norm"] = self.feed_forward_norm(s["attention_sum"])
            s["hidden"] = self.activate(self.expand(s["feed_forward_norm"]))
            s["feed_forward"] = self.contract(s["hidden"])
            s["feed_forward_sum"] = s["attention_sum"] + self.dropout(s["feed_forward"])
            s["output"] = s["feed_forward_sum"]
        else:  # GPT-1 and BERT
            s["attention"] = self.attention(x, mask, request, s)
            s["attention_sum"] = x + self.dropout(s["attention"])
            s["attention_norm"] = self.attention_norm(s["attention_sum"])
            s["hidden"] = self.activate(self.expand(s["attention_norm"]))
            s["feed_forward"] = self.contract(s["hidden"])
            s["feed_forward_sum"] = s["attention_norm"] + self.dropout(s["feed_forward"])
            s["feed_forward_norm"] = self.feed_forward_norm(s["feed_forward_sum"])
            s["output"] = s["feed_forward_norm"]
        return s


def gelu(x: Tensor, form: Gelu) -> Tensor:
    return functional.gelu(x, approximate="tanh" if form == "tanh" else "none")


def run_blocks(blocks: nn.ModuleList, x: Tensor, mask: Mask, request: Request) -> Reading:
    reading = Reading(states=[x])
    for block in blocks:
        steps = block(reading.states[-1], mask, request)
        reading.states.append(steps["output"])
        if request.attention:
            reading.attention.append(steps["weights"])
        if request.steps:
            reading.steps.append(steps)
    return reading


class KeyValueCache:
    """Earlier tokens' keys and values, so that generating a token costs one token's work."""

    def __init__(self) -> None:
        self.blocks: dict[int, tuple[Tensor, Tensor]] = {}  # (batch, head, token, width / heads)

    @property
    def length(self) -> int:
        return self.blocks[0][0].shape[2] if self.blocks else 0

    def extend(self, block: int, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        if block in self.blocks:
            old_keys, old_values = self.blocks[block]
            keys, values = torch.cat([old_keys, keys], 2), torch.cat([old_values, values], 2)
        self.blocks[block] = keys, values
        return keys, values

    def keep_rows(self, rows: Tensor) -> None:
        self.blocks = {block: (k[rows], v[rows]) for block, (k, v) in self.blocks.items()}


def with_cached(
    request: Request, block: int, keys: Tensor, values: Tensor
) -> tuple[Tensor, Tensor]:
    """The new tokens' keys and values, after those in the request's cache if it has one."""
    if isinstance(request.cache, KeyValueCache):
        return request.cache.extend(block, keys, values)
    return keys, values


def initialise(module: nn.Module, draw: Callable[[Tensor], Tensor]) -> None:
    """Draw every matrix and table afresh, and set the biases to zero."""
    for part in module.modules():
        if isinstance(part, nn.Linear | nn.Embedding):
            draw(part.weight)
        if isinstance(part, nn.Linear):
            nn.init.zeros_(part.bias)
