import random
from dataclasses import asdict, replace
from statistics import fmean

import pandas as pd
import pytest
import torch

import lab
from lab.data.corpus import open_corpus
from lab.data.rows import Example, Examples, shared_texts
from lab.experiments import comparison, comparison_rows
from lab.experiments.claims import Side
from lab.experiments.comparison_arms import Entrant
from lab.experiments.comparison_result import Arm, conclude
from lab.experiments.contest import Entry, contest
from lab.experiments.contrasts import contrast, mean_difference
from lab.experiments.intervals import Interval
from lab.experiments.jobs import JobRunner, Size
from lab.experiments.results import read_result
from lab.experiments.tasks import Task
from lab.finetuning.run import Finetuning
from lab.finetuning.settings import COMBINATIONS
from lab.progress import silent
from tests.hosts import ROOT
from tests.lab.finetuning.toys import backbone, toy

FILLERS = ["the", "a", "of", "and", "to", "in", "with", "on"]
MODEL = "word2vec-mini"


def cued(count, seed=0):
    """No two texts are equal, and one word of each gives its label away."""
    dice, rows = random.Random(f"{seed}"), {}
    while len(rows) < count:
        cue, label = [("water", "wet"), ("fire", "hot")][len(rows) % 2]
        text = " ".join([*dice.choices(FILLERS, k=5), cue])
        rows[text] = Example(text, label=label)
    return Examples(tuple(rows.values()), "cued", "classification")


def write(file, **splits):
    table = [(row.text, row.label, split) for split, rows in splits.items() for row in rows]
    pd.DataFrame(table, columns=["text", "label", "split"]).to_csv(file, index=False)
    return str(file)


def compare(models=MODEL, data=None, **options):
    usual = {"seeds": 2, "rate": 0.03, "steps": 3, "quiet": True, "device": "cpu"}
    return lab.compare(models, cued(120) if data is None else data, **usual | options)


@pytest.fixture
def trained(monkeypatch):
    """Every run that has begun to train."""
    runs, events = [], Finetuning.events
    monkeypatch.setattr(Finetuning, "events", lambda run: runs.append(run) or events(run))
    return runs


def test_an_arm_against_itself_shows_no_difference():
    found = compare([MODEL, lab.load(MODEL)], "demo-question-types", rate=None, steps=10)
    first, second = found.arms
    assert len(set(first.scores)) > 1 and first.low < first.mean < first.high
    assert (first.scores, first.validation) == (second.scores, second.validation)
    assert (first.difference, second.difference) == (None, Interval(0, 0, 0))
    assert found.conclusion.startswith(f"{MODEL} #2 shows no clear difference from {MODEL} (")


def test_a_planted_difference_is_found():
    blind = lab.load(MODEL)
    table, (water, fire) = blind.backbone.embedding_table(), blind.align("water fire").encoding.ids
    with torch.no_grad():
        table[water] = table[fire]
    models = {"blind": blind, "seeing": MODEL}
    found = compare(models, cued(300), strategies="frozen", steps=40, seeds=3)
    assert found.arms[1].mean > 95 and found.arms[1].difference.low > 20
    assert found.baseline == pytest.approx(50, abs=1)
    assert found.conclusion.startswith("seeing is better than blind (+")


def test_scores_and_intervals_equal_those_of_evidence(tmp_path, monkeypatch):
    rest, test = lab.read_examples("demo-question-types").hold_out(0.25)
    train, dev = rest.hold_out(0.2)
    data = write(tmp_path / "rows.csv", train=train, dev=dev, test=test)
    task = Task("t", "accuracy", f"{data}::train", f"{data}::test", f"{data}::dev", labels=100)
    rates, ways = (0.003, 0.03), ["scratch", "frozen"]
    monkeypatch.setattr("lab.experiments.contest.MOST_FURTHER", 0)  # given rates are not widened
    entries = [Entry(task, way, MODEL, rates, {"strategy": way, "steps": 30}) for way in ways]
    rows = contest(JobRunner(Size("quick"), tmp_path), entries)
    result = replace(read_result(ROOT / "tests" / "fixtures" / "result-1.json"), rows=rows)
    wanted = mean_difference([contrast(result, "t", [Side("frozen")], [Side("scratch")])])

    found = compare(MODEL, data, strategies=ways, rate=rates, steps=30, seeds=3, labels=100)
    assert [arm.scores for arm in found.arms] == [row.scores for row in rows[:2]]
    assert found.arms[1].difference == wanted
    assert found.baseline == pytest.approx(rows[2].mean)
    assert ("is better" in found.conclusion) == (wanted.low > 0)


