"""Thousands of other words as one model sees them in context, layer by layer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from lab.analysis.cache import Work, run_once
from lab.analysis.neighbours import Neighbours, best, unit
from lab.analysis.occurrences import backdrop, fits, ordinary_words
from lab.data.gallery import built_in_sentences
from lab.model import Model
from lab.progress import Progress, silent
from lab.text.words import fold, split_words
from lab.trace import Floats
from lab.visitors import is_visitors_own


@dataclass(frozen=True)
class Lexicon:
    """Each word is the mean of its contextual vectors in the sentences that were indexed."""

    words: list[str]
    examples: list[str]  # a sentence for each word
    vectors: Floats  # (layer, word, width)
    centre: Floats  # (layer, width)
    lengths: Floats  # (2, layer, word): of the vectors as they are, and centred
    contexts: frozenset[str]  # the sentences that left their mark on the vectors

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
        columns = {word: column for column, word in enumerate(self.words)}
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
    texts = built_in_sentences() if sentences is None else sentences
    centre = backdrop(model, progress).mean

    def read() -> Work:
        usable = [index for index, text in enumerate(texts) if fits(model, text)]
        sums: dict[str, Floats] = {}
        seen_in: dict[str, list[int]] = {}
        done, total = 0, sum(len(texts[index]) for index in usable)
        for index, trace in model.read_many([texts[index] for index in usable]):
            for position in ordinary_words(trace):
                word = fold(trace.words[position])
                sums[word] = sums.get(word, 0) + trace.vector(position)
                seen_in.setdefault(word, []).append(usable[index])
            done += len(trace.text)
            yield done / total
        words = sorted(sums)
        vectors = np.empty((len(centre), len(words), centre.shape[1]), np.float32)
        for column, word in enumerate(words):
            vectors[:, column] = sums.pop(word) / len(seen_in[word])
        lengths = [
            [
                np.linalg.norm(layer - shift, axis=-1)
                for layer, shift in zip(vectors, by, strict=True)
            ]
            for by in (np.zeros_like(centre), centre)
        ]
        return {
            "words": np.array(words, dtype=str),
            "examples": np.array([seen_in[word][0] for word in words], dtype=np.int32),
            "vectors": vectors,
            "lengths": np.array(lengths),
        }

    key = ["lexicon", model.fingerprint, list(texts), centre[:, 0].tolist()]
    doing = "Indexing other words, once for each model"
    private = is_visitors_own(model.name) if sentences is None else None
    stored = run_once(key, read, doing, progress, private=private)
    examples = [texts[index] for index in stored["examples"]]
    contexts = frozenset(texts if "context" in model.offers else ())
    words = stored["words"].tolist()
    return Lexicon(words, examples, stored["vectors"], centre, stored["lengths"], contexts)
