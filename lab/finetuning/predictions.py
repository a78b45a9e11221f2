"""A model's answers, each beside the row that it answers."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Self

from lab.data.examples import Examples, read_expecting
from lab.data.fetching.sources import Source
from lab.data.formats.tables import Original, Shown, cell_text, whole_characters
from lab.data.labelled.columns import ColumnError
from lab.downstream.answers import answers, as_examples, head_of
from lab.downstream.shape import TaskShape
from lab.finetuning import memory
from lab.finetuning.evaluation import later_split
from lab.finetuning.spreadsheets import Table
from lab.model import Model
from lab.progress import Progress, silent

# What a reader says of rows that it did not read. Here they keep their places.
_LEFT_OUT = re.compile(r"Left out (\S+ rows?) (.*?): (.*)\.")
_NO_NEWS = re.compile(r"Left out \S+ rows? above the|The rows of every split")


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

    def predicted(self, models: Sequence[Model], progress: Progress = silent) -> Table:
        """The table row for row, with one more column. Where a row holds a whole sentence to be
        tagged, the result has a row for each word instead."""
        shape, original = head_of(models[0]).shape, self.original
        found = answers(models, as_examples(self.examples, shape), progress)
        if self._is_by_word(shape):
            numbers = (at[0] - original.start + 1 for at in original.used)
            words = [[n, *w] for n, own in zip(numbers, found, strict=True) for w in own or ()]
            return [["sentence", "word", "prediction"], *words]
        width = max(map(len, original.rows))
        table = [[*map(_plain, row), *[None] * (width + 1 - len(row))] for row in original.rows]
        typed = _as_numbers(shape.labels) | self._typed_labels()
        for positions, answer in zip(original.used, found, strict=True):
            own = [tag for _, tag in answer] if isinstance(answer, list) else [answer]
            for position, each in zip(positions, own, strict=False):
                table[position][-1] = typed.get(each, each)
        if original.header is not None:
            header, name = table[original.header], "prediction"
            while name in header:
                name = f"new {name}"
            header[-1] = name
        return table

    def records(self, models: Sequence[Model], progress: Progress = silent) -> Table:
        """The same without a title, and under a header in which every name is another."""
        table = self.predicted(models, progress)
        if self._is_by_word(head_of(models[0]).shape):
            return table
        at, width = self.original.header, len(table[0]) - 1
        header = [*self.columns[:width], *map(str, range(len(self.columns) + 1, width + 1))]
        name = "prediction" if at is None else table[at][-1]
        return [[*header, name], *table[self.original.start :]]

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