def test_every_arm_learns_the_same_rows_and_test_labels_choose_nothing(trained):
    rows = cued(160)
    data, test = rows[:120], rows[120:]
    options = {"strategies": ["frozen", "full"], "labels": 20, "rate": [1e-4, 1e-3, 0.1]}
    found = compare(data=data, test=test, steps=20, **options)
    frozen, full = ([(run.seed, run.train) for run in trained[n : n + 4]] for n in (0, 4))
    assert frozen == full and frozen[0][1] != frozen[3][1]
    assert {len(run.train) for run in trained} == {20}
    assert not any(shared_texts(run.train, test) for run in trained)

    other = {"wet": "hot", "hot": "wet"}
    flipped = replace(test, rows=tuple(replace(row, label=other[row.label]) for row in test))
    again = compare(data=data, test=flipped, steps=20, **options)
    for arm, twin in zip(found.arms, again.arms, strict=True):
        assert (arm.rate, arm.validation) == (twin.rate, twin.validation)
        assert arm.mean == pytest.approx(100 - twin.mean)
        assert arm.mean == pytest.approx(fmean(arm.scores))


@pytest.mark.parametrize(
    ("splits", "named", "test", "tested", "validated"),
    [
        (["train", "dev", "test"], "", None, "test", "dev"),
        (["train", "dev"], "", None, "dev", "train"),
        (["train", "test"], "", None, "test", "train"),
        (["train", "dev", "test"], "", "::dev", "dev", "train"),
        (["train", "dev", "test"], "::train", "", "test", "dev"),
        (["train", "test"], "::train", None, "train", "train"),
        (["train"], "", None, "train", "train"),
    ],
)
def test_where_the_rows_come_from(tmp_path, splits, named, test, tested, validated):
    rows = cued(200)
    every = {"train": rows[:120], "dev": rows[120:160], "test": rows[160:]}
    file = write(tmp_path / "rows.csv", **{split: every[split] for split in splits})
    whole = comparison.task_data.read_training(file + named, silent)
    given = None if test is None else file + test
    parts = comparison_rows.divide(file + named, whole, given, [], searches=True, progress=silent)
    assert set(parts.pool) <= set(every["train"])
    assert set(parts.test) <= set(every[tested]) and set(parts.validation) <= set(every[validated])
    assert len({*parts.pool, *parts.validation, *parts.test}) == sum(
        map(len, (parts.pool, parts.validation, parts.test))
    )


def test_rows_that_one_parent_has_learned_count_for_no_arm():
    rows = cued(160)
    taught = lab.finetune(MODEL, rows[110:130], steps=1, hold_out=0, quiet=True)
    found = compare([MODEL, taught], rows[:120], test=rows[120:])
    assert found.rows == {"training": 120, "validation": 0, "test": 30}
    assert any("already learned from their texts: 10 of the 40" in note for note in found.notes)
    with pytest.raises(lab.LabError, match=r"leaves 12 rows to test on.*already learned"):
        compare([MODEL, taught], rows[:120], test=rows[120:142])


def test_a_language_model_reads_no_scored_text(monkeypatch):
    read, rows = [], cued(160)
    monkeypatch.setattr(
        "lab.finetuning.run.language_model_run", lambda *given, **_: read.append(given[2])
    )
    options = {"strategies": ["full", "ulmfit"], "unlabelled": rows, "test": rows[120:]}
    compare(backbone("ulmfit"), rows[:60], **options)
    assert list(read[-1].sentences()) == list(open_corpus(rows[:120]).sentences())


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"models": [MODEL, "./no-such-run"]}, "no-such-run"),
        ({"models": [MODEL, 3]}, "is no model"),
        ({"models": []}, "nothing to compare"),
        ({"strategies": ["full", "ful"]}, f"choose from {', '.join(COMBINATIONS)}"),
        ({"strategies": ["full", "ulmfit"], "data": toy("tagging")}, "cannot learn tagging"),
        ({"strategies": ["frozen", "full"], "layers": "none", "head": "bilstm"}, "none can be"),
        ({"seeds": 1}, "two seeds"),
        ({"seeds": [4, 4]}, "repeated"),
        ({"seeds": [0, -1]}, "The seed is"),
        ({"seeds": 2.5}, "whole number"),
        ({"data": cued(40)}, "leaves 10 rows to test on"),
        ({"data": cued(20), "test": cued(40, 1), "rate": None}, "4 rows to choose a rate"),
        ({"test": toy("tagging")}, "form|already read"),
        ({"labels": 1}, "2 or more"),
        ({"labels": 20.5}, "whole number"),
        ({"rate": [0.1, 0]}, "more than 0"),
        ({"rate": "fast"}, "a number"),
        ({"metric": "F2"}, "choose from accuracy, macro F1"),
        ({"unlabelled": "demo-corpus"}, "No arm reads"),
        ({"epoch": 2}, "write epochs"),
        ({"seed": 2}, "give seeds"),
        ({"out": "run"}, "saves no model"),
    ],
)
def test_it_is_refused_before_any_training(trained, options, said):
    with pytest.raises(lab.LabError, match=said):
        compare(**options)
    assert trained == []


