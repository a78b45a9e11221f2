"""CSV and TSV. The `csv` module parses; this file decides which dialect the writer meant."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import fmean

from lab.data import limits, names
from lab.data.choices import Choices
from lab.data.formats import files
from lab.data.formats.tables import Row, Table, from_grid
from lab.data.notices import Notices
from lab.progress import Progress

ENDINGS = (".csv", ".tsv", ".tab", ".psv")

_DELIMITERS = "\t,;|"
_NUMERIC = re.compile(r"[-+#]?\d[\d.,:/-]*%?")
_LONG = 10  # lines; prose does not keep to one count of delimiters for so long


def read_csv(path: Path, choices: Choices, notices: Notices, progress: Progress) -> Table:
    lines = files.read_lines(path, choices.encoding, notices, progress)
    delimiter = find_delimiter(lines, files.suffix(path) in ENDINGS or choices.text is not None)
    return from_grid(path.name, read_grid(lines, delimiter, notices), choices, notices)


def read_grid(lines: list[str], delimiter: str | None, notices: Notices) -> Iterator[Row]:
    """The cells of each record, with the line on which it starts."""
    if delimiter is None:
        yield from ((number, [_unquoted(line)]) for number, line in enumerate(lines, 1))
        return
    if is_declared := bool(_declared(lines)):
        lines = ["", *lines[1:]]
    if delimiter == "\t" and _quotes_are_text(lines):
        rows = [(number, line.split("\t")) for number, line in enumerate(lines, 1)]
    else:
        rows = list(_records(lines, delimiter, notices))
    wide = [cells for _, cells in rows if len(cells) > 1]
    if not any(cells[-1].strip() for cells in wide):  # each line ends with a delimiter
        for cells in wide:
            cells.pop()
    yield from rows[is_declared:]


def find_delimiter(lines: list[str], expected: bool = False) -> str | None:
    """The delimiter that gives a header with usual names, or else rows of one width.

    Commas also fill prose, so unless a table is `expected`, only a header or even tabs count.
    """
    if declared := _declared(lines):
        return declared

    def merit(delimiter: str) -> tuple[int, float]:
        rows = [cells for _, cells in islice(_records(lines[:2000], delimiter), 200) if any(cells)]
        if not rows:
            return 0, 0.0
        usual = max(names.count_usual(cells) * (len(cells) > 1) for cells in rows[:30])
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        even = max(widths.values(), default=0) / len(rows)
        is_named = usual > 1 and (expected or even > 0.7)
        is_named |= usual == 1 and len(rows[0]) > 1 and even > 0.9
        if not is_named and len(rows[0]) == 1 and names.count_usual(rows[0]):
            return 0, 0.0  # the header of a single column
        has_even_tabs = delimiter == "\t" and even == 1 and len(rows) > 1 and not is_indented
        is_even = even > 0.5 if expected else has_even_tabs
        return (usual if is_named else 0), even if is_named or is_even else 0.0

    is_indented = all(line.startswith("\t") for line in lines[:200] if line)
    merits = {each: merit(each) for each in sorted(_DELIMITERS, key=lambda d: d == ",")}
    best = max(merits, key=merits.__getitem__)  # in a tie, commas are the likeliest to be text
    return best if merits[best][1] else None


def _declared(lines: list[str]) -> str | None:
    """Excel reads the delimiter from a first line such as "sep=;"."""
    match = re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0], re.IGNORECASE) if lines else None
    return match[1] if match else None


def _unquoted(cell: str) -> str:
    match = re.fullmatch(r'\s*"((?:[^"]|"")*)"\s*', cell)
    return match[1].replace('""', '"') if match else cell


def _quotes_are_text(lines: list[str]) -> bool:
    """Many programs write TSV without quoting. A quote that no CSV writer leaves shows that."""
    filled = [line for line in lines if line.strip()]
    if not filled or filled[0].startswith('"'):
        return False
    tabs = Counter(line.count("\t") for line in filled).most_common(1)[0][0]
    stray = escaped = 0
    for line in filled:
        if '"' in line:
            if line.count("\t") != tabs:
                return False  # a line break or a tab in quotes
            for cell in line.split("\t"):
                inner = _unquoted(cell)
                stray += inner is cell and '"' in cell
                escaped += inner is not cell and '"' in inner
    return stray > escaped


def _records(
    lines: list[str], delimiter: str, notices: Notices | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Records by the rules of CSV. A line that breaks them is split as it stands, so that stray
    quotes never swallow the rows after them."""
    notices = notices or Notices()
    repeated = cache(lambda: _repeated_cells(_plain_records(lines, delimiter)))
    position = 0
    while position < len(lines):
        cells, taken = _record_at(lines, position, delimiter)
        if taken > 1:
            spanned = lines[position : position + taken]
            where = f"lines {position + 1} and {position + taken}"
            if _joins_rows(spanned, delimiter, cells, repeated()):
                notices.add(f"The quotes on {where} were read as parts of their texts.")
                cells, taken = spanned[0].split(delimiter), 1
            elif _could_be_rows(spanned, delimiter, len(cells)):
                notices.add(
                    f"The quotes on {where} make one row of all between them; "
                    "if those lines are rows, remove the quotes."
                )
        yield position + 1, cells
        position += taken


