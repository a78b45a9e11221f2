"""Code such as a student would plug in."""

import math

import torch
from torch import nn


def choose(tokens, rng):
    return [at for at, token in enumerate(tokens) if token[0] != "[" and rng.random() < 0.3]


def share(step, steps):
    return (steps - step) / steps / (1 + step % 2)


class Attention(nn.Module):
    """The lab's own equation, under the lab's names."""

    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.query, self.key = nn.Linear(width, width), nn.Linear(width, width)
        self.value, self.output = nn.Linear(width, width), nn.Linear(width, width)

    def scores(self, queries, keys):
        return queries @ keys.mT / math.sqrt(keys.shape[-1])

    def forward(self, x, mask):
        q, k, v = (
            each(x).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for each in (self.query, self.key, self.value)
        )
        weights = self.scores(q, k).masked_fill(~mask, -math.inf).softmax(-1)
        return self.output((weights @ v).transpose(1, 2).flatten(2)), weights


class Even(Attention):
    def scores(self, queries, keys):
        return 0 * super().scores(queries, keys)


class Heated(Attention):
    """With a parameter of its own, one that it never uses, and a buffer that is not finite."""

    def __init__(self, width, heads):
        super().__init__(width, heads)
        self.heat, self.unused = nn.Parameter(torch.tensor(2.0)), nn.Parameter(torch.ones(2))
        self.register_buffer("floor", torch.tensor(-math.inf))

    def scores(self, queries, keys):
        return self.heat * super().scores(queries, keys)


class Block(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.attention, self.norm = Heated(width, heads), nn.LayerNorm(width)
        self.dropout = nn.Dropout(0.1)

    def forward(self, x, mask):
        mixed, weights = self.attention(x, mask)
        return self.norm(x + self.dropout(mixed)), weights


def cell(x, h, c, weights):
    i, f, o, g = (x @ weights.input + h @ weights.hidden + weights.bias).chunk(4, dim=-1)
    i, f, o, g = i.sigmoid(), f.sigmoid(), o.sigmoid(), g.tanh()
    c = f * c + i * g
    return i, f, o, g, o * c.tanh(), c
