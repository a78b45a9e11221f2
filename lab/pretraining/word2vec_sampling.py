"""word2vec's three kinds of chance: which words stay, how far windows reach, and the noise.

Every draw is a hash of its place in the run, not the next number of a generator. So any thread,
process or device gets the same draws, and a resumed run has no generator to restore.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.data.token_cache import TokenCache
from lab.training.objective import chance

Integers = NDArray[np.int64]
Shares = NDArray[np.float64]

PASSAGE = 128  # a row of a batch is the sentences that start within this many tokens
_RANGE = 2**32  # of a hash


def scramble(number: Any) -> Any:
    """A 32-bit hash. It takes int64 scalars, arrays and tensors alike, and never overflows."""
    number = number & (_RANGE - 1)
    number = ((number ^ (number >> 16)) * 0x21F0AAAD) & (_RANGE - 1)
    number = ((number ^ (number >> 15)) * 0x735A2D97) & (_RANGE - 1)
    return number ^ (number >> 15)


def count_tokens(tokens: TokenCache, vocabulary: int) -> Integers:
    counts = np.zeros(vocabulary, np.int64)
    for start in range(0, len(tokens), 2**20):  # bincount would copy the whole corpus
        counts += np.bincount(tokens.ids[start : start + 2**20], minlength=vocabulary)
    return counts


def keep_chances(counts: Integers, threshold: float) -> Shares:
    """min(1, sqrt(t/f) + t/f) for a word of frequency f. A threshold of 0 keeps every word."""
    if threshold == 0:
        return np.ones(len(counts))
    rarity = threshold * counts.sum() / np.maximum(counts, 1)
    return np.asarray(np.minimum(1, np.sqrt(rarity) + rarity))


def noise_shares(counts: Integers) -> Shares:
    """Each word's chance of being drawn as noise: its count to the power 0.75, as a share."""
    weights = counts**0.75
    return np.asarray(weights / weights.sum())


def alias_table(shares: Shares) -> Integers:
    """Walker's alias method, for a draw in constant time: (word, 2) of a limit and another word.

    Each word has a column of equal height. Below the limit it holds that word, and above it the
    other one, which has more than a column's worth.
    """
    heights = (shares * len(shares)).tolist()
    table = np.stack([np.full(len(shares), _RANGE), np.arange(len(shares))], axis=1)
    short = [word for word, height in enumerate(heights) if height < 1]
    tall = [word for word, height in enumerate(heights) if height >= 1]
    while short and tall:
        word, other = short.pop(), tall[-1]
        table[word] = heights[word] * _RANGE, other
        heights[other] -= 1 - heights[word]
        if heights[other] < 1:
            short.append(tall.pop())
    return table


def noise_word(hashed: Any, aliases: Any) -> Any:
    """The word that a hash draws from an `alias_table`. Scalars, arrays and tensors alike."""
    spot = hashed * len(aliases)
    column, height = spot >> 32, spot & (_RANGE - 1)
    return column + (height >= aliases[column, 0]) * (aliases[column, 1] - column)


@dataclass(frozen=True)
class Windows:
    """The words of some passages that survive subsampling. The arrays are (word,)."""

    words: Integers
    before: Integers  # how many of the words to its left are in its window
    after: Integers
    luck: Integers  # its noise words come from hashes of this plus 0, 1, 2 and so on
    tokens: int  # in the passages, before subsampling

    def uses(self) -> Integers:
        """How many of the other words' windows each word is in."""
        places, size = np.arange(len(self.words)), len(self.words) + 1
        opened = np.bincount(places - self.before, minlength=size)
        closed = np.bincount(places + self.after + 1, minlength=size)
        return np.asarray((opened - closed).cumsum()[:-1] - 1)


class Sampler:
    """Windows over a corpus. `keep` is each word's chance of staying in the text."""

    def __init__(self, tokens: TokenCache, keep: Shares, window: int, seed: int) -> None:
        self.ids, self.sentence_starts = np.asarray(tokens.ids), np.asarray(tokens.sentence_starts)
        self.passages = math.ceil(len(tokens) / PASSAGE)
        self.limits = (keep * _RANGE).astype(np.int64)
        self.window, self.seed = window, seed
        self.key = int(chance(seed).integers(_RANGE))

    def order(self, visits: Integers) -> Integers:
        """The passage read at each visit. An epoch has each once, in an order of its own."""
        epochs, places = np.divmod(visits, self.passages)
        for epoch in np.unique(epochs).tolist():
            # Striding through the corpus shuffles it with no list of passages in memory.
            stride, start = chance(self.seed, epoch).integers(self.passages, size=2).tolist()
            while math.gcd(stride, self.passages) != 1:
                stride += 1
            now = epochs == epoch
            places[now] = (start + stride * places[now]) % self.passages
        return places

    def windows(self, visits: range) -> Windows:
        """Visits count the passages read since the start of the run."""
        numbers = np.arange(visits.start, visits.stop)
        edges = self.order(numbers) * PASSAGE
        first = np.searchsorted(self.sentence_starts[:-1], edges)  # (passage,), in sentences
        end = np.searchsorted(self.sentence_starts[:-1], edges + PASSAGE)
        row_tokens = self.sentence_starts[end] - self.sentence_starts[first]
        sentences = runs(first, end - first)
        lengths = self.sentence_starts[sentences + 1] - self.sentence_starts[sentences]

        words = self.ids[runs(self.sentence_starts[first], row_tokens)].astype(np.int64)
        luck = scramble(runs(scramble(numbers + self.key), row_tokens))
        kept = np.flatnonzero(luck < self.limits[words])  # first, so that windows reach further
        luck = scramble(luck[kept] + self.key)

        starts = np.searchsorted(kept, _starts(lengths))  # of sentences, among the kept words
        sizes = np.diff(starts)
        to_left = runs(np.zeros_like(sizes), sizes)
        to_right = np.repeat(sizes - 1, sizes) - to_left
        radius = 1 + (luck * self.window >> 32)
        before, after = np.minimum(radius, to_left), np.minimum(radius, to_right)
        return Windows(words[kept], before, after, luck, len(words))

    def has_windows(self) -> bool:
        """Whether the first epoch has any word with a neighbour."""
        visits = range(self.passages)
        return any(self.windows(visits[start : start + 256]).after.any() for start in visits[::256])


def runs(firsts: Integers, lengths: Integers) -> Integers:
    """first, first + 1, ... for each length, end to end."""
    starts = _starts(lengths)
    return np.asarray(np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1]))


def _starts(lengths: Integers) -> Integers:
    return np.concatenate([[0], lengths.cumsum()])
