from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from lab.experiments import claims
from lab.experiments.claims import Control, Side
from lab.experiments.explanations import enough_for, explain
from lab.experiments.intervals import interval
from lab.experiments.results import FOLDS, Row, read_result, recorded, row_of
from lab.experiments.scoring import mean_of
from lab.experiments.verdicts import (
    HOLDS,
    MET,
    MISSED,
    REVERSED,
    TOO_SMALL,
    UNMEASURED,
    UNRESOLVED,
    judge,
)
from tests.hosts import ROOT

TEST = claims.Test("gpt", "", "a with b", ["a", "b"], [Side("a")], [Side("b")], "")
STORED = read_result(ROOT / "tests" / "fixtures" / "result-1.json")


def row(arm, *scores, task="t", metric="accuracy", **rest):
    return Row(task, arm, metric, list(scores), [np.mean(scores)] * FOLDS, **rest)


def verdict(*rows, floor=-1, scale="laptop", **changes):
    floor = 100 - floor if rows[0].metric == "error" else floor
    floors = [row("floor", floor, task=task, trivial=True) for task in {each.task for each in rows}]
    return judge(replace(TEST, **changes), replace(STORED, scale=scale, rows=[*rows, *floors]))


def test_over_seeds_alone_it_is_scipys_paired_interval():
    a, b = [71.0, 74.5, 73.0], [70.0, 70.5, 71.5]
    found = interval([(1, row("a", *a)), (-1, row("b", *b))])
    assert (found.low, found.high) == pytest.approx(stats.ttest_rel(a, b).confidence_interval())


