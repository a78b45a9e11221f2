"""A tour's file: TOML that a person may edit, so every mistake in it is given its line."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import widgets
from lab.errors import LabError, no_such_setting, quoted
from widgets.frame.settings import Settings

FORMAT = 1
LONGEST_CAPTION, LONGEST_TITLE, MOST_STOPS = 200, 80, 200
VIEWS = tuple(name.lower() for name in widgets.__all__ if name != "Tour")
_MOST_BYTES = 2 * 10**6
_MOST_LINES_SEARCHED = 3000

Place = tuple[str | int, ...]  # of a value, such as ("stop", 2, "word")


class TourError(LabError):
    """A tour that cannot be found, read or added to."""


@dataclass(frozen=True)
class Stop:
    view: str
    caption: str
    settings: Mapping[str, Any]  # those that differ from the view's opening ones


@dataclass(frozen=True)
class Itinerary:
    title: str
    stops: tuple[Stop, ...]


def read_tour(file: Path) -> Itinerary:
    return parse_tour(text_of(file), file)


def text_of(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise TourError(f"{file} could not be read ({error.strerror}): check it.") from None
    if len(content) > _MOST_BYTES:
        raise TourError(f"{file.name} is over 2 MB, so it is no tour: choose another file.")
    try:
        return content.decode(
            "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        )
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise _at(file, line, "This is not UTF-8 text: save the file as UTF-8.") from None


def parse_tour(text: str, file: Path) -> Itinerary:
    try:
        found = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        problem, _, where = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", where)
        advice = "write name = value, with a text in straight quotes, under a [[stop]]"
        if problem.endswith(("'\\n'", "'\\r'")):  # tomllib's words for a text that is left open
            problem, advice = "This text has no closing quote", "add one at the end of the line"
        number = int(line[1]) if line else _first_unfinished_line(text)
        raise _at(file, number, f"{problem}: {advice}.") from None
    except (ValueError, RecursionError):
        line_number = _first_unfinished_line(text)
        raise _at(file, line_number, "This value is too large: shorten it.") from None

    @contextmanager
    def blame(*place: str | int) -> Iterator[None]:
        try:
            yield
        except LabError as error:
            raise _at(file, _line_of(text, place), str(error)) from None

    with blame("format"):
        _check_format(found.get("format"))
    for name in found.keys() - {"format", "title", "stop"}:
        with blame(name):
            raise LabError(f"A tour has no {quoted(name)}: use format, title and [[stop]].")
    with blame("title"):
        title = checked_text(found.get("title", file.stem[:LONGEST_TITLE]), "title", LONGEST_TITLE)
    with blame("stop"):
        tables = _checked_tables(found.get("stop", []))
    stops = []
    for number, table in enumerate(tables):
        with blame("stop", number, "view"):
            view = table.pop("view", None)
            defaults = settings_of(view := view.lower() if isinstance(view, str) else view)
        with blame("stop", number, "caption"):
            caption = checked_text(table.pop("caption", ""), "caption", LONGEST_CAPTION)
        for name, value in table.items():
            with blame("stop", number, name):
                if name not in defaults.to_json():
                    raise LabError(no_such_setting(name, ["caption", *vars(defaults)]))
                defaults.updated({name: value})
        stops.append(Stop(view, caption, table))
    return Itinerary(title, tuple(stops))


def settings_of(view: object) -> Settings:
    if not isinstance(view, str) or view not in VIEWS:
        problem = "This stop names no view" if view is None else f"There is no view {quoted(view)}"
        raise LabError(f"{problem}: set view to one of {', '.join(VIEWS)}.")
    settings: Settings = getattr(
        import_module(f"widgets.{view}.settings"), f"{view.title()}Settings"
    )()
    return settings


def checked_text(text: object, called: str, longest: int) -> str:
    if not isinstance(text, str):
        raise TourError(f"The {called} must be a text: put it in quotes.")
    if len(text := " ".join(text.split())) > longest:
        raise TourError(f"The {called} has {len(text):,} characters: keep to {longest} or fewer.")
    return text


def _check_format(version: object) -> None:
    if type(version) is not int or version < 1:
        raise LabError(f"A tour begins with its version: write format = {FORMAT}.")
    if version > FORMAT:
        raise LabError(
            f"This tour has format {version} and this Transfer Lab reads {FORMAT}: upgrade it."
        )


def _checked_tables(tables: Any) -> list[dict[str, Any]]:
    if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
        raise LabError("Each stop begins with [[stop]], in two pairs of brackets.")
    if len(tables) > MOST_STOPS:
        raise LabError(f"A tour may have {MOST_STOPS} stops: divide this one.")
    return tables


def _at(file: Path, line: int, problem: str) -> TourError:
    return TourError(f"{file.name}, line {line}: {problem}")


def _beginnings(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """tomllib keeps no positions, so it reads ever more lines. Each count that is valid TOML."""
    lines = text.split("\n")[:_MOST_LINES_SEARCHED]
    for count in range(1, len(lines) + 1):
        with suppress(ValueError, RecursionError):
            yield count, tomllib.loads("\n".join(lines[:count]) + "\n")


def _first_unfinished_line(text: str) -> int:
    return max((count for count, _ in _beginnings(text)), default=0) + 1


def _line_of(text: str, place: Place) -> int:
    """Where this value begins or, if it is absent, the table that should hold it."""
    line, deepest, last_valid = 1, 0, 0
    for count, found in _beginnings(text):
        if (depth := _depth(found, place)) > deepest:
            line, deepest = last_valid + 1, depth
        if deepest == len(place):
            break
        last_valid = count
    return line


def _depth(value: Any, place: Place) -> int:
    for depth, key in enumerate(place):
        try:
            value = value[key]
        except (LookupError, TypeError):
            return depth
    return len(place)
