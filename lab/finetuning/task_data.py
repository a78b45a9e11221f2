"""The examples to learn from and those held out, checked before any training."""

from dataclasses import replace

from lab.data.choices import split_name
from lab.data.examples import Examples, read_examples, read_expecting
from lab.data.fetching.sources import Source
from lab.data.notices import counted, listed_in_quotes
from lab.data.rows import shared_texts
from lab.errors import DataError, quoted
from lab.finetuning import memory
from lab.progress import Progress
from lab.training.objective import TrainingError

NONE_HELD_OUT = "No rows are held out, so there is no held-out loss."
_MOST_HELD_OUT = 2000  # they are scored after every epoch


def read_training(source: Source, progress: Progress) -> Examples:
    """A table with a column of splits is otherwise read whole, its test rows included."""
    whole = read_examples(source, progress=progress)
    if whole.split is None and _has_split(source, whole, "train") and len(whole.splits) > 1:
        return read_examples(source, split="train", progress=progress)
    return whole


def _has_split(source: Source, read: Examples, split: str) -> bool:
    """Whether it has this one besides the one that was read."""
    others = {split_name(each) for each in read.splits if each != read.split}
    return split in others and not isinstance(source, Examples)


def read_beside(train: Examples, source: Source, progress: Progress, **choices: str) -> Examples:
    """Rows to hold out, with their columns and labels read as those of `train` were."""
    return read_expecting(source, memory.expected_from(train), progress, **choices)


def divide(
    source: Source, whole: Examples, held: Examples | None, share: float, progress: Progress
) -> tuple[Examples, Examples]:
    """Held out is what was given, or the source's dev split, or a share of the rows. A test
    split is never looked at. The division does not depend on the run's seed."""
    if held is not None:
        return whole, _unseen_part(whole, held)
    if share and _has_split(source, whole, "dev"):
        held = _unseen_part(whole, read_beside(whole, source, progress, split="dev"))
        if len(held):
            return whole, held
    try:
        return whole.hold_out(min(share, _MOST_HELD_OUT / len(whole)))
    except DataError:  # none was asked for, or there are too few rows
        return whole, whole[:0]


def _unseen_part(train: Examples, held: Examples) -> Examples:
    check_alike(train, held)
    held = memory.spelled_as(train.labels, held)
    if shared := set(shared_texts(train, held)):
        notice = (
            f"Not scored, as the training data has their texts too: {len(shared):,} of the "
            f"{counted(len(held), 'row')} of {quoted(held.name)}."
        )
        rows = tuple(row for position, row in enumerate(held) if position not in shared)
        held = replace(held, rows=rows, notices=(*held.notices, notice), original=None)
    return held.sample(_MOST_HELD_OUT)


def summary(train: Examples) -> str:
    """What the data was taken to be, which is worth a look before any training."""
    sentences = [f"The task is {train.task}."]
    if columns := memory.columns_read(train):
        sentences.append(f"It reads {columns}.")
    if train.task == "regression":
        values = [row.value or 0.0 for row in train]
        sentences.append(f"The values go from {min(values):g} to {max(values):g}.")
    elif train.labels and train.task != "choice":
        kind = "tags" if train.task in ("tagging", "roles") else "classes"
        sentences.append(f"The {len(train.labels):,} {kind} are {listed_in_quotes(train.labels)}.")
    return " ".join(sentences)


def check_alike(train: Examples, held: Examples) -> None:
    if (held.task, held.has_pairs) != (train.task, train.has_pairs):
        raise TrainingError(
            f"{quoted(held.name)} is not data of the same form as {quoted(train.name)}: "
            "give both the same columns."
        )


def check_can_be_learned(examples: Examples) -> None:
    name, task = quoted(examples.name), examples.task
    is_unlabelled = {
        "choice": all(row.choice is None for row in examples),
        "tagging": not any(row.tags for row in examples),
        "questions": not any(row.answers for row in examples),
    }
    if is_unlabelled.get(task):
        raise TrainingError(f"{name} has no right answers to learn from: give labelled data.")
    if task == "regression" and len({row.value for row in examples}) < 2:
        raise TrainingError(
            f"Every label of {name} is {examples[0].label}: give at least two values."
        )
    if task != "choice" and len(examples.labels) == 1:
        raise TrainingError(
            f"Every label of {name} is {quoted(examples.labels[0])}: give at least two classes."
        )


def notes_on(train: Examples, held: Examples) -> list[str]:
    notes: list[str | None] = [*train.notices, *held.notices]
    if train.task != "choice":
        if lone := [label for label, count in train.label_counts.items() if count == 1]:
            notes.append(
                f"Labels with only one example: {len(lone):,} ({listed_in_quotes(lone, 5)})."
            )
        notes.append(on_unseen_labels(train.labels, held))
    if not len(held):
        notes.append(NONE_HELD_OUT)
    return [note for note in dict.fromkeys(notes) if note]


def on_unseen_labels(known: tuple[str, ...], examples: Examples) -> str | None:
    unseen = {label: n for label, n in examples.label_counts.items() if label not in known}
    if not unseen or examples.task == "choice":
        return None
    unit = "word" if examples.task in ("tagging", "roles") else "row"
    return (
        f"{quoted(examples.name)} has {counted(sum(unseen.values()), unit)} with a label that "
        f"training never saw, which cannot be got right: {listed_in_quotes(unseen, 5)}."
    )
