"""How good a table of word vectors is: analogies, and agreement with people on similarity.

A contextual model is scored by its embedding table. Letter case is ignored, and of two spellings
the first in the vocabulary, which is the commoner, stands for the word. As in the word2vec tool,
an item with an unknown word is skipped, so read each score together with its coverage.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lab.analysis.neighbours import unit
from lab.data.examples import read_examples
from lab.data.fetching.sources import Source
from lab.errors import DataError, quoted
from lab.model import Model
from lab.progress import Progress, silent
from lab.text.words import fold
from lab.trace import Floats
from lab.weights.word2vec import word_vectors

_COSINES_AT_ONCE = 2**23  # 32 MB


@dataclass(frozen=True)
class Tally:
    right: int
    asked: int
    skipped: int  # questions with a word that the model lacks

    @property
    def accuracy(self) -> float | None:
        return self.right / self.asked if self.asked else None


@dataclass(frozen=True)
class AnalogyScore(Tally):
    sections: Mapping[str, Tally]


@dataclass(frozen=True)
class SimilarityScore:
    spearman: float
    pearson: float
    asked: int
    skipped: int  # pairs with a word that the model lacks


def analogy_score(
    model: Model,
    questions: Source = "analogies",
    *,
    vocabulary: int | None = 30_000,
    progress: Progress = silent,
) -> AnalogyScore:
    """Answer "a is to b as c is to ?" with the word nearest to b - a + c, other than those three.

    Only the first `vocabulary` words take part. `questions` is a data set of analogies, or a
    list such as [("man", "king", "woman", "queen")].
    """
    asked = _questions(questions)
    units, rows, spelled = _table(model, vocabulary)
    known = [i for i, (_, words) in enumerate(asked) if all(word in rows for word in words)]
    if not known:
        raise DataError(
            f"Every analogy has a word that {model.name} lacks: "
            "train on more text, or ask about words that it has."
        )
    respelled = np.flatnonzero(spelled != np.arange(len(units)))
    is_right: dict[int, bool] = {}
    at_once = max(1, _COSINES_AT_ONCE // len(units))
    for start in range(0, len(known), at_once):
        progress("Answering analogies", start / len(known))
        chosen = known[start : start + at_once]
        a, b, c, expected = np.array([[rows[word] for word in asked[i][1]] for i in chosen]).T
        cosines = (units[b] - units[a] + units[c]) @ units.T  # (question, word), but for a factor
        for given in (a, b, c):
            cosines[np.arange(len(chosen)), given] = -np.inf
            question, other = np.nonzero(given[:, None] == spelled[respelled])
            cosines[question, respelled[other]] = -np.inf
        found = (spelled[cosines.argmax(axis=1)] == expected) & (cosines.max(axis=1) > -np.inf)
        is_right.update(zip(chosen, found.tolist(), strict=True))

    marks: dict[str, list[bool | None]] = defaultdict(list)
    for number, (section, _) in enumerate(asked):
        marks[section].append(is_right.get(number))
    sections = {
        name: Tally(each.count(True), len(each) - each.count(None), each.count(None))
        for name, each in marks.items()
    }
    return AnalogyScore(sum(is_right.values()), len(known), len(asked) - len(known), sections)


def similarity_score(
    model: Model, pairs: Source = "wordsim353", *, vocabulary: int | None = None
) -> SimilarityScore:
    """How the cosines of pairs of words correlate with their ratings.

    `pairs` is any source with two texts and a number in each row, such as "simlex999".
    """
    from scipy.stats import spearmanr  # slow to import

    examples = read_examples(pairs)
    if examples.task != "regression" and examples.has_pairs:  # whole ratings look like classes
        examples = read_examples(pairs, task="regression")
    rated = [
        (fold(row.text.strip()), fold((row.pair or "").strip()), row.value) for row in examples
    ]
    if not examples.has_pairs or any(value is None for _, _, value in rated):
        raise DataError(
            f"{quoted(examples.name)} is not a list of rated pairs: "
            "give two words and a number in each row."
        )
    units, rows, _ = _table(model, vocabulary)
    known = [(rows[a], rows[b], value) for a, b, value in rated if a in rows and b in rows]
    cosines = np.array([units[a] @ units[b] for a, b, _ in known], dtype=np.float64)
    ratings = np.array([value for _, _, value in known], dtype=np.float64)
    if len(set(cosines)) < 2 or len(set(ratings)) < 2:
        raise DataError(
            f"{model.name} has both words of {len(known):,} of the {len(rated):,} pairs, with "
            "too little variety for a correlation: train on more text, or rate other pairs."
        )
    return SimilarityScore(
        spearman=float(spearmanr(cosines, ratings).statistic),
        pearson=float(np.corrcoef(cosines, ratings)[0, 1]),
        asked=len(known),
        skipped=len(rated) - len(known),
    )


def _questions(source: Source) -> list[tuple[str, list[str]]]:
    """Each question's section and its four words."""
    if isinstance(source, list | tuple) and all(isinstance(row, list | tuple) for row in source):
        found = [("all", list(row)) for row in source]
    else:
        found = [(row.group or "all", [*row.words, row.label]) for row in read_examples(source)]
    if not found or any(
        len(words) != 4 or not all(isinstance(word, str) for word in words) for _, words in found
    ):
        raise DataError(
            "These are not analogies: give “analogies”, or a list of four words for each question."
        )
    return [(section, [fold(word) for word in words]) for section, words in found]


def _table(model: Model, limit: int | None) -> tuple[Floats, dict[str, int], NDArray[np.int64]]:
    """Unit vectors, the row of each folded word, and for each row that of its first spelling."""
    if limit is not None and limit < 1:
        raise DataError(f"The vocabulary must hold at least one word, not {limit}.")
    words, vectors = word_vectors(model, limit)
    rows: dict[str, int] = {}
    spelled = [rows.setdefault(fold(word), row) for row, word in enumerate(words)]
    return unit(vectors), rows, np.array(spelled, dtype=np.int64)
