"""Lesson 4: ELMo."""

from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

import lab
from lab.analysis.lstm_gates import lstm_gates
from lab.models.lstm import LstmWeights, lstm_step
from lab.models.scalar_mix import ScalarMix
from widgets.lessons.exercises import Cases, exercise


def next_cell(cell: Tensor, forget: Tensor, write: Tensor, candidate: Tensor) -> Tensor:
    return forget * cell + write * candidate


@exercise(
    next_cell,
    "Two products, cell by cell: what stays of the old memory, and what is let in of the new.",
    {
        "Despite its name, the forget gate is the share that stays.": lambda c, f, i, g: (
            (1 - f) * c + i * g
        ),
        "The candidate has to pass the input gate.": lambda c, f, i, g: f * c + g,
    },
    takes_numpy_too=True,
)
def _next_cell() -> Cases:
    # ULMFiT's LSTM, since ELMo's also clips its cells.
    gates = lstm_gates(lab.load("ulmfit-mini"), "She opened the door.")[0]
    for token in (1, 2, 3):
        now = (each[token, :4] for each in (gates.forget, gates.input, gates.candidate))
        yield tuple(map(torch.tensor, (gates.cell[token - 1, :4], *now))), gates.cell[token, :4]


def lstm_cell(x: Tensor, h: Tensor, c: Tensor, weights: LstmWeights) -> tuple[Tensor, ...]:
    sums = x @ weights.input + h @ weights.hidden + weights.bias
    i, f, o, g = sums.chunk(4, dim=-1)
    i, f, o, g = i.sigmoid(), f.sigmoid(), o.sigmoid(), g.tanh()
    c = f * c + i * g
    return i, f, o, g, o * c.tanh(), c


def _shows_old_memory(x: Tensor, h: Tensor, c: Tensor, weights: LstmWeights) -> tuple[Tensor, ...]:
    i, f, o, g, _, new = lstm_cell(x, h, c, weights)
    return i, f, o, g, o * c.tanh(), new


def _skips_tanh(x: Tensor, h: Tensor, c: Tensor, weights: LstmWeights) -> tuple[Tensor, ...]:
    i, f, o, g, _, new = lstm_cell(x, h, c, weights)
    return i, f, o, g, o * new, new


@exercise(
    lstm_cell,
    "Add two products and the bias, and cut the sum in four with chunk(4, dim=-1). The three gates "
    "take a sigmoid, and the candidate a tanh.",
    {
        "h shows the new memory, not the old one.": _shows_old_memory,
        "The memory passes through tanh before the output gate.": _skips_tanh,
        "The gates read the last output h too.": lambda x, h, c, w: lstm_cell(x, 0 * h, c, w),
        "Add the bias.": lambda x, h, c, w: lstm_cell(x, h, c, replace(w, bias=0 * w.bias)),
    },
)
def _lstm_cell() -> Cases:
    draw = partial(torch.randn, generator=torch.Generator().manual_seed(0))
    for rows, inputs, cells in ((1, 3, 2), (2, 4, 3)):
        weights = LstmWeights(draw(inputs, 4 * cells), draw(cells, 4 * cells), draw(4 * cells))
        given = draw(rows, inputs), draw(rows, cells), draw(rows, cells), weights
        yield given, tuple(lstm_step(*given))


def mix_layers(layers: Tensor, scores: Tensor, gamma: float) -> Tensor:
    return gamma * scores.softmax(dim=0) @ layers


@exercise(
    mix_layers,
    "scores.softmax(dim=0) gives the shares. shares @ layers is the weighted sum of rows.",
    {
        "The scores go through a softmax first.": lambda layers, w, gamma: gamma * w @ layers,
        "Scale the sum by gamma.": lambda layers, w, gamma: mix_layers(layers, w, 1),
    },
    takes_numpy_too=True,
)
def _mix_layers() -> Cases:
    layers = torch.tensor(lab.load("elmo-mini").read("The play was long.").vector("play"))
    for scores, gamma in (([0.0, 0.0, 0.0], 1.0), ([-1.0, 2.0, 0.5], 1.0), ([0.0, 0.0, 3.0], 0.4)):
        mix = ScalarMix(len(layers)).requires_grad_(False)
        mix.load_state_dict({"scores": torch.tensor(scores), "gamma": torch.tensor(gamma)})
        yield (layers, torch.tensor(scores), gamma), mix(layers)
