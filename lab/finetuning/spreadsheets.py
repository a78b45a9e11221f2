"""A table as a spreadsheet in which every text stays text, and every number or date stays one."""

import csv
import re
from pathlib import Path
from typing import Any

from lab.data.formats.tables import Shown
from lab.errors import DataError, quoted
from lab.storage import written_aside

Table = list[list[Any]]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEGATIVE_NUMBER = re.compile(r"-[\d.,]*\d([eE][-+]?\d+)?")
_LONGEST_CELL = 32_767


def check_target(file: Path) -> None:
    if file.suffix.lower() not in (".csv", ".xlsx"):
        raise DataError(f"{quoted(file, 200)} is no spreadsheet: end its name in .csv or .xlsx.")
    if file.exists():
        raise DataError(f"{quoted(file, 200)} exists already: choose a new name.")


def write_table(file: Path, table: Table) -> None:
    try:
        with written_aside(file) as draft:
            (_write_csv if file.suffix.lower() == ".csv" else _write_workbook)(draft, table)
    except OSError as error:
        raise DataError(
            f"{file} could not be written ({error.strerror}): choose another place."
        ) from error


def _write_csv(file: Path, table: Table) -> None:
    """CSV has no types, so an apostrophe keeps a spreadsheet from running a text."""

    def guarded(cell: Any) -> Any:
        is_text = type(cell) is str and not _NEGATIVE_NUMBER.fullmatch(cell)
        return f"'{cell}" if is_text and cell.startswith(_FORMULA_STARTS) else cell

    with file.open("w", encoding="utf-8-sig", newline="") as out:  # Excel needs the mark
        csv.writer(out).writerows([map(guarded, row) for row in table])


def _write_workbook(file: Path, table: Table) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook()
    for line, row in enumerate(table, 1):
        for column, value in enumerate(row, 1):
            if value is None:
                continue
            if isinstance(value, str) and len(value) > _LONGEST_CELL:
                raise DataError(f"Row {line:,} is too long for an xlsx cell: write a .csv file.")
            cell = book.active.cell(line, column)
            if isinstance(value, Shown):
                cell.value = value.value
                cell.number_format = value.number_format or cell.number_format
            elif isinstance(value, str):
                cell.value, cell.data_type = ILLEGAL_CHARACTERS_RE.sub(" ", value), "s"
            else:
                cell.value = value
    book.save(file)
