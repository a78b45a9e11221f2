import json
import math
import os
import shutil
import subprocess
import sys

import nbformat
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from torch import nn

import lab
from apps.cli import main
from tests.hosts import ROOT
from tests.test_manual import blocks
from widgets.lessons import check, hand_out, set_exercise, tally, with_tests
from widgets.lessons.plain_data import as_json, from_json

FILE = "week-3.json"
STEPS = [(0, 10), (5, 10), (10, 10)]
ANSWER = """def share(step, steps):
    ### BEGIN SOLUTION
    secret = 1 - step / steps
    return secret


set_exercise(share, "week-3.json", [(0, 10), (5, 10)], hint="It falls.")
### END SOLUTION"""
TEST = """check(share, "week-3.json").require()
### BEGIN HIDDEN TESTS
assert share(1, 4) == 0.75, "secret"
### END HIDDEN TESTS"""
RIGHT = "def share(step, steps):\n    return (steps - step) / steps"
BY_HEART = "def share(step, steps):\n    return {0: 1, 5: 0.5}.get(step, 0)"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def named(name, function):
    function.__name__ = name
    return function


def share(step, steps):
    return (1 + math.cos(math.pi * step / steps)) / 2


def graded(name, **roles):
    usual = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
    return {"nbgrader": {**usual, "grade_id": name, **roles}}


def write(*cells, name="week-3.ipynb", **metadata):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=[*cells], metadata={"kernelspec": kernel, **metadata}), name)


def run(notebook):
    names = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            exec(cell.source, names)


def submit(handout, answer, to, test=None):
    notebook = nbformat.read(handout, 4)
    notebook.cells[1].source = answer
    notebook.cells[2].source = test or notebook.cells[2].source
    os.makedirs(os.path.dirname(to) or ".", exist_ok=True)  # noqa: PTH103, PTH120
    nbformat.write(notebook, to)


@pytest.fixture
def homework():
    write(
        new_code_cell("from widgets.lessons import check, set_exercise"),
        new_code_cell(
            ANSWER,
            metadata={
                **graded("share", solution=True, checksum="secret".ljust(32)),
                "history": "secret",
            },
            outputs=[new_output("stream", text="secret")],
        ),
        new_code_cell(TEST, metadata=graded("share-test", grade=True, locked=True, points=2)),
        new_markdown_cell(
            "It is secret. ![](attachment:secret.png)",
            metadata=graded("why", solution=True, grade=True, points=1),
            attachments={"secret.png": {"image/png": "secret"}},
        ),
        new_markdown_cell("Say why.\n=== BEGIN MARK SCHEME ===\nsecret\n=== END MARK SCHEME ==="),
        widgets={"state": "secret"},
    )
    run(nbformat.read("week-3.ipynb", 4))
    return "week-3.ipynb"


def test_a_schedule_is_judged_from_the_file():
    slips = {"It should fall.": lambda step, steps: 1 - share(step, steps)}
    set_exercise(share, FILE, STEPS, hint="Half a wave.", slips=slips)
    assert check(named("share", lambda t, n: math.cos(math.pi * t / n / 2) ** 2), FILE)
    wrong = check(named("share", lambda t, n: math.sin(math.pi * t / n / 2) ** 2), FILE)
    assert not wrong and wrong.advice == "It should fall."
    assert "solution()" not in wrong._repr_html_()
    with pytest.raises(AssertionError, match=r"(?s)should fall.*step: 0.*expected: 1.*Half a wave"):
        wrong.require()
    with pytest.raises(lab.LabError, match="not here"):
        wrong.solution()


def test_a_solution_at_hand_needs_no_file():
    assert check(share, solution=share, cases=STEPS)
    assert check(lambda step, steps: 1, solution=share, cases=STEPS).verdict == "Not yet"


def test_a_random_function_is_judged_by_its_habits():
    def choose(tokens, rng):
        return rng.choice(range(1, len(tokens)), 2, replace=False)

    def pair(tokens, rng):  # each position is as likely as it should be, but not each pair
        return [1 + (first := rng.integers(6)), 1 + (first + 1) % 6]

    set_exercise(choose, FILE, [(list("abcdefg"), np.random.default_rng(0))], measure=tally)
    assert check(named("choose", lambda _, rng: set(1 + rng.permutation(6)[:2])), FILE)
    unseeded = np.random.default_rng(1)
    for wrong, said in [
        (lambda _, rng: rng.permutation(7)[:2], "never chosen"),
        (lambda _, rng: 1 + rng.permutation(6)[:3], "share of the draws"),
        (lambda _, rng: 1 + unseeded.permutation(6)[:2], "comes from rng"),
        (lambda _, rng: 1 + rng.integers(6, size=2), "not different positions"),
        (pair, "with the next"),
    ]:
        assert said in check(named("choose", wrong), FILE).case


