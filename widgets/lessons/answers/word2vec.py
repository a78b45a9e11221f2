"""Lesson 3: word2vec."""

import math

import numpy as np
import torch

import lab
from lab.analysis.word_space import WordSpace
from lab.pretraining.word2vec import sampled_loss
from lab.pretraining.word2vec_steps import Numbers, slide_window, work_out_step
from lab.trace import Floats
from widgets.lessons.exercises import Cases, exercise


def training_pairs(words: list[str], window: int) -> list[tuple[str, str]]:
    pairs = []
    for centre in range(len(words)):
        for other in range(len(words)):
            if 0 < abs(other - centre) <= window:
                pairs.append((words[centre], words[other]))
    return pairs


@exercise(
    training_pairs,
    "Loop over two positions, and keep the pair if they are 1 to `window` places apart.",
    {
        "A word is not its own neighbour.": lambda words, window: [
            (a, b) for i, a in enumerate(words) for j, b in enumerate(words) if abs(i - j) <= window
        ],
        "The window reaches to the left too.": lambda words, window: [
            (a, b) for i, a in enumerate(words) for b in words[i + 1 : i + 1 + window]
        ],
    },
)
def _training_pairs() -> Cases:
    for text, window in (("owls hunt mice", 1), ("the owl saw the mouse", 2), ("rain fell", 3)):
        words = text.split()
        places = slide_window(0, len(words), window, "skip-gram")
        yield (words, window), [(words[place.centre], words[place.target]) for place in places]


def ppmi(counts: Floats) -> Floats:
    by_chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return np.asarray(np.log(np.maximum(counts / by_chance, 1)))


@exercise(
    ppmi,
    "np.outer(row sums, column sums) / total is the count that chance would give. Raising a ratio "
    "to at least 1 before the logarithm saves you from log 0.",
    {
        "That is in bits. Use the natural logarithm.": lambda counts: ppmi(counts) / np.log(2),
        "Put 0 in place of every negative entry.": lambda counts: np.log(
            counts * counts.sum() / np.outer(counts.sum(axis=1), counts.sum(axis=0))
        ),
    },
)
def _ppmi() -> Cases:
    for rows in ([[8, 1], [2, 9]], [[0, 4, 1], [3, 0, 6]], [[0, 2, 5], [2, 0, 1], [5, 1, 2]]):
        counts = np.array(rows, dtype=float)
        shares, expected = counts / counts.sum(), np.zeros_like(counts)
        for word, context in np.argwhere(counts):
            ratio = shares[word, context] / shares[word].sum() / shares[:, context].sum()
            expected[word, context] = max(0, math.log(ratio))
        yield (counts,), expected


def negative_sampling_loss(hidden: Floats, target: Floats, noise: Floats) -> float:
    real = 1 / (1 + np.exp(-target @ hidden))
    not_real = 1 / (1 + np.exp(noise @ hidden))
    return float(-np.log(real) - np.log(not_real).sum())


@exercise(
    negative_sampling_loss,
    "The sigmoid of x is 1 / (1 + np.exp(-x)). noise @ hidden gives a score for each noise word.",
    {
        "A noise word should score low: negate its score inside the sigmoid.": lambda h, u, n: (
            np.logaddexp(0, -u @ h) + np.logaddexp(0, -n @ h).sum()
        ),
        "Add the noise words' terms; do not average them.": lambda h, u, n: (
            np.logaddexp(0, -u @ h) + np.logaddexp(0, n @ h).mean()
        ),
    },
)
def _negative_sampling_loss() -> Cases:
    dice = np.random.default_rng(0)
    for negatives in (2, 3, 5):
        hidden, outputs = dice.normal(size=3), dice.normal(size=(1 + negatives, 3))
        rows = torch.arange(1 + negatives)
        loss = sampled_loss(
            torch.tensor(outputs), torch.tensor(hidden[None]), rows[:1], rows[None, 1:]
        )
        yield (hidden, outputs[0], outputs[1:]), float(loss)


def skip_gram_step(hidden: Numbers, outputs: Numbers, rate: float) -> tuple[Numbers, Numbers]:
    errors = -1 / (1 + np.exp(-outputs @ hidden))
    errors[0] += 1
    return hidden + rate * errors @ outputs, outputs + rate * np.outer(errors, hidden)


def _one_after_the_other(hidden: Numbers, outputs: Numbers, rate: float) -> tuple[Numbers, Numbers]:
    errors = np.eye(len(outputs))[0] - 1 / (1 + np.exp(-outputs @ hidden))
    moved = outputs + rate * np.outer(errors, hidden)
    return hidden + rate * errors @ moved, moved


@exercise(
    skip_gram_step,
    "The errors are [1, 0, 0, ...] minus the sigmoids of outputs @ hidden. errors @ outputs moves "
    "the centre, and np.outer(errors, hidden) moves the others.",
    {
        "That climbs the loss. Move the other way.": lambda h, u, rate: skip_gram_step(h, u, -rate),
        "Work out both changes from the old vectors.": _one_after_the_other,
        "The output vectors learn too.": lambda h, u, rate: (skip_gram_step(h, u, rate)[0], u),
    },
)
def _skip_gram_step() -> Cases:
    dice = np.random.default_rng(1)
    for negatives, rate in ((1, 0.5), (3, 0.1), (5, 0.3)):
        inputs, outputs = dice.normal(size=(2, 1 + negatives, 3))
        before = inputs[0].copy(), outputs.copy(), rate
        work_out_step(inputs, outputs, [0], 0, range(1, 1 + negatives), rate).apply(inputs, outputs)
        yield before, (inputs[0], outputs)


def analogy(a: str, b: str, c: str, vectors: dict[str, Floats]) -> str:
    aim = vectors[b] - vectors[a] + vectors[c]
    others = [word for word in vectors if word not in (a, b, c)]
    return max(others, key=lambda word: vectors[word] @ aim)


@exercise(
    analogy,
    "The vectors have length 1, so the greatest dot product with b - a + c is the nearest.",
    {
        "One of the three given words wins. Leave them out.": lambda a, b, c, vectors: max(
            vectors, key=lambda word: vectors[word] @ (vectors[b] - vectors[a] + vectors[c])
        )
    },
)
def _analogy() -> Cases:
    space = WordSpace(lab.load("word2vec-mini"), skip_rare=True)
    for given in (("man", "king", "woman"), ("walk", "walked", "go"), ("hand", "hands", "eye")):
        answers = [match.word for match in space.analogy(*given).answers]
        words = sorted([*given, *answers])
        yield (*given, dict(zip(words, space.units(words), strict=True))), answers[0]
