import ast
import subprocess
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import pytest

from apps import install, platforms
from apps.platforms import Card, Machine

LINUX = Machine("linux", "x86_64", (3, 11), (2, 36))
MAC = Machine("darwin", "arm64", (3, 14), (13, 0))
WINDOWS = Machine("win32", "amd64", (3, 12), has_long_paths=False)
USUAL = PureWindowsPath(r"C:\Users\Ada Lovelace\OneDrive - University\Documents\transfer-lab\.venv")


@pytest.fixture
def set_up(monkeypatch, tmp_path):
    """Run set-up as on that machine, and give its exit code and the commands that it would run."""

    def set_up(machine, *options, card=None, fails=lambda command: False):
        commands = []

        def run(*words):
            commands.append(" ".join(map(str, words)))
            return not fails(commands[-1])

        monkeypatch.setattr(install, "ROOT", tmp_path)
        monkeypatch.setattr(install, "_succeeds", run)
        monkeypatch.setattr(platforms, "this_machine", lambda: machine)
        monkeypatch.setattr(platforms, "nvidia_card", lambda: card)
        return install.main(options), commands

    return set_up


@pytest.mark.parametrize("machine", [LINUX, replace(LINUX, processor="aarch64"), MAC, WINDOWS])
def test_what_we_claim_is_accepted(machine):
    assert platforms.refusal(machine, USUAL) is None


def test_this_computer_is_accepted():
    assert platforms.refusal(platforms.this_machine(), Path(".venv")) is None


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        (replace(MAC, processor="x86_64"), "Intel Macs"),
        (replace(MAC, release=(12, 7)), "macOS 13"),
        (replace(MAC, python=(3, 9)), "this is 3.9"),
        (replace(WINDOWS, processor="arm64"), "x64 Python"),
        (replace(WINDOWS, processor="win32"), "64-bit"),
        (replace(WINDOWS, python=(3, 15)), "py -3.14"),
        (replace(LINUX, release=()), "Alpine"),
        (replace(LINUX, release=(2, 17)), "glibc 2.28"),
        (replace(LINUX, is_usual_python=False), "free-threaded"),
    ],
)
def test_anything_else_is_named_before_a_file_is_made(set_up, capsys, machine, words):
    assert set_up(machine) == (1, [])
    assert words in capsys.readouterr().err


def test_a_folder_that_is_too_deep_for_windows_is_named():
    deep = USUAL.parent / ("course " * 5) / ".venv"
    assert "too long" in platforms.refusal(WINDOWS, deep)
    assert platforms.refusal(replace(WINDOWS, has_long_paths=True), deep) is None


@pytest.mark.parametrize(
    ("card", "on_linux", "on_windows"),
    [
        (None, "cpu", "pypi"),
        (Card((3, 7), (470, 82)), "cpu", "pypi"),
        (Card((6, 1), (580, 65)), "cu126", "cu126"),
        (Card((8, 6), (550, 54)), "cu126", "cu126"),
        (Card((7, 5), (580, 65)), "pypi", "cu130"),
        (Card((12, 0), (575, 51)), "pypi", "cu130"),
    ],
)
def test_the_build_of_torch_suits_the_card(card, on_linux, on_windows):
    found = [platforms.torch_build(machine, card) for machine in (LINUX, WINDOWS, MAC)]
    assert found == [on_linux, on_windows, "pypi"]


def test_the_first_card_is_read_from_nvidia_smi(monkeypatch):
    said = subprocess.CompletedProcess([], 0, b"6.1, 580.65.06\r\n9.0, 580.65.06\r\n")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: said)
    assert platforms.nvidia_card() == Card((6, 1), (580, 65, 6))


def test_with_no_card_torch_comes_first_and_without_cuda(set_up):
    code, (_, torch, rest) = set_up(LINUX, "--dev")
    assert code == 0 and torch.endswith("/whl/cpu torch") and rest.endswith(".[dev]")


def test_cuda_is_not_fetched_unasked_when_the_cpu_build_is_out_of_reach(set_up, capsys):
    code, commands = set_up(LINUX, fails=lambda command: "/whl/cpu" in command)
    assert code == 1 and commands[-1].endswith("/whl/cpu torch")
    assert "--torch pypi" in capsys.readouterr().err
    code, commands = set_up(LINUX, "--torch=pypi")
    assert code == 0 and commands[1].endswith("--force-reinstall torch")


@pytest.mark.parametrize("module", [install, platforms])
def test_set_up_can_speak_on_an_old_python(module):
    assert ast.parse(Path(module.__file__).read_bytes(), feature_version=(3, 7)).body
