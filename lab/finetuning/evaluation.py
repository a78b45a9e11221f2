"""Scoring a fine-tuned model on labelled data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lab.data import names
from lab.data.choices import parse_source, split_name
from lab.data.examples import Examples, read_expecting
from lab.data.fetching.sources import Source, is_named
from lab.data.notices import counted
from lab.downstream.answers import answers, as_examples, head_of
from lab.downstream.forms import Former
from lab.downstream.shape import TaskShape
from lab.errors import DataError, quoted
from lab.finetuning import memory
from lab.finetuning.breakdown import Baseline, ClassScores, Confusion, baseline_of, confusion_of
from lab.finetuning.metrics import Scores, metrics
from lab.finetuning.task_data import on_unseen_labels
from lab.model import Model
from lab.progress import Progress, silent


@dataclass(frozen=True)
class Part:
    """The results on some of the rows."""

    rows: int
    """How many rows were scored."""
    scores: Scores
    """By name. The task's usual score comes first."""
    classes: Mapping[str, ClassScores]
    """Each label's `precision`, `recall`, `f1` and `support`. Empty for a task with no classes."""
    confusion: Confusion | None
    """The confusion matrix: its `labels`, and `counts` with a row for each right label."""
    baseline: Baseline | None
    """The `rule` and the `scores` of always giving the commonest answer, or the mean."""


@dataclass(frozen=True, kw_only=True)
class Evaluation(Part):
    """What `lab.evaluate` found. Its own results leave out the texts that the model learned
    from, unless all are such."""

    data: str
    """The name of the data."""
    notices: tuple[str, ...]
    """What to know before trusting the scores."""
    seen: Part | None
    """The rows whose texts it learned from, if there are any."""
    overall: Part
    """Every row, as a published benchmark is scored."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The columns that were read, by role."""


def evaluate(
    model: Model, data: Source, *, ensemble: Sequence[Model] = (), progress: Progress = silent
) -> Evaluation:
    """Score a fine-tuned model on labelled data: its task's usual scores, precision, recall and
    F1 by class, the confusion matrix, and a trivial baseline to hold them against.

    A source with splits is scored on its test split, or else on dev, unless it names one. With an
    `ensemble`, the probabilities of those classifiers are averaged in.
    """
    shape, models = head_of(model).shape, [model, *ensemble]
    examples = memory.spelled_as(shape.labels, _read_for(shape, data, progress))
    if examples.task != shape.kind or not _has_answer(examples):
        raise DataError(
            f"{quoted(examples.name)} is not labelled data for {shape.kind}, which {model.name} "
            "has learned: choose other data, or name its label column."
        )
    found = answers(models, as_examples(examples, shape), progress)
    was_seen = memory.were_seen((head_of(each).shape for each in models), examples)

    def scored(*kinds: bool) -> Part:
        chosen = [n for n, kind in enumerate(was_seen) if kind in kinds]
        rows, given = [examples[n] for n in chosen], [found[n] for n in chosen]
        confusion = confusion_of(shape.kind, shape.labels, rows, given)
        classes = confusion.by_class() if confusion else {}
        scores = metrics(shape.kind, rows, given)
        return Part(len(rows), scores, classes, confusion, baseline_of(shape.kind, rows))

    main = overall = scored(False, True)
    seen = overall if all(was_seen) else None
    if any(was_seen) and not seen:
        main, seen = scored(False), scored(True)
    notices = [
        *notices_on(model, examples),
        _on_seen(was_seen),
        on_unseen_labels(shape.labels, examples),
    ]
    said = tuple(filter(None, notices))
    return Evaluation(
        **vars(main),
        data=examples.name,
        notices=said,
        seen=seen,
        overall=overall,
        columns=examples.chosen,
    )


def _on_seen(was_seen: list[bool]) -> str | None:
    if all(was_seen):
        return "The model learned from every one of these texts, so the scores measure its memory."
    if any(was_seen):
        return (
            f"The model learned from the texts of {sum(was_seen):,} of the "
            f"{counted(len(was_seen), 'row')}, which are scored apart."
        )
    return None


def _has_answer(examples: Examples) -> bool:
    is_missing = {"choice": examples[0].choice is None, "tagging": not examples[0].tags}
    return not is_missing.get(examples.task)


def _read_for(shape: TaskShape, data: Source, progress: Progress) -> Examples:
    """Labels such as 1 to 5 may be classes or numbers: they are read as the model learned them."""
    expected = memory.expected_by(shape)
    examples = read_expecting(data, expected, progress)
    if isinstance(data, Examples):
        return examples
    choices = later_split(data, examples)
    if {examples.task, shape.kind} == {"classification", "regression"}:
        choices["task"] = str(shape.kind)
    return read_expecting(data, expected, progress, **choices) if choices else examples


def later_split(data: Source, read: Examples) -> dict[str, str]:
    """The choice of the test split, or else of dev, unless the source names a split."""
    names_split = is_named(data) and parse_source(str(data))[1].split
    later = [each for each in ("test", "dev") if each in map(split_name, read.splits)]
    return {"split": later[0]} if later and not names_split else {}


def notices_on(model: Model, examples: Examples) -> list[str]:
    shape = head_of(model).shape
    notices = [*examples.notices, *_on_other_columns(shape, examples)]
    if shape.kind in ("tagging", "questions"):  # windows lose nothing
        return notices
    groups = map(Former(model.tokenizer, shape).groups, as_examples(examples, shape))
    cut = sum(any(row.is_cut for group in own for row in group) for own in groups)
    said = f"Over {shape.length:,} tokens, and so cut: {counted(cut, 'row')}."
    return [*notices, *[said] * (cut > 0)]


def _on_other_columns(shape: TaskShape, examples: Examples) -> list[str]:
    """Only where the table has further columns, one of which might have been meant."""
    learned, read = dict(shape.columns), examples.chosen
    return [
        f"The model learned from the column {quoted(learned[role])}, "
        f"but {quoted(read[role])} was read as the {role}."
        for role in ("text", "pair")
        if role in learned and role in read and len(examples.columns) > len(read)
        if names.key(learned[role]) != names.key(read[role])
    ]
