"""Lesson 12: measuring bias."""

import itertools

import numpy as np
from scipy import stats

import lab
from lab.analysis.word_space import WordSpace
from lab.trace import Floats
from widgets.lessons.exercises import Cases, exercise


def association(word: Floats, first: Floats, second: Floats) -> float:
    return float((first @ word).mean() - (second @ word).mean())


@exercise(
    association,
    "All vectors have length 1, so first @ word holds the cosines with the first list.",
    {
        "Take the mean of each list's cosines, not the sum.": lambda word, a, b: (
            (a @ word).sum() - (b @ word).sum()
        ),
        "Subtract the second from the first.": lambda word, a, b: association(word, b, a),
    },
)
def _association() -> Cases:
    space = WordSpace(lab.load("word2vec-mini"))
    lists = ["river", "lake", "sea"], ["fire", "smoke"]
    for word in ("boat", "candle", "door"):
        cosines = space.cosines(space.vectors[space.row(word)])
        a, b = (cosines[[space.row(each) for each in words]].mean() for words in lists)
        yield (space.units([word])[0], *map(space.units, lists)), float(a - b)


def permutation_p(xs: list[float], ys: list[float]) -> float:
    sums = [sum(chosen) for chosen in itertools.combinations(xs + ys, len(xs))]
    return sum(total >= sum(xs) for total in sums) / len(sums)


@exercise(
    permutation_p,
    "itertools.combinations(xs + ys, len(xs)) gives every way to choose the first list. The larger "
    "its sum, the larger the gap between the means, so you need only compare sums.",
    {
        "The real split is one of the splits: count it too.": lambda xs, ys: (
            1 - permutation_p(ys, xs)
        ),
        "Count the gaps that are at least as large, not as small.": lambda xs, ys: permutation_p(
            ys, xs
        ),
    },
)
def _permutation_p() -> Cases:
    # Whole numbers and halves add up exactly, so no answer hangs on rounding.
    for xs, ys in (([4.0, 3.0], [2.0, 1.0]), ([5.0, 0.5, 3.0, 2.0], [1.0, 4.0, -2.0, 0.0])):
        found = stats.permutation_test(
            (xs, ys), lambda x, y: np.mean(x) - np.mean(y), alternative="greater"
        )
        yield (xs, ys), float(found.pvalue)


def without_direction(vectors: Floats, direction: Floats) -> Floats:
    unit = direction / np.linalg.norm(direction)
    return np.asarray(vectors - np.outer(vectors @ unit, unit))


@exercise(
    without_direction,
    "Scale the direction to length 1. vectors @ unit is how far each row reaches along it, and "
    "np.outer turns those numbers into the rows to subtract.",
    {
        "The direction is not of length 1 yet.": lambda rows, d: rows - np.outer(rows @ d, d),
        "Each row has its own amount to lose.": lambda rows, d: rows - d,
    },
)
def _without_direction() -> Cases:
    dice = np.random.default_rng(0)
    for count, width in ((2, 3), (4, 5)):
        vectors, direction = dice.normal(size=(count, width)), dice.normal(size=(width, 1))
        fitted = direction @ np.linalg.lstsq(direction, vectors.T)[0]
        yield (vectors, direction[:, 0]), vectors - fitted.T
