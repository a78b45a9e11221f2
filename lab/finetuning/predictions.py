"""A model's answers, each beside the row that it answers."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import chain
from typing import Any, Self

from lab.data.examples import Examples, read_expecting
from lab.data.fetching.sources import Source
from lab.data.formats.tables import Original, Shown, cell_text, whole_characters
from lab.data.labelled.columns import ColumnError
from lab.data.rows import Example
from lab.downstream.answers import (
    Scored,
    answer_from,
    as_examples,
    chances_from,
    head_of,
    scores_together,
)
from lab.downstream.shape import TaskShape
from lab.finetuning import memory
from lab.finetuning.evaluation import later_split
from lab.finetuning.spreadsheets import Table
from lab.model import Model
from lab.progress import Progress, silent

# What a reader says of rows that it did not read. Here they keep their places.
_LEFT_OUT = re.compile(r"Left out (\S+ rows?) (.*?): (.*)\.")
_NO_NEWS = re.compile(r"Left out \S+ rows? above the|The rows of every split")

Answer = tuple[Any, dict[str, float] | None]  # a prediction, and every label's probability
Answered = dict[int, Answer]  # by the position of a table's row
_NO_ANSWER: Answer = None, None
_MOST_LABEL_COLUMNS, _DECIMALS = 20, 6


@dataclass(frozen=True)
class Sheet:
    """The rows to predict, and the table in which their predictions will stand."""

    examples: Examples
    original: Original
    columns: Sequence[str]
    label: int | None = None  # the position of a column with the user's own labels

    @classmethod
    def of(cls, examples: Examples) -> Self:
        extra = [name for name in ("pair", "label") if any(getattr(row, name) for row in examples)]
        header = ["text", *extra]
        shown = (
            replace(row, label=row.choices[row.choice]) if row.choice is not None else row
            for row in examples
        )
        rows = [header, *([getattr(row, name) for name in header] for row in shown)]
        return cls(examples, Original(rows, 0, [(n,) for n in range(1, len(rows))]), header)

    def __len__(self) -> int:
        """The rows under the header."""
        return len(self.original.rows) - self.original.start

    def first(self, count: int) -> Self:
        original = self.original
        used = [each for each in original.used if each[0] < original.start + count]
        end = max(original.start + count, used[-1][-1] + 1 if used else 0)
        shorter = replace(original, rows=original.rows[:end], used=used)
        return replace(self, examples=self.examples[: len(used)], original=shorter)

    def predicted(
        self, models: Sequence[Model], progress: Progress = silent, *, probabilities: bool = True
    ) -> Table:
        """The table row for row, with the prediction in one more column, and its probabilities
        after that. Where a row holds a whole sentence to be tagged, the result has a row for each
        word instead."""
        shape = head_of(models[0]).shape
        table, found = self._answered(models, progress)
        at = 0 if self._is_by_word(shape) else self.original.header
        return _joined(table, found, at, shape, probabilities)

    def records(
        self, models: Sequence[Model], progress: Progress = silent, *, probabilities: bool = True
    ) -> Table:
        """The same without a title, and under a header in which every name is another."""
        return _joined(*self._named(models, progress), 0, head_of(models[0]).shape, probabilities)

    def dicts(self, models: Sequence[Model], progress: Progress = silent) -> list[dict[str, Any]]:
        """A dict for each record, with every label's probability in a dict of its own."""
        (header, *rows), found = self._named(models, progress)
        added = ["prediction", "probabilities"][: 1 + head_of(models[0]).shape.has_probabilities]
        names = [*header, *_new_names(added, header)]
        return [
            dict(zip(names, [*row, *found.get(n, _NO_ANSWER)], strict=False))
            for n, row in enumerate(rows, 1)
        ]

    def _answered(self, models: Sequence[Model], progress: Progress) -> tuple[Table, Answered]:
        """The table before anything is added to it, and the answers to its rows."""
        shape, original = head_of(models[0]).shape, self.original
        examples = as_examples(self.examples, shape)
        every = zip(examples, scores_together(models, examples, progress), strict=True)
        own = [_answers(shape, example, scored) for example, scored in every]
        if self._is_by_word(shape):
            table: Table = [["sentence", "word"]]
            for at, example, answers in zip(original.used, examples, own, strict=True):
                if answers:
                    table += [[at[0] - original.start + 1, word] for word in example.words]
            return table, dict(enumerate(chain.from_iterable(own), 1))
        width = max(map(len, original.rows))
        table = [[*map(_plain, row), *[None] * (width - len(row))] for row in original.rows]
        typed = _as_numbers(shape.labels) | self._typed_labels()
        return table, {
            position: (typed.get(answer, answer), chances)
            for positions, answers in zip(original.used, own, strict=True)
            for position, (answer, chances) in zip(positions, answers, strict=False)
        }

    def _named(self, models: Sequence[Model], progress: Progress) -> tuple[Table, Answered]:
        table, found = self._answered(models, progress)
        if self._is_by_word(head_of(models[0]).shape):
            return table, found
        start, width = self.original.start, len(table[0])
        header = [*self.columns[:width], *map(str, range(len(self.columns) + 1, width + 1))]
        return [header, *table[start:]], {at - start + 1: each for at, each in found.items()}

    def _is_by_word(self, shape: TaskShape) -> bool:
        rows = zip(self.examples, self.original.used, strict=True)
        has_a_word_a_row = all(len(row.words) == len(at) for row, at in rows)
        return shape.kind in ("tagging", "roles") and not has_a_word_a_row

    def _typed_labels(self) -> dict[object, Shown]:
        """Where a workbook's labels are numbers, a prediction must be one to equal them."""
        if (column := self.label) is None:
            return {}
        cells = (cell for row in self.original.rows for cell in row[column : column + 1])
        return {cell: cell for cell in cells if isinstance(cell, Shown)}


