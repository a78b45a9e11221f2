import os
import sys
import zipfile

import pytest

from tests import gpu_check


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PYTHONPATH", os.getenv("PYTHONPATH", ""))
    monkeypatch.setattr(gpu_check, "WHEELS", tmp_path)
    monkeypatch.setattr(gpu_check, "SMALL_PACKAGES", ["carried"])
    return lambda: gpu_check.main([f"--out={tmp_path}"])


@pytest.mark.parametrize("is_proved", [True, False])
def test_the_benchmark_runs_with_the_packed_wheels_whatever_the_proof_found(
    check, is_proved, tmp_path, monkeypatch
):
    with zipfile.ZipFile(tmp_path / "carried-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("carried.py", "print('measured')")
    monkeypatch.setattr(gpu_check, "passes_proof", lambda *_: is_proved)
    monkeypatch.setattr(gpu_check, "BENCHMARK", ["-m", "carried"])
    assert check() == (0 if is_proved else 1)
    assert (tmp_path / "benchmark.txt").read_text() == "measured\n"


def test_a_missing_wheel_is_named_at_once(check):
    with pytest.raises(SystemExit, match=r"carried is missing.*--pack"):
        check()


def test_a_benchmark_that_overruns_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(gpu_check, "BENCHMARK", ["-c", "import time; time.sleep(600)"])
    assert not gpu_check.passes_benchmark(tmp_path / "log", 0.1)
    assert "was stopped" in (tmp_path / "log").read_text()
