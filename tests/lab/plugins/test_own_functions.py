"""A user's masking strategy and schedule, from one draw to a resumed run."""

import json
import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.optim.optimizer import register_optimizer_step_pre_hook

import lab
from lab.finetuning.run import Finetuning
from lab.pretraining.batch_rows import batch_rows
from lab.pretraining.kept_runs import read_about
from lab.pretraining.run import Pretraining
from lab.training.events import Stepped
from lab.weights.runs import weights_of
from tests.lab.finetuning.toys import backbone, toy
from tests.lab.pretraining.small import CORPUS, FAMILIES, SMALL, pretrain
from tests.students import choose, share

TEXT = "They play chess in the park."


@pytest.fixture(scope="module")
def bert():
    return lab.load("bert-mini", device="cpu")


def assert_same_weights(one, other):
    torch.testing.assert_close(weights_of(one), weights_of(other), rtol=0, atol=0)


@given(st.lists(st.integers(1, 7), unique=True), st.sampled_from([list, set, np.array, iter]))
def test_exactly_the_chosen_positions_are_hidden(bert, positions, kind):
    masked = lab.mask(bert, TEXT, strategy=lambda *_: kind(positions), shares=(1, 0, 0))
    wanted = ["[MASK]" if at in positions else token for at, token in enumerate(masked.tokens)]
    assert masked.inputs == wanted
    runs = masked.draw.spans.tolist()
    assert [at for run in runs for at in range(*run)] == sorted(positions)
    assert all(start - 1 not in positions and end not in positions for start, end in runs)


def test_a_strategy_gets_the_tokens_and_dice_that_follow_the_seed(bert):
    def first_draw(seed):
        seen = []
        lab.mask(
            bert, TEXT, lambda tokens, rng: seen.extend([tokens, rng.random()]) or [], seed=seed
        )
        return seen

    assert first_draw(4) == [bert.align(TEXT).tokens, np.random.default_rng(4).random()]


def test_an_unknown_token_is_passed_over(bert):
    masked = lab.mask(bert, "a ☃ b", strategy=lambda *_: torch.tensor([1, 2]))
    assert masked.tokens[2] == "[UNK]" and masked.draw.positions.tolist() == [1]


@pytest.mark.parametrize(
    ("returned", "said"),
    [
        (None, "returned None"),
        (3, "returned 3 .* list of positions"),
        ("12", "returned '12'"),
        (["play"], r"returned \['play'\]"),
        ([1.0], r"returned \[1.0\]"),
        (np.array([False, True]), r"returned \[False, True\] .* np.flatnonzero"),
        (np.ones((2, 2), int), r"shape \(2, 2\)"),
        (np.nonzero([0, 1]), r"returned \(\[1\].* that array itself"),
        ([1, 99], r"returned \[1, 99\] .* 99 is outside 0 to 9"),
        ([-1], "-1 is outside"),
        ([2, 2], "2 is repeated"),
        ([0], r"0 is the special token \[CLS\]"),
    ],
)
def test_a_wrong_choice_is_named(bert, returned, said):
    def mine(tokens, rng):
        return returned

    with pytest.raises(lab.LabError, match=f"“mine” .*{said}"):
        lab.mask(bert, TEXT, strategy=mine)


@dataclass
class Broken:
    def __call__(self, tokens, rng):
        yield 1 // 0


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (lambda tokens, rng: tokens[99], "“lambda” raised IndexError"),
        (partial(partial(choose, 1)), "“choose” raised TypeError"),
        (Broken(), "“Broken” raised ZeroDivisionError"),
    ],
)
def test_what_raises_is_named_and_keeps_its_traceback(bert, code, said):
    with pytest.raises(lab.LabError, match=said) as caught:
        lab.mask(bert, TEXT, strategy=code)
    assert type(caught.value.__cause__).__name__ in said


@pytest.mark.parametrize("more", [{}, {"span_boundary": True}])
def test_pretraining_guesses_only_what_the_strategy_chose(more):
    def articles(tokens, rng):
        return [at for at, token in enumerate(tokens) if token == "the"]

    run = Pretraining("bert", CORPUS, masking=articles, **SMALL["bert"] | more)
    cells = [cell for row in batch_rows(run, 1, 4) for cell in row]
    assert {cell.answer.strip() for cell in cells} == {"", "the"}
    assert all(event.loss > 0 for event in run.events() if isinstance(event, Stepped))


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_pretrains_at_the_schedules_rates(family):
    run = Pretraining(family, CORPUS, schedule=share, rate=0.002, **SMALL[family])
    rates = [event.rate for event in run.events() if isinstance(event, Stepped)]
    assert rates == [0.002 * share(step, 3) for step in range(3)]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_fine_tuned_at_the_schedules_rates(family):
    parent, stepped = backbone(family), []
    with register_optimizer_step_pre_hook(lambda o, *_: stepped.append(o.param_groups[0]["lr"])):
        lab.finetune(parent, toy("classification"), schedule=share, rate=0.01, steps=3, quiet=True)
    assert stepped == [0.01 * share(step, 3) for step in range(3)]


