"""From a SOURCE to its files: a path, a name in the catalogue, or an id on the hub."""

import difflib
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from lab.data.choices import Choices, choose_split, is_path, parse_source, split_in_name, split_name
from lab.data.fetching import catalogue, downloads, hub
from lab.data.fetching.catalogue import DataSet, is_available
from lab.data.formats import archives, files, folders, readers
from lab.data.notices import Notices, listed
from lab.errors import DataError, quoted
from lab.progress import Progress

Source: TypeAlias = Any
"""A path, a name or a hub id; or a DataFrame, a `datasets.Dataset`, or a list of rows."""


@dataclass
class Found:
    """The files, or the folders of files, that hold one split of a source."""

    name: str
    paths: list[Path]
    choices: Choices  # without the split, once that has picked the files
    split: str | None = None
    splits: list[str] = field(default_factory=list)
    entry: DataSet | None = None
    notices: Notices = field(default_factory=Notices)

    @property
    def full_name(self) -> str:
        return f"{self.name}::{self.split}" if len(self.splits) > 1 else self.name


def is_named(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def locate(source: str | os.PathLike[str], given: dict[str, object], progress: Progress) -> Found:
    """Choices that are `given` win over those in the source's own string."""
    name, choices = parse_source(os.fspath(source))
    choices = choices.updated(**given)
    if not is_path(name):
        name = name.strip().strip("\"'")  # as a file manager copies a path
    if is_path(name):
        return _at_path(Path(name).expanduser(), choices, progress)
    try:
        return _by_name(name, choices, progress)
    except downloads.Unreachable as error:
        here = [entry.name for entry in catalogue.data_sets().values() if is_available(entry)]
        raise DataError(
            f"{error}; go online, set TRANSFER_LAB_DATA to a folder that has it, "
            f"or use what is here: {listed(here, 80)}."
        ) from error


def _by_name(name: str, choices: Choices, progress: Progress) -> Found:
    if entry := catalogue.lookup(name):
        split = choose_split(entry.name, choices.split, entry.splits)
        return _named(entry, split, catalogue.fetch(entry, split, progress), choices)
    if name and (path := catalogue.local_copy(name)):
        return _at_path(path, choices, progress)
    if hub.is_id(name):
        paths, split, splits = hub.fetch(name, choices, progress)
        name += f"::config={choices.config}" if choices.config else ""
        found = Found(name, paths, replace(choices, split=None), split, splits)
        if split.startswith("partial"):
            found.notices.add("The hub offers only the first part of this large split.")
        return found
    if "://" in name:
        raise DataError("A web address is not a source; download the file and give its path.")
    close = difflib.get_close_matches(name[:100].lower(), catalogue.data_sets(), n=3, cutoff=0.7)
    advice = f"similar names are {listed(close)}" if close else "check the path"
    raise DataError(
        f"There is no file, folder or data set {quoted(name, 200)}; {advice}, "
        "and `transfer-lab data list` shows the data sets."
    )


def _named(entry: DataSet, split: str, paths: list[Path], choices: Choices) -> Found:
    task = None if entry.task in catalogue.CORPUS_TASKS else entry.task
    merged = Choices(task=task).updated(**entry.choices).updated(**choices.given())
    found = Found(entry.name, paths, replace(merged, split=None), split, entry.splits, entry)
    if entry.builtin:
        found.notices.add(f"{entry.name} is {entry.credit}.")
    return found


def _at_path(path: Path, choices: Choices, progress: Progress) -> Found:
    name = path.name or path.resolve().name
    if archives.is_archive(path):
        path = archives.unpacked(path, progress)
    if not path.is_dir():
        return Found(name, [path], choices)
    if found := _copy_of_named(name.partition(".")[0], path, choices):
        return found
    inside = files.children(path)
    if not inside:
        raise DataError(f"{quoted(name)} is empty; choose a folder with the data in it.")
    found = Found(name, [path], choices)
    tables = [p for p in inside if p.is_file() and readers.is_table(p)]
    if by_split := _by_split(tables if len(tables) > 1 else inside):
        found.splits = list(by_split)
        found.split = choose_split(name, choices.split, found.splits)
        found.paths, found.choices = by_split[found.split], replace(choices, split=None)
        unused = set(inside).difference(*by_split.values())
    elif len(inside) == 1 or (2 * len(tables) >= len(inside) and not folders.class_folders(path)):
        found.paths = tables or inside
        unused = set(inside).difference(found.paths)
    else:
        unused = set()
    for each in sorted(unused):
        found.notices.leave_out(quoted(each.name), "beside the data", "file")
    return found


def _copy_of_named(stem: str, folder: Path, choices: Choices) -> Found | None:
    """A published set is read in its own way also when it is given by its path."""
    entry = catalogue.lookup(stem)
    if not entry or not all(entry.files_under(folder, split) for split in entry.splits):
        return None
    split = choose_split(entry.name, choices.split, entry.splits)
    return _named(entry, split, entry.files_under(folder, split), choices)


def _by_split(paths: list[Path]) -> dict[str, list[Path]]:
    """Files or folders by the split in their names, if that is how they are named."""
    groups: dict[str, list[Path]] = {}
    for path in paths:
        # A folder of one class may well be called "test_results".
        split = split_name(path.name) if path.is_dir() else split_in_name(path.name)
        if split in ("train", "dev", "test"):
            groups.setdefault(split, []).append(path)
    named = sum(map(len, groups.values()))
    has_folders = any(group[0].is_dir() for group in groups.values())
    is_by_split = "train" in groups and len(groups) > 1 and (has_folders or 2 * named >= len(paths))
    return groups if is_by_split else {}
