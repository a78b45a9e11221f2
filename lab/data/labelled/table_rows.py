"""From a table to examples. A row that its task cannot use is left out, with the reason."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lab.data import names
from lab.data.choices import Choices, choose_split, split_name
from lab.data.formats.tables import Row, Table, cell_text
from lab.data.labelled import labels as labelling
from lab.data.labelled import relabelling, tagged_words
from lab.data.labelled.columns import (
    Roles,
    as_expected,
    choose_columns,
    column_names,
    joined_as_expected,
)
from lab.data.notices import Advice, Notices, listed_in_quotes
from lab.data.rows import Example, Examples
from lab.errors import DataError, quoted
from lab.progress import Progress


def examples_from(table: Table, choices: Choices, notices: Notices, progress: Progress) -> Examples:
    """A column called "split" divides a table. Unless a split is asked for, all of it is read."""
    keys = list(map(names.key, table.columns))
    column = keys.index("split") if "split" in keys else None
    parts = ["all" if column is None else split_name(str(cells[column])) for _, cells in table.rows]
    splits = list(dict.fromkeys(parts))
    split = None
    if choices.split is not None and splits:
        split = choose_split(table.name, choices.split, splits)
        rows = [row for row, part in zip(table.rows, parts, strict=True) if part == split]
        table = replace(table, name=f"{table.name}::{split}", rows=rows, original=None)
        choices = replace(choices, is_a_part=len(splits) > 1)
    elif len(splits) > 1:
        notices.add(f"The rows of every split were read; {Advice.SPLIT} to read one.")
    examples = _of_one_split(table, choices, notices, progress)
    return replace(examples, split=split, splits=() if column is None else tuple(splits))


def _of_one_split(table: Table, choices: Choices, notices: Notices, progress: Progress) -> Examples:
    if not table.rows:
        return Examples((), table.name, "text")
    choices = as_expected(joined_as_expected(table, choices, notices), column_names(table))
    table, choices = tagged_words.as_sentences(table, choices, notices) or (table, choices)
    if not table.rows:
        return Examples((), table.name, "tagging")
    roles = choose_columns(table, choices, notices)
    builder = _Builder(table, roles, choices, notices, progress)
    builder.relabel()
    task = builder.settle_task()
    if task not in _BUILD:
        raise DataError(f"{quoted(table.name)} is not in the form that the task {task} needs.")
    columns = column_names(table)
    joins = {f"join {number}": position for number, position in enumerate(roles.join, 1)}
    positions = {"text": roles.text, **joins, "pair": roles.pair, "label": roles.label}
    chosen = {role: columns[at] for role, at in positions.items() if at is not None}
    if roles.join:
        joined = listed_in_quotes(columns[at] for at in [roles.text, *roles.join])
        notices.add(f"The columns {joined} were joined into one text.")
    if roles.choices:
        chosen["choices"] = ",".join(columns[position] for position in roles.choices)
    rows, original = tuple(_BUILD[task](builder)), table.as_original()
    used = [
        at
        for row, at in zip(table.rows, original.used, strict=True)
        if id(row) not in builder.unused
    ]
    examples = Examples(
        rows,
        table.name,
        task,
        columns=columns,
        chosen=chosen,
        original=replace(original, used=used),
        unlabelled=tuple(table.unlabelled),
        relabelled=builder.new_labels.changes if builder.new_labels else (),
    )
    return relabelling.of_rows(examples, choices, notices)


def _as_list(cell: Any) -> list[Any]:
    if isinstance(cell, dict):
        cell = cell.get("text", list(cell.values()))
    return list(cell) if isinstance(cell, list | tuple) else [cell] if cell_text(cell) else []


@dataclass
class _Builder:
    table: Table
    roles: Roles
    choices: Choices
    notices: Notices
    progress: Progress
    unused: set[int] = field(default_factory=set)  # the identities of the rows left out
    new_labels: relabelling.Relabelling | None = None

    @property
    def needs_labels(self) -> bool:
        """A row that is only to be predicted is of use whatever its label."""
        return self.choices.expected.task != "text"

    def relabel(self) -> None:
        """It comes first, as the task is guessed from the labels that remain."""
        is_plain = self.roles.label is not None and self.roles.task not in ("tagging", "questions")
        if is_plain and relabelling.is_wanted(self.choices):
            labels = filter(None, (self.label_as_typed(cells) for _, cells in self.table.rows))
            self.new_labels = relabelling.Relabelling(
                self.table.name, labels, self.choices, self.notices
            )
            self.new_labels.tell(self.notices, "row")

    def settle_task(self) -> str:
        task = self.roles.task or self.choices.task
        if self.choices.task not in (task, None, "text"):
            raise DataError(
                f"{quoted(self.table.name)} is data for {task}, not for {self.choices.task}."
            )
        if task in ("questions", "tagging"):
            return task
        if not self.needs_labels:
            return task if task in ("last-word", "choice") else "text"
        if self.roles.label is not None:
            if any(isinstance(cell, list | dict) for cell in self.table.sample(self.roles.label)):
                raise DataError(
                    f"The labels of {quoted(self.table.name)} are lists; give each row one label."
                )
            if labels := [label for _, cells in self.table.rows if (label := self.label(cells))]:
                column = self.table.columns[self.roles.label]
                if not task and self.choices.expected.task in ("classification", "regression"):
                    task = self.choices.expected.task
                task = task or labelling.infer_task(column, labels, self.notices)
                if task in _LABELLED:
                    texts = map(cell_text, self.table.sample(self.roles.text))
                    are_words = not self.roles.join and not any(" " in text for text in texts)
                    possible = [*labelling.possible_tasks(labels), *["tagging"] * are_words]
                    self.notices.settle("task", task, possible)
                return task
            self.notices.add("The label column is empty, so the rows have no labels.")
            self.roles.label = None
        elif task not in (None, "text", "last-word", "choice"):
            raise DataError(f"{quoted(self.table.name)} has no labels, which {task} needs.")
        return task if task in ("last-word", "choice") else "text"

    def label_as_typed(self, cells: Sequence[Any]) -> str:
        return "" if self.roles.label is None else cell_text(cells[self.roles.label])

    def label(self, cells: Sequence[Any]) -> str:
        typed = self.label_as_typed(cells)
        return self.new_labels.of(typed) if self.new_labels else typed

    def leave_out(self, row: Row, reason: str) -> None:
        self.unused.add(id(row))
        self.notices.leave_out(row[0], reason, self.table.unit)

    def complete(self, needs_label: bool = True) -> Iterator[tuple[Row, str, str | None, str]]:
        """The rows that have their texts and their label, each with those three."""
        roles, doing = self.roles, f"Checking {self.table.name}"
        for done, row in enumerate(self.table.rows):
            if done % 5000 == 0:
                self.progress(doing, done / len(self.table.rows))
            cells = row[1]
            text, label = cell_text(cells[roles.text]), self.label(cells)
            if roles.join:
                text = " ".join(filter(None, [text, *(cell_text(cells[n]) for n in roles.join)]))
            pair = None if roles.pair is None else cell_text(cells[roles.pair])
            if not text or isinstance(cells[roles.text], dict):
                self.leave_out(row, "with no text")
            elif pair == "":
                self.leave_out(row, "with no second text")
            elif self.new_labels and not label and (typed := self.label_as_typed(cells)):
                self.leave_out(row, self.new_labels.why_left_out(typed))
            elif needs_label and self.needs_labels and roles.label is not None and not label:
                self.leave_out(row, "with no label")
            else:
                yield row, text, pair, label

    def as_typed(self) -> Iterator[Example]:
        for _, text, pair, label in self.complete():
            yield Example(text, pair, label or None)

    def classes(self) -> Iterator[Example]:
        rows, column = [], self.roles.label or 0
        for each in self.complete():
            if labelling.SHEET_ERROR.fullmatch(each[3]):
                self.leave_out(each[0], "whose label is a spreadsheet's error")
            else:
                rows.append(each)
        # Spaces around a label are kept until here, so that the notice can show them.
        cells = ((row[1][column], label) for row, _, _, label in rows)
        typed = [
            cell
            if isinstance(cell, str) and cell.isprintable() and cell.strip() == label
            else label
            for cell, label in cells
        ]
        merged = labelling.merged_spellings(typed, self.notices)
        for (_, text, pair, _), label in zip(rows, typed, strict=True):
            yield Example(text, pair, merged[label])

    def numbers(self) -> Iterator[Example]:
        rows = list(self.complete())
        labels = [label for *_, label in rows]
        decimal = self.choices.decimal or labelling.find_decimal(self.table.name, labels)
        if any("," in label for label in labels):
            self.notices.settle("decimal", decimal, ["point", "comma"])
        labelling.check_one_scale(self.table.name, labels)
        labelling.check_percentages(self.table.name, labels, decimal, self.notices)
        for row, text, pair, label in rows:
            if (number := labelling.with_point(label, decimal)) is None:
                self.leave_out(row, "whose label is not a number")
            elif row is self.table.rows[-1] and names.key(text) in names.SUMS:
                self.leave_out(row, "with a total")
            else:
                yield Example(text, pair, number, float(number))

    def last_words(self) -> Iterator[Example]:
        for row, text, _, label in self.complete():
            parts = [text, label] if label else text.rsplit(maxsplit=1)
            if len(parts) < 2:
                self.leave_out(row, "with only one word")
            else:
                yield Example(parts[0], label=parts[1])

    def multiple_choice(self) -> Iterator[Example]:
        rows, columns = list(self.complete()), self.roles.choices
        offered = [
            [cell_text(each) for n in columns for each in _as_list(row[1][n]) or [""]]
            for row, *_ in rows
        ]
        for options in offered:
            while options and not options[-1]:
                options.pop()
        rows = [
            (row, text, pair, label if label in options else labelling.whole_number(label))
            for (row, text, pair, label), options in zip(rows, offered, strict=True)
        ]
        first = labelling.first_number(
            [label for *_, label in rows],
            list(map(len, offered)),
            [column_names(self.table)[n] for n in columns],
            self.notices,
        )
        # Where the choices are themselves numbers, a label such as "2" may be one of them.
        any_numbers = any(label.isdecimal() for *_, label in rows)
        by_text = all(
            label in options
            for (*_, label), options in zip(rows, offered, strict=True)
            if label.isdecimal() or not any_numbers
        )
        for (row, text, pair, label), options in zip(rows, offered, strict=True):
            right = (
                options.index(label)
                if by_text and label in options
                else labelling.find_choice(label, options, first)
            )
            if len(options) < 2 or not all(options):
                self.leave_out(row, "with a choice missing")
            elif label and right is None and self.needs_labels:
                self.leave_out(row, "whose label is none of the choices")
            else:
                yield Example(text, pair, label or None, choices=tuple(options), choice=right)

    def tagged(self) -> Iterator[Example]:
        for row, *_ in self.complete():
            words = tuple(map(cell_text, _as_list(row[1][self.roles.text])))
            column = self.roles.label
            tags = () if column is None else tuple(map(cell_text, _as_list(row[1][column])))
            is_amiss = column is not None and (len(words) != len(tags) or not all(tags))
            if not words or (is_amiss and self.needs_labels):
                self.leave_out(row, "without one tag for each word")
            else:
                yield Example(" ".join(words), words=words, tags=tags)

    def questions(self) -> Iterator[Example]:
        keys = list(map(names.key, self.table.columns))
        passages: dict[str, str] = {}  # one copy of each, however many questions it has
        for row, question, passage, _ in self.complete(needs_label=False):
            cells = dict(zip(keys, row[1], strict=True))
            passage = passages.setdefault(passage or "", passage or "")
            written = str(row[1][self.roles.pair or 0])
            given = _answers(row[1][self.roles.label or 0], cells.get("answerstart"))
            indent = len(written) - len(written.lstrip())
            spans = [_find_answer(passage, text, start - indent) for text, start in given]
            found = tuple(span for span in spans if span)
            if given and not found and self.needs_labels:
                self.leave_out(row, "whose answer is not in the passage")
                continue
            if len(found) < len(given) and self.needs_labels:
                self.notices.add("Some answers are not in their passage; the others were kept.")
            answers = tuple(passage[start:end] for start, end in found)
            group = cell_text(cells.get("title")) or passage[:60]
            label = answers[0] if answers else None
            yield Example(question, passage, label, answers=answers, spans=found, group=group)


def _answers(cell: Any, start: Any) -> list[tuple[str, int]]:
    """The text and start of each answer, from SQuAD's list, the hub's columns, or a plain cell."""
    if isinstance(cell, dict):
        texts, starts = _as_list(cell.get("text")), _as_list(cell.get("answer_start"))
    else:
        items = [e if isinstance(e, dict) else {"text": e} for e in _as_list(cell)]
        texts = [item.get("text") for item in items]
        starts = [item.get("answer_start", start) for item in items]
    offsets = [int(s) if re.fullmatch(r"\d{1,9}", s) else 0 for s in map(cell_text, starts)]
    offsets += [0] * len(texts)
    return [(t, at) for t, at in zip(map(cell_text, texts), offsets, strict=False) if t]


def _find_answer(passage: str, answer: str, start: int) -> tuple[int, int] | None:
    """The match nearest to where the file puts it: offsets drift when a passage is edited."""
    if start < 0 or not passage.startswith(answer, start):
        matches = re.finditer(r"\s+".join(map(re.escape, answer.split())), passage)
        spans = (match.span() for match in matches)
        return min(spans, key=lambda span: abs(span[0] - start), default=None)
    return start, start + len(answer)


_LABELLED = ("classification", "regression", "generation")
_BUILD = {
    "text": _Builder.as_typed,
    "generation": _Builder.as_typed,
    "classification": _Builder.classes,
    "regression": _Builder.numbers,
    "last-word": _Builder.last_words,
    "choice": _Builder.multiple_choice,
    "tagging": _Builder.tagged,
    "questions": _Builder.questions,
}
