"""The answer to a question, from start and end scores in windows of its passage, as in BERT."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lab.downstream.rows import Row
from lab.downstream.shape import TaskShape
from lab.text.words import Span

_LONGEST_ANSWER = 30  # tokens


def best_span(
    windows: Sequence[tuple[Row, NDArray[np.float32]]], shape: TaskShape, threshold: float = 0.0
) -> tuple[Span, float]:
    """Its characters in the passage, and how far its score leads that of giving no answer. The
    span is empty if the model may abstain and the lead is too small. Scores are (token, 2)."""
    homes = best_windows([row for row, _ in windows])
    best, found = -np.inf, (0, 0)
    for number, (row, scores) in enumerate(windows):
        tokens = row.of_part(1)
        offsets, (starts, ends) = row.offsets[tokens].tolist(), scores[tokens].T
        may_start = np.array([homes[tuple(span)] == number for span in offsets])
        extents = tokens[None] - tokens[:, None]  # (start, end)
        allowed = may_start[:, None] & (extents >= 0) & (extents < _LONGEST_ANSWER)
        sums = np.where(allowed, starts[:, None] + ends[None], -np.inf)
        first, last = np.unravel_index(sums.argmax(), sums.shape)
        if sums[first, last] > best:
            best, found = sums[first, last], (offsets[first][0], offsets[last][1])
    # One window that sees an answer is enough, so the least sure "no answer" counts.
    no_answer = min(scores[shape.no_answer].sum() for _, scores in windows)
    lead = float(best - no_answer)
    return (0, 0) if shape.abstains and lead < threshold else found, lead


def best_windows(rows: Sequence[Row]) -> dict[tuple[int, ...], int]:
    """For each token of the passage, the window in which it has most context on both sides."""
    ranked = []
    for number, row in enumerate(rows):
        spans = row.offsets[row.of_part(1)].tolist()
        for place, span in enumerate(spans):
            context = min(place, len(spans) - 1 - place) + 0.01 * len(spans)
            ranked.append((context, -number, tuple(span)))
    return {span: -number for _, number, span in sorted(ranked)}
