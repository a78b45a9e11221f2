"""A user's table as it stands in its file, so that a column can be added row for row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self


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
    """Every row in its place: a title, the header, and the empty and the unusable rows too."""

    rows: Sequence[Sequence[Any]]
    header: int | None  # its position among the rows
    used: Sequence[Sequence[int]]  # for each row that was read, the positions that it came from

    @property
    def start(self) -> int:
        """Of the rows under the header."""
        return 0 if self.header is None else self.header + 1
