"""What comes from the papers and was not measured here: their tables, and corrections to slides."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self


@dataclass(frozen=True)
class Table:
    title: str
    source: str
    measure: str
    columns: list[str]
    rows: dict[str, list[float | None]]
    note: str = ""

    def part(self, rows: Sequence[str] = (), columns: Sequence[str] = ()) -> Self:
        kept = [self.columns.index(name) for name in columns or self.columns]
        cells = {name: [self.rows[name][n] for n in kept] for name in rows or self.rows}
        return replace(self, columns=[self.columns[n] for n in kept], rows=cells)


def _declared(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


@cache
def tables() -> dict[str, Table]:
    """The figures that are quoted from the papers, by the name of their table."""

    def filled(rows: dict[str, list[float]]) -> dict[str, list[float | None]]:
        return {name: [None if math.isnan(x) else x for x in row] for name, row in rows.items()}

    declared = _declared("quoted.toml").items()
    return {name: Table(**given | {"rows": filled(given["rows"])}) for name, given in declared}


def corrections() -> dict[str, list[tuple[str, str]]]:
    return _declared("corrections.toml")
