"""A run's folder: what resuming restores, and what is never lost or overwritten."""

import errno
import json
import shutil
from itertools import takewhile
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

import lab
from lab.pretraining.run import Pretraining
from lab.training.events import Evaluated, Finished, Noted, Stepped
from lab.training.log import read_events
from lab.weights import tensor_files
from tests.lab.pretraining.small import CORPUS, SMALL, pretrain
from tests.lab.training.toys import difference, of

FIXTURE = Path(__file__).parents[2] / "fixtures" / "run-1"
RUN = {"steps": 8, "save_every": 3, "dropout": 0.1}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "whole"
    pretrain("gpt", out=folder, **RUN)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def abandoned(folder, step):
    """The run as it would be after a crash in that step."""
    events = Pretraining("gpt", CORPUS, out=folder, **SMALL["gpt"] | RUN).events()
    list(takewhile(lambda event: event.step < step, events))
    events.close()


def losses(folder):
    return [(e.step, e.loss) for e in of(Stepped | Evaluated, read_events(folder / "events.jsonl"))]


def contents(folder):
    files = [each for each in folder.rglob("*") if each.is_file() and each.name != ".lock"]
    return {each.relative_to(folder): each.read_bytes() for each in files}


def fill_disk_after(writes, patch):
    left = iter(range(writes))

    def until_full(tensors, file, metadata):
        if next(left, None) is None:
            file.write_text("the first few bytes")
            raise OSError(errno.ENOSPC, "No space left on device")
        save_file(tensors, file, metadata)

    patch.setattr(tensor_files, "save_file", until_full)


@pytest.mark.parametrize("step", [0, 2, 5, 8])
def test_resuming_gives_the_same_weights_and_the_same_log(finished, tmp_path, step):
    abandoned(tmp_path, step)
    if step > RUN["save_every"]:
        lab.load(tmp_path).read("It loads meanwhile.")
    (tmp_path / ".0123456789ab.part.safetensors").write_text("half a checkpoint")
    with (tmp_path / "events.jsonl").open("a") as log:
        log.write('{"event": "step')
    resumed = lab.pretrain("gpt", out=tmp_path, resume=True, quiet=True)
    assert difference(resumed, lab.load(finished)) == difference(resumed, lab.load(tmp_path)) == 0
    assert losses(tmp_path) == losses(finished)
    assert contents(tmp_path).keys() == contents(finished).keys()


@pytest.mark.parametrize("writes", [3, 4])
def test_a_full_disk_leaves_the_last_checkpoint_whole(finished, tmp_path, monkeypatch, writes):
    with monkeypatch.context() as patch:
        fill_disk_after(writes, patch)
        with pytest.raises(lab.LabError, match=r"No space left.*resumed"):
            pretrain("gpt", out=tmp_path, **RUN)
    lab.load(tmp_path)
    assert difference(pretrain("gpt", out=tmp_path, resume=True), lab.load(finished)) == 0


def test_a_run_is_overwritten_only_on_request_and_nothing_else_ever(copy, tmp_path):
    (copy / "notes.txt").write_text("mine")
    before = contents(copy)
    with pytest.raises(lab.LabError, match="already holds a run"):
        pretrain("gpt", out=copy)
    with pytest.raises(lab.LabError, match="heads"):
        pretrain("bert", out=copy, overwrite=True, heads=5)
    assert contents(copy) == before
    pretrain("bert", out=copy, overwrite=True)
    assert "next_sentence" in lab.load(copy).offers
    assert contents(copy).keys() == before.keys()
    (tmp_path / "run.json").write_text("another tool's")
    for other in (tmp_path, copy / "notes.txt"):
        with pytest.raises(lab.LabError, match="holds something else"):
            pretrain("gpt", out=other, overwrite=True)


