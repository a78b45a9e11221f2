import shutil
import socket
from types import SimpleNamespace

import pytest

from apps.cli import main


@pytest.fixture
def doctor(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TRANSFER_LAB_HOME", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**10))

    def run(*options):
        status, lines = main(["doctor", *options]), capsys.readouterr().out.splitlines()
        return status, {line[6:].partition(":")[0]: line for line in lines}

    return run


def test_it_checks_the_device_that_is_named(doctor, monkeypatch):
    monkeypatch.setattr("apps.doctor.shipped_names", list)
    status, lines = doctor("--port=0", "--device=cuda:99")
    assert status == 1 and "no device “cuda:99”" in lines["Device"]


def test_a_new_computer_works_and_is_told_to_prepare(doctor):
    status, lines = doctor("--port=0")
    assert status == 0 and lines["Minis"] == "ok    Minis: all 5 read a sentence"
    assert lines["GPT-2"].startswith("note") and "transfer-lab prepare" in lines["GPT-2"]


def test_each_fault_comes_with_its_remedy(doctor, tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_DEVICE", "cuda:99")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
    (tmp_path / "cache").touch()
    (tmp_path / "data" / "tours").mkdir(parents=True)
    (tmp_path / "data" / "tours" / "mine.toml").write_text("format = 1\ntitle = 3\n")
    entry = tmp_path / "hub" / "models--openai-community--gpt2"
    for name in (
        "refs/main",
        *(f"snapshots/x/{f}" for f in ("config.json", "vocab.json", "model.safetensors")),
    ):
        (entry / name).parent.mkdir(parents=True, exist_ok=True)
        (entry / name).write_text("x")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, lines = doctor(f"--port={taken.getsockname()[1]}")
    remedies = {
        "Device": "choose from auto",
        "GPT-2": f"delete {entry}",
        "Cache": "set TRANSFER_LAB_HOME",
        "Downloads": "make room",
        "Tours": "mine.toml, line 2",
        "Port": "choose another with --port",
    }
    assert status == 1
    for subject, remedy in remedies.items():
        assert lines[subject].startswith("fault") and remedy in lines[subject]
