"""The command, and what happens to it as a real process: signals, a full disk and torchrun."""

import os
import signal
import socket
import subprocess
import sys
import time

import pytest

import lab
from apps.cli import main
from lab.training.events import Evaluated, Finished, Started
from lab.training.log import read_events
from tests.lab.pretraining.small import CORPUS, SMALL
from tests.lab.training.toys import difference, of

ONE_THREAD = {"OMP_NUM_THREADS": "1", "TRANSFER_LAB_DEVICE": "cpu"}


def arguments(family, out, *more, **settings):
    chosen = {name: value for name, value in SMALL[family].items() if name != "device"} | settings
    sets = [f"--set={name}={value}" for name, value in chosen.items()]
    return ["pretrain", family, "--corpus", CORPUS, "--out", str(out), *sets, *more]


def start(words, launcher=(), **options):
    command = [sys.executable, *launcher, "-m", "apps", *words]
    return subprocess.Popen(
        command, env=os.environ | ONE_THREAD, stderr=subprocess.PIPE, text=True, **options
    )


def finish(process, code=0):
    try:
        said = process.communicate(timeout=300)[1]
    finally:
        process.kill()
    assert process.returncode == code, said
    return said


def test_it_trains_reports_and_converts(tmp_path, capsys):
    assert main(arguments("bert", tmp_path / "run", "--seed", "2", masking="span")) == 0
    said = capsys.readouterr().err
    assert all(part in said for part in ("held-out loss", "perplexity", "tokens/s"))
    assert main(["convert", str(tmp_path / "run"), "--out", str(tmp_path / "theirs")]) == 0
    assert difference(lab.load(tmp_path / "run"), lab.load(tmp_path / "theirs")) == 0
    assert main(arguments("bert", tmp_path / "run")) == 1
    assert "--resume" in capsys.readouterr().err


@pytest.mark.parametrize("family", SMALL)
def test_the_listed_settings_can_be_given_back(family, tmp_path, capsys):
    assert main(["pretrain", family, "--settings"]) == 0
    listed = [f"--set={line}" for line in capsys.readouterr().out.splitlines()]
    assert (
        main(
            [
                "pretrain",
                family,
                "--corpus",
                CORPUS,
                "--out",
                str(tmp_path),
                *listed,
                "--set=steps=1",
            ]
        )
        == 0
    )


@pytest.mark.parametrize("setting", ["rate", "rate=fast", "out=elsewhere", "colour=red"])
def test_a_bad_setting_gets_one_line(setting, tmp_path, capsys):
    assert main(arguments("gpt", tmp_path, "--set", setting)) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1


def long_run(out):
    return arguments("gpt", out, "--save-every", "7", steps=400, dropout=0.1)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    finish(start(long_run(out)))
    return lab.load(out)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot signal one process")
@pytest.mark.parametrize(("sent", "code"), [("SIGINT", 130), ("SIGTERM", -15), ("SIGKILL", -9)])
def test_after_a_signal_resuming_ends_with_the_same_weights(unbroken, tmp_path, sent, code):
    process = start(long_run(tmp_path))
    log = tmp_path / "events.jsonl"
    while process.poll() is None and not (log.exists() and '"saved"' in log.read_text()):
        time.sleep(0.01)
    process.send_signal(getattr(signal, sent))
    assert "Traceback" not in finish(process, code)
    ends = of(Finished, read_events(tmp_path / "events.jsonl"))
    assert [event.stopped for event in ends] == ([] if sent == "SIGKILL" else [True])
    assert difference(lab.load(tmp_path), unbroken) > 0
    finish(start([*long_run(tmp_path), "--resume"]))
    assert difference(lab.load(tmp_path), unbroken) == 0


@pytest.mark.slow
def test_after_the_system_refuses_a_write_resuming_ends_with_the_same_weights(unbroken, tmp_path):
    resource = pytest.importorskip("resource")

    def limit():  # the weights fit, and a checkpoint does not
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    assert "could not be written" in finish(start(long_run(tmp_path), preexec_fn=limit), 1)
    finish(start([*long_run(tmp_path), "--resume"]))
    assert difference(lab.load(tmp_path), unbroken) == 0


def torchrun():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    place = ["--master-addr=127.0.0.1", f"--master-port={port}", "--local-addr=127.0.0.1"]
    return ["-m", "torch.distributed.run", "--nproc-per-node=2", *place]


@pytest.fixture
def loopback(monkeypatch):
    if sys.platform == "win32":
        pytest.skip("torchrun needs libuv, which PyTorch for Windows lacks")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("word2vec", {"batched": True}),
        ("elmo", {"dropout": 0}),
        ("ulmfit", {"dropout": 0}),
        ("gpt", {"batch": 5}),
        ("bert", {"batch": 5}),
    ],
)
def test_two_processes_equal_one_on_the_same_batch(family, settings, tmp_path, loopback):
    one, two = tmp_path / "one", tmp_path / "two"
    assert main(arguments(family, one, "--device=cpu", steps=6, **settings)) == 0
    finish(start(arguments(family, two, "--accumulate=2", steps=6, **settings), torchrun()))
    alone, together = (list(read_events(each / "events.jsonl")) for each in (one, two))
    assert [event.processes for event in of(Started, together)] == [2]
    assert together[-1].tokens == alone[-1].tokens
    assert difference(lab.load(one), lab.load(two)) < 1e-4
    assert of(Evaluated, together)[-1].loss == pytest.approx(of(Evaluated, alone)[-1].loss, 0.03)


@pytest.mark.slow
def test_two_processes_stop_together_and_one_can_resume_with_their_state(tmp_path, loopback):
    def run(out, *more):
        return arguments("ulmfit", tmp_path / out, "--save-every=5", *more, steps=150)

    process = start(run("broken"), torchrun())
    while process.poll() is None and not (tmp_path / "broken" / "checkpoint.safetensors").exists():
        time.sleep(0.01)
    process.terminate()
    finish(process, 1)
    assert list(read_events(tmp_path / "broken" / "events.jsonl"))[-1].stopped
    finish(start(run("broken", "--resume", "--accumulate=2")))
    finish(start(run("whole"), torchrun()))
    assert difference(lab.load(tmp_path / "broken"), lab.load(tmp_path / "whole")) < 1e-4


@pytest.mark.slow
def test_the_gpu_benchmark_runs_as_far_as_a_cpu_can_show(capsys):
    from tests.benchmarks import gpu

    small = ["--size=tiny", "--steps=6", "--batch=4", "--documents=5", "--peak=1"]
    gpu.main([*small, "--device=cpu", "--no-compile"])
    printed = capsys.readouterr().out
    assert printed.count('"share_of_peak": 0.') == printed.count('"ratio": ') == 2
