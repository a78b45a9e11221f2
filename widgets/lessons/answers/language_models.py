"""Lesson 2: language models."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

import lab
from lab.tasks.generation import Decoding, sampling_chances
from lab.tasks.scoring import Score, score
from widgets.lessons.exercises import Cases, exercise


def _scored() -> Iterator[tuple[list[float], Score]]:
    model = lab.load("ulmfit-mini")  # it has a start token, so every word is scored
    for text in ("It was late.", "She closed the window.", "Nobody knew where the key was."):
        found = score(model, text)
        yield [math.exp(token.log_probability or 0) for token in found.tokens], found


def log_probability(probabilities: list[float]) -> float:
    return sum(math.log(p) for p in probabilities)


@exercise(
    log_probability,
    "The logarithm of a product is the sum of the logarithms. math.log is the natural one.",
    {
        "That is the probability itself. Take its logarithm.": math.prod,
        "Take each logarithm first, and then add.": lambda ps: math.log(sum(ps)),
        "That is in bits. Use the natural logarithm.": lambda ps: sum(map(math.log2, ps)),
    },
)
def _log_probability() -> Cases:
    return (((chances,), found.log_probability) for chances, found in _scored())


def perplexity(probabilities: list[float]) -> float:
    losses = [-math.log(p) for p in probabilities]
    return math.exp(sum(losses) / len(losses))


@exercise(
    perplexity,
    "Take -log p of each token, then the mean, then math.exp.",
    {
        "That grows with the text's length. Take the mean loss.": lambda ps: 1 / math.prod(ps),
        "That is the mean loss. Raise e to it.": lambda ps: -np.log(ps).mean(),
        "A minus sign is missing.": lambda ps: math.exp(np.log(ps).mean()),
    },
)
def _perplexity() -> Cases:
    return (((chances,), found.perplexity) for chances, found in _scored())


def with_temperature(probabilities: Tensor, temperature: float) -> Tensor:
    raised = probabilities ** (1 / temperature)
    return raised / raised.sum()


@exercise(
    with_temperature,
    "Dividing log p by T is the same as raising p to the power 1/T.",
    {
        "They no longer add up to 1. Divide by their sum.": lambda p, t: p ** (1 / t),
        "A low temperature should sharpen: use 1/T.": lambda p, t: p**t / (p**t).sum(),
    },
    takes_numpy_too=True,
)
def _with_temperature() -> Cases:
    chances = torch.tensor([0.6, 0.25, 0.1, 0.05])
    for temperature in (0.5, 1.0, 2.0):
        decoding = Decoding("sample", temperature=temperature)
        yield (chances, temperature), sampling_chances(chances.log(), decoding)
