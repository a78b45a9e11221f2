import csv
import io
import json
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import openpyxl
import pytest
import torch

import lab
from apps.cli import main
from lab.finetuning.run import Finetuning
from tests.hosts import free_port
from tests.lab.pretraining.small import pretrain


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finetune")
    pretrain("bert", out=folder / "bert")
    assert main(command(folder, "task", "--steps", "3")) == 0
    return folder


def command(folder, out, *more):
    return ["finetune", f"{folder}/bert", "--data=demo-sentiment", f"--out={folder}/{out}", *more]


def test_evaluate_agrees_with_predict(folder, capsys):
    assert main(["evaluate", f"{folder}/task", "--data=demo-sentiment", "--json"]) == 0
    accuracy = json.loads(capsys.readouterr().out)["scores"]["accuracy"]
    assert main(["predict", f"{folder}/task", "--data=demo-sentiment", "--json"]) == 0
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert accuracy == sum(row["label"] == row["prediction"] for row in rows) / len(rows)
    for row in rows:
        assert max(row["probabilities"], key=row["probabilities"].get) == row["prediction"]


def test_evaluate_gives_the_classes_the_matrix_and_the_baseline(folder, capsys):
    arguments = ["evaluate", f"{folder}/task", "--data=demo-sentiment"]
    assert main([*arguments, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert main(arguments) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    for label, counts in zip(found["classes"], found["confusion"]["counts"], strict=True):
        *shares, support = found["classes"][label].values()
        assert [label, *(f"{share:.4f}" for share in shares), str(support)] in lines
        assert [label, *map(str, counts)] in lines
    [baseline] = (line for line in lines if line[:1] == ["Baseline,"])
    assert f"{found['baseline']['scores']['accuracy']:.4f}," in baseline


def test_a_text_stays_text_in_spreadsheets_and_no_file_is_replaced(folder, tmp_path, capsys):
    for name in ("a.csv", "a.xlsx"):
        arguments = ["predict", f"{folder}/task", "--text==1+1 é", f"--out={tmp_path / name}"]
        assert main(arguments) == 0
        assert main(arguments) != 0 and "exists already" in capsys.readouterr().err
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as lines:
        assert next(csv.DictReader(lines))["text"] == "'=1+1 é"
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1 é", "s")


def test_predictions_line_up_with_the_users_table(folder, tmp_path, capsys):
    rows = [["007", "the is a", "01"], ["008", "", "01"], ["009", "of was", ""], ["010", "a", "x"]]
    lines = ["id,review,label", *map(",".join, rows)]
    (tmp_path / "mine.csv").write_text("\n".join(lines))
    files = [f"--data={tmp_path / 'mine.csv'}", f"--out={tmp_path / 'out.csv'}"]
    assert main(["predict", f"{folder}/task", *files]) == 0
    said = capsys.readouterr().err
    assert "no prediction: 1 row" in said and "Left out" not in said
    header, *found = csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert header[:5] == ["id", "review", "label", "prediction", "probability"]
    assert [row[:3] for row in found] == rows
    assert [bool(row[3]) for row in found] == [True, False, True, True]


def test_resuming_needs_only_the_folder(folder, capsys):
    assert main(["finetune", "any", f"--out={folder}/task", "--resume", "--steps=5"]) == 0
    assert "Resuming at step 3" in capsys.readouterr().err
    assert main(["pretrain", "bert", f"--out={folder}/task", "--resume"]) != 0
    assert "one of fine-tuning" in capsys.readouterr().err


def test_a_stored_classifier_of_format_1_opens():
    model = lab.load(Path(__file__).with_name("classifier-1"))
    assert model.predict(["the is a", "of was the"]) == ["01", "=two"]


@pytest.mark.slow
def test_two_processes_learn_what_one_does(folder):
    more = ["--steps=6", "--device=cpu", "--set", "dropout=0"]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", "-m", "apps"]
    subprocess.run([*launch, *command(folder, "two", *more)], check=True, timeout=300)
    assert main(command(folder, "one", *more)) == 0
    one, two = (lab.load(folder / name).heads["task"].state_dict() for name in ("one", "two"))
    torch.testing.assert_close(one, two, atol=1e-5, rtol=1e-3)


def test_each_text_is_answered_whatever_the_output_can_hold(folder, monkeypatch):
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["predict", f"{folder}/task", "--text=Łódź", "--text=Paris"]) == 0
    pipe.seek(0)
    assert [line.split("\t")[0] for line in pipe] == ["text", "\\u0141ód\\u017a", "Paris"]


def test_a_small_file_gets_more_epochs_unless_a_length_is_given(folder):
    rows = lab.read_examples("demo-sentiment")

    def steps(count, **given):
        run = Finetuning(folder / "bert", rows.sample(count), hold_out=0, **given)
        return run.objective.steps

    assert [steps(64), steps(320), steps(64, epochs=3), steps(64, steps=2)] == [60, 100, 6, 2]


def test_resuming_says_which_model_goes_on(folder):
    def notes(model):
        return " ".join(Finetuning(model, out=folder / "task", resume=True).notes)

    assert "and not gpt-mini" in notes("gpt-mini") and "and not" not in notes(folder / "bert")


def test_a_saved_run_loads_by_its_name_and_a_slip_gets_a_hint(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path))
    shutil.copytree(folder / "bert", tmp_path / "data" / "runs" / "Lecture 3")
    assert lab.load("Lecture 3").fingerprint == lab.load(folder / "bert").fingerprint
    with pytest.raises(lab.LabError, match="Did you mean “Lecture 3”"):
        lab.load("Lecture 4")


def test_the_bar_of_a_finished_stage_goes_before_the_training(folder, monkeypatch):
    monkeypatch.setattr("lab.finetuning.api.progress_bar", lambda: nullcontext(report))
    stages = []

    def report(doing, share):
        stages.append(doing)

    lab.finetune(folder / "bert", "demo-sentiment", steps=1)
    assert "Tokenizing the examples" in stages and stages[-1] == ""
