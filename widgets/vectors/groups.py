"""Whether a small word2vec run brings together the words that keep the same company.

The groups come from counting in the text, never from the vectors, so they are a fair test.
"""

import numpy as np

from lab.pretraining.word2vec_sampling import Integers
from lab.pretraining.word2vec_steps import Numbers, Training

ALIKE = 0.85  # the cosine between two words' counts of neighbours
_PLANES = 3000


def company_groups(training: Training) -> list[list[int]]:
    """Groups of two or more words, of which every two have much the same neighbours in the text.

    The largest group comes first.
    """
    counts = np.zeros((len(training.words), len(training.words)))
    for step in training.steps[: training.steps_a_pass]:
        np.add.at(counts[:, step.target], step.given, 1)
    alike = _units(counts) @ _units(counts).T >= ALIKE
    groups: list[list[int]] = []
    for word in range(len(counts)):
        if group := next((each for each in groups if alike[word, each].all()), None):
            group.append(word)
        else:
            groups.append([word])
    return sorted((group for group in groups if len(group) > 1), key=len, reverse=True)


def words_at_home(training: Training, groups: list[list[int]]) -> Integers:
    """At each step, how many grouped words have one of their own group as their nearest word, by
    the cosine of their rows of W1."""
    members = np.array([word for group in groups for word in group], dtype=np.int64)
    group_of = np.full(len(training.words), -1)
    for number, group in enumerate(groups):
        group_of[group] = number
    inputs, outputs = training.tables(0)
    counts = []
    for step in training.steps:
        units = _units(inputs)
        cosines = units[members] @ units.T
        cosines[np.arange(len(members)), members] = -np.inf
        counts.append((group_of[cosines.argmax(axis=1)] == group_of[members]).sum())
        step.apply(inputs, outputs)
    return np.array(counts, dtype=np.int64)


def clearest_plane(vectors: Numbers) -> Numbers:
    """(width, 2): axes for a map on which no two far-apart words fall close together.

    PCA often lays one group on top of another. This takes the plane, of many random ones, that has
    the least sum over pairs of (true distance / distance on the map) squared. It knows no groups.
    """
    if vectors.shape[1] == 2:
        return np.eye(2)
    first, second = np.triu_indices(len(vectors), 1)
    gaps = (vectors[first] - vectors[second]).astype(np.float32)
    squares = (gaps**2).sum(axis=1)
    blur = 0.01 * squares.mean() + 1e-12  # dots have a size
    random = np.random.default_rng(0).normal(size=(_PLANES, vectors.shape[1], 2))
    planes = np.linalg.qr(random)[0].astype(np.float32)
    crowding = [(squares / (np.square(gaps @ plane) @ [1, 1] + blur)).sum() for plane in planes]
    return np.asarray(planes[np.argmin(crowding)], dtype=np.float64)


def _units(rows: Numbers) -> Numbers:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))
