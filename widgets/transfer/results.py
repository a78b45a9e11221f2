"""A finished contestant on the held-out rows: its answers, its layer mix and its map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.analysis.neighbours import cosines_with_others, unit
from lab.analysis.projection import pca_map
from lab.data.rows import Example, Examples
from lab.downstream.answers import head_of
from lab.finetuning.metrics import metrics
from lab.finetuning.race import head_inputs
from lab.model import Model
from lab.progress import Progress
from widgets.frame.view import Data
from widgets.transfer.trying import why

_LONGEST_TEXT, _WORDS_AROUND, _MOST_POINTS, _EXPLAINED = 240, 6, 300, 8


def items(held: Examples) -> Data:
    """What is answered: a row, or each word of a tagged sentence. `texts` has three parts for
    each, of which the middle one is marked."""
    if held.task == "tagging":
        texts = [in_context(row.words, place) for row in held for place in range(len(row.words))]
        return {"texts": texts, "right": [tag for row in held for tag in row.tags]}
    texts = [(_brief(row, held.task), "", "") for row in held]
    return {"texts": texts, "right": [_right(row, held.task) for row in held]}


def in_context(
    words: Sequence[str], place: int, around: int = _WORDS_AROUND
) -> tuple[str, str, str]:
    before, after = words[max(0, place - around) : place], words[place + 1 :]
    return " ".join([*before, ""]), words[place], " ".join(["", *after[:around]])


def _brief(row: Example, task: str) -> str:
    texts = [row.text] if task == "questions" or not row.pair else [row.text, row.pair]
    room = _LONGEST_TEXT // len(texts)
    return " ‖ ".join(text if len(text) <= room else f"{text[:room]}…" for text in texts)


def _right(row: Example, task: str) -> Any:
    if task == "questions":
        return next(iter(row.answers), "")
    if task == "choice":
        return row.choices[row.choice or 0]
    return row.value if task == "regression" else row.label


def outcome(
    model: Model,
    answers: list[Any],
    untrained: NDArray[np.float32] | None,
    held: Examples,
    progress: Progress,
) -> Data:
    """`untrained` is what the head read before the first step, where that is known."""
    rows = list(zip(held, answers, strict=True))
    given, right = answers, items(held)["right"]
    if held.task == "tagging":
        given = [tag for row, own in rows for _, tag in own or [("", None)] * len(row.words)]
    wrong = [one != other for one, other in zip(given, right, strict=True)]
    if held.task == "questions":
        wrong = [not metrics(held.task, [row], [own])["exact match"] for row, own in rows]
    found: Data = {"given": given, "wrong": wrong, "mix": None, "map": None}
    listed = _listed_first(held.task, given, right, wrong)
    found["why"] = {str(item): why_brief(model, held[item], progress) for item in listed}
    if mix := head_of(model).mix:
        found["mix"] = {"shares": mix.shares.tolist(), "gamma": mix.gamma.item()}
    if untrained is not None and len(untrained) > 2:
        both = np.stack([untrained, head_inputs(model, held, progress)])
        if np.isfinite(both).all():
            found["map"] = _map(both, None if held.task == "regression" else np.array(right))
    return found


def _listed_first(task: str, given: list[Any], right: list[Any], wrong: list[bool]) -> list[int]:
    """The rows at the top of the list of mistakes. The page asks for the reasons of any others."""
    if task == "regression":
        errors = [abs((one or 0) - other) for one, other in zip(given, right, strict=True)]
        return sorted(range(len(errors)), key=lambda item: -errors[item])[:_EXPLAINED]
    mistakes = [item for item, is_wrong in enumerate(wrong) if is_wrong]
    return mistakes[:_EXPLAINED] if task in ("classification", "choice") else []


def why_brief(model: Model, row: Example, progress: Progress) -> Data | None:
    found = why(model, row, progress)
    if found is None:
        return None
    room = _LONGEST_TEXT // len(found["texts"])
    return found | {
        "texts": [text[:room] for text in found["texts"]],
        "words": [word for word in found["words"] if word[2] <= room],
        "isWhole": all(len(text) <= room for text in found["texts"]),
    }


def _map(vectors: NDArray[np.float32], labels: NDArray[np.str_] | None) -> Data:
    """`vectors` is (before or after, item, width). Neighbours are found in the full space."""
    count = vectors.shape[1]
    shown = np.linspace(0, count - 1, min(count, _MOST_POINTS)).astype(int)
    units = unit(vectors[:, shown], vectors.mean(axis=1))
    alike = None
    if labels is not None:
        nearest = [cosines_with_others(each).argmax(axis=-1) for each in units]
        alike = [float((labels[shown][each] == labels[shown]).mean()) for each in nearest]
    return {"items": shown.tolist(), "points": pca_map(units).points, "alike": alike}
