"""Ambiguous words of a sense-tagged corpus, and how well each layer parts their senses."""

import random
from collections import Counter, defaultdict

import numpy as np

from lab.analysis.neighbours import unit
from lab.analysis.occurrences import backdrop, use_vectors
from lab.analysis.senses import separation
from lab.data.corpora.uses import Use
from lab.data.corpus import Corpus
from lab.data.search import tagged_uses
from lab.model import Model
from lab.progress import Progress, silent


def commonest_senses(uses: list[Use], count: int) -> list[Use]:
    kept = dict(Counter(use.sense for use in uses).most_common(count))
    return [use for use in uses if use.sense in kept]


def ambiguous_words(corpus: Corpus, words: int, uses: int, seed: int = 0) -> list[list[Use]]:
    """A seeded sample of `uses` uses for each of `words` lemmas, within its four commonest senses.

    A lemma qualifies if its second sense has ten uses or more.
    """
    by_lemma = defaultdict(list)
    for lemma, use in tagged_uses(corpus):
        by_lemma[lemma].append(use)
    pools = [commonest_senses(by_lemma[lemma], 4) for lemma in sorted(by_lemma)]
    pools = [
        pool
        for pool in pools
        if len(pool) >= uses and sum(n >= 10 for n in Counter(u.sense for u in pool).values()) > 1
    ]
    draw = random.Random(seed)
    return [draw.sample(pool, uses) for pool in draw.sample(pools, min(words, len(pools)))]


def accuracy_by_layer(
    model: Model, groups: list[list[Use]], progress: Progress = silent
) -> list[float]:
    """Centred leave-one-out nearest-neighbour accuracy within each word, averaged over words."""
    centre = backdrop(model, progress).mean
    scores = [
        separation(unit(use_vectors(model, uses, progress), centre), [str(u.sense) for u in uses])
        for uses in groups
    ]
    return [float(score) for score in np.mean(scores, axis=0)]
