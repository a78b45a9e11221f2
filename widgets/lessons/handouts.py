"""From a lecturer's notebook to the students' copy, and back. The markers are nbgrader's.

Nothing here runs a notebook.
"""

import os
import re
from pathlib import Path
from typing import Any

import nbformat

from lab.errors import LabError
from lab.storage import written_aside
from widgets.lessons.homework import stored_exercises

Notebook = Any  # nbformat's nodes have no types
Cell = Any

_REGIONS = {"S": "SOLUTION", "H": "HIDDEN TESTS", "M": "MARK SCHEME"}  # by their first letters
# nbgrader finds a marker anywhere in a line. Alone in a line, it may have any letter case, spacing
# or plural here, so that a slip of the finger does not hand out a solution.
_MARKER = re.compile(
    rf"(BEGIN|END) ({'|'.join(_REGIONS.values())})|(?i:^\s*[#=][#=\s]*(BEGIN|END)[\s_-]*"
    r"(SOLUTION|HIDDEN[\s_-]*TEST|MARK(?:ING)?[\s_-]*SCHEME)S?\W*$)"
)
_STUBS = {"code": "# YOUR CODE HERE\nraise NotImplementedError()", "text": "YOUR ANSWER HERE"}
_KEPT_OF_NBGRADER = ("grade", "grade_id", "locked", "points", "schema_version", "solution", "task")
_SETTING = re.compile(r"^[^#\n]*\bset_exercise\(\s*(?:solution=)?(\w*)", re.MULTILINE)
_DAMAGE = (AssertionError, AttributeError, KeyError, RecursionError, TypeError, ValueError)
_JSON_FILE = re.compile(r"""["']([^"'\n]+\.json)["']""")


def hand_out(
    notebook: str | os.PathLike[str], folder: str | os.PathLike[str], *, overwrite: bool = False
) -> list[Path]:
    """Write the students' copy of `notebook` into `folder`, with its files of exercises.

    Solutions give way to a stub. Hidden tests, mark schemes, outputs and all metadata that is not
    needed are left out. The result lists the files, with the notebook first.
    """
    path, target = Path(notebook), Path(folder)
    original = _read(path)
    if not any(map(_is_answer, original.cells)):
        raise LabError(
            f"{path} marks no solution: put each between ### BEGIN SOLUTION and ### END SOLUTION."
        )
    cells = [_for_students(cell, number) for number, cell in enumerate(original.cells, 1)]
    kept = {k: v for k, v in original.metadata.items() if k in ("kernelspec", "language_info")}
    copy = nbformat.from_dict({**original, "metadata": kept, "cells": cells})
    contents = {Path(path.name): (nbformat.writes(copy) + "\n").encode()}
    for name in _exercise_files(path, _code(original), _code(copy)):
        contents[name] = (path.parent / name).read_bytes()

    if target.resolve() == path.parent.resolve():
        raise LabError(f"The hand-out would replace {path}: name another folder.")
    if not overwrite and (there := [target / n for n in contents if (target / n).exists()]):
        raise LabError(f"{there[0]} is already there: name another folder, or ask to overwrite.")
    try:
        for name, content in contents.items():
            with written_aside(target / name) as draft:
                draft.write_bytes(content)
    except OSError as error:
        raise LabError(f"{target} cannot be written ({error.strerror}): name another.") from None
    return [target / name for name in contents]


def with_tests(submission: str | os.PathLike[str], notebook: str | os.PathLike[str]) -> Notebook:
    """A student's notebook, ready for nbclient to run and mark.

    Their answers and their own cells stay. Every other cell is as in your `notebook` again, with
    its hidden tests, also if they changed or deleted it.
    """
    marked, original = _read(Path(submission)), _read(Path(notebook))
    if None in (keys := {_key(cell) for cell in original.cells}):
        raise LabError(f"The cells of {notebook} have no ids: save it in JupyterLab 4.")
    if marked.cells and keys.isdisjoint(map(_key, marked.cells)):  # or right answers would fail
        raise LabError(
            f"{submission} shares no cell's id with {notebook}: it is another homework, or its "
            "editor has dropped the ids. Paste its answers into a fresh hand-out."
        )
    after = 0
    for number, cell in enumerate(original.cells, 1):
        restored = _for_students(cell, number, keep="HIDDEN TESTS")
        places = [place for place, each in enumerate(marked.cells) if _key(each) == _key(cell)]
        if not places:
            marked.cells.insert(after, restored)
        elif not _is_answer(cell):
            marked.cells[places[0]] = restored
        after = (places[0] if places else after) + 1
    for cell in marked.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    marked.metadata, marked.nbformat_minor = original.metadata, original.nbformat_minor
    return marked