def test_a_diverged_run_is_reported():
    found = compare(rate=1e6, steps=30)
    assert (found.arms[0].diverged, found.arms[0].mean) == (2, found.baseline)
    assert f"but 2 runs of {MODEL} diverged" in found.conclusion
    [arm] = compare(rate=[0.03, 1e6], steps=30).arms
    assert (arm.rate, arm.diverged, arm.validation[1e6], arm.at_edge) == (0.03, 0, None, True)


@pytest.mark.parametrize(
    ("peak", "tried"),
    [(4, [4, 3, 5]), (5, [4, 3, 5, 6]), (9, [4, 3, 5, 6, 7]), (0, [4, 3, 5, 2, 1])],
)
def test_the_search_follows_a_best_rate_at_its_edge(peak, tried):
    entrant, found, best = Entrant("", None, "", [3, 4, 5], [1, 2, 3, 4, 5, 6, 7]), [], 3
    while rate := entrant.next_rate(found, best):
        found.append(rate)
        best = min(found, key=lambda each: abs(each - peak))
    assert found == tried


@pytest.mark.parametrize(
    ("task", "metric"),
    [
        ("regression", "Pearson"),
        ("tagging", "entity F1"),
        ("choice", "accuracy"),
        ("questions", "F1"),
    ],
)
def test_other_tasks(task, metric):
    found = compare(backbone("bert"), toy(task, 160, fill=6), rate=[1e-3, 1e-2])
    assert found.metric == metric and len(found.arms[0].scores) == 2
    assert "the trivial baseline" in found.conclusion


def arm(name, paired=None, lead=(10, 5, 15), **changes):
    paired = paired and Interval(*paired)
    plain = Arm(name, "", "", [], 0, 0, 0, paired, Interval(*lead), 0.1, {}, False, 0)
    return replace(plain, **changes)


@pytest.mark.parametrize(
    ("arms", "sentence"),
    [
        (
            [arm("A")],
            "A clearly beats the trivial baseline (+10.0 points, 95% interval +5.0 to +15.0).",
        ),
        (
            [arm("A"), arm("B", (-2, -4, -0.01), at_edge=True)],
            "B is worse than A (-2.0 points, 95% interval -4.0 to -0.0), "
            "but the best rate was at the edge of the search for B.",
        ),
        (
            [arm("A"), arm("B", (2, 1, 3)), arm("C", (2, -1, 5)), arm("D", (2, 1, 3))],
            "B and D are better than A; C shows no clear difference from A.",
        ),
        (
            [arm("A", lead=(-9, -12, -6)), arm("B", (8, 5, 11), (-1, -3, 1))],
            "No arm beats the trivial baseline, so there is no clear difference.",
        ),
        (
            [arm("A", lead=(-7, -12, -6)), arm("B", (8, 5, 11), (1, -3, 5))],
            "B is better than A (+8.0 points, 95% interval +5.0 to +11.0), "
            "but the trivial baseline is not clearly beaten by B.",
        ),
    ],
)
def test_the_conclusion(arms, sentence):
    assert conclude(arms) == sentence


def test_users_names_stay_text_in_both_tables():
    found = compare({"<img src=x>": MODEL, "\x1b[2J": MODEL})
    assert "<img" not in found._repr_html_() and "&lt;img src=x&gt;" in found._repr_html_()
    assert "\x1b" not in str(found) and f"{found.arms[0].mean:.1f}" in str(found)
    assert asdict(found)["arms"][1]["difference"] == {"difference": 0, "low": 0, "high": 0}


def test_a_rare_tag_is_no_reason_to_refuse():
    rows = toy("tagging", 200, fill=6)
    plain = (replace(row, tags=("O",) * len(row.tags)) for row in rows[1:150])
    found = compare(data=replace(rows, rows=(rows[0], *plain)), test=rows[150:])
    assert found.rows["training"] == 150


def test_every_strategy_has_a_search():
    found = compare(backbone("bert"), strategies=COMBINATIONS, rate=None, steps=1, labels=40)
    assert [arm.strategy for arm in found.arms] == list(COMBINATIONS)
    assert all(3 <= len(arm.validation) <= 5 and arm.rate in arm.validation for arm in found.arms)