def test_over_test_rows_alone_it_is_scipys_interval_of_a_mean():
    shares = np.random.default_rng(0).random(FOLDS)
    found = interval([(1, row_of("t", "a", "accuracy", [mean_of(shares)]))])
    wanted = stats.ttest_1samp(100 * shares, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize(("by_seed", "by_row"), [(0.04, 0.0), (0.0, 0.2), (0.02, 0.1)])
def test_equal_models_are_told_apart_no_more_than_one_time_in_twenty(by_seed, by_row):
    dice = np.random.default_rng(1)

    def arm():
        chances = 0.6 + by_row * dice.normal(size=100) + by_seed * dice.normal(size=(3, 1))
        rights = (dice.random(chances.shape) < chances).tolist()
        return row_of("t", "a", "accuracy", [mean_of(each) for each in rights])

    found = [interval([(1, arm()), (-1, arm())]) for _ in range(150)]
    assert sum(not each.low <= 0 <= each.high for each in found) <= 0.06 * len(found)


@pytest.mark.parametrize(
    ("scores", "metric", "wanted"),
    [
        ((80, 81, 82), "accuracy", HOLDS),
        ((60, 61, 62), "accuracy", REVERSED),
        ((60, 61, 62), "error", HOLDS),
        ((90, 69, 85), "accuracy", UNRESOLVED),
        ((70, 71, 70), "accuracy", UNRESOLVED),
    ],
)
def test_a_verdict_follows_the_interval(scores, metric, wanted):
    found = verdict(row("a", *scores, metric=metric), row("b", 70, 71, 70, metric=metric))
    assert found.verdict == wanted


def searched(*scores):
    return {"validation": dict(zip(["0.001", "0.003", "0.01"], scores, strict=False))}


@pytest.mark.parametrize(("ahead", "behind", "fair"), [("a", "b", HOLDS), ("b", "a", REVERSED)])
@pytest.mark.parametrize(
    ("how", "rules", "reason"),
    [
        (searched(1, 3, 2), {"floor": 50, "least": 0.39}, ""),
        (searched(3, 3, 2), {"floor": 50, "least": 0.5, "less_may_fail": True}, ""),
        ({}, {"control": Control("it", [Side("b")], [Side("weak")])}, ""),
        ({}, {"floor": 85}, "near the trivial baseline"),
        ({}, {"floor": 50, "least": 0.5}, "one side gets only 40%"),
        ({}, {"floor": 50, "least": 0.7, "less_may_fail": True}, "better side gets only 60%"),
        (searched(1, 2, 3), {}, "edge of its search"),
        (searched(3), {}, "only one learning rate"),
        ({}, {"control": Control("it works", [Side("weak")], [Side("b")])}, "show that it works"),
        ({}, {"control": Control("it works", [Side("a")], [Side("gone")])}, "show that it works"),
        ({}, {"fair_at": ["paper"], "stands_in": "it is a mini"}, "it is a mini"),
        ({}, {"scale": "quick"}, "quick run"),
    ],
)
def test_each_rule_of_a_fair_test_cuts_both_ways(ahead, behind, fair, how, rules, reason):
    rows = row(ahead, 80, 81, 80), row(behind, 70, 70, 71, how=how), row("weak", 40, 41, 42)
    found = verdict(*rows, **rules)
    assert found.verdict == (TOO_SMALL if reason else fair)
    assert reason in found.reason and bool(reason) == bool(found.reason)


def test_a_lead_over_the_trivial_baseline_that_may_be_chance_is_no_control():
    assert "trivial" in verdict(row("a", 52, 70, 88), row("b", 51, 69, 87), floor=50).reason


def test_a_task_that_neither_side_learns_is_left_out_of_the_mean():
    learned = row("a", 80, 80, 80), row("b", 78, 78, 78)
    failed = row("a", 41, 41, 41, task="u"), row("b", 53, 53, 53, task="u")
    found = verdict(*learned, *failed, floor=50, least=0.3)
    assert [(each.difference, each.verdict) for each in found.comparisons] == [
        (2, HOLDS),
        (-12, TOO_SMALL),
        (2, HOLDS),
    ]


def test_a_grey_verdict_gives_its_reason_both_scales_and_a_command_that_would_do():
    claim, result = claims.claims()["next-sentence"], recorded("bert")
    found = judge(claim.tests[0], result)
    sentence = explain(claim, claim.tests[0], result, found)
    assert all(part in sentence for part in (found.reason, "5 million", "43 billion"))
    assert enough_for(claim, result).command == "transfer-lab experiment bert --scale gpu"
    assert enough_for(claim, replace(result, scale="gpu")).command.endswith("paper")


def test_the_verdict_is_on_the_mean_of_the_tasks_that_were_run():
    first = row("a", 80, 80, 80), row("b", 70, 70, 70)
    found = verdict(*first, row("a", 50, 50, 50, task="u"), row("b", 54, 54, 54, task="u"))
    assert [(each.task, each.difference, each.verdict) for each in found.comparisons] == [
        ("t", 10, HOLDS),
        ("u", -4, REVERSED),
        ("Mean", 3, HOLDS),
    ]
    assert verdict(first[0]).verdict == UNMEASURED


@pytest.mark.parametrize(("layers", "wanted"), [(2, 1), (3, 2), (4, 2), (12, 6)])
def test_halves_leave_out_the_input_and_a_middle_layer(layers, wanted):
    rows = [row("a", layer, at=layer) for layer in range(layers + 1)]
    found = verdict(*rows, more=[Side("a", "upper")], less=[Side("a", "lower")])
    assert found.comparisons[0].difference == pytest.approx(wanted)


def test_a_check_is_met_only_if_each_figure_is_near():
    check = {"less": [], "within": 0.3, "published": {"t": 32.56, "u": 40.06}}
    assert verdict(row("a", 32.3), row("a", 40.3, task="u"), **check).verdict == MET
    assert verdict(row("a", 32.3), row("a", 39.7, task="u"), **check).verdict == MISSED


def test_a_bound_near_zero_keeps_its_sign():
    found = verdict(row("a", 71, 72, 71), row("b", 70, 71, 70))
    near = replace(found.comparisons[-1], low=-0.02)
    assert "(−0.02 to" in replace(found, comparisons=[near]).sentence
