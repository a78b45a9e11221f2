"""Dot products from which the cosines of any scalar mix follow, with no vector at hand.

With shares s, the dot product of two mixed vectors is the sum over layers i and j of
s[i] s[j] (a[i] · b[j]). The terms (i, j) and (j, i) have the same factor, so they are kept as one.
"""

import math
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from lab.trace import Floats

_MIXES = 150  # of each kind: with a few layers in the lead, and of any shares
_KEPT = 16  # twice as many as are shown


def layer_pairs(layers: int) -> list[tuple[int, int]]:
    return list(combinations_with_replacement(range(layers), 2))


def dots(a: Floats, b: Floats) -> Floats:
    """From (layer, item, width) twice to (item of a, item of b, pair of layers)."""
    terms = [a[i] @ b[j].T + (a[j] @ b[i].T if i != j else 0) for i, j in layer_pairs(len(a))]
    return np.stack(terms, axis=-1)


def squares(a: Floats) -> Floats:
    """(item, pair of layers): each item's `dots` with itself."""
    terms = [(1 + (i != j)) * (a[i] * a[j]).sum(axis=-1) for i, j in layer_pairs(len(a))]
    return np.stack(terms, axis=-1)


def contenders(
    to_words: Floats, word_squares: Floats, banned: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """The words that are among some query's nearest under any of many mixes. The others need not
    be sent to a browser. The terms are the `dots` of queries and words, and the words' `squares`.
    """
    layers = math.isqrt(2 * word_squares.shape[1])
    random = np.random.default_rng(0)
    drawn = [random.dirichlet([evenness] * layers, _MIXES) for evenness in (0.1, 1.0)]
    shares = np.concatenate([np.eye(layers), *drawn]).astype(np.float32)
    factors = np.stack([shares[:, i] * shares[:, j] for i, j in layer_pairs(layers)])
    nearness = to_words @ factors / np.sqrt(np.maximum(word_squares @ factors, 1e-12))
    nearness[banned] = -np.inf  # (query, word, mix)
    most = min(_KEPT, nearness.shape[1])
    return np.unique(np.argpartition(-nearness, most - 1, axis=1)[:, :most])
