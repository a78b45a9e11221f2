"""SQuAD 2.0's threshold: how far a span must lead "no answer" before the model gives it."""

import math
from collections.abc import Sequence
from itertools import accumulate

from lab.data.rows import Examples
from lab.downstream.answers import head_of, scores_of
from lab.downstream.spans import best_span
from lab.finetuning.metrics import metrics
from lab.model import Model
from lab.progress import Progress

Guess = tuple[str, float]  # the best span's text, and its lead


def guesses(model: Model, rows: Examples, progress: Progress) -> list[Guess]:
    shape, found = head_of(model).shape, []
    for row, scored in zip(rows, scores_of(model, rows, progress), strict=True):
        windows = [(window, scores) for [window], scores in scored]
        (start, end), lead = best_span(windows, shape, threshold=-math.inf)
        found.append(((row.pair or "")[start:end].strip(), lead))
    return found


def answers_above(threshold: float, found: Sequence[Guess]) -> list[str]:
    return [text if lead > threshold else "" for text, lead in found]


def best_threshold(rows: Examples, found: Sequence[Guess]) -> float:
    """The one with the highest F1. Each step down answers the questions with the next lead."""
    gains = dict.fromkeys(sorted((lead for _, lead in found), reverse=True), 0.0)
    for row, (text, lead) in zip(rows, found, strict=True):
        answered, silent = (metrics("questions", [row], [each])["F1"] for each in (text, ""))
        gains[lead] += answered - silent
    totals = list(accumulate(gains.values(), initial=0.0))
    return [*gains, min(gains) - 1][totals.index(max(totals))]
