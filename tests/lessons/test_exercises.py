import math
from functools import wraps

import numpy as np
import pytest

import lab
from widgets.lessons import check
from widgets.lessons.checking import exercises

SLIPS = [(name, advice) for name, each in exercises().items() for advice in each.slips]


def named(name, function):
    return wraps(exercises()[name].solution)(lambda *arguments: function(*arguments))


@pytest.mark.parametrize("name", exercises())
def test_the_revealed_solution_can_be_pasted_and_is_right(name):
    notebook = {}
    exec(check(named(name, lambda *_: None)).solution(), notebook)
    assert check(notebook[name]).verdict == "Right"


@pytest.mark.parametrize(("name", "advice"), SLIPS)
def test_a_likely_slip_fails_and_is_named(name, advice):
    feedback = check(named(name, exercises()[name].slips[advice]))
    assert (feedback.verdict, feedback.advice) == ("Not yet", advice)


@pytest.mark.parametrize("name", exercises())
def test_every_exercise_has_a_slip_and_refuses_any_constant(name):
    assert exercises()[name].slips
    for wrong in (0, 1.0, math.nan, "queen", [], [[1], 2], {}, np.zeros((2, 2)), object()):
        assert check(named(name, lambda *_, wrong=wrong: wrong)).verdict == "Not yet"


@pytest.mark.parametrize("nothing", [None, ...])
def test_an_unanswered_exercise_offers_its_hint_and_keeps_its_solution_until_asked(nothing):
    feedback = check(named("cosine", lambda *_: nothing))
    assert feedback.verdict == "Not answered"
    html = feedback._repr_html_()
    assert "dot product" in html and "check(cosine).solution()" in html
    assert "def cosine" not in html + repr(feedback)
    assert "def cosine(u, v):" in feedback.solution()._repr_markdown_()


def test_an_error_in_the_answer_is_shown_as_text():
    def cosine(u, v):
        raise ValueError("<b>oops</b>")

    feedback = check(cosine)
    assert feedback.verdict == "Not yet"
    assert "ValueError: &lt;b&gt;oops" in feedback._repr_html_()


def test_an_answer_that_changes_its_arguments_spoils_no_later_check():
    assert check(named("cosine", lambda u, v: u.fill(0) or 0)).verdict == "Not yet"
    assert check(exercises()["cosine"].solution).verdict == "Right"


@pytest.mark.parametrize("given", [0.5, "cosine", len])
def test_anything_but_an_exercise_is_refused(given):
    with pytest.raises(lab.LabError, match="no exercise"):
        check(given)
