"""Users' text on its way to a terminal."""

from collections.abc import Mapping


def printable(value: object) -> str:
    """It stays text: no control character reaches the terminal, which would obey it."""
    text = "" if value is None else str(value)
    return "".join(" " if c < " " or "\x7f" <= c <= "\x9f" else c for c in text)


def describe_columns(by_role: Mapping[str, str]) -> str:
    return printable("Columns: " + ", ".join(map(" = ".join, by_role.items())))