@pytest.mark.parametrize("how", ["resume", "overwrite"])
@pytest.mark.parametrize("record", ['{"format": 1, "epochs": 3}', "[]", "lr: 0.1"])
def test_somebodys_own_run_is_none_of_ours(tmp_path, how, record):
    (tmp_path / "run.json").write_text(record)
    (tmp_path / "events.jsonl").write_text("{}")
    (tmp_path / "tensorboard").mkdir()
    (tmp_path / "tensorboard" / "events.out.tfevents.1").write_text("mine")
    for name in ("model.safetensors", "checkpoint.safetensors"):
        save_file({"weight": torch.ones(1)}, tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(lab.LabError, match="holds something else"):
        pretrain("gpt", out=tmp_path, **{how: True})
    assert contents(tmp_path) == before


@pytest.mark.parametrize("writes", [0, 1, 2])
def test_an_old_run_stays_until_the_new_one_has_a_checkpoint(copy, monkeypatch, writes):
    before = contents(copy)
    fill_disk_after(writes, monkeypatch)
    with pytest.raises(lab.LabError, match="No space left"):
        pretrain("bert", out=copy, overwrite=True)
    assert contents(copy) == before


def test_an_old_run_outlives_a_new_one_that_is_cut_off(finished, copy):
    before = contents(copy)
    run = Pretraining("bert", CORPUS, out=copy, overwrite=True, **SMALL["bert"])
    events = run.events()
    next(event for event in events if isinstance(event, Stepped))
    assert difference(lab.load(copy), lab.load(finished)) == 0
    events.close()
    assert contents(copy) == before
    list(run.events())
    assert difference(lab.load(copy), pretrain("bert")) == 0


def test_overwriting_replaces_the_runs_own_logs_and_no_others(tmp_path):
    board = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    pretrain("gpt", out=tmp_path, tensorboard=True, steps=5)
    [old], mine = (tmp_path / "tensorboard").iterdir(), tmp_path / "tensorboard" / "notes.txt"
    mine.write_text("mine")
    (tmp_path / "hidden-words.jsonl").write_text("of the old run")
    pretrain("gpt", out=tmp_path, tensorboard=True, overwrite=True)
    assert mine.exists() and not old.exists() and not (tmp_path / "hidden-words.jsonl").exists()
    found = board.EventAccumulator(str(mine.parent)).Reload().Scalars("training/loss")
    assert [each.step for each in found] == [1, 2, 3]
    assert [step for step, _ in losses(tmp_path)] == [0, 1, 2, 3, 3]


@pytest.mark.parametrize("how", ["resume", "overwrite"])
def test_two_runs_cannot_share_a_folder(tmp_path, how):
    events = Pretraining("gpt", CORPUS, out=tmp_path, **SMALL["gpt"]).events()
    next(events)
    with pytest.raises(lab.LabError, match="being trained just now"):
        pretrain("gpt", out=tmp_path, **{how: True})
    assert isinstance(list(events)[-1], Finished)


@pytest.mark.parametrize(
    ("family", "change", "named"),
    [
        ("bert", {}, "family"),
        ("gpt", {"size": "mini"}, "size"),
        ("gpt", {"seed": 1}, "seed"),
        ("gpt", {"rate": 0.5}, "rate"),
        ("gpt", {"steps": 2}, "8 steps already"),
        ("gpt", {"corpus": "demo-sentiment"}, "another text"),
    ],
)
def test_resuming_refuses_what_would_be_another_run(copy, family, change, named):
    before = contents(copy)
    with pytest.raises(lab.LabError, match=named):
        lab.pretrain(family, out=copy, resume=True, **change)
    assert contents(copy) == before


def test_a_finished_run_stays_as_it_is_unless_it_is_made_longer(finished, copy):
    same = lab.pretrain("gpt", out=copy, resume=True, quiet=True)
    assert (difference(same, lab.load(finished)), losses(copy)) == (0, losses(finished))
    lab.pretrain("gpt", out=copy, resume=True, steps=10, quiet=True)
    events = list(read_events(copy / "events.jsonl"))
    assert [e.step for e in of(Stepped, events)] == list(range(1, 11))
    assert any("length has changed" in e.text for e in of(Noted, events))


DAMAGE = {
    "cut": lambda file: file.write_bytes(file.read_bytes()[:-40]),
    "changed": lambda file: file.write_bytes(file.read_bytes()[:-40] + b"x" * 40),
    "emptied": lambda file: file.write_text("{}"),
    "gone": Path.unlink,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    "name", ["run.json", "tokenizer.json", "model.safetensors", "checkpoint.safetensors"]
)
def test_a_damaged_file_is_named(copy, name, damage):
    DAMAGE[damage](copy / name)
    with pytest.raises(lab.LabError, match=name):
        lab.pretrain("gpt", out=copy, resume=True) if "checkpoint" in name else lab.load(copy)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"format": 1', '"format": 2', "newer Transfer Lab"),
        ('"layers": 1', '"layers": 2', "does not fit"),
        ('"heads": 2', '"heads": 5', "damaged"),
        ('"family": "gpt"', '"family": "os.path"', "damaged"),
    ],
)
def test_a_record_that_is_newer_or_wrong_is_refused(copy, old, new, said):
    (copy / "run.json").write_text((copy / "run.json").read_text().replace(old, new))
    with pytest.raises(lab.LabError, match=said):
        lab.load(copy)


def test_the_log_replays_the_events_and_tensorboard_gets_the_same_numbers(tmp_path):
    board = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    events = list(
        Pretraining("gpt", CORPUS, out=tmp_path, tensorboard=True, **SMALL["gpt"]).events()
    )
    assert list(read_events(tmp_path / "events.jsonl")) == events
    found = board.EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("training/loss")
    assert [each.value for each in found] == pytest.approx([e.loss for e in of(Stepped, events)])


def test_format_1_still_loads_replays_and_resumes(tmp_path):
    """Written by the command in the fixture's README."""
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    assert json.loads((folder / "run.json").read_text())["format"] == 1
    assert lab.load(folder).read("a cat").states.shape == (2, 4, 4)
    recorded = of(Evaluated, read_events(folder / "events.jsonl"))[-1]
    again = Pretraining("bert", folder / "text.txt", start_from=folder, batch=2)
    assert of(Evaluated, takewhile(lambda e: e.step == 0, again.events()))[0].loss == pytest.approx(
        recorded.loss, rel=1e-4
    )
    lab.pretrain("bert", folder / "text.txt", out=folder, resume=True, steps=6, quiet=True)
    assert losses(folder)[-1][0] == 6
