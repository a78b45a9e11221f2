"""Choosing the tokens that a masked language model must guess, and hiding them.

Pretraining calls `mask_ids` on every sequence, and the Masking view draws what it returns.

>>> vocabulary = describe_vocabulary(tokenizer)
>>> masked = mask_ids(ids, vocabulary, np.random.default_rng(0), Recipe("span"))
>>> inputs, targets = masked.ids, ids[masked.positions]
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lab.errors import LabError, ModelError, quoted
from lab.plugins import Plugin
from lab.text.own_masking import chosen_by, runs_of
from lab.text.pieces import Ids, Positions, Vocabulary
from lab.text.pmi import Collocations

STRATEGIES = ("token", "word", "span", "pmi")
FATES = ("untouched", "mask", "random", "kept")
UNTOUCHED, MASK, RANDOM, KEPT = range(4)

# SpanBERT: a geometric distribution (p = 0.2) over lengths of 1 to 10 words, with mean 3.8.
SPAN_LENGTH_CHANCES = 0.8 ** np.arange(10) / (0.8 ** np.arange(10)).sum()
_SPAN_LENGTH_STEPS = SPAN_LENGTH_CHANCES.cumsum()[:-1]

Span = tuple[int, int]


class MaskingError(LabError):
    """A strategy, rate or share that masking cannot use."""


@dataclass(frozen=True)
class Recipe:
    """`rate` is the share of the tokens that is chosen. `shares` says what becomes of a chosen
    one: [MASK], a random token, or itself. "pmi" needs `collocations`. A user's own strategy
    decides for itself how many it chooses."""

    strategy: str | Plugin = "token"
    rate: float = 0.15
    shares: tuple[float, float, float] = (0.8, 0.1, 0.1)
    most: int | None = None  # BERT chose at most 20 of 128
    collocations: Collocations | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.strategy, Plugin) and self.strategy not in STRATEGIES:
            raise MaskingError(
                f"There is no masking strategy {quoted(self.strategy)}: "
                "choose token, word, span or pmi."
            )
        if not _is_share(self.rate):
            raise MaskingError(f"The rate is {quoted(self.rate)}: give a number from 0 to 1.")
        three = isinstance(self.shares, tuple | list) and len(self.shares) == 3
        if not (three and all(map(_is_share, self.shares)) and abs(sum(self.shares) - 1) < 1e-6):
            raise MaskingError(
                f"The shares are {quoted(self.shares)}: give three that add up to 1, "
                "for [MASK], random and kept."
            )
        if self.most is not None and self.most < 0:
            raise MaskingError(f"At most {self.most} tokens cannot be chosen: give 0 or more.")
        if self.strategy == "pmi" and self.collocations is None:
            raise MaskingError("PMI masking needs collocations: count them from a corpus first.")

    def budget(self, length: int) -> int:
        """How many tokens may be chosen. As in BERT's code, `length` counts [CLS] and [SEP]."""
        if self.rate == 0:
            return 0
        share = round(self.rate * length, 9)  # 0.07 * 100 is a little over 7
        count = math.ceil(share) if self.strategy == "span" else max(1, round(share))
        return count if self.most is None else min(count, self.most)


def _is_share(value: object) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= 1


BERT = Recipe()


@dataclass(frozen=True, eq=False)
class Masked:
    ids: NDArray[np.int64]  # what the model reads
    fates: NDArray[np.uint8]  # for each position, an index into FATES
    spans: Positions  # (unit, 2): where each chosen unit starts and ends, from left to right

    @property
    def positions(self) -> Positions:
        """Where the loss is taken: every chosen position, whatever its fate."""
        return np.flatnonzero(self.fates)


