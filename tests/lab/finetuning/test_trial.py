"""What a trial costs, and keeping its model."""

import errno
import json

import pytest
import torch
from torch import nn

import lab
from apps.cli import main
from lab.finetuning.run import parent_name
from lab.finetuning.settings import COMBINATIONS
from lab.finetuning.trial import Trial
from lab.pretraining.kept_runs import steps_taken
from lab.training.events import Finished, Started, Stepped
from lab.training.footprint import Meter
from lab.training.log import read_events
from lab.training.loop import train
from lab.training.plan import Plan
from lab.training.state import State
from lab.weights.alterations import altered_parts
from tests.lab.finetuning.toys import backbone, finetune, toy
from tests.lab.pretraining.small import FAMILIES
from tests.lab.training.test_given_model import gated
from tests.lab.training.toys import CPU, Line, difference, of

TRAIN, HELD = toy("classification"), toy("classification", 12, seed=1)


def trial_of(parent, strategy, steps=4, **options):
    parent = backbone(parent) if isinstance(parent, str) else parent
    return Trial(
        parent, TRAIN, HELD, steps=steps, looks=2, strategy=strategy, device="cpu", **options
    )


def finished(*given, **options):
    trial = trial_of(*given, **options)
    trial.finish()
    return trial


@pytest.mark.parametrize("strategy", COMBINATIONS)
@pytest.mark.parametrize("family", ["gpt", "ulmfit"])
def test_watching_and_measuring_change_nothing(family, strategy):
    trial = trial_of(family, strategy)
    assert trial.memory is None and (trial.trainable is None) == (strategy == "ulmfit")
    while not trial.is_over:
        trial.advance()
        assert altered_parts(trial.model) == []
    alone = finetune(family, TRAIN, strategy=strategy, steps=4, batch=16, hold_out=0)
    assert difference(trial.model, alone) == 0
    assert trial.footprint.optimiser == pytest.approx(8 * trial.trainable, abs=200)


@pytest.mark.parametrize("family", FAMILIES)
def test_lora_holds_less_than_full_fine_tuning_and_more_than_frozen(family):
    mini = lab.load(f"{family}-mini", device="cpu")
    frozen, lora, full = (finished(mini, each, steps=1) for each in ("frozen", "lora", "full"))
    assert frozen.trainable < lora.trainable < full.trainable / 10
    assert frozen.memory < lora.memory < 0.8 * full.memory


class Wide(Line):
    def __init__(self):
        super().__init__()
        self.line = nn.Sequential(nn.Linear(3, 1000), nn.Tanh(), nn.Linear(1000, 1))
        self.line[0].requires_grad_(False)

    def optimiser(self):
        return torch.optim.Adam(self.line[2].parameters())


@pytest.mark.parametrize("accumulate", [1, 3])
def test_the_meter_finds_what_can_be_worked_out_by_hand(accumulate):
    state = State(Wide(), Plan(steps=1, accumulate=accumulate), CPU)
    with (meter := Meter(state)):
        list(train(state))
    found = meter.read()
    assert (found.weights, found.gradients) == (4 * 5001, 4 * 1001)
    assert found.optimiser == 2 * 4 * 1001 + 2 * 4  # and a count of steps for each tensor
    assert found.activations == pytest.approx(4 * 1000 * 6 / accumulate, abs=150)


@pytest.mark.parametrize("strategy", COMBINATIONS)
def test_a_saved_trial_is_an_ordinary_run(strategy, tmp_path):
    trial = finished(lab.load("ulmfit-mini", device="cpu"), strategy)
    folder = trial.save(tmp_path / "new" / "kept", data="rows.csv::label=kind")
    model = lab.load(folder, device="cpu")
    assert difference(model, trial.model) == 0 and model.predict(HELD) == trial.answers
    made = json.loads((folder / "run.json").read_text())["made"]
    assert made["parent"]["source"] == parent_name(model) == "ulmfit-mini"
    assert (made["strategy"], made["settings"]["batch"]) == (strategy, 16)
    assert made["data"] == {"source": "rows.csv::label=kind", "fingerprint": TRAIN.fingerprint}
    events = list(read_events(folder / "events.jsonl"))
    assert [event.step for event in of(Stepped, events)] == [1, 2, 3, 4]
    assert len(of(Started, events)) == 1 and of(Finished, events) == events[-1:]
    assert steps_taken(folder) == (4, 4)


def test_the_commands_take_a_saved_trial(tmp_path, capsys):
    trial = finished("bert", "lora")
    folder = trial.save(tmp_path)  # it exists, and is empty
    assert main(["predict", str(folder), f"--text={HELD.rows[0].text}"]) == 0
    assert trial.answers[0] in capsys.readouterr().out
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert main(["finetune", "any", f"--out={folder}", "--resume"]) != 0
    assert "without a checkpoint" in capsys.readouterr().err
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    assert main(["convert", str(folder), f"--out={folder}/exported"]) == 0


def test_saving_overwrites_nothing(tmp_path):
    trial = finished("bert", "full")
    trial.save(tmp_path / "run")
    (tmp_path / "notes").write_text("mine")
    before = {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")}
    refusals = {"run": "holds a run", "notes": "something else", ".": "something else"}
    for name, message in (refusals | {"notes/run": "could not be written"}).items():
        with pytest.raises(lab.LabError, match=message):
            trial.save(tmp_path / name)
    assert {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")} == before


def test_a_full_disk_leaves_nothing_and_loses_nothing(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    trial = finished("bert", "lora")
    with monkeypatch.context() as patch:
        patch.setattr("lab.training.recording.write_events", fail)
        with pytest.raises(lab.LabError, match="No space left"):
            trial.save(tmp_path / "run")
    assert not any(tmp_path.iterdir())
    assert lab.load(trial.save(tmp_path / "run")).predict(HELD) == trial.answers


def test_only_a_finished_stock_model_is_saved(tmp_path):
    for trial, message in [
        (trial_of("bert", "lora"), "still learning"),
        (finished("bert", "lora", rate=1e9), "diverged"),
        (finished(gated("bert"), "lora"), "changed in Python"),
    ]:
        with pytest.raises(lab.LabError, match=message):
            trial.save(tmp_path / "run")
    assert not any(tmp_path.iterdir())
