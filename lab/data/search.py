"""The uses of a word in a corpus. The first search builds an index, which later ones share."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lab.data.corpora.uses import Use
from lab.data.corpus import Corpus
from lab.errors import DataError, quoted
from lab.progress import Progress, silent
from lab.text.words import fold, split_words, word_spans


@dataclass(frozen=True)
class Matches:
    """The `uses` found, in the corpus's order, and their `total`, of which they may be a sample."""

    uses: list[Use]
    total: int


def find_uses(
    corpus: Corpus, word: str, *, limit: int = 1000, seed: int = 0, progress: Progress = silent
) -> Matches:
    """Find the uses of a word or a phrase in a corpus, in any letter case.

    The result's `total` counts them. Its `uses` are all of them, or a sample of `limit` that `seed`
    decides. Each has its sentence as `text`, and the `start` and `end` of the word in it. In a
    corpus with senses, they are the tagged words with that lemma or form, with their `sense`.

    The first search of a corpus builds an index in the cache folder, which later searches share.
    """
    index = corpus.word_index(progress)

    def sample(total: int) -> list[int]:
        return sorted(random.Random(seed).sample(range(total), max(0, min(limit, total))))

    if corpus.has_senses:
        tags = index.tags_of(" ".join(fold(word).split()))
        return Matches([use for _, use in index.tagged(tags[sample(len(tags))])], len(tags))
    words, alone = [fold(part) for part in split_words(word)], [fold(word.strip())]
    starts = index.runs(words, progress)
    # As in `find_word`: "'s" is one word after another, but two by itself.
    single = index.runs(alone, progress) if words and alone != words else starts[:0]
    starts = np.union1d(starts, single) if len(single) else starts
    chosen = starts[sample(len(starts))]
    uses = []
    for start, is_single in zip(chosen.tolist(), np.isin(chosen, single), strict=True):
        sentence, first = index.place(start)
        text = index.sentence(sentence)
        spans = word_spans(text)[first : first + (1 if is_single else len(words))]
        uses.append(Use(text, spans[0][0], spans[-1][1]))
    return Matches(uses, len(starts))


def tagged_uses(corpus: Corpus, *, progress: Progress = silent) -> Iterator[tuple[str, Use]]:
    """The lemma and the use of every sense-tagged word, in the order of the corpus."""
    if not corpus.has_senses:
        raise DataError(f"{quoted(corpus.name)} has no sense tags; semcor has them.")
    return corpus.word_index(progress).tagged()
