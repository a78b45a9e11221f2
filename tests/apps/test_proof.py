import getpass
import os
import re
import time
from functools import partial
from pathlib import Path

import pytest
import torch

import lab
from apps.cli import main
from apps.proof import checks
from apps.proof.proving import prove
from apps.proof.report import without_private
from apps.proof.worker import Failed, Worker
from tests.pretend_device import pretend_device, pretend_for_good


def wrong_norms(func, result):
    return 1.02 * result if func is torch.nn.functional.layer_norm else result


def wrong_slopes(func, result):
    return result.flip(0) if func is torch.ops.aten.tanh_backward else result


def crash_or_complain(func, result):
    if func is torch.nn.functional.layer_norm:
        os._exit(139)
    if func is torch.lstm:
        raise RuntimeError(f"cannot open '{Path.cwd()}/my thesis.txt' for {getpass.getuser()}")
    return result


@pytest.mark.parametrize(
    ("fault", "check", "said"),
    [
        (wrong_norms, "gpt reads", "outputs differ"),
        (wrong_slopes, "elmo gradients", "the gradient of"),
    ],
)
def test_it_catches_a_device_that_is_silently_wrong(fault, check, said):
    with pretend_device("mps", fault) as device:
        with pytest.raises(checks.Wrong, match=said):
            checks.checks()[check]("mps")
        device.fault = None
        assert "within" in checks.checks()[check]("mps")


@pytest.mark.slow
def test_a_crash_stops_no_other_check_and_the_report_is_safe_to_send(tmp_path):
    faulty, report = partial(pretend_for_good, "mps", crash_or_complain), tmp_path / "report.txt"
    with pytest.raises(lab.LabError, match="2 of the checks"):
        prove("mps", report, only=["gpt reads", "ulmfit reads", "elmo reads"], prepare=faulty)
    text = report.read_text()
    assert "fault gpt reads: it ended its process" in text and "ok    elmo reads" in text
    assert re.search(r"fault ulmfit reads: RuntimeError in lstm.py.*'<path>' for <name>", text)


@pytest.mark.slow
def test_every_check_passes_on_the_pretend_device(tmp_path, no_models):
    prove("mps", tmp_path / "report.txt", prepare=pretend_for_good)
    assert "26 of 26 passed" in (tmp_path / "report.txt").read_text()


@pytest.mark.slow
def test_the_command_fails_for_an_absent_device(tmp_path):
    assert main(["doctor", "--full", "--device=cuda:99", f"--report={tmp_path / 'r.txt'}"]) == 1
    report = (tmp_path / "r.txt").read_text()
    assert "fault Device: This machine has no device" in report and "torch 2." in report


def test_a_check_that_hangs_is_ended_and_the_next_one_runs():
    worker = Worker()
    with pytest.raises(Failed, match="had not finished"):
        worker.run(time.sleep, 600, seconds=0.05)
    assert worker.run(abs, -1, seconds=60) == 1
    worker.close()


def test_another_file_is_not_overwritten_by_a_report(tmp_path):
    (file := tmp_path / "thesis.txt").write_text("Chapter 1")
    assert main(["doctor", "--full", f"--report={file}"]) == 1
    assert file.read_text() == "Chapter 1"


@pytest.mark.parametrize(
    "message",
    [
        r"Cannot open C:\Users\Ann O'Lee\private notes\a.txt",
        r"[WinError 5] Access is denied: '\\\\server\\private\\a'",
        "The run in /Users/ann/private notes/run could not be written",
        "No such file: '~/private'",
        "GET https://ann:private@example.org/x failed",
        "Bearer hf_privateprivate was refused",
        "The key private-value was refused",
    ],
)
def test_nothing_private_reaches_a_report(message, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "private-value")
    told = without_private(message)
    assert "private" not in told and "ann" not in told.lower().split("<")[-1]
    assert told.startswith(message[:3])
