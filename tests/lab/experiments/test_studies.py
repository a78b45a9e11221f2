"""The studies as declared, and what is recorded of them. Only the slow tests run one whole."""

import json
import tomllib
from collections import defaultdict
from dataclasses import replace
from fnmatch import fnmatchcase
from importlib import import_module

import pytest

from lab.data.fetching.catalogue import lookup
from lab.errors import DataError
from lab.experiments import costs, quoted
from lab.experiments.catalogue import EXPERIMENTS, SCALES
from lab.experiments.checks.lambada import cut_at_last_space
from lab.experiments.claims import claims
from lab.experiments.jobs import Size
from lab.experiments.pretrained import PARTS, Pretrained
from lab.experiments.results import RECORDED, recorded
from lab.experiments.running import run_experiment
from lab.experiments.verdicts import TOO_SMALL, UNMEASURED, judge, recorded_finding
from lab.finetuning.settings import Tuning
from lab.pretraining.options import checked
from lab.pretraining.recipe import find_recipe
from tests.hosts import ROOT

SIZES = [Size("quick", demonstration=True), *map(Size, SCALES)]
STUDIES = [name for name, each in EXPERIMENTS.items() if not each.is_check]
CONTESTS = ["elmo", "ulmfit", "gpt", "bert", "masking", "glue", "gpt-1", "rates"]
OF_THE_RUN = ("strategy", "steps", "precision")


def claims_tested_by(name):
    return [test for claim in claims().values() for test in claim.tests if test.experiment == name]


def entries(name, size):
    return import_module(EXPERIMENTS[name].module).entries(size)


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("name", CONTESTS)
def test_every_scale_names_real_data_and_settings_and_tunes_its_arms_alike(name, size):
    searches = defaultdict(set)
    for entry in entries(name, size):
        for source in filter(None, (entry.task.train, entry.task.dev, entry.task.test)):
            data, _, split = source.partition("::")
            assert not split or split in lookup(data).splits
            assert bool(lookup(data).builtin) == size.demonstration
            assert size != Size("quick") or data in EXPERIMENTS[name].quick_data
        tuning = {k: v for k, v in entry.settings.items() if k not in OF_THE_RUN}
        Tuning(rate=1, **checked(Tuning, tuning))
        if isinstance(model := entry.model, Pretrained):
            preset = find_recipe(model.family).preset(model.size)
            replace(preset, **checked(type(preset), model.settings))
            assert model.steps % PARTS == 0
        if entry.arm != "BERT-base":
            assert len(entry.seeds) >= 3
            searches[entry.task.name].add(len(entry.rates))
    assert all(len(counts) == 1 for counts in searches.values())


@pytest.mark.parametrize("name", CONTESTS)
def test_each_claim_has_its_arms_and_its_control_at_every_fair_scale(name):
    for test in claims_tested_by(name):
        for scale in set(test.fair_at) & set(EXPERIMENTS[name].scales):
            planned = {(entry.task.name, entry.arm) for entry in entries(name, Size(scale))}
            sides = [*test.more, *test.less, *test.control.more, *test.control.less]
            tasks = {task for task, _ in planned for each in test.tasks if fnmatchcase(task, each)}
            assert any(all((task, side.arm) in planned for side in sides) for task in tasks)


def test_each_claim_says_ahead_what_a_fair_test_is_and_has_a_scale_that_could_give_one():
    for claim in claims().values():
        fair = [
            set(test.fair_at) & set(EXPERIMENTS[test.experiment].scales) for test in claim.tests
        ]
        assert any(fair)
        for test in claim.tests:
            assert test.within is not None or test.least >= 0.2
            assert test.stands_in or "laptop" in test.fair_at
        assert recorded_finding(claim)[1].verdict != UNMEASURED
    assert all(each.ours.keys() == each.cost.keys() for each in EXPERIMENTS.values())


def test_the_shipped_tours_stop_only_at_claims_that_were_tested_fairly():
    tours = (ROOT / "widgets/tour/shipped").glob("*.toml")
    stops = [stop for file in tours for stop in tomllib.loads(file.read_text("utf-8"))["stop"]]
    names = [stop["claim"] for stop in stops if stop["view"] == "evidence" and "tab" not in stop]
    assert names and not [n for n in names if recorded_finding(claims()[n])[1].reason]


@pytest.mark.parametrize("name", sorted(file.stem for file in RECORDED.glob("*.json")))
def test_a_recorded_result_is_of_laptop_scale_and_public_data_and_judges_all_its_claims(name):
    result = recorded(name)
    assert (result.experiment, result.scale, result.demonstration) == (name, "laptop", False)
    assert not any(source.startswith("demo") for source in result.fingerprints)
    assert any(judge(test, result).comparisons for test in claims_tested_by(name))
    fair = [test for test in claims_tested_by(name) if "laptop" in test.fair_at]
    assert UNMEASURED not in [judge(test, result).verdict for test in fair]
    if not EXPERIMENTS[name].is_check:
        assert {row.task for row in result.rows if row.trivial} == {r.task for r in result.rows}


def test_quoted_figures_agree_with_the_sums_that_the_papers_print():
    tables = quoted.tables()
    for *scores, average in tables["glue"].rows.values():
        assert sum(scores) / 9 == pytest.approx(average, abs=0.11)
    gains = [
        b - a
        for a, b in zip(*tables["elmo"].part(["Baseline", "+ ELMo"]).rows.values(), strict=True)
    ]
    assert gains == pytest.approx([4.7, 0.7, 3.2, 3.2, 2.06, 3.3], abs=0.011)
    averages = [sum(row) / 8 for row in tables["gpt"].rows.values()]
    assert averages == pytest.approx([59.9, 75.0, 74.7], abs=0.06)
    assert costs.COSTS[-1].operations == pytest.approx(3.14e23, rel=0.002)


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_with_no_public_data_a_quick_run_is_a_demonstration(name, tmp_path):
    result = run_experiment(name, out=tmp_path / "result.json")
    assert result.demonstration and result.seeds == [0, 1, 2]
    assert {judge(test, result).verdict for test in claims_tested_by(name)} - {UNMEASURED} == {
        TOO_SMALL
    }


def test_the_lambada_check_reads_each_passage_as_it_was_published(tmp_path, monkeypatch):
    texts = ["They saw the\n\nrecorder", "It was \u2028late, said Sal", "Up the \nhill"]
    (tmp_path / "lambada").mkdir()
    lines = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)
    (tmp_path / "lambada" / "lambada_test.jsonl").write_text(lines, encoding="utf-8")
    monkeypatch.setenv("TRANSFER_LAB_DATA", str(tmp_path))
    pairs = cut_at_last_space()
    assert [context + word for context, word in pairs] == texts
    assert [word for _, word in pairs] == [" the\n\nrecorder", " Sal", " \nhill"]
    (tmp_path / "lambada" / "lambada_test.jsonl").write_text(lines + '{"te', encoding="utf-8")
    with pytest.raises(DataError, match="line 4 holds no passage"):
        cut_at_last_space()
