"""The vectors of many uses of a word, and the backdrop against which they are compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lab.analysis.cache import Work, is_stored, run_once
from lab.analysis.neighbours import unit
from lab.data.corpora.uses import Use
from lab.data.gallery import built_in_sentences, everyday_sentences
from lab.errors import TextError
from lab.model import Model
from lab.progress import Progress, silent
from lab.text.words import word_spans
from lab.trace import Floats, Trace
from lab.visitors import is_visitors_own

_BACKDROP_SENTENCES = 60

Onlooker = Callable[
    [Trace], None
]  # is shown each sentence that is read, and need not read it again


def nobody(trace: Trace) -> None:
    """The `Onlooker` of a reading that serves nothing else."""


def use_vector(trace: Trace, use: Use) -> Floats:
    return trace.vector_of(trace.words_at(use.start, use.end))


def are_private(model: Model, uses: Sequence[Use]) -> bool:
    """Whether their vectors may owe anything to a visitor's own model or sentences."""
    return is_visitors_own(model.name) or not {use.text for use in uses} <= {*built_in_sentences()}


def use_vectors(
    model: Model, uses: Sequence[Use], progress: Progress = silent, onlooker: Onlooker = nobody
) -> Floats:
    """(layer, use, width), cached on disk."""
    return vectors_by_group(model, [uses], progress, onlooker)[0]


def vectors_by_group(
    model: Model,
    groups: Sequence[Sequence[Use]],
    progress: Progress = silent,
    onlooker: Onlooker = nobody,
) -> list[Floats]:
    """`use_vectors` of each group. They are read together, which wastes less on padding."""
    mark = model.fingerprint
    keys = [["uses", mark, [(use.text, use.start, use.end) for use in uses]] for uses in groups]
    privacy = [are_private(model, uses) for uses in groups]
    lacking = [
        use
        for uses, key, private in zip(groups, keys, privacy, strict=True)
        if not is_stored(key, private=private)
        for use in uses
    ]
    vectors: dict[Use, Floats] = {}

    def read(uses: Sequence[Use]) -> Work:
        unread = [use for use in dict.fromkeys([*lacking, *uses]) if use not in vectors]
        for done, (index, trace) in enumerate(model.read_many([use.text for use in unread]), 1):
            vectors[unread[index]] = use_vector(trace, unread[index])
            onlooker(trace)
            yield done / len(unread)
        return {"vectors": np.stack([vectors[use] for use in uses], axis=1)}

    doing = f"Reading {len(lacking):,} sentences"
    return [
        run_once(key, partial(read, uses), doing, progress, private=private)["vectors"]
        for uses, key, private in zip(groups, keys, privacy, strict=True)
    ]


def fits(model: Model, text: str) -> bool:
    try:
        model.align(text)
    except TextError:
        return False
    return True


def cut_to_fit(model: Model, use: Use) -> Use:
    """A sentence beyond the model's context loses words from the end that is further away."""
    while not fits(model, use.text):
        if use.start > len(use.text) - use.end:
            cut = word_spans(use.text)[1][0]
            use = Use(use.text[cut:], use.start - cut, use.end - cut, use.sense)
        else:
            use = replace(use, text=use.text[: word_spans(use.text)[-2][1]])
    return use


def ordinary_words(trace: Trace) -> list[int]:
    """The positions of the words that say something about a model's space in general.

    A sentence's first word is left out: it has a capital, and a left-to-right model gives the
    first position a huge vector that has little to do with the word.
    """
    return [
        position
        for position, word in enumerate(trace.words)
        if position > 0 and word.isalpha() and trace.pieces[position]
        if not trace.unknown[position]
    ]


@dataclass(frozen=True)
class Backdrop:
    """What any words look like in a model. It does not change as sentences are added."""

    mean: Floats  # (layer, width): what centring subtracts
    anisotropy: Floats  # (layer,): the mean cosine of two words from different sentences


def backdrop(model: Model, progress: Progress = silent, onlooker: Onlooker = nobody) -> Backdrop:
    everyday = everyday_sentences()
    sample = everyday[:: len(everyday) // _BACKDROP_SENTENCES][:_BACKDROP_SENTENCES]

    def read() -> Work:
        sentences = []
        for done, (_, trace) in enumerate(model.read_many([s for s in sample if fits(model, s)])):
            if positions := ordinary_words(trace):
                sentences.append(np.stack([trace.vector(word) for word in positions], axis=1))
            onlooker(trace)
            yield done / len(sample)
        if len(sentences) < 2:  # a model of another language: centre on its whole vocabulary
            table = model.backbone.embedding_table().detach()[:2000].cpu().numpy()
            layers = model.backbone.layers + 1
            sentences = [np.tile(row, (layers, 1, 1)) for row in table]
        mean = np.concatenate(sentences, axis=1).mean(axis=1)
        return {"mean": mean, "anisotropy": _mean_cosine_between(sentences)}

    key = ["backdrop", model.fingerprint, sample]
    doing, private = "Finding the model's centre", is_visitors_own(model.name)
    return Backdrop(**run_once(key, read, doing, progress, private=private))


def _mean_cosine_between(groups: list[Floats]) -> Floats:
    """Over all pairs from different groups. Each group is (layer, word, width).

    The sum of all pairs' dot products is the squared length of the sum, so no pair is formed.
    """
    sums = np.stack([unit(group).sum(axis=1, dtype=np.float64) for group in groups])
    sizes = np.array([group.shape[1] for group in groups])
    between = (sums.sum(axis=0) ** 2).sum(axis=-1) - (sums**2).sum(axis=(0, 2))
    return np.asarray(between / (sizes.sum() ** 2 - (sizes**2).sum()), dtype=np.float32)
