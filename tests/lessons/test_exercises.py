import math
from functools import wraps

import numpy as np
import pytest
import torch

import lab
from widgets.lessons import at_hand, check, yours_or_ours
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


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=-1, keepdims=True)


# As a student of the earlier lessons wrote them. `astype` and `copy` fail on a tensor.
WITH_NUMPY = {
    "with_temperature": lambda p, t: softmax(np.log(p.copy()) / t),
    "next_cell": lambda c, f, i, g: f * c.copy() + i * g,
    "mix_layers": lambda layers, w, gamma: gamma * softmax(w.astype(float)) @ layers,
    "concat_pool": lambda x: np.concatenate([x[-1], x.max(axis=0), x.mean(axis=0)]),
    "attention_weights": lambda q, k: softmax(q @ k.transpose() / np.sqrt(k.shape[1])),
    "causal_weights": lambda s: softmax(np.where(np.tri(len(s)), s.copy(), -np.inf)),
}


@pytest.mark.parametrize("name", WITH_NUMPY)
def test_an_exercise_that_shows_torch_passes_tensors_and_still_takes_numpy(name):
    assert check(named(name, WITH_NUMPY[name]))
    given = []
    check(named(name, lambda first, *_: given.append(first)))
    assert isinstance(given[0], torch.Tensor)


def test_a_slip_made_in_numpy_is_named_too():
    feedback = check(named("causal_weights", lambda s: softmax(np.tril(s.copy()))))
    assert "minus infinity" in feedback.advice


def test_whole_words_may_be_drawn_in_another_way():
    def choose_words(tokens, rng):
        special = np.isin(tokens, ["[CLS]", "[SEP]"])
        word = np.cumsum(~np.char.startswith(tokens, "##") | np.roll(special, 1))
        left, chosen = round(0.15 * len(tokens)), set()
        for each in sorted(set(word[~special]), key=lambda _: rng.random()):
            if len(pieces := np.flatnonzero(word == each)) <= left:
                left, chosen = left - len(pieces), chosen | set(pieces)
        return chosen

    assert check(choose_words)


def test_a_wrong_answer_is_never_passed_off_as_what_runs(capsys):
    wrong = named("cosine", lambda u, v: u @ v)
    assert yours_or_ours(wrong) is exercises()["cosine"].solution
    assert yours_or_ours(wrong, None) is None
    assert capsys.readouterr().out.count("the lab's code, since your cosine is not right yet") == 2


def test_a_published_model_is_used_only_if_it_is_here(tiny, request):
    assert at_hand("bert-tiny", "bert-mini") == "bert-tiny"
    request.getfixturevalue("no_models")
    assert at_hand("bert-tiny", "bert-mini") == "bert-mini"