def test_a_module_is_judged_with_the_same_weights():
    def gate(forward, name="map"):
        def build(self, width):
            nn.Module.__init__(self)
            self.add_module(name, nn.Linear(width, width))
            self.dropout = nn.Dropout()

        return type("Gate", (nn.Module,), {"__init__": build, "forward": forward})

    solution = gate(lambda self, x: self.dropout(x * self.map(x).sigmoid()))
    set_exercise(solution, FILE, [((4,), torch.randn(2, 4))])
    assert check(gate(lambda self, x: x / (1 + (-self.map(x)).exp())), FILE)
    assert "differs in: output" in check(gate(lambda self, x: x * self.map(x).tanh()), FILE).case
    assert "other.weight" in check(gate(lambda self, x: x, "other"), FILE).case
    assert check(gate(nn.Module.forward), FILE).verdict == "Not answered"


def test_a_measure_of_your_own_must_be_passed_again():
    def total(schedule, steps):
        return sum(schedule(step, steps) for step in range(steps))

    set_exercise(share, FILE, [(10,)], measure=total, tolerance=0.6)
    assert check(named("share", lambda *_: 0.5), FILE, measure=total)
    assert not check(named("share", lambda *_: 0.4), FILE, measure=total)
    with pytest.raises(lab.LabError, match="pass measure=total"):
        check(share, FILE)


LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()


@settings(max_examples=25)
@given(
    st.recursive(
        LEAVES | st.sets(st.integers()),
        lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(LEAVES, inner),
        max_leaves=6,
    )
)
def test_plain_values_come_back_as_they_were(value):
    assert from_json(json.loads(json.dumps(as_json(value)))) == value


def test_arrays_tensors_and_generators_come_back_as_they_were():
    array, tensor = np.zeros((0, 3), np.float32), torch.tensor([[0.1, -math.inf]]).bfloat16()
    rng, dice = np.random.default_rng(3), torch.Generator().manual_seed(3)
    a, t, r, d = from_json(json.loads(json.dumps(as_json([array, tensor, rng, dice]))))
    assert (a.shape, a.dtype, t.dtype) == (array.shape, array.dtype, tensor.dtype)
    assert t.equal(tensor) and r.random() == rng.random()
    assert torch.rand(1, generator=d) == torch.rand(1, generator=dice)


@pytest.mark.parametrize(
    ("solution", "cases", "options", "said"),
    [
        (share, [], {}, "list of tuples"),
        (share, [0, 1], {}, "list of tuples"),
        (share, [(1, 0)], {}, "fails on case 1"),
        (share, STEPS, {"tolerance": -1}, "tolerance"),
        (share, STEPS, {"slips": {"No.": share}}, "passes every case"),
        (callable, [(nn.ReLU(),)], {}, "ReLU cannot be stored"),
        (named("noise", lambda: np.random.default_rng().random(9)), [()], {}, "seeded"),
    ],
)
def test_an_exercise_that_cannot_work_is_refused(solution, cases, options, said, tmp_path):
    with pytest.raises(lab.LabError, match=said):
        set_exercise(solution, FILE, cases, **options)
    assert not list(tmp_path.iterdir())


def test_a_wrong_file_is_named_and_kept(tmp_path):
    with pytest.raises(lab.LabError, match="cannot be read"):
        check(share, FILE)
    (tmp_path / FILE).write_text('{"mine": 1}')
    with pytest.raises(lab.LabError, match="not a file of exercises"):
        set_exercise(share, FILE, STEPS)
    (tmp_path / FILE).unlink()
    set_exercise(share, FILE, STEPS)
    with pytest.raises(lab.LabError, match="one of share"):
        check(len, FILE)
    (tmp_path / FILE).write_text((tmp_path / FILE).read_text().replace("tuple", "pickle"))
    with pytest.raises(lab.LabError, match="damaged"):
        check(share, FILE)


def test_the_handout_has_no_trace_of_the_solution_and_gives_feedback(homework, tmp_path):
    assert main(["handout", homework, "--out", "release"]) == 0
    files = sorted((tmp_path / "release").iterdir())
    assert [file.name for file in files] == [homework, FILE]
    assert not any("secret" in file.read_text() for file in files)
    os.chdir("release")
    notebook = nbformat.read(homework, 4)
    nbformat.validate(notebook)
    with pytest.raises(AssertionError, match=r"(?s)Not answered.*It falls"):
        run(notebook)
    notebook.cells[1].source = RIGHT
    run(notebook)


