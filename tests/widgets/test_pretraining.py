import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch

import lab
import widgets
from lab.pretraining import kept_runs
from lab.training.events import Finished
from lab.training.log import read_events
from lab.weights.saved import runs_folder, saved_runs
from widgets.frame import openings
from widgets.frame.runners import InlineRunner
from widgets.pretraining.listing import listing
from widgets.pretraining.presets import arguments
from widgets.pretraining.recorded import recorded
from widgets.pretraining.settings import PretrainingSettings

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path))


def inline(*given, **settings):
    return widgets.Pretraining(*given, runner=InlineRunner(), **{"steps": 6} | settings)


def standing(view):
    return view.data["run"]["state"], view.data["run"]["snapshots"][-1]


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_it_opens_on_the_recorded_example_and_trains_nothing():
    view = inline()
    assert view.data["run"]["state"] == "recorded" and not runs_folder().exists()
    opening = openings.recorded("pretraining", PretrainingSettings())
    assert opening["run"]["training"] == view.data["run"]["training"], "run `make openings`"
    view.update(probe="Something else.")
    assert view.data["run"]["probe"] is None and "Start" in view.data["run"]["problem"]
    with pytest.raises(lab.LabError, match="no run on the screen"):
        view.resume()


def test_steps_a_reload_and_a_name_give_the_weights_of_an_unbroken_run():
    view = inline()
    view.step()
    view.step()
    assert standing(view) == ("paused", 2)
    view.update(probe="She paid by credit card.")
    assert view.data["run"]["probe"]["right"].shape[0] == 3
    view.save("mine")
    view.step()
    view.stop()
    assert standing(view) == ("stopped", 3) and view.settings["run"] == "mine"

    again = inline("bert")
    again.update(**view.settings)
    np.testing.assert_array_equal(
        again.data["run"]["probe"]["right"][0], view.data["run"]["probe"]["right"][-1]
    )
    again.resume()
    assert standing(again) == ("finished", 6)
    assert again.data["run"]["training"]["step"] == [1, 2, 3, 4, 5, 6]
    assert saved_runs() == [runs_folder() / "mine"]
    unbroken = lab.pretrain(
        "gpt", "demo-corpus", quiet=True, **arguments(PretrainingSettings(steps=6))
    )
    ours = lab.load(saved_runs()[0])
    torch.testing.assert_close(
        ours.backbone.state_dict(), unbroken.backbone.state_dict(), rtol=0, atol=0
    )


@pytest.mark.parametrize(
    "recipe",
    [
        {"family": "bert", "masking": "span", "mask_rate": 0.4, "steps": 0, "rate": 0},
        {"family": "ulmfit", "direction": "backward", "steps": 5, "rate": 0.015, "seed": 3},
    ],
    ids=["bert", "ulmfit"],
)
def test_a_reopened_run_is_paused_under_its_own_settings(tmp_path, recipe):
    (corpus := tmp_path / "mine.txt").write_text("The cat sat on the mat all day.\n\n" * 200)
    (view := inline(corpus=corpus, **recipe)).step()
    name = view.settings["run"]
    (later := inline()).update(run=name)
    for again in (later, widgets.Pretraining(run=name, runner=InlineRunner())):
        assert standing(again) == ("paused", 1)
        assert again.settings == view.settings | {"current": False}
    given = widgets.Pretraining("gpt", run=name, runner=InlineRunner()).settings
    assert (given["family"], given["corpus"]) == ("gpt", str(corpus))


@pytest.mark.parametrize(
    ("settings", "task", "manner"),
    [
        ({"family": "bert", "masking": "span", "mask_rate": 0.4}, "masked, 40% in spans", "masked"),
        ({"family": "bert", "masking": "span", "objective": "leaking"}, "leaking", "leaking"),
        ({"family": "ulmfit", "direction": "backward"}, "right to left", "previous"),
        ({"family": "elmo"}, "both ways", "next"),
        pytest.param(
            {"family": "word2vec", "architecture": "cbow"}, "CBOW", "window", marks=pytest.mark.slow
        ),
    ],
)
def test_each_family_trains_and_replays_from_its_log(settings, task, manner):
    view = inline(**settings, steps=2)
    view.start()
    view.update(overlay=[view.settings["run"]], probe="한국어 😀 </script> ice cream")
    run, (replayed,) = view.data["run"], view.data["overlay"]
    assert (run["state"], run["about"]["task"], run["probe"]["manner"]) == (
        "finished",
        task,
        manner,
    )
    assert any(run["probe"]["unknown"])
    assert replayed == {name: run[name] for name in replayed}
    assert bool(run["hidden"]["loss"]) == (settings["family"] == "bert")


