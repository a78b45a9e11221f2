"""Thousands of other words as one model sees them in context, layer by layer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lab.analysis.cache import Arrays, Work, is_stored, run_once
from lab.analysis.neighbours import Neighbours, best, unit
from lab.analysis.occurrences import backdrop, fits, ordinary_words
from lab.data.gallery import built_in_sentences
from lab.model import Model
from lab.progress import Progress, silent
from lab.text.words import fold, split_words
from lab.trace import Floats, Trace
from lab.visitors import is_visitors_own

_DOING = "Indexing other words, once for each model"


@dataclass(frozen=True)
class Lexicon:
    """Each word is the mean of its contextual vectors in the sentences that were indexed."""

    words: list[str]
    examples: list[str]  # a sentence for each word
    vectors: Floats  # (layer, word, width)
    centre: Floats  # (layer, width)
    lengths: Floats  # (2, layer, word): of the vectors as they are, and centred
    contexts: frozenset[str]  # the sentences that left their mark on the vectors
    is_whole: bool = True

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    def nearest(
        self,
        queries: Floats,
        count: int,
        *,
        centred: bool,
        leave_out: Collection[str] = (),
        sentences: Sequence[str] = (),
    ) -> Neighbours:
        """The nearest words to each of (layer, query, width).

        `sentences` says where each query is from. If that sentence was indexed, its own words are
        left out too: they would seem near only because they were read together with the query.
        """
        columns = self._columns
        banned = np.zeros((queries.shape[1], len(self.words)), dtype=bool)
        banned[:, [columns[word] for word in leave_out if word in columns]] = True
        for query, text in enumerate(sentences):
            beside = map(fold, split_words(text)) if text in self.contexts else ()
            banned[query, [columns[word] for word in beside if word in columns]] = True
        count = min(count, len(self.words) - banned.sum(axis=1).max(initial=0))
        found = []
        for layer, directions in enumerate(unit(queries, self.centre if centred else None)):
            # q·(v - c) = q·v - q·c, so the mapped vectors are never copied to centre them.
            dots = directions @ self.vectors[layer].T
            if centred:
                dots -= (directions @ self.centre[layer])[:, None]
            cosines = dots / np.maximum(self.lengths[int(centred), layer], 1e-12)
            cosines[banned] = -np.inf
            found.append(best(cosines, count))
        return Neighbours(np.stack([f[0] for f in found]), np.stack([f[1] for f in found]))


def lexicon(
    model: Model, sentences: Sequence[str] | None = None, progress: Progress = silent
) -> Lexicon:
    """Index the words of `sentences`, by default the built-in ones. It is cached for each model.

    Sentences beyond the model's context are passed over.
    """
    return Indexing(model, sentences).whole(progress)


class Indexing:
    """An index on its way. Whatever else reads one of its sentences can `add` that trace."""

    def __init__(self, model: Model, sentences: Sequence[str] | None = None) -> None:
        self._model = model
        self._texts = built_in_sentences() if sentences is None else sentences
        self._private = is_visitors_own(model.name) if sentences is None else None
        self._unread: dict[str, list[int]] = {}  # each text's places among the sentences
        for place, text in enumerate(self._texts):
            self._unread.setdefault(text, []).append(place)
        self._different = len(self._unread)
        self._sums: dict[str, Floats] = {}
        self._seen_in: dict[str, list[tuple[int, int]]] = {}  # a length, and minus a place

    def add(self, trace: Trace) -> None:
        for place in self._unread.pop(trace.text, ()):
            for position in ordinary_words(trace):
                word = fold(trace.words[position])
                self._seen_in.setdefault(word, []).append((len(trace.tokens), -place))
                self._sums[word] = self._sums.get(word, 0) + trace.vector(position)

    def is_stored(self, progress: Progress = silent) -> bool:
        return is_stored(self._key(self._centre(progress)), private=self._private)

    def so_far(self, fewest_sentences: int, progress: Progress = silent) -> Lexicon:
        """The words of the sentences that have been added. More are read if those are too few."""
        centre, unread = self._centre(progress), self._readable()
        if (lacking := fewest_sentences - (self._different - len(unread))) > 0:
            spread = unread[:: max(1, len(unread) // lacking)][:lacking]
            for _, trace in self._model.read_many(spread):
                self.add(trace)
                progress(_DOING, None)
        return self._lexicon(self._arrays(centre), centre, is_whole=False)

    def whole(self, progress: Progress = silent) -> Lexicon:
        centre = self._centre(progress)

        def read() -> Work:
            unread = self._readable()
            done, total = 0, sum(map(len, unread))
            for _, trace in self._model.read_many(unread):
                self.add(trace)
                done += len(trace.text)
                yield done / total
            return self._arrays(centre)

        stored = run_once(self._key(centre), read, _DOING, progress, private=self._private)
        return self._lexicon(stored, centre, is_whole=True)

    def _centre(self, progress: Progress) -> Floats:
        return backdrop(self._model, progress, self.add).mean

    def _key(self, centre: Floats) -> object:
        return ["lexicon", self._model.fingerprint, list(self._texts), centre[:, 0].tolist()]

    def _readable(self) -> list[str]:
        return [text for text in list(self._unread) if fits(self._model, text)]

    def _arrays(self, centre: Floats) -> Arrays:
        words = sorted(self._sums)
        vectors = np.empty((len(centre), len(words), centre.shape[1]), np.float32)
        for column, word in enumerate(words):
            vectors[:, column] = self._sums[word] / len(self._seen_in[word])
        lengths = [
            [
                np.linalg.norm(layer - shift, axis=-1)
                for layer, shift in zip(vectors, by, strict=True)
            ]
            for by in (np.zeros_like(centre), centre)
        ]
        shortest = [-min(self._seen_in[word])[1] for word in words]  # in any order of reading
        return {
            "words": np.array(words, dtype=str),
            "examples": np.array(shortest, dtype=np.int32),
            "vectors": vectors,
            "lengths": np.array(lengths),
        }

    def _lexicon(self, arrays: Arrays, centre: Floats, *, is_whole: bool) -> Lexicon:
        words, vectors, lengths = arrays["words"].tolist(), arrays["vectors"], arrays["lengths"]
        examples = [self._texts[index] for index in arrays["examples"]]
        contexts = frozenset(self._texts if "context" in self._model.offers else ())
        return Lexicon(words, examples, vectors, centre, lengths, contexts, is_whole)
