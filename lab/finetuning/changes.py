"""What fine-tuning changed inside a model: the same texts go through it and through its parent.

Both read the parent's tokens, without any marker that the task added, so every state and every
attention weight has a counterpart to be compared with.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lab.analysis.neighbours import unit
from lab.errors import TextError
from lab.model import Model
from lab.models.backbone import Request
from lab.progress import Progress, silent
from lab.trace import Alignment, Floats, Trace

_TEXTS_AT_ONCE = 8


@dataclass(frozen=True)
class Changes:
    words: Floats  # (before or after, layer, word, width): every word of every text, end to end
    counts: list[int]  # of the words in each text
    heads: Floats | None  # (text, layer, head): the share of the attention that went elsewhere

    def similarities(self) -> list[float]:
        """For each layer, from the input up: the CKA of the words' states before and after."""
        return [linear_cka(before, after) for before, after in zip(*self.words, strict=True)]

    def text_vectors(self) -> Floats:
        """(before or after, layer, text, width): the mean of each text's words."""
        texts = np.split(self.words, np.cumsum(self.counts)[:-1], axis=2)
        return np.stack([each.mean(axis=2) for each in texts], axis=2)

    def word_distances(self) -> Floats:
        """(word): 1 less the cosine between its top states, about each model's own mean."""
        top = self.words[:, -1]
        before, after = unit(top, top.mean(axis=1))
        return np.asarray(1 - (before * after).sum(axis=-1))


def linear_cka(x: NDArray[np.floating], y: NDArray[np.floating]) -> float:
    """Centred kernel alignment (Kornblith et al. 2019) of two sets of vectors, (item, width).

    It is 1 if the items lie in the same pattern, however that is turned or scaled, and near 0 if
    the patterns are unrelated: ‖YᵀX‖² / (‖XᵀX‖ ‖YᵀY‖), after centring.
    """
    x, y = (each.astype(np.float64) - each.mean(axis=0, dtype=np.float64) for each in (x, y))
    scale = np.linalg.norm(x.T @ x) * np.linalg.norm(y.T @ y)
    return min(1.0, float(np.linalg.norm(y.T @ x) ** 2 / scale)) if scale else 1.0


def attention_moved(before: Floats, after: Floats) -> Floats:
    """From (..., query, key) twice to (...): the total variation distance, over the queries."""
    return np.asarray(np.abs(after - before).sum(axis=-1).mean(axis=-1) / 2)


def read_both(
    parent: Model, model: Model, texts: Sequence[Alignment], progress: Progress = silent
) -> Iterator[tuple[Trace, Trace]]:
    request = Request(attention="attention" in parent.offers)
    for first in range(0, len(texts), _TEXTS_AT_ONCE):
        progress("Reading with both models", first / len(texts))
        some = texts[first : first + _TEXTS_AT_ONCE]
        yield from zip(parent.trace(some, request), model.trace(some, request), strict=True)


def measure_changes(
    parent: Model, model: Model, texts: Sequence[Alignment], progress: Progress = silent
) -> Changes:
    """`texts` are from `parent.align`. A word that the tokenizer drops has states of 0."""
    if not texts:
        raise TextError("There are no texts to compare the models on: choose other data.")
    counts, end, heads = [len(text.words) for text in texts], 0, []
    words = np.empty(0, np.float32)
    for traces in read_both(parent, model, texts, progress):
        before, after = traces
        if not end:
            layers, _, width = before.states.shape
            words = np.zeros((2, layers, sum(counts), width), np.float32)
        for word, pieces in enumerate(before.pieces):
            if pieces:
                words[:, :, end + word] = [trace.vector_of([word]) for trace in traces]
        end += len(before.words)
        if before.attention is not None and after.attention is not None:
            heads.append(attention_moved(before.attention, after.attention))
    return Changes(words, counts, np.stack(heads) if heads else None)