def test_a_run_that_cannot_start_leaves_the_last_one_and_no_folder():
    view = inline()
    view.step()
    name = view.settings["run"]
    view.update(corpus="no-such-corpus.txt")
    with pytest.raises(lab.LabError, match="no-such-corpus"):
        view.start()
    assert view.settings["run"] == name and standing(view) == ("stopped", 1)
    assert [each.name for each in runs_folder().glob("[!.]*")] == [name]
    with pytest.raises(lab.LabError, match="There is no run"):
        view.update(run="absent")
    view.update(probe="a " * 90, overlay=["absent"])
    assert "shorten" in view.data["run"]["problem"] and view.data["overlay"][0]["problem"]


def test_divergence_is_said_in_the_views_own_terms():
    view = inline(rate=100.0, steps=60)
    with pytest.raises(lab.LabError, match=r"diverged.*with a lower rate\.$"):
        view.start()
    assert view.data["run"]["state"] == "diverged"


def test_a_run_deleted_elsewhere_is_not_made_again():
    view = inline()
    view.step()
    assert [(run["step"], run["steps"]) for run in listing()["runs"] if run["unnamed"]] == [(1, 6)]
    kept_runs.delete_run(folder := saved_runs()[0])
    with pytest.raises(lab.LabError, match="There is no run"):
        view.resume()
    assert not folder.exists()


def test_on_threads_it_trains_through_changes_and_saves_on_closing():
    view = widgets.Pretraining(steps=100_000)
    view.start()
    until(lambda: standing(view)[0] == "training" and standing(view)[1] > 0)
    view.update(probe="We ate ice cream.")
    view.save("on the way")
    view.pause()
    view.wait(60)
    state, step = standing(view)
    assert state == "paused" and "cream" in view.data["run"]["probe"]["tokens"]
    view.resume()
    until(lambda: standing(view)[1] > step)
    view.close()
    view.wait(60)
    last = list(read_events(runs_folder() / "on the way" / "events.jsonl"))[-1]
    assert isinstance(last, Finished) and last.stopped and last.step > step


@pytest.mark.slow
def test_the_end_of_python_saves_a_run_that_is_training():
    script = """
import time, widgets
view = widgets.Pretraining(steps=100_000)
view.start()
while view.data["run"]["state"] != "training" or not view.data["run"]["snapshots"][-1]:
    time.sleep(0.05)"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ, timeout=120)
    assert lab.load(saved_runs()[0]).read("It is whole.").tokens


def test_stored_settings_of_version_1_open_whole():
    stored, view = json.loads((FIXTURES / "settings/pretraining-1.json").read_text()), inline()
    view.update(**stored)
    assert view.settings.items() >= stored.items()


def test_the_recorded_leak_collapses_and_fails_the_fair_test():
    runs = recorded("comparisons")["runs"]
    assert len({(run["about"]["vocabulary"], run["frequencies"]) for run in runs.values()}) == 1
    leaking, honest = runs["leaking"], runs["left-to-right"]
    assert leaking["heldOut"]["loss"][-1] < 0.5
    assert honest["hidden"]["loss"][-1] < leaking["frequencies"] < leaking["hidden"]["loss"][-1]


@pytest.mark.slow
def test_the_opening_preset_learns_the_probes_phrases():
    view = inline(steps=0)
    view.start()
    for probe in (view.data["run"]["probe"], recorded("example")["run"]["probe"]):
        for word in ("minister", "cream", "station", "york"):
            first, *_, last = probe["right"][:, probe["tokens"].index(word)]
            assert first < 0.01 and last > 0.3, word
