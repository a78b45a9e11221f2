"""JSON and JSON Lines in their usual shapes, SQuAD's among them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lab.data import names
from lab.data.choices import Choices, split_name
from lab.data.formats import files
from lab.data.formats.tables import Shown, Table, from_grid, from_records, with_gaps
from lab.data.notices import Notices, Place
from lab.errors import DataError, quoted
from lab.progress import Progress

# A number stays as it was typed: 4.50 is not 4.5 until it is known to be a number.
_decode = json.JSONDecoder(
    parse_float=lambda text: Shown.of(text, float(text)), strict=False
).decode


def read_json(path: Path, choices: Choices, notices: Notices, progress: Progress) -> Table:
    name, text = path.name, files.read_text(path, choices.encoding, notices, progress)
    if not text.strip():
        raise DataError(f"{quoted(name)} is empty; it needs a record for each text.")
    try:
        return from_value(name, _decode(text), choices, notices)
    except RecursionError:
        raise DataError(f"{quoted(name)} is nested too deeply; use a list of records.") from None
    except ValueError as error:
        lines = text.split("\n")
        filled = list(islice(filter(None, map(str.strip, lines)), 200))
        if sum(_is_record(line) for line in filled) * 2 < len(filled) or filled[0] in "[{":
            place = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise DataError(
                f"{quoted(name)} is not valid JSON{place} ({getattr(error, 'msg', error)}); "
                "mend it or export it again."
            ) from error
    return _from_items(name, list(parse_lines(iter(lines), notices)), choices, notices, "line")


def _is_record(line: str) -> bool:
    try:
        return isinstance(_decode(line.rstrip(",")), dict | list)
    except (ValueError, RecursionError):
        return False


def parse_lines(lines: Iterator[str], notices: Notices) -> Iterator[tuple[Place, Any]]:
    for number, line in enumerate(lines, 1):
        if line := line.strip().rstrip(","):
            try:
                yield number, _decode(line)
            except (ValueError, RecursionError):
                notices.leave_out(number, "that could not be read as JSON")


def from_value(name: str, value: Any, choices: Choices, notices: Notices) -> Table:
    """A table from a list of records, or from the dictionaries that people wrap them in."""
    if isinstance(value, Mapping):
        value = _unwrapped(name, value)
    if not isinstance(value, Sequence) or isinstance(value, str | bytes):
        raise DataError(f"{quoted(name)} holds no records; it needs a list of objects.")
    if value and all(isinstance(each, Mapping) and "paragraphs" in each for each in value):
        try:
            value = list(_squad_records(value))
        except (KeyError, TypeError, AttributeError) as error:
            raise DataError(
                f"{quoted(name)} is not in SQuAD's form; each paragraph needs a context and qas."
            ) from error
    return _from_items(name, list(enumerate(value, 1)), choices, notices, "record")


def _from_items(
    name: str, items: list[tuple[Place, Any]], choices: Choices, notices: Notices, unit: str
) -> Table:
    if items and all(isinstance(item, list | tuple) for _, item in items):
        return from_grid(name, items, choices, notices, unit)
    return with_gaps(from_records(name, items, notices, unit))


def _unwrapped(name: str, value: Mapping[Any, Any]) -> Any:
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [value["columns"], *value["data"]]
    nested = {
        field: items
        for field, items in value.items()
        if isinstance(items, list)
        and items
        and isinstance(items[0], Mapping)
        and names.key(field) not in names.ANSWERS
    }
    if nested and all(split_name(str(field)) in ("train", "dev", "test") for field in nested):
        return [
            {**item, "split": split} if isinstance(item, Mapping) else item
            for split, items in nested.items()
            for item in items
        ]
    if len(nested) == 1 or "data" in nested:
        return nested.get("data") or next(iter(nested.values()))
    has_names = names.count_usual(value)
    if value and all(isinstance(column, Mapping) for column in value.values()):
        if not has_names and names.count_usual(next(iter(value.values()))):
            return list(value.values())  # records by id
        index = dict.fromkeys(chain.from_iterable(value.values()))  # pandas' default
        return [{field: cells.get(row) for field, cells in value.items()} for row in index]
    if value and all(isinstance(column, list | tuple) for column in value.values()):
        if not has_names:
            return [{"text": text, "label": label} for label in value for text in value[label]]
        if len(set(map(len, value.values()))) > 1:
            raise DataError(f"The columns of {quoted(name)} differ in length; make them equal.")
        return [dict(zip(value, cells, strict=True)) for cells in zip(*value.values(), strict=True)]
    return [value]


def _squad_records(articles: Sequence[Any]) -> Iterator[dict[str, Any]]:
    for article in articles:
        for paragraph in article["paragraphs"]:
            for question in paragraph["qas"]:
                impossible = str(question.get("is_impossible")).lower() == "true"
                yield {
                    "question": question.get("question"),
                    "context": paragraph["context"],
                    "answers": [] if impossible else question.get("answers", []),
                    "title": article.get("title"),
                }
