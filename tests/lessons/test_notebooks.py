"""Every lesson runs from top to bottom, with no network, no data folder and no downloaded model."""

import ast
import io
import re
import socket
import subprocess
from contextlib import redirect_stdout
from xml.etree import ElementTree

import nbformat
import pytest
from huggingface_hub import constants
from nbclient import NotebookClient

from apps.cli import main
from apps.notebooks_command import lesson_files
from tests.hosts import ROOT
from widgets.frame import jobs, view
from widgets.frame.runners import InlineRunner
from widgets.lessons.checking import Feedback, exercises

SMOKE = {"STEPS": 2, "EPOCHS": 0.1, "LABELS": 12, "ITEMS": 5}  # in place of a lesson's parameters
EARLIER = ["5ca22a4", "6244d51"]  # commits whose lessons students may have copied

each_lesson = pytest.mark.parametrize("lesson", lesson_files(), ids=lambda file: file.stem)


class AsInANotebook(InlineRunner):
    """A view opens on its recorded picture if it has one, and else is drawn at once."""

    interactive = True


def cells_of(lesson, kind="code", tag=None):
    cells = [cell for cell in nbformat.read(lesson, 4).cells if cell.cell_type == kind]
    return [cell for cell in cells if tag is None or tag in cell.metadata.get("tags", ())]


def run(code, names):
    """What the cell shows: the value of its last line."""
    *lines, last = ast.parse(code).body
    if not isinstance(last, ast.Expr):
        return exec(code, names)
    exec(compile(ast.Module(lines, []), "<cell>", "exec"), names)
    return eval(compile(ast.Expression(last.value), "<cell>", "eval"), names)


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """Gives the empty folder that the lesson runs in, and proves that it asked no host."""
    asked = []

    def refuse(*address, **_):
        asked.append(address)
        raise OSError("no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "models"))
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path / "home"))
    (folder := tmp_path / "lessons").mkdir()
    monkeypatch.chdir(folder)
    yield folder
    assert asked == []


@each_lesson
def test_it_runs_at_smoke_size_and_its_solutions_can_be_pasted_in(lesson, offline, monkeypatch):
    run_at_smoke_size(lesson, offline, monkeypatch)


@pytest.mark.slow
@each_lesson
def test_it_runs_at_smoke_size_with_no_answers(lesson, offline, monkeypatch):
    run_at_smoke_size(lesson, offline, monkeypatch, answered=False)


@pytest.mark.slow
@pytest.mark.parametrize("commit", EARLIER)
@pytest.mark.parametrize("lesson", lesson_files()[:11], ids=lambda file: file.stem)
def test_an_earlier_copy_still_runs(lesson, commit, offline, monkeypatch):
    stored = f"{commit}:notebooks/{lesson.name}"
    shown = subprocess.run(["git", "show", stored], cwd=ROOT, capture_output=True, check=False)
    if shown.returncode:
        pytest.skip(f"this checkout has no {stored}")
    (copy := offline.parent / lesson.name).write_bytes(shown.stdout)
    run_at_smoke_size(copy, offline, monkeypatch)


def run_at_smoke_size(lesson, offline, monkeypatch, answered=True):
    monkeypatch.setattr(jobs, "ThreadRunner", AsInANotebook)
    names, views = {}, 0
    for cell in cells_of(lesson):
        with redirect_stdout(io.StringIO()) as said:
            shown = run(cell.source, names)
        if "yours_or_ours(" in cell.source:
            assert ("runs your" if answered else "runs the lab's") in said.getvalue()
        if "parameters" in cell.metadata.get("tags", ()):
            names |= SMOKE
        if isinstance(shown, view.View):
            shown.wait()
            shown.close()
            views += 1
        if isinstance(shown, Feedback):
            assert shown.verdict == "Not answered"
        if isinstance(shown, Feedback) and answered:
            checking = cell.source.splitlines()[-1]
            assert run(f"{shown.solution()}\n{checking}", names).verdict == "Right"
    assert views and not list(offline.iterdir())
    assert not list(offline.parent.glob("home/data/experiments/*"))


@pytest.mark.slow
@each_lesson
def test_it_runs_at_full_size_in_a_kernel(lesson, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "models"))
    notebook = nbformat.read(lesson, 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [each.text for each in outputs if each.get("name") == "stderr"] == []
    assert any("Not answered" in each.get("data", {}).get("text/html", "") for each in outputs)


@each_lesson
def test_it_is_stored_without_outputs(lesson):
    notebook = nbformat.read(lesson, 4)
    nbformat.validate(notebook)
    assert set(notebook.metadata) == {"kernelspec", "language_info"}
    assert all(not cell.outputs and cell.execution_count is None for cell in cells_of(lesson))


@each_lesson
def test_it_has_an_equation_source_and_exercises_and_says_demonstration(lesson):
    prose = "\n".join(cell.source for cell in cells_of(lesson, "markdown"))
    assert "$$" in prose and "demonstration" in prose
    assert any(cell.source.startswith("source(") for cell in cells_of(lesson))
    assert cells_of(lesson, tag="exercise")


@each_lesson
def test_it_teaches_with_a_diagram_papers_and_questions(lesson, tmp_path):
    prose = "\n".join(cell.source for cell in cells_of(lesson, "markdown"))
    assert len(prose.split()) > 1200 and "## Questions to think about" in prose
    addresses = re.findall(r"\]\((http[^)]+)\)", prose)
    paper = r"https://(arxiv\.org/abs/\d{4}\.\d{4,5}|aclanthology\.org/[A-Z]\d\d-\d{4}/)"
    assert addresses and all(re.fullmatch(paper, each) for each in addresses)
    main(["notebooks", str(tmp_path), "--copy-only"])
    diagrams = re.findall(r"!\[[^\n]{20,}\]\((.+)\)", prose)
    assert diagrams and len(diagrams) == prose.count("![")
    assert all(
        ElementTree.parse(tmp_path / each).getroot().tag.endswith("svg") for each in diagrams
    )


def test_each_exercise_is_set_once_with_the_arguments_of_its_solution():
    cells = [cell for lesson in lesson_files() for cell in cells_of(lesson, tag="exercise")]
    stubs = sorted(cell.source.splitlines()[0] for cell in cells)
    assert stubs == sorted(each.solution_code.splitlines()[0] for each in exercises().values())


def test_each_lesson_leads_to_the_next_and_the_manual_lists_them_in_order():
    names = [lesson.name for lesson in lesson_files()]
    closing = "\n".join(cells_of(lesson, "markdown")[-1].source for lesson in lesson_files())
    assert re.findall(r"\((\S+\.ipynb)\)", closing) == names[1:]
    manual = (ROOT / "docs/lessons.md").read_text(encoding="utf-8")
    assert re.findall(r"\(\.\./notebooks/(\S+)\)", manual) == names