def mask_ids(ids: Ids, vocabulary: Vocabulary, rng: Generator, recipe: Recipe = BERT) -> Masked:
    """One fresh draw for one sequence, which may be padded. `ids` is left as it is.

    No unit is cut to fit the budget, so fewer tokens may be chosen, or in a very short text none.
    """
    if vocabulary.mask_id is None:
        raise ModelError("This tokenizer has no mask token: choose a masked model such as BERT.")
    padding = 0 if vocabulary.pad_id is None else int(np.count_nonzero(ids == vocabulary.pad_id))
    spans = _choose(ids, vocabulary, rng, recipe, recipe.budget(len(ids) - padding))
    sizes = spans[:, 1] - spans[:, 0]
    positions = np.arange(sizes.sum()) + (spans[:, 1] - sizes.cumsum()).repeat(sizes)

    # BERT draws a fate for each piece, also within a whole word; SpanBERT and PMI, for each unit.
    if recipe.strategy in ("span", "pmi"):
        luck = np.repeat(rng.random(len(spans)), sizes)
    else:
        luck = rng.random(len(positions))
    to_mask, to_random, _ = recipe.shares
    fates = np.zeros(len(ids), dtype=np.uint8)
    fates[positions] = MASK + (luck >= to_mask) + (luck >= to_mask + to_random)

    masked = ids.astype(np.int64)  # a copy
    masked[fates == MASK] = vocabulary.mask_id
    if len(replaced := np.flatnonzero(fates == RANDOM)):
        pool = vocabulary.ordinary_ids
        masked[replaced] = pool[rng.integers(len(pool), size=len(replaced))]
    return Masked(masked, fates, spans)


def draw_span_lengths(rng: Generator, count: int) -> Positions:
    """In words."""
    lengths: Positions = np.searchsorted(_SPAN_LENGTH_STEPS, rng.random(count)) + 1
    return lengths


def _choose(
    ids: Ids, vocabulary: Vocabulary, rng: Generator, recipe: Recipe, budget: int
) -> Positions:
    if isinstance(recipe.strategy, Plugin):
        return runs_of(chosen_by(recipe.strategy, ids, vocabulary, rng))
    if recipe.strategy == "token":
        chosen = np.sort(rng.permutation(np.flatnonzero(~vocabulary.is_special[ids]))[:budget])
        units: Positions = chosen[:, None] + np.arange(2)
        return units
    starts, ends = vocabulary.words(ids)
    words = list(zip(starts.tolist(), ends.tolist(), strict=True))
    if recipe.strategy == "span":
        spans = _spans(words, budget, rng)
    elif recipe.strategy == "pmi" and recipe.collocations is not None:
        matches = recipe.collocations.find(ids, starts, ends)
        spans = _fill(_pmi_units(words, matches, rng), budget, rng)
    else:
        spans = _fill(words, budget, rng)
    return np.array(sorted(spans), dtype=np.intp).reshape(-1, 2)


def _fill(units: list[Span], budget: int, rng: Generator) -> list[Span]:
    """Units in random order, passing over any that would overshoot the budget."""
    chosen = []
    for index in rng.permutation(len(units)).tolist():
        start, end = units[index]
        if end - start <= budget:
            chosen.append((start, end))
            budget -= end - start
        if budget == 0:
            break
    return chosen


def _spans(words: list[Span], budget: int, rng: Generator) -> list[Span]:
    """Runs of whole words. One ends early at a special token, another run or the budget."""
    taken = set()
    firsts = rng.permutation(len(words)).tolist()
    for first, length in zip(firsts, draw_span_lengths(rng, len(words)).tolist(), strict=True):
        for index in range(first, min(first + length, len(words))):
            start, end = words[index]
            is_cut_off = index > first and start != words[index - 1][1]
            if index in taken or is_cut_off or end - start > budget:
                break
            taken.add(index)
            budget -= end - start
        if budget == 0:
            break
    # Runs that touch become one, so the two tokens that border a span are never hidden.
    spans: list[Span] = []
    for start, end in (words[index] for index in sorted(taken)):
        if spans and spans[-1][1] == start:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _pmi_units(words: list[Span], matches: list[Span], rng: Generator) -> list[Span]:
    """Collocations, and every other word by itself. Of two that overlap, chance picks one."""
    is_free = [True] * len(words)
    units = []
    for index in rng.permutation(len(matches)).tolist():
        first, after = matches[index]
        if all(is_free[first:after]):
            is_free[first:after] = [False] * (after - first)
            units.append((words[first][0], words[after - 1][1]))
    return units + [word for word, free in zip(words, is_free, strict=True) if free]