def test_marking_restores_the_tests(homework):
    handout, _ = hand_out(homework, "release")
    submit(handout, RIGHT, "ada.ipynb")
    run(with_tests("ada.ipynb", homework))
    submit(handout, BY_HEART, "bob.ipynb", test="pass")
    with pytest.raises(AssertionError, match="secret"):
        run(with_tests("bob.ipynb", homework))
    write(name="empty.ipynb")
    with pytest.raises(AssertionError, match="Not answered"):
        run(with_tests("empty.ipynb", homework))


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("x = 1", "marks no solution"),
        ("### BEGIN SOLUTION\nx = 1", "no END SOLUTION"),
        ("### BEGIN SOLUTION\n### END SOLUTION\nx = 1\n# end solution", "out of place"),
        ("### BEGIN SOLUTION\n### END SOLUTION\nset_exercise(f, 'a.json', [])", "move the call"),
        (ANSWER, "run all cells"),
    ],
)
def test_a_notebook_that_is_not_ready_is_not_handed_out(code, said, tmp_path):
    write(new_code_cell(code))
    with pytest.raises(lab.LabError, match=said):
        hand_out("week-3.ipynb", "release")
    assert not (tmp_path / "release").exists()


@pytest.mark.parametrize(
    "region", ["HIDDEN TEST", "hidden_tests", "Hidden  Tests", "solutions", "marking scheme"]
)
@pytest.mark.parametrize("line", ["### {} {}", "# # {}_{}:", "#{}-{}\r"])
def test_a_misspelt_marker_hands_out_no_secret(region, line):
    code = "\n".join([line.format("BEGIN", region), "secret", line.format("END", region), "x = 1"])
    write(new_code_cell("### BEGIN SOLUTION\n### END SOLUTION"), new_code_cell(code))
    (handout,) = hand_out("week-3.ipynb", "release")
    assert "secret" not in handout.read_text() and "x = 1" in handout.read_text()


def test_a_notebook_that_was_saved_in_a_text_editor(homework, tmp_path):
    text = (path := tmp_path / homework).read_text()
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert len(hand_out(homework, "release")) == 2
    path.write_text(text.replace('"nbformat": 4', '"nbformat": 4.0'))
    with pytest.raises(lab.LabError, match="damaged"):
        hand_out(homework, "other")


def test_a_submission_with_none_of_the_cells_is_not_failed_in_silence(homework):
    write(new_code_cell(RIGHT), name="ada.ipynb")
    with pytest.raises(lab.LabError, match="shares no cell's id"):
        with_tests("ada.ipynb", homework)


def test_a_handout_replaces_nothing_unasked(homework):
    hand_out(homework, "release")
    for notebook, folder, overwrite, said in [
        (homework, "release", False, "already there"),
        (homework, ".", True, "would replace"),
        (FILE, "other", False, "not a notebook"),
    ]:
        with pytest.raises(lab.LabError, match=said):
            hand_out(notebook, folder, overwrite=overwrite)
    assert len(hand_out(homework, "release", overwrite=True)) == 2


def python(*arguments):
    paths = os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])
    env = os.environ | {"PYTHONPATH": paths}
    return subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True)


@pytest.mark.slow
def test_the_manuals_test_file_marks_submissions(homework, tmp_path):
    handout, _ = hand_out(homework, "release")
    submit(handout, RIGHT, "submitted/ada.ipynb")
    submit(handout, BY_HEART, "submitted/bob.ipynb", test="pass")
    (code,) = [each for each in blocks(ROOT / "docs/lessons.md", "python") if "pytest" in each]
    (tmp_path / "test_week_3.py").write_text(code)
    said = python("-m", "pytest", "-v", "test_week_3.py").stdout
    assert "[ada.ipynb] PASSED" in said and "[bob.ipynb] FAILED" in said


@pytest.mark.slow
def test_nbgrader_makes_the_same_handout_and_marks_it(homework, tmp_path):
    api = pytest.importorskip("nbgrader.api")
    notebook = nbformat.read(homework, 4)
    del notebook.cells[3:]
    (source := tmp_path / "source/week").mkdir(parents=True)
    nbformat.write(notebook, source / homework)
    shutil.copy(FILE, source)
    assert python("-m", "nbgrader", "generate_assignment", "week").returncode == 0
    theirs, ours = f"release/week/{homework}", hand_out(source / homework, "ours")[0]
    sources = [[cell.source for cell in nbformat.read(each, 4).cells] for each in (theirs, ours)]
    assert sources[0] == sources[1]
    submit(theirs, RIGHT, f"submitted/ada/week/{homework}")
    submit(theirs, BY_HEART, f"submitted/bob/week/{homework}", test="pass")
    assert python("-m", "nbgrader", "autograde", "week").returncode == 0
    with api.Gradebook("sqlite:///gradebook.db") as book:
        assert [book.find_submission("week", who).score for who in ("ada", "bob")] == [2, 0]
