"""The LSTM (Hochreiter and Schmidhuber 1997), of which ELMo and ULMFiT are built.

It carries two things from token to token: its last output h, and a memory c of "cells". ELMo's
(Sak et al. 2014) has many cells, projects them down to a narrow output, and clips both.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

State = tuple[Tensor, Tensor]  # h and c: (batch, width) and (batch, cells)


@dataclass(frozen=True)
class LstmWeights:
    input: Tensor  # (inputs, 4 * cells)
    hidden: Tensor  # (width, 4 * cells)
    bias: Tensor  # (4 * cells)
    projection: Tensor | None = None  # (cells, width); without one, the width is the cells'
    cell_clip: float = math.inf
    projection_clip: float = math.inf


class Step(NamedTuple):
    """What an LSTM works out at one token."""

    input_gate: Tensor
    forget_gate: Tensor
    output_gate: Tensor
    candidate: Tensor
    h: Tensor
    c: Tensor


def lstm_step(x: Tensor, h: Tensor, c: Tensor, weights: LstmWeights) -> Step:
    """Read one token, `x` (batch, inputs)."""
    sums = x @ weights.input + h @ weights.hidden + weights.bias  # (batch, 4 * cells)
    i, f, o, g = sums.chunk(4, dim=-1)  # (batch, cells) each
    i, f, o, g = i.sigmoid(), f.sigmoid(), o.sigmoid(), g.tanh()
    c = f * c + i * g  # keep some of the memory, and write some of the candidate
    c = c.clamp(-weights.cell_clip, weights.cell_clip)
    h = o * c.tanh()  # show some of the memory
    if weights.projection is not None:
        h = h @ weights.projection  # (batch, width)
        h = h.clamp(-weights.projection_clip, weights.projection_clip)
    return Step(i, f, o, g, h, c)


def lstm_steps(
    x: Tensor, state: State, weights: LstmWeights, cell: Callable[..., Step] = lstm_step
) -> Step:
    """Read `x` (batch, token, inputs), a token at a time. Each result is (batch, token, ...)."""
    (h, c), steps = state, []
    for token in x.unbind(dim=-2):
        steps.append(step := cell(token, h, c, weights))
        h, c = step.h, step.c
    return Step(*(torch.stack(each, dim=-2) for each in zip(*steps, strict=True)))
