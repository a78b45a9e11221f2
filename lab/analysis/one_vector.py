"""What a table of word vectors makes of a word with several senses: one vector for them all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lab.analysis.neighbours import unit
from lab.analysis.word_space import Match, WordSpace
from lab.data.corpora.uses import Use
from lab.errors import ModelError, quoted
from lab.model import Model
from lab.text.forms import own_forms
from lab.text.words import fold, split_words
from lab.trace import Floats

_NEAR_SHARE = 0.1  # a neighbour leans to a sense only if it is among this share of words nearest it


@dataclass(frozen=True)
class SenseMix:
    markers: dict[str, list[Match]]  # for each sense, typical words and their cosines with the word
    neighbours: list[Match]  # without the word's own forms
    leanings: list[str | None]  # for each neighbour, the sense whose markers it is nearest
    usual_cosine: float  # the median over the words that may be neighbours


def vectors_in(model: Model, word: str, sentences: Sequence[str]) -> Floats:
    """(sentence, width): the word as the model's embedding table reads it in each sentence."""
    table = model.static()
    return np.stack([table.read(sentence).vector(word)[0] for sentence in sentences])


def sense_mix(
    space: WordSpace, word: str, uses: Sequence[Use], *, markers: int = 4, neighbours: int = 16
) -> SenseMix:
    """Set a word among the words of its senses, which come from its labelled `uses`.

    The markers are chosen without looking at the word's own vector.
    """
    cosines = space.cosines(space.units([word])[0])
    typical = _typical_words(space, word, uses, markers)
    near = space.neighbours(word, neighbours, leave_out=own_forms(word))
    to_senses = np.stack([space.cosines(space.units(each).mean(0)) for each in typical.values()])
    # Some senses' words are near to everything, so each sense is judged on its own scale.
    shares = [(to_senses > to_senses[:, [space.row(each.word)]]).mean(axis=1) for each in near]
    return SenseMix(
        markers={
            sense: [Match(each, float(cosines[space.row(each)]), None) for each in words]
            for sense, words in typical.items()
        },
        neighbours=near,
        leanings=[list(typical)[s.argmin()] if s.min() < _NEAR_SHARE else None for s in shares],
        usual_cosine=float(np.median(cosines[space.eligible])),
    )


def _typical_words(
    space: WordSpace, word: str, uses: Sequence[Use], count: int
) -> dict[str, list[str]]:
    """Of the words that stand in only one sense's sentences, those most like the rest of them."""
    beside: dict[str, set[str]] = {}
    for use in uses:
        beside.setdefault(use.sense or "", set()).update(map(fold, split_words(use.text)))
    senses_of = Counter(each for words in beside.values() for each in words)
    forms = own_forms(word)

    def is_marker(each: str) -> bool:
        is_own = senses_of[each] == 1 and each.isalpha() and each not in forms
        return is_own and each in space and bool(space.eligible[space.row(each)])

    own = {sense: sorted(filter(is_marker, words)) for sense, words in beside.items()}
    own = {sense: words for sense, words in own.items() if words}
    if len(own) < 2:
        raise ModelError(
            f"This model has too few of the words that go with {quoted(word)} to tell its senses "
            "apart: choose a model with a larger vocabulary."
        )
    means = np.stack([space.units(words).mean(axis=0) for words in own.values()])
    typical = {}
    for (sense, words), direction in zip(own.items(), unit(means - means.mean(0)), strict=True):
        order = np.argsort(-space.units(words) @ direction, kind="stable")
        typical[sense] = [space.spelled(words[index]) for index in order[:count]]
    return typical