def read_sheet(shape: TaskShape, data: Source, progress: Progress = silent) -> Sheet:
    """A user's table keeps every row and column, so that the predictions line up with it."""
    expected, choices = replace(memory.expected_by(shape), task="text"), {}
    try:
        read = read_expecting(data, expected, progress)
    except ColumnError as error:
        if error.role != "label":
            raise
        choices = {"label": "none"}
        read = read_expecting(data, expected, progress, **choices)
    is_one_table = read.split is None or isinstance(data, Examples)
    if not is_one_table and (split := later_split(data, read)):
        read = read_expecting(data, expected, progress, **choices, **split)
    if not (original := read.original):
        return Sheet.of(read)
    if not (shape.reads_two_texts or (shape.pairs is None and shape.is_pooled)):
        rows = tuple(replace(row, pair=None) for row in read)
        read = replace(
            read, rows=rows, chosen={k: v for k, v in read.chosen.items() if k != "pair"}
        )
    notices = tuple(
        _LEFT_OUT.sub(r"Rows \2 get no prediction: \1 (\3).", notice)
        for notice in read.notices
        if not _NO_NEWS.match(notice)
    )
    label = read.columns.index(read.chosen["label"]) if "label" in read.chosen else None
    return Sheet(replace(read, notices=notices), original, read.columns, label)


def _answers(shape: TaskShape, example: Example, scored: Scored) -> list[Answer]:
    """One for a text, or one for each tagged word."""
    if not scored:
        return []
    answer = answer_from(shape, example, scored)
    chances = chances_from(shape, example, scored) if shape.has_probabilities else None
    if shape.kind in ("tagging", "roles"):
        return [(tag, own) for (_, tag), (_, own) in zip(answer, chances or (), strict=True)]
    return [(answer, chances)]


def _joined(
    table: Table, found: Answered, header: int | None, shape: TaskShape, probabilities: bool
) -> Table:
    """Each label gets a column, unless there are many, or no header could say which is which."""
    names, labels = ["prediction"], list[str]()
    if probabilities and shape.has_probabilities:
        if (
            header is not None
            and shape.kind != "choice"
            and len(shape.labels) <= _MOST_LABEL_COLUMNS
        ):
            labels = list(dict.fromkeys(shape.labels))
        names += ["probability", *(f"probability of {label}" for label in labels)]
    joined = []
    for position, row in enumerate(table):
        answer, chances = found.get(position, _NO_ANSWER)
        shares = [max(chances.values()), *(chances[label] for label in labels)] if chances else []
        cells = [answer, *(round(share, _DECIMALS) for share in shares), *[None] * len(names)]
        joined.append(
            [*row, *(_new_names(names, row) if position == header else cells[: len(names)])]
        )
    return joined


def _new_names(names: list[str], header: Sequence[object]) -> list[str]:
    """A table may have such columns already, as one that was predicted before does."""
    taken = {str(cell).strip() for cell in header}
    found = []
    for name in names:
        while name in taken:
            name = f"new {name}"
        found.append(name)
    return found


def _as_numbers(labels: Sequence[str]) -> dict[object, Shown]:
    """Classes such as 0 and 1 are numbers in a workbook."""
    are_numbers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,8}", label) for label in labels)
    return {label: Shown.of(label, int(label)) for label in labels if are_numbers}


def _plain(cell: object) -> object:
    if isinstance(cell, Shown):
        return cell
    if isinstance(cell, str):
        return whole_characters(cell) or None
    if isinstance(cell, int | float) and abs(cell) < 1e15 and math.isfinite(cell):
        return cell
    if isinstance(cell, date | time | timedelta | Decimal) and not getattr(cell, "tzinfo", None):
        return Shown.of(cell_text(cell), cell)
    return cell_text(cell) or None
