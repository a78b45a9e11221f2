"""Folders of text files as a table: a folder for each class, or a file for each class."""

import re
from pathlib import Path

from lab.data import limits, names
from lab.data.choices import Choices
from lab.data.formats import files, readers
from lab.data.formats.line_tables import read_plain
from lab.data.formats.tables import Row, Table
from lab.data.notices import Advice, Notices, counted, listed_in_quotes
from lab.errors import DataError, quoted
from lab.progress import Progress


def read_folders(
    name: str, folders: list[Path], choices: Choices, notices: Notices, progress: Progress
) -> Table:
    """A row for each text file, labelled with the folder that it is in, if there are several."""
    if len(folders) == 1 and (classes := class_folders(folders[0])):
        for path in filter(Path.is_file, files.children(folders[0])):
            notices.leave_out(quoted(path.name), "outside the folders of the classes", "file")
        folders = classes
    paths = [(path, folder) for folder in folders for path in text_files(folder, notices)]
    limits.check_size(name, sum(path.stat().st_size for path, _ in paths), limits.TABLE_BYTES)
    if len(folders) == 1 and len(paths) > 1:
        if choices.task == "classification":
            notices.settle("task", "classification", ["text"])
            return _read_class_files(name, [path for path, _ in paths], choices, notices, progress)
        note_unlabelled_files(len(paths), "a text each", notices)
    rows: list[Row] = []
    for done, (path, folder) in enumerate(paths):
        progress(f"Reading {name}", done / len(paths))
        place = quoted(f"{folder.name}/{path.name}")
        try:
            text = files.read_text(path, choices.encoding, notices)
        except DataError:
            notices.leave_out(place, "that could not be read as text", "file")
        else:
            rows.append((place, [text, folder.name] if len(folders) > 1 else [text]))
    if len(folders) > 1:
        return _of_classes(name, rows, "file", notices)
    return Table(name, ["text"], rows, "file")


def _read_class_files(
    name: str, paths: list[Path], choices: Choices, notices: Notices, progress: Progress
) -> Table:
    """A row for each line, labelled with the name of its file, as in pos.txt and neg.txt."""
    rows: list[Row] = []
    for path in paths:
        label = re.sub(r"(?i)(\.te?xt)?(\.(gz|bz2|xz))?$", "", path.name)
        for number, (line,) in read_plain(path, choices, notices, progress).rows:
            rows.append((f"{path.name} line {number}", [line, label]))
    limits.check_rows(name, len(rows))
    notices.add("Each line was read as a text, with the name of its file as the label.")
    return _of_classes(name, rows, "line", notices)


def _of_classes(name: str, rows: list[Row], unit: str, notices: Notices) -> Table:
    """A folder or file with a name such as IMDb's "unsup" is no class."""
    no_class = {label for label in {c[1] for _, c in rows} if names.key(label) in names.UNLABELLED}
    texts = [text for _, (text, label) in rows if label in no_class and text.strip()]
    if no_class:
        notices.add(
            f"{listed_in_quotes(sorted(no_class))} was read as unlabelled text, and not as a "
            f"class: {counted(len(texts), 'text')}."
        )
    labelled = [row for row in rows if row[1][1] not in no_class]
    return Table(name, ["text", "label"], labelled, unit, unlabelled=texts)


def text_files(folder: Path, notices: Notices) -> list[Path]:
    """The files of a folder that may be plain text. The others are reported."""
    found = []
    for path in files.files_in(folder):
        if readers.is_plain(path):
            found.append(path)
        else:
            notices.leave_out(quoted(path.name), "in another format", "file")
    return found


def class_folders(folder: Path) -> list[Path]:
    """The folders inside that each hold the texts of one class, or none if there are under two."""
    inside = [path for path in files.children(folder) if path.is_dir()]
    return inside if len(inside) > 1 else []


def note_unlabelled_files(count: int, read_as: str, notices: Notices) -> None:
    notices.settle("task", "text", ["text", "classification"])
    notices.add(
        f"The {counted(count, 'file')} were read as {read_as}, without labels; if each file is a "
        f"class with a text a line, {Advice.CLASSES}."
    )
