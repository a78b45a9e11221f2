"""Tables that need a library: xlsx, Parquet, and pandas' and datasets' objects in memory."""

import io
import json
import re
import warnings
import zipfile
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lab.data import limits, names
from lab.data.choices import Choices
from lab.data.formats import archives, files
from lab.data.formats.tables import Row, Shown, Table, cell_text, from_grid, from_records
from lab.data.notices import Advice, Notices, listed_in_quotes
from lab.errors import DataError, quoted
from lab.progress import Progress

_BROKEN_WORKBOOK = (*archives.DAMAGE, LookupError, OSError, RuntimeError, SyntaxError, TypeError)
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]+(\d{1,7})""")


def read_xlsx(path: Path, choices: Choices, notices: Notices, progress: Progress) -> Table:
    import openpyxl

    with files.open_bytes(path, limits.TABLE_BYTES) as stream:
        contents = io.BytesIO(stream.read())
    try:
        archives.check_zip(path, zipfile.ZipFile(contents).infolist(), limits.TABLE_BYTES)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and charts, which are not read
            book = openpyxl.load_workbook(contents, read_only=True, data_only=True)
            sheet = _choose_sheet(path.name, book.worksheets, choices, notices)
            notices.settle("sheet", sheet.title, [each.title for each in book.worksheets])
            grid = list(_sheet_rows(sheet, progress))
            _fill_merged(sheet, grid)
    except _BROKEN_WORKBOOK as error:
        raise files.damaged(path) from error
    width = max((len(cells) for _, cells in grid), default=0)
    padded = {place: [*cells, *[""] * (width - len(cells))] for place, cells in grid}
    even = ((place, padded.get(place, ())) for place in range(1, max(padded, default=0) + 1))
    return from_grid(path.name, even, choices, notices, "row")


def _choose_sheet(name: str, sheets: list[Any], choices: Choices, notices: Notices) -> Any:
    if choices.sheet is not None:
        for sheet in sheets:
            if names.key(sheet.title) == names.key(choices.sheet):
                return sheet
        titles = listed_in_quotes(sheet.title for sheet in sheets)
        raise DataError(f"{quoted(name)} has no sheet {quoted(choices.sheet)}; it has {titles}.")
    named = choices.column_names
    merits = {}
    for sheet in sheets:
        sheet.reset_dimensions()
        rows = [row for row in sheet.iter_rows(max_row=50, values_only=True) if any(row)]
        if rows:
            usual = max(names.count_usual(row, named) for row in rows)
            merits[sheet] = (sheet.sheet_state == "visible", min(usual, 2), len(rows) > 2)
    best = max(merits, key=merits.__getitem__, default=sheets[0])
    if others := [sheet.title for sheet in merits if sheet is not best]:
        notices.add(
            f"The sheet {quoted(best.title)} was read, and not {listed_in_quotes(others)}; "
            f"{Advice.SHEET} for another."
        )
    return best


def _fill_merged(sheet: Any, grid: list[tuple[int, list[str]]]) -> None:
    """A merged cell is stored in its first row alone, but speaks for every row that it covers."""
    from openpyxl.utils import column_index_from_string

    with sheet._get_source() as source:  # a streamed sheet does not offer its merged ranges
        ranges = _MERGED.findall(source.read())
    numbers, rows = [number for number, _ in grid], dict(grid)
    for letters, top, bottom in ranges:
        column = column_index_from_string(letters.decode()) - 1
        if value := rows.get(int(top), [])[column : column + 1]:
            covered = slice(bisect_right(numbers, int(top)), bisect_right(numbers, int(bottom)))
            for _, cells in grid[covered]:
                cells.extend([""] * (column + 1 - len(cells)))
                cells[column] = value[0]


def _sheet_rows(sheet: Any, progress: Progress) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs declare a wrong size, which would cut rows off
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number % 200 == 1:
            progress(f"Reading the sheet {quoted(sheet.title)}", None)
        cells = [_as_shown(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _as_shown(cell: Any) -> str:
    if (value := cell.value) is None:
        return ""
    if isinstance(value, str):
        return re.sub(r"_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), value)
    text = cell_text(value)
    if isinstance(value, bool):
        text = text.upper()
    elif isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        text = text.zfill(len(cell.number_format))
    return Shown.of(text, value, cell.number_format)


def read_parquet(path: Path, choices: Choices, notices: Notices, progress: Progress) -> Table:
    records = parquet_records(path, progress, limits.TABLE_BYTES)
    return from_records(path.name, enumerate(records, 1), notices, "row")


def parquet_records(path: Path, progress: Progress, limit: int) -> Iterator[dict[str, Any]]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as opened:
            metadata, done = opened.metadata, 0
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            limits.check_size(path.name, sum(group.total_byte_size for group in groups), limit)
            if limit == limits.TABLE_BYTES:
                limits.check_rows(path.name, metadata.num_rows)
            for batch in opened.iter_batches(batch_size=2048):
                progress(f"Reading {path.name}", done / max(metadata.num_rows, 1))
                done += len(batch)
                yield from _arrow_records(batch, opened.schema_arrow)
    except (pyarrow.ArrowException, OSError) as error:
        raise files.damaged(path) from error


def _arrow_records(batch: Any, schema: Any) -> Iterator[dict[str, Any]]:
    import pyarrow

    described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = described.get("info", {}).get("features", {})
    columns = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if pyarrow.types.is_float32(column.type):  # 3.8, not 3.799999952316284
            column = column.cast("string").cast("float64")
        columns.append(_with_class_names(column.to_pylist(), features.get(name)))
    for cells in zip(*columns, strict=True):
        yield dict(zip(batch.schema.names, cells, strict=True))


def _with_class_names(cells: list[Any], feature: Any) -> list[Any]:
    """The `datasets` library stores a class as its number, with -1 for a hidden label."""
    if isinstance(feature, list) and feature:
        feature = feature[0]
    if not isinstance(feature, dict):
        return cells
    if not (classes := dict(enumerate(feature.get("feature", feature).get("names") or []))):
        return cells
    return [
        list(map(classes.get, cell)) if isinstance(cell, list) else classes.get(cell)
        for cell in cells
    ]


def from_dataset(name: str, dataset: Any, notices: Notices) -> Table:
    limits.check_rows(name, len(dataset))
    records = _arrow_records(dataset.with_format("arrow")[:], dataset.features.arrow_schema)
    return from_records(name, enumerate(records), notices, "row")


def from_frame(name: str, frame: Any) -> Table:
    """Rows are numbered from 0, as `iloc` does."""
    limits.check_rows(name, len(frame))
    cells = frame.astype(object).where(frame.notna(), None)
    rows: list[Row] = [
        (number, [cell.tolist() if hasattr(cell, "tolist") else cell for cell in row])
        for number, row in enumerate(cells.itertuples(index=False, name=None))
    ]
    return Table(name, [str(column).strip() for column in frame.columns], rows, "row")
