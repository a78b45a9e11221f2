"""Predictions for a user's rows: a few to look at, and all as a spreadsheet."""

import tempfile
from pathlib import Path

from lab.data.notices import for_apps
from lab.downstream.answers import head_of
from lab.errors import DataError
from lab.finetuning.evaluation import notices_on
from lab.finetuning.memory import columns_read
from lab.finetuning.predictions import Sheet
from lab.finetuning.spreadsheets import write_table
from lab.model import Model
from lab.progress import Progress
from widgets.frame.view import Data

_ROWS_SHOWN, _LONGEST_CELL = 30, 300


def preview(model: Model, sheet: Sheet, progress: Progress) -> Data:
    """Of the probabilities it shows only the prediction's, and leaves the rest to the download."""
    records = sheet.first(_ROWS_SHOWN).dicts([model], progress)[:_ROWS_SHOWN]
    table = [list(records[0]), *(list(record.values()) for record in records)]
    if has_probabilities := head_of(model).shape.has_probabilities:
        table[0][-1] = "probability"
        for row in table[1:]:
            row[-1] = row[-1] and max(row[-1].values())
    notes = list(map(for_apps, notices_on(model, sheet.examples)))
    if sheet.examples.original and len(sheet.examples.columns) > 1:
        notes.insert(0, f"The predictions read {columns_read(sheet.examples)}.")
    return {
        "table": [[c[:_LONGEST_CELL] if isinstance(c, str) else c for c in row] for row in table],
        "answerColumn": len(table[0]) - 1 - has_probabilities,
        "rows": len(sheet),
        "notes": notes,
    }


def spreadsheet(model: Model, sheet: Sheet, ending: str, progress: Progress) -> bytes:
    if ending not in ("xlsx", "csv"):
        raise DataError("Predictions come as xlsx or csv: choose one of those.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        file = Path(folder, f"predictions.{ending}")
        write_table(file, sheet.predicted([model], progress))
        return file.read_bytes()
