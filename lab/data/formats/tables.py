"""A table: named columns, and rows that remember where they stood. Every format becomes one."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from typing import Any, Self

from lab.data import limits, names
from lab.data.choices import Choices
from lab.data.notices import Advice, Notices, Place
from lab.errors import DataError, quoted

Row = tuple[Place, Sequence[Any]]

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d")


class Shown(str):
    """A number, a date or a truth value as it is shown, which remembers what it is."""

    value: object
    number_format: str | None  # a workbook's

    @classmethod
    def of(cls, text: str, value: object, number_format: str | None = None) -> Self:
        shown = cls(text)
        shown.value, shown.number_format = value, number_format
        return shown


@dataclass(frozen=True)
class Original:
    """A user's table as it stands in its file, so that a column can be added row for row.

    Every row is in its place: a title, the header, and the empty and the unusable rows too.
    """

    rows: Sequence[Sequence[Any]]
    header: int | None  # its position among the rows
    used: Sequence[Sequence[int]]  # for each row that was read, the positions that it came from

    @property
    def start(self) -> int:
        """Of the rows under the header."""
        return 0 if self.header is None else self.header + 1


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: list[Row]
    unit: str = "line"  # what the number of a row counts
    original: Original | None = None  # where it holds more than the columns and the rows
    unlabelled: Sequence[str] = ()  # texts that came beside the rows

    def as_original(self) -> Original:
        if self.original:
            return self.original
        rows = [self.columns, *(cells for _, cells in self.rows)]
        return Original(rows, 0, [(n,) for n in range(1, len(rows))])

    def sample(self, column: int) -> list[Any]:
        """The filled cells of a column, in up to about a thousand rows from all over the table."""
        rows = self.rows[:: max(1, len(self.rows) // 1000)]
        return [cells[column] for _, cells in rows if cell_text(cells[column])]


def cell_text(cell: object) -> str:
    """A cell as its writer would have typed it, without the spaces around it."""
    if isinstance(cell, str):
        text = cell.strip().rstrip("\0").rstrip()  # fixed-width exports pad with NUL
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return text if text.isascii() else whole_characters(text)
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))  # one gap turns a column of whole numbers into floats
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)


def whole_characters(text: str) -> str:
    """JSON can hold half of an emoji, which nothing can encode. It becomes U+FFFD."""
    return _HALF_A_CHARACTER.sub("\ufffd", text)


def from_grid(
    name: str, grid: Iterable[Row], choices: Choices, notices: Notices, unit: str = "line"
) -> Table:
    """A table from the cells of a spreadsheet or a CSV file, wherever its header is."""
    whole = _trimmed(list(grid))
    rows = [(place, cells) for place, cells in whole if any(map(cell_text, cells))]
    if not rows:
        raise DataError(f"{quoted(name)} is empty; it needs a row for each text.")
    limits.check_rows(name, len(rows))
    positions = {place: position for position, (place, _) in enumerate(whole)}
    as_typed = [cells for _, cells in whole]
    start, has_header = _find_header([cells for _, cells in rows[:1000]], choices)
    notices.settle("header", "yes" if has_header else "no", ["yes", "no"])
    for place, _ in rows[:start]:
        notices.leave_out(place, "above the header" if has_header else "above the table", unit)
    if has_header:
        header = [cell_text(cell) for cell in rows[start][1]]
        if choices.header is None and not names.count_usual(header, choices.column_names):
            notices.add(f"The first row was read as the header; if it is data, {Advice.NO_HEADER}.")
    else:
        header = [""] * _usual_width([cells for _, cells in rows])
        if choices.header is None:
            notices.add(f"The first row was read as data; if it is a header, {Advice.HEADER}.")
    header_at = positions[rows[start][0]] if has_header else None
    body = rows[start + has_header :]
    if body and all(len(cells) == len(header) + 1 for _, cells in body) and _counts_up(body):
        header.insert(0, "")  # R writes no name above its row numbers
        if header_at is not None:
            as_typed[header_at] = header
    width, kept = len(header), []
    for place, cells in body:
        if len(cells) != width:
            if any(map(cell_text, cells[width:])):
                notices.leave_out(place, f"with more than {width} fields", unit)
                continue
            cells = [*cells[:width], *[""] * (width - len(cells))]
        if has_header and cells[-1] == rows[start][1][-1] and list(cells) == list(rows[start][1]):
            notices.leave_out(place, "with the header again", unit)
        else:
            kept.append((place, cells))
    original = Original(as_typed, header_at, [(positions[place],) for place, _ in kept])
    return Table(name, _distinct(header), kept, unit, original)


def _trimmed(grid: list[Row]) -> list[Row]:
    """Without the empty rows at its end, and the empty columns at its right."""
    while grid and not any(map(cell_text, grid[-1][1])):
        grid.pop()
    width = 0
    for _, cells in grid:
        if len(cells) > width:
            width = max(
                (n for n, cell in enumerate(cells, 1) if n <= width or cell_text(cell)), default=0
            )
    return [(place, cells[:width] if len(cells) > width else cells) for place, cells in grid]


def with_gaps(table: Table, first: int = 1) -> Table:
    """For rows numbered from `first`: a number that is missing keeps its place, as an empty row."""
    used = [(int(place) - first + 1,) for place, _ in table.rows]
    rows: list[Sequence[Any]] = [table.columns, *[()] * (used[-1][0] if used else 0)]
    for (position,), (_, cells) in zip(used, table.rows, strict=True):
        rows[position] = cells
    return replace(table, original=Original(rows, 0, used))


def _counts_up(rows: list[Row]) -> bool:
    firsts = [cell_text(cells[0]) for _, cells in rows]
    return all(map(str.isdecimal, firsts)) and len(set(firsts)) == len(firsts)


def _distinct(header: list[str]) -> list[str]:
    return [
        f"{name} (column {number})" if name and name in header[: number - 1] else name
        for number, name in enumerate(header, 1)
    ]


def _usual_width(rows: list[Sequence[Any]]) -> int:
    widths = [len(cells) for cells in rows[:1000]]
    return max(set(widths), key=lambda width: (widths.count(width), width))


def _find_header(rows: list[Sequence[Any]], choices: Choices) -> tuple[int, bool]:
    """Where the table starts, and whether it starts with a header."""
    if choices.header == "no":
        return 0, False
    named = choices.column_names
    usual = [names.count_usual(cells, named) for cells in rows[:30]]
    filled = [[cell for cell in cells if cell_text(cell)] for cells in rows]
    width = _usual_width(list(filled))
    start = next(n for n, cells in enumerate(filled) if len(cells) >= min(width, 2))
    best = next((n for n, count in enumerate(usual) if count >= 2), None)
    # A title may be as wide as the table, but after many such rows "text,texte" is data.
    if best is not None and sum(len(cells) >= width for cells in filled[:best]) <= 3:
        return best, True
    if choices.header == "yes":
        return start, True
    if _is_like_the_rest(rows[start], rows[start + 1 :]):
        return 0, False
    return start, width > 1 or any(usual[start : start + 1])


def _is_like_the_rest(first: Sequence[Any], rest: list[Sequence[Any]]) -> bool:
    """A header has no number above numbers, no label that comes again, and no whole sentence."""
    for column, cell in enumerate(map(cell_text, first)):
        below = [cell_text(cells[column]) for cells in rest if column < len(cells)]
        if cell and names.key(cell) in map(names.key, below):
            return True
        if _NUMBER.fullmatch(cell) and below and _NUMBER.fullmatch(below[0]):
            return True
    is_prose = any(re.search(r"\w \w.*[.!]$", cell_text(cell)) for cell in first)
    return is_prose and not names.count_usual(first)


def could_be_header(first: Sequence[str], rest: list[Sequence[str]]) -> bool:
    """Whether anything sets a first row apart: usual names, or a column that goes on otherwise."""

    def shape(cell: str) -> tuple[bool, bool, bool]:
        return cell[:1].isupper(), cell[:1].isdigit(), " " in cell

    for column, cell in enumerate(map(cell_text, first)):
        below = [cell_text(cells[column]) for cells in rest if column < len(cells)]
        has_classes = len(set(below)) <= len(below) / 2
        if cell not in below and (has_classes or shape(cell) not in map(shape, below)):
            return True
    return names.count_usual(first) > len(first) / 2


def from_records(
    name: str, records: Iterable[tuple[Place, Any]], notices: Notices, unit: str
) -> Table:
    """A table from objects with named fields. A bare string is a text."""
    columns: list[str] = []
    by_key: dict[str, int] = {}
    by_name: dict[object, int] = {}
    filled: list[tuple[Place, list[Any]]] = []
    for place, record in records:
        if isinstance(record, str):
            record = {"text": record}
        if not isinstance(record, Mapping):
            notices.leave_out(place, "without named fields", unit)
            continue
        cells: list[Any] = [None] * len(columns)
        for field, cell in _flattened(record):
            if field not in by_name:
                by_name[field] = by_key.setdefault(names.key(field), len(columns))
                if by_name[field] == len(columns):
                    columns.append(cell_text(field))
                    cells.append(None)
            if cells[by_name[field]] is None:
                cells[by_name[field]] = cell
        filled.append((place, cells))
        limits.check_rows(name, len(filled))
    for _, cells in filled:
        cells.extend([None] * (len(columns) - len(cells)))
    return Table(name, columns, list(filled), unit)


def _flattened(record: Mapping[Any, Any]) -> Iterable[tuple[Any, Any]]:
    for field, cell in record.items():
        if isinstance(cell, dict) and names.key(field) not in names.ANSWERS | names.CHOICES:
            yield from ((f"{field}.{inner}", value) for inner, value in cell.items())
        else:
            yield field, cell


def joined(name: str, tables: list[Table]) -> Table:
    """The rows of several files with the same columns, in any order."""
    first = tables[0]
    if len(tables) == 1:
        return replace(first, name=name)
    wanted = list(map(names.key, first.columns))
    rows: list[Row] = []
    for table in tables:
        keys = list(map(names.key, table.columns))
        if sorted(keys) != sorted(wanted):
            raise DataError(
                f"{quoted(first.name)} and {quoted(table.name)} have different columns; "
                "choose one file."
            )
        order = range(len(keys)) if keys == wanted else [keys.index(key) for key in wanted]
        for place, cells in table.rows:
            rows.append((f"{table.name} {table.unit} {place}", [cells[n] for n in order]))
    limits.check_rows(name, len(rows))
    return Table(name, first.columns, rows, first.unit)