def test_the_language_model_stage_follows_a_schedule_and_is_not_cached():
    def rates(schedule):
        options = {"schedule": schedule, "lm_rate": 0.01, "lm_epochs": 1, "steps": 1}
        run = Finetuning(backbone("ulmfit"), toy("classification"), strategy="ulmfit", **options)
        return {event.rate for event in run.language_model.events() if isinstance(event, Stepped)}

    assert [rates(lambda *_: 0.5), rates(lambda *_: 0.25)] == [{0.005}, {0.0025}]


@pytest.mark.parametrize("returned", [None, math.nan, math.inf, -0.5, 2, "0.5", [0.5]])
def test_a_wrong_share_at_a_late_step_is_named_before_anything_is_written(returned, tmp_path):
    def late(step, steps):
        return returned if step == 900 else np.float32(1)

    options = {"schedule": late, "steps": 1000, "out": tmp_path / "run"}
    for train in (partial(pretrain, "gpt"), partial(lab.finetune, backbone("gpt"), toy("choice"))):
        with pytest.raises(lab.LabError) as caught:
            train(**options)
        assert f"“late” returned {returned!r} at step 900 of 1,000" in str(caught.value)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("family", "options", "said"),
    [
        ("bert", {"masking": lambda *_: None}, "“lambda” returned None"),
        ("bert", {"masking": lambda *_: []}, "“lambda” returned no position"),
        ("bert", {"masking": choose, "objective": "leaking"}, "needs the objective masked"),
        ("gpt", {"schedule": lambda step, steps: step // steps}, "returned 0 at every step"),
        ("gpt", {"masking": choose}, "no setting “masking”"),
        ("elmo", {"attention": torch.nn.Identity}, "no setting “attention”"),
        ("gpt", {"schedule": "math.hypot"}, "pass a function share"),
        ("gpt", {"attention": "torch.nn.Identity"}, "pass a class"),
    ],
)
def test_code_that_cannot_be_used_is_refused_at_once(family, options, said, tmp_path):
    with pytest.raises(lab.LabError, match=said):
        pretrain(family, out=tmp_path / "run", **options)
    assert list(tmp_path.iterdir()) == []


def test_a_run_keeps_the_names_and_resumes_to_the_same_weights(tmp_path):
    code = {"masking": choose, "schedule": share}
    list(Pretraining("bert", CORPUS, out=tmp_path, **SMALL["bert"] | code).events(lambda: True))
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["made"]["code"] == {"masking": "choose", "schedule": "share"}
    assert read_about(tmp_path).task == "masked by your choose"
    assert not any(b"rng.random" in file.read_bytes() for file in tmp_path.iterdir())
    assert lab.load(tmp_path).read(TEXT).states.any()

    resume = partial(pretrain, "bert", out=tmp_path, resume=True)
    with pytest.raises(lab.LabError, match=r"pass them (?=.*masking=choose)(?=.*schedule=share)"):
        resume()
    with pytest.raises(lab.LabError, match=r"needs your schedule “share”.* schedule=share\)"):
        resume(masking=choose)
    with pytest.raises(lab.LabError, match=r"needs your masking strategy “choose”"):
        resume(masking="token", schedule=share)
    with pytest.raises(lab.LabError, match="“share”, which cannot become “lambda”"):
        resume(masking=choose, schedule=lambda *_: 1)
    assert_same_weights(resume(**code), pretrain("bert", **code))


def test_a_run_without_code_names_none_and_takes_none_on_resuming(tmp_path):
    pretrain("bert", out=tmp_path)
    record = json.loads((tmp_path / "run.json").read_text())
    assert {"code", "schedule"}.isdisjoint(
        {*record["network"], *record["made"], *record["made"]["settings"]}
    )
    with pytest.raises(lab.LabError, match="cannot become “share”"):
        pretrain("bert", out=tmp_path, resume=True, schedule=share)


def test_fine_tuning_resumes_with_its_schedule(tmp_path):
    given = backbone("bert"), toy("classification")
    list(Finetuning(*given, schedule=share, steps=3, out=tmp_path).events(lambda: True))
    with pytest.raises(lab.LabError, match=r"lab.finetune\(..., resume=True, schedule=share\)"):
        lab.finetune(*given, out=tmp_path, resume=True)
    resumed = lab.finetune(*given, out=tmp_path, resume=True, schedule=share, quiet=True)
    assert_same_weights(resumed, lab.finetune(*given, schedule=share, steps=3, quiet=True))
    assert lab.load(tmp_path).predict("a text") == resumed.predict("a text")


@pytest.mark.parametrize("overwrites", [False, True])
def test_a_fault_in_the_middle_of_a_run_loses_nothing(overwrites, tmp_path):
    def mine(tokens, rng):
        return None if is_broken else choose(tokens, rng)

    is_broken, old = False, overwrites and pretrain("bert", out=tmp_path)
    run = Pretraining("bert", CORPUS, out=tmp_path, overwrite=True, masking=mine, **SMALL["bert"])
    with pytest.raises(lab.LabError, match="“mine” returned None") as caught:
        for event in run.events():
            is_broken = event.step == 2
    is_broken = False
    if overwrites:
        assert_same_weights(lab.load(tmp_path, device="cpu"), old)
    else:
        assert "saved at step 2" in str(caught.value)
        resumed = pretrain("bert", out=tmp_path, resume=True, masking=mine)
        assert_same_weights(resumed, pretrain("bert", masking=choose))
