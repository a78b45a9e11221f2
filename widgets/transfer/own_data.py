"""Rows on which to show a model that has already learned its task."""

from dataclasses import replace
from typing import NamedTuple

from lab.data.examples import Example, Examples, read_examples
from lab.downstream.answers import answers, as_examples, head_of
from lab.downstream.shape import TaskShape
from lab.errors import LabError
from lab.finetuning import memory, task_data
from lab.model import Model
from lab.progress import Progress
from lab.weights import runs
from widgets.frame.labelled import Labelled, credited
from widgets.frame.registry import Registry

_MOST_ROWS, _LEAST_ROWS = 200, 5


class OwnRows(NamedTuple):
    data: Labelled
    has_labels: bool  # if not, they carry the model's own answers
    is_own_data: bool


def own_rows(model: Model, registry: Registry, progress: Progress) -> OwnRows:
    """Rows of its own data that it has not learned from, or else built-in rows of the same form."""
    shape = head_of(model).shape
    own = _recorded_sources(model)
    for source in (*own, *_built_in(shape)):
        try:
            rows = _unseen(model, registry.source(source), progress)
        except LabError:  # the file has gone or changed, or is not this visitor's
            continue
        if len(rows) >= _LEAST_ROWS and _is_its_task(shape, rows, is_own=source in own):
            return OwnRows(credited(source, rows, rows), True, source in own)
    source = _built_in(shape)[0]
    rows = read_examples(source).sample(_MOST_ROWS)
    answered = _answered(model, rows, progress)
    return OwnRows(credited(source, answered, answered), False, False)


def _recorded_sources(model: Model) -> list[str]:
    made = runs.how_made(model)
    sources = ((made.get(part) or {}).get("source") for part in ("held_out", "data"))
    return [source for source in sources if isinstance(source, str)]


def _built_in(shape: TaskShape) -> list[str]:
    by_kind = {"tagging": "demo-tagging", "questions": "demo-questions", "choice": "demo-endings"}
    if shape.kind in by_kind:
        return [by_kind[shape.kind]]
    single, paired = (
        ["demo-sentiment", "demo-question-types"],
        ["demo-entailment", "demo-similarity"],
    )
    return paired if shape.pairs else single + paired * (shape.pairs is None)


def _unseen(model: Model, source: str, progress: Progress) -> Examples:
    """A test split is not read."""
    shape = head_of(model).shape
    whole = task_data.read_training(source, progress)
    for part in (task_data.divide(source, whole, None, 1e-9, progress)[1], whole):
        were_seen = memory.were_seen([shape], part)
        rows = tuple(row for row, was_seen in zip(part, were_seen, strict=True) if not was_seen)
        if len(rows) >= _LEAST_ROWS:
            break
    unseen = replace(part, rows=rows, original=None)
    return memory.spelled_as(shape.labels, unseen.sample(_MOST_ROWS) if rows else unseen)


def _is_its_task(shape: TaskShape, rows: Examples, *, is_own: bool) -> bool:
    """Numbers on another scale cannot be told from its own, so built-in ones never count."""
    has_its_labels = shape.kind in ("questions", "choice") or (
        bool(shape.labels) and set(rows.labels) <= set(shape.labels)
    )
    return rows.task == shape.kind and (is_own or has_its_labels)


def _answered(model: Model, rows: Examples, progress: Progress) -> Examples:
    shape = head_of(model).shape
    if shape.kind not in ("classification", "regression", "tagging"):
        return rows

    def with_answer(row: Example, answer: object) -> Example:
        if isinstance(answer, list):
            return replace(row, tags=tuple(tag or "" for _, tag in answer))
        return replace(row, label=str(answer), value=answer if isinstance(answer, float) else None)

    found = answers([model], as_examples(rows, shape), progress)
    answered = tuple(map(with_answer, rows, found))
    return replace(rows, rows=answered, task=shape.kind, original=None)
