import pytest
import torch

import lab
import widgets
from apps.cli import main
from lab.finetuning import race_rates, trial
from lab.pretraining.run import Pretraining
from lab.training.events import Evaluated, Finished, Noted, Started
from tests.lab.finetuning.toys import backbone, toy
from tests.lab.pretraining.small import CORPUS, SMALL, pretrain
from tests.lab.training.toys import difference, of
from tests.pretend_device import pretend_device
from widgets.frame import registry
from widgets.frame.runners import ManualRunner

OPTIONS = {"steps": 4, "batch": 8, "length": 6, "dropout": 0}


def exhaust(*_):
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


def fill_up(run, *, step, room):
    """From this step on, a slice of more rows than `room` does not fit."""

    def check(_, given):
        if run.state.position.step >= step and len(given[0]["ids"]) > room:
            exhaust()

    return run.objective.register_forward_pre_hook(check)


@pytest.mark.parametrize("step", [0, 2])
def test_a_run_goes_on_in_thinner_slices_and_learns_the_same(step):
    run = Pretraining("ulmfit", CORPUS, **SMALL["ulmfit"] | OPTIONS)
    fill_up(run, step=step, room=2)
    events = list(run.events())
    assert "in 4 slices" in of(Noted, events)[-1].text
    assert [len(of(kind, events)) for kind in (Started, Evaluated, Finished)] == [1, 2, 1]
    assert difference(run.model, pretrain("ulmfit", **OPTIONS)) < 1e-4


def test_where_nothing_fits_the_run_is_saved_and_can_be_resumed(tmp_path):
    run = Pretraining("ulmfit", CORPUS, out=tmp_path, **SMALL["ulmfit"] | OPTIONS)
    fill_up(run, step=2, room=0)
    with pytest.raises(lab.LabError, match=r"raise accumulate.*saved at step 2"):
        list(run.events())
    resumed = pretrain("ulmfit", out=tmp_path, resume=True)
    assert difference(resumed, pretrain("ulmfit", **OPTIONS)) == 0


def test_weights_that_are_half_changed_do_not_replace_a_checkpoint(tmp_path):
    run = Pretraining("gpt", CORPUS, out=tmp_path, save_every=1, **SMALL["gpt"])
    file, kept = tmp_path / "checkpoint.safetensors", []
    run.state.optimiser.register_step_post_hook(
        lambda *_: exhaust(kept.append(file.read_bytes())) if file.exists() else None
    )
    with pytest.raises(lab.LabError, match="not enough memory"):
        list(run.events())
    assert kept == [file.read_bytes()]


def test_a_view_gives_advice_keeps_its_picture_and_makes_room(monkeypatch):
    monkeypatch.setattr(registry, "_loaded", {})
    with pretend_device("cuda") as gpu:
        view = widgets.Attention("gpt-mini", "A cat.", runner=(runner := ManualRunner()))
        runner.run()
        picture, gpu.fault = view.data, exhaust
        view.update(text="A dog.")
        with pytest.raises((lab.LabError, torch.OutOfMemoryError)):
            runner.run()
        assert "choose a smaller model" in view.status["error"]
        assert view.data is picture and not registry._loaded
        gpu.fault = None
        view.update(text="A dog.")
        runner.run()
        assert view.status["state"] == "ready"


def test_a_race_goes_on_from_where_its_scoring_ran_out(monkeypatch):
    monkeypatch.setattr(race_rates, "steps_for", lambda _: 2)
    monkeypatch.setattr(race_rates, "recorded_rate", lambda *_: 0.01)
    answers, scored = trial.answers, []

    def fail_once(models, *rest):
        scored.append(models[0])
        return exhaust() if len(scored) == 6 else answers(models, *rest)

    monkeypatch.setattr(trial, "answers", fail_once)
    options = {"labels": 8, "seeds": 1, "runner": (runner := ManualRunner(interactive=True))}
    view = widgets.Transfer(backbone("word2vec"), toy("classification"), **options)
    runner.run()
    assert "not enough memory" in view.status["error"]
    view._start(insist=True)
    runner.run()
    assert view.status["state"] == "ready" and scored[6] is scored[5]


def test_a_command_gives_advice(monkeypatch, capsys):
    monkeypatch.setattr("apps.doctor.doctor", exhaust)
    assert main(["doctor"]) == 1 and "smaller model" in capsys.readouterr().err


def test_the_pretraining_view_keeps_its_run():
    view = widgets.Pretraining("ulmfit", runner=(runner := ManualRunner(interactive=True)))
    view.step()
    runner.run()
    hook = fill_up(view._trainer.watched.run, step=2, room=0)
    view.resume()
    runner.run()
    assert "smaller model" in view._trainer.failure and "at step 2" in view._trainer.failure
    hook.remove()
    view.step()
    runner.run()
    assert (view._trainer.failure, view._trainer.watched.step) == (None, 3)
