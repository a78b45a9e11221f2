"""Whether quotes around several lines of a CSV file make one cell, or are parts of two texts."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

_NUMERIC = re.compile(r"[-+#]?\d[\d.,:/-]*%?")
_LONG = 10  # lines; prose does not keep to one count of delimiters for so long


def repeated_cells(records: Iterable[Sequence[str]]) -> set[tuple[int, str]]:
    """The column and text of each cell that comes more than once, as a class does."""
    counts = Counter((n, cell.strip()) for cells in records for n, cell in enumerate(cells))
    return {cell for cell, count in counts.items() if count > 1 and cell[1]}


def joins_rows(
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


def could_be_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether most of many lines have the cells of a row, which is worth a notice."""
    is_wide = [line.count(delimiter) >= width - 1 for line in lines if line.strip()]
    return width > 1 and len(is_wide) >= _LONG and fmean(is_wide) >= 0.9
