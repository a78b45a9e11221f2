"""The tours by name: the user's own, in the data folder, and those that come with the package."""

import os
import re
import unicodedata
from collections.abc import Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock

from lab.errors import quoted
from lab.storage import kept_folder, written_aside
from widgets.frame.tour_file import (
    FORMAT,
    LONGEST_CAPTION,
    LONGEST_TITLE,
    Stop,
    TourError,
    checked_text,
    parse_tour,
    read_tour,
    text_of,
)

SHIPPED = Path(__file__).parents[1] / "tour" / "shipped"
_LONGEST_STEM = 60
_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")  # Windows lets no file have these names


def own_folder() -> Path:
    return kept_folder("tours")


def tours_in(*folders: Path) -> dict[str, Path]:
    """Of two with one name, the later folder's stands."""
    return {file.stem: file for each in folders for file in sorted(each.glob("[!.]*.toml"))}


def tours() -> dict[str, Path]:
    return tours_in(SHIPPED, own_folder())


def find_tour(source: str | os.PathLike[str]) -> Path:
    name = os.fspath(source)
    if name in (known := tours()):
        return known[name]
    if os.path.isfile(path := os.path.expanduser(name)):  # noqa: PTH111, PTH113 (Path's own raise)
        return Path(path)
    if file := _tour_called(name):
        return file
    raise TourError(
        f"There is no tour {quoted(name, 200)}: give a file's path, or one of {', '.join(known)}."
    )


def title_of(file: Path) -> str:
    try:
        return read_tour(file).title
    except TourError:  # whoever opens it is told the line
        return file.stem


def _tour_called(name: str) -> Path | None:
    """By its file's name or else its title, in any letter case."""

    def plain(text: str) -> str:
        return " ".join(unicodedata.normalize("NFC", text).casefold().split())

    known = tours()
    if name in known:
        return known[name]
    files = [file for stem, file in known.items() if plain(stem) == plain(name)]
    files = files or [file for file in known.values() if plain(title_of(file)) == plain(name)]
    if len(files) > 1:
        stems = ", ".join(file.stem for file in files)
        raise TourError(f"Several tours are called {quoted(name, 200)}: give one of {stems}.")
    return files[0] if files else None


def _free_stem(title: str) -> str:
    """A file name that any system takes, and that no tour has."""
    stem = " ".join(re.findall(r"[\w-]+", title))[:_LONGEST_STEM].strip() or "tour"
    taken = {each.casefold() for each in tours()}
    stems = chain([stem], (f"{stem} {number}" for number in count(2)))
    return next(s for s in stems if not (s.casefold() in taken or _DEVICE.fullmatch(s.casefold())))


def add_stop(name: str, stop: Stop) -> tuple[Path, int]:
    """Write the stop at the end of the tour with this name or title, and leave the rest of its file
    as it is. A shipped tour is copied first. Gives the file and its number of stops.
    """
    if not (name := checked_text(name, "tour's name", LONGEST_TITLE)):
        raise TourError("The tour's name is empty: type one.")
    caption = checked_text(stop.caption, "caption", LONGEST_CAPTION)
    table = _toml({"view": stop.view, "caption": caption, **stop.settings})
    file = folder = own_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            start = _tour_called(name)
            file = folder / f"{start.stem if start else _free_stem(name)}.toml"
            text = text_of(start) if start else _toml({"format": FORMAT, "title": name})
            parse_tour(text, file)
            added = f"\n\n[[stop]]\n{table}".replace("\n", "\r\n" if "\r\n" in text else "\n")
            text = text.rstrip("\r\n") + added
            stops = len(parse_tour(text, file).stops)
            with written_aside(file.resolve()) as draft:
                draft.write_bytes(text.encode())
    except OSError as error:
        raise TourError(f"{file} could not be written ({error.strerror}): make room.") from error
    return file, stops


def _toml(values: Mapping[str, Any]) -> str:
    """In TOML 1.0, which has no short form for the escape character."""
    return re.sub(r"\\\\|\\e", lambda found: found[0].replace("e", "u001b"), tomlkit.dumps(values))
