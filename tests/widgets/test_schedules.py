import json

import numpy as np
import pytest
import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook

import lab
from lab.finetuning.forgetting import GeneralText, drift
from lab.progress import Stopped, silent
from tests.hosts import ROOT
from tests.lab.finetuning.toys import backbone, finetune, toy
from widgets import Schedules
from widgets.frame import openings
from widgets.frame.runners import InlineRunner, ManualRunner
from widgets.schedules.settings import SchedulesSettings

FAMILIES = ["word2vec", "elmo", "ulmfit", "gpt", "bert"]


def inline(family="gpt", **schedule):
    schedule = {"steps": 4, "lm": False} | schedule
    return Schedules(backbone(family), toy("classification"), runner=InlineRunner(), **schedule)


def own(view):
    return view.data["runs"][view.data["own"]]


@pytest.mark.parametrize(
    ("family", "curve"),
    [*zip(FAMILIES, ["constant", "linear", "slanted", "cosine", "slanted"], strict=True)],
)
def test_the_rates_drawn_are_those_that_the_optimiser_stepped_with(family, curve):
    backbone(family)  # pretrained before the hook is set
    stepped = []

    def note(optimiser, *_):
        stepped.append({group["depth"]: group["lr"] for group in optimiser.param_groups})

    with register_optimizer_step_pre_hook(note):
        run = own(inline(family, curve=curve, steps=9, cut=0.3, lm=family != "word2vec"))
    seen = np.array([list(rates.values()) for rates in stepped[-9:]]).T
    np.testing.assert_array_equal(run["rates"], seen)
    np.testing.assert_array_equal(run["outcome"]["used"], seen)
    assert run["rates"][1, -1] == pytest.approx(run["rates"][0, -1] / 2.6)
    assert run["rates"][-1, 0] == 0


@pytest.mark.parametrize("curve", ["constant", "linear", "cosine", "slanted"])
def test_runs_of_1_to_19_steps_have_sound_rates(curve):
    view = inline(steps=1, curve=curve, peak=0.01)
    assert own(view)["outcome"]["looks"] == [0, 1]
    for steps in range(1, 20):
        for cut in (0, 0.1, 1):
            view.update(steps=steps, cut=cut, trained=False)
            rates = own(view)["rates"]
            assert rates.shape[1] == steps and (rates[0] > 0).all()
            assert ((rates >= 0) & (rates <= 0.01 + 1e-12)).all()


def test_a_layer_stays_put_until_it_thaws_and_a_high_rate_forgets():
    view = inline(steps=8, curve="constant", peak=1e-4)
    gentle = own(view)["outcome"]
    for step, drifts in zip(gentle["looks"], gentle["drifts"], strict=True):
        has_learned = own(view)["rates"][1:, :step].sum(axis=1) > 0
        assert [each > 0 for each in drifts] == has_learned.tolist()
    assert gentle["general"][0] == pytest.approx(view.data["pretrainedLoss"], abs=1e-5)
    view.update(peak=0.3, divisor=1, unfreeze=False)
    start = gentle["general"][0]  # by how much depends on dropout, which each device draws its way
    forgotten = own(view)["outcome"]["general"][-1] - start
    assert forgotten > max(0.1, 10 * (gentle["general"][-1] - start))


def test_drift_and_general_loss_by_their_definitions():
    parent = backbone("gpt")
    model = finetune(parent, toy("classification"))
    old, new = (
        torch.cat([p.flatten() for p in each.backbone.layer_groups()[-1]]).detach()
        for each in (parent, model)
    )
    assert drift(parent, model)[0] == pytest.approx(float((new - old).norm() / old.norm()), 1e-4)
    general, losses = GeneralText(parent), []
    for encoding in general.encodings:
        with torch.no_grad():
            scores = parent.heads["lm"](parent.backbone(parent.batch([encoding])).states[-1][0])
        each = -scores.log_softmax(-1)[range(len(scores) - 1), encoding.ids[1:]]
        losses += each[np.array(encoding.parts[1:]) == 0].tolist()
    assert general.loss(parent) == pytest.approx(np.mean(losses), abs=1e-4)


def test_a_pinned_run_is_kept_while_another_is_only_drawn():
    view = inline()
    outcome = own(view)["outcome"]
    view.pin()
    view.update(curve="cosine", trained=False)
    pinned, drawn = view.data["runs"]
    assert pinned["outcome"] is outcome and pinned["isPinned"]
    assert drawn["outcome"] is None and drawn["name"].startswith("cosine")


def test_a_stopped_run_goes_on_to_the_same_end():
    whole = own(inline("ulmfit", lm=True))["outcome"]
    view = Schedules(backbone("ulmfit"), toy("classification"), steps=4, runner=ManualRunner())
    calls = iter(range(10**6))

    def impatient(*_):
        if next(calls) % 7 == 6:
            raise Stopped

    painter = view._new_painter()
    for progress in [impatient] * 10 + [silent]:
        try:
            *_, data = painter.pictures(view._wanted, progress)
        except Stopped:
            continue
    assert data["runs"][0]["outcome"]["drifts"] == whole["drifts"]


def test_the_ablation_has_the_papers_four_rows():
    view = inline("ulmfit")
    view.update(**view.data["presets"]["Ablation: all four rows"])
    names = ["No LM, no tricks", "Full", "Full + discr", "Full + discr + stlr"]
    assert [run["name"] for run in view.data["runs"]] == names
    assert [run["outcome"]["drifts"][0][0] > 0 for run in view.data["runs"]] == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"data": "demo-tagging"}, "texts with classes"),
        ({"pinned": ["[1]"]}, "damaged"),
        ({"pinned": ['{"steps":0}']}, "number of steps"),
    ],
)
def test_bad_settings_name_their_cause(changes, cause):
    with pytest.raises(lab.LabError, match=cause):
        inline().update(**changes)


def test_stored_settings_open_and_the_opening_is_recorded():
    stored = json.loads((ROOT / "tests/fixtures/settings/schedules-1.json").read_text())
    assert stored.items() <= SchedulesSettings().updated(stored).to_json().items()
    recorded = openings.recorded("schedules", SchedulesSettings())
    assert [run["name"] for run in recorded["runs"]] == ["No LM, no tricks", "ULMFiT's recipe"]
    mini = lab.load("ulmfit-mini")
    assert recorded["pretrainedLoss"] == pytest.approx(GeneralText(mini).loss(mini), abs=1e-3)