def _record_at(lines: list[str], position: int, delimiter: str) -> tuple[list[str], int]:
    """The cells of the record that starts on this line, and the lines that it takes."""
    if '"' not in (line := lines[position]):
        return line.split(delimiter), 1
    csv.field_size_limit(max(csv.field_size_limit(), limits.TABLE_BYTES))
    rest = (lines[number] + "\n" for number in range(position, len(lines)))
    reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return _loosely_quoted(line, delimiter), 1


def _plain_records(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    """The first records that take one line each, of which there is no doubt."""
    position = 0
    while position < min(len(lines), 5000):
        cells, taken = _record_at(lines, position, delimiter)
        if taken == 1:
            yield cells
        position += taken


def _loosely_quoted(line: str, delimiter: str) -> list[str]:
    """Cells with spaces after their closing quote, or with quotes written as \\" or not at all."""
    mark = re.escape(delimiter)
    cell = re.compile(rf' *"((?:\\"|""|[^"])*)" *(?:{mark})|([^{mark}]*){mark}')
    return [
        match[2] if match[1] is None else re.sub(r'[\\"]"', '"', match[1])
        for match in cell.finditer(line + delimiter)
    ]


def _repeated_cells(records: Iterable[Sequence[str]]) -> set[tuple[int, str]]:
    """The column and text of each cell that comes more than once, as a class does."""
    counts = Counter((n, cell.strip()) for cells in records for n, cell in enumerate(cells))
    return {cell for cell, count in counts.items() if count > 1 and cell[1]}


def _joins_rows(
    lines: list[str], delimiter: str, record: list[str], repeated: set[tuple[int, str]]
) -> bool:
    """Whether the lines that gave `record` are each a row, going by the cells beside the text."""
    width, rows = len(record), [line.split(delimiter) for line in lines if line.strip()]
    if delimiter == "\t" and width > 1 and all(len(cells) == width for cells in rows):
        return True
    [text, *more] = [n for n, cell in enumerate(record) if "\n" in cell]
    if more or width < 2 or min(len(rows[0]), len(rows[-1])) < width:
        return False
    if len(rows) >= _LONG and fmean(len(cells) == width and all(cells) for cells in rows) >= 0.9:
        return True

    def is_usual(column: int, cell: str) -> bool:
        own = record[column].strip()
        if _NUMERIC.fullmatch(cell) and _NUMERIC.fullmatch(own):
            return len(rows) > 2 or (column, cell) in repeated
        return (column, cell) in repeated or (cell == own and len(rows) > 2)

    def is_row(cells: list[str]) -> bool:
        if len(cells) < width:
            return False
        # A writer that left quotes unescaped has left the delimiters in its texts too.
        beside = [*cells[:text], "", *cells[len(cells) - (width - text - 1) :]]
        return any(is_usual(n, cell.strip()) for n, cell in enumerate(beside) if n != text)

    return fmean(map(is_row, rows)) >= 0.8


def _could_be_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether most of many lines have the cells of a row, which is worth a notice."""
    is_wide = [line.count(delimiter) >= width - 1 for line in lines if line.strip()]
    return width > 1 and len(is_wide) >= _LONG and fmean(is_wide) >= 0.9
