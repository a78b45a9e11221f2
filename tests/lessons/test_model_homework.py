"""The model homework: who gets its solutions, and what each kind of submission scores."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from apps.cli import main
from widgets.lessons import with_tests

SOURCE, HANDOUT = "source/bert/own-bert.ipynb", "release/own-bert.ipynb"
FULL_MARKS = {"test-choose": 3, "test-share": 2, "test-attention": 4, "test-train": 1}


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["homework", "source/bert"]) == 0
    assert main(["handout", SOURCE, "--out", "release"]) == 0


def solved(to, *slips):
    """The hand-out with the answers filled in, and nothing that stores an exercise."""
    notebook = nbformat.read(HANDOUT, 4)
    for cell, own in zip(notebook.cells, nbformat.read(SOURCE, 4).cells, strict=True):
        if cell.metadata.get("nbgrader", {}).get("solution"):
            before, _, solution = own.source.partition("### BEGIN SOLUTION")
            cell.source = before + solution.split("\n\n\n")[0].replace("### END SOLUTION", "")
            for right, wrong in slips:
                cell.source = cell.source.replace(right, wrong)
    Path(to).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, to)
    return to


def marks(submission):
    """Of the cells that nbgrader knows, run against the shipped file of exercises."""
    shutil.copy("release/own-bert.json", ".")
    names, found = {}, {}
    for cell in with_tests(submission, SOURCE).cells:
        if grading := cell.metadata.get("nbgrader"):
            try:
                exec(cell.source, names)
            except (AssertionError, NotImplementedError):
                continue
            found |= {cell.id: grading.points} if grading.grade else {}
    return found


def test_students_get_no_solution_with_the_lessons_or_the_handout():
    assert main(["notebooks", "lessons", "--copy-only"]) == 0
    assert not list(Path("lessons").rglob("*own-bert*"))
    given = "".join(file.read_text(encoding="utf-8") for file in Path("release").iterdir())
    for secret in ("is_hidden", "return min(", "cosines", "cosine_similarity", "**own"):
        assert secret in Path(SOURCE).read_text(encoding="utf-8") and secret not in given


def test_the_handout_gets_no_marks():
    assert marks(HANDOUT) == {}


def test_the_solved_copy_gets_full_marks():
    assert marks(solved("ada.ipynb")) == FULL_MARKS


@pytest.mark.slow
@pytest.mark.parametrize(
    ("slip", "lost"),
    [
        (("< 0.2", "< 0.13"), "test-choose"),
        (("(steps / 10)", "(steps // 10 or 1)"), "test-share"),
        (("self.sharpness * cosines", "self.sharpness.detach() * cosines"), "test-attention"),
        (('"schedule": share, ', ""), "test-train"),
    ],
)
def test_a_slip_loses_the_marks_of_its_own_task(slip, lost):
    assert FULL_MARKS.keys() - marks(solved("bob.ipynb", slip)).keys() == {lost}


@pytest.mark.slow
def test_the_lecturers_copy_runs_whole_and_draws_its_three_views():
    notebook = nbformat.read(SOURCE, 4)
    views = "[each for each in gc.get_objects() if View in type(each).__mro__]"
    waits = f"import gc\nfrom widgets.frame.view import View\nprint([v.wait() for v in {views}])"
    notebook.cells.append(nbformat.v4.new_code_cell(waits))
    NotebookClient(notebook, timeout=300).execute(cwd="source/bert")
    assert notebook.cells[-1].outputs[-1].text == "[None, None, None]\n"


@pytest.mark.slow
def test_nbgrader_marks_it():
    api = pytest.importorskip("nbgrader.api")
    nbgrader = [sys.executable, "-m", "nbgrader"]
    subprocess.run([*nbgrader, "generate_assignment", "bert"], check=True)
    solved("submitted/ada/bert/own-bert.ipynb")
    shutil.copytree("release/bert", "submitted/bob/bert")
    subprocess.run([*nbgrader, "autograde", "bert"], check=True)
    with api.Gradebook("sqlite:///gradebook.db") as book:
        assert [book.find_submission("bert", who).score for who in ("ada", "bob")] == [10, 0]