def _read(path: Path) -> Notebook:
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), 4)
        nbformat.validate(notebook)
    except OSError as error:
        raise LabError(f"{path} cannot be read ({error.strerror}): name a notebook.") from None
    except (*_DAMAGE, nbformat.ValidationError):
        raise LabError(f"{path} is not a notebook, or is damaged: name an .ipynb file.") from None
    return notebook


def _key(cell: Cell) -> str | None:
    key: str | None = cell.metadata.get("nbgrader", {}).get("grade_id") or cell.get("id")
    return key


def _code(notebook: Notebook) -> str:
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")


def _marker(line: str) -> tuple[str, ...]:
    """Such as ("BEGIN", "SOLUTION"), or nothing."""
    if not (found := _MARKER.search(line)):
        return ()
    edge, region = (word.upper() for word in found.groups() if word)
    return edge, _REGIONS[region[0]]


def _marks_a_solution(cell: Cell) -> bool:
    return ("BEGIN", "SOLUTION") in map(_marker, cell.source.split("\n"))


def _is_answer(cell: Cell) -> bool:
    return bool(cell.metadata.get("nbgrader", {}).get("solution")) or _marks_a_solution(cell)


def _for_students(cell: Cell, number: int, keep: str = "") -> Cell:
    """A new cell, of only those parts that are known to hold no solution."""
    stub = _STUBS["code" if cell.cell_type == "code" else "text"]
    source = _without_regions(cell.source, stub, number, keep)
    if _is_answer(cell) and not _marks_a_solution(cell):
        source = stub
    if cell.cell_type == "code" and _SETTING.search(source):
        raise LabError(
            f"Cell {number} would let students call set_exercise, which makes their answer the "
            "right one: move the call above ### END SOLUTION."
        )
    metadata = {k: v for k, v in cell.metadata.items() if k in ("tags", "deletable", "editable")}
    if grading := cell.metadata.get("nbgrader"):
        metadata["nbgrader"] = {k: v for k, v in grading.items() if k in _KEPT_OF_NBGRADER}
    copy = {**cell, "source": source, "metadata": metadata}
    if cell.cell_type == "code":
        copy |= {"outputs": [], "execution_count": None}
    if pictures := cell.get("attachments"):
        copy["attachments"] = {k: v for k, v in pictures.items() if f"attachment:{k}" in source}
    return nbformat.from_dict(copy)


def _without_regions(source: str, stub: str, number: int, keep: str) -> str:
    lines, inside = [], ""
    for line in source.split("\n"):
        match _marker(line):
            case ():
                lines += [line] if inside in ("", keep) else []
            case ("BEGIN", region) if not inside:
                inside, indent = region, line[: len(line) - len(line.lstrip())]
                lines += [indent + each for each in stub.split("\n") if region == "SOLUTION"]
            case ("END", region) if region == inside:
                inside = ""
            case stray:
                raise LabError(
                    f"Cell {number} has {' '.join(stray)} out of place: "
                    "give each BEGIN its END, and put no region inside another."
                )
    if inside:
        raise LabError(f"Cell {number} has BEGIN {inside} and no END {inside}: add it.")
    return "\n".join(lines)


def _exercise_files(notebook: Path, all_code: str, students_code: str) -> list[Path]:
    """Those that the students' code names. Each exercise that is set must have been stored."""
    stored = {}
    for name in _JSON_FILE.findall(all_code):
        try:
            stored[name] = stored_exercises(notebook.parent / name)
        except LabError:
            continue  # a notebook may name other JSON files too
    for exercise in _SETTING.findall(all_code):
        if not any(exercise in exercises for exercises in stored.values()):
            raise LabError(
                f"The exercise {exercise} has not been stored: run all cells of {notebook} first."
            )
    needed = [Path(name) for name in stored if name in _JSON_FILE.findall(students_code)]
    if outside := [path for path in needed if path.is_absolute() or ".." in path.parts]:
        raise LabError(f"Students will not have {outside[0]}: keep it in the notebook's folder.")
    return needed
