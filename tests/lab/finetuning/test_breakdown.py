"""Scores by class, the confusion matrix and the baseline, against scikit-learn."""

from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.dummy import DummyClassifier

import lab
from lab.data.rows import Example, Examples
from lab.finetuning.breakdown import baseline_of, confusion_of
from tests.lab.finetuning.toys import finetune, toy


def check(confusion, classes, right, answers):
    answers, labels = [answer or "(none)" for answer in answers], confusion.labels
    assert set(labels) == {*right, *answers} - {"(none)"}
    matrix = metrics.confusion_matrix(right, answers, labels=[*labels, "(none)"])[:-1]
    assert confusion.counts == matrix[:, :-1].tolist()
    assert confusion.unanswered == matrix[:, -1].tolist()
    theirs = metrics.precision_recall_fscore_support(right, answers, labels=labels, zero_division=0)
    np.testing.assert_allclose([astuple(classes[label]) for label in labels], np.transpose(theirs))


@given(st.lists(st.tuples(st.sampled_from("abx"), st.sampled_from([*"abc", None])), min_size=1))
def test_any_answers_are_counted_as_scikit_learn_counts_them(pairs):
    right, answers = zip(*pairs, strict=True)
    rows = [Example("text", label=label) for label in right]
    confusion = confusion_of("classification", "cba", rows, answers)
    check(confusion, confusion.by_class(), right, answers)
    assert confusion.labels == sorted(confusion.labels, key="cbax".index)
    dummy = DummyClassifier(strategy="most_frequent").fit(rows, right).score(rows, right)
    assert baseline_of("classification", rows).scores["accuracy"] == pytest.approx(dummy)


def test_evaluate_counts_new_labels_and_rows_without_an_answer_in_every_part():
    train = toy("classification")
    model = finetune("bert", train, hold_out=0)
    new = [Example("a fox", label="other"), Example("", label="01"), Example("an owl", label="01")]
    rows = Examples((*train[:4], *new), "mine", "classification")
    found = lab.evaluate(model, rows)
    for part, own in [(found, new), (found.seen, train[:4]), (found.overall, rows)]:
        check(part.confusion, part.classes, [row.label for row in own], model.predict(own))
    assert sum(found.confusion.unanswered) == 1 and found.classes["other"].support == 1
    assert found.baseline.rule == "always “01”"
    assert found.baseline.scores["accuracy"] == pytest.approx(2 / 3)


def test_tags_are_counted_by_word():
    model, data = finetune("bert", toy("tagging")), toy("tagging", seed=1)
    found, right = lab.evaluate(model, data).overall, [tag for row in data for tag in row.tags]
    check(found.confusion, found.classes, right, [t for own in model.predict(data) for _, t in own])
    assert found.baseline.scores == {"entity F1": 0, "accuracy": right.count("O") / len(right)}


@pytest.mark.parametrize(
    ("task", "score", "value"),
    [
        ("regression", "RMSE", 5),
        ("choice", "accuracy", 0.5),
        ("coreference", "accuracy", 0.5),
        ("questions", "exact match", 0.5),
    ],
)
def test_other_tasks_have_baselines(task, score, value):
    found = lab.evaluate(finetune("bert", toy(task)), toy(task, seed=1)).overall
    assert found.baseline.scores[score] == pytest.approx(value)
    assert bool(found.confusion) == bool(found.classes) == (task == "coreference")


def test_there_is_no_baseline_where_no_fixed_answer_could_score():
    assert baseline_of("roles", toy("roles")) is None
    assert baseline_of("questions", [row for row in toy("questions") if row.answers]) is None
