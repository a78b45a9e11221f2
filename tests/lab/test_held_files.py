"""Windows' rules for renaming and deleting, acted out on Linux."""

import errno
import os
import sys
from collections import Counter
from pathlib import Path

import pytest
from safetensors import SafetensorError

import lab
from apps.cli import main
from lab import storage
from lab.analysis import cache
from lab.weights import tensor_files
from tests.apps.test_pretrain_command import arguments
from tests.lab.training.toys import difference


def is_in_use(path):
    """Whether this process has it, or anything in it, open or mapped."""
    used = [line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()]
    used += [os.path.realpath(each) for each in Path("/proc/self/fd").iterdir()]
    return any(f"{each}/".startswith(f"{os.path.realpath(path)}/") for each in used)


@pytest.fixture
def windows(monkeypatch):
    """What is in use cannot change, and a scanner holds each name for the first two tries."""
    if sys.platform != "linux":
        pytest.skip("reads Linux's tables of open files")
    tries = Counter()

    def guarded(change):
        def attempt(*paths, **options):
            if not options and os.path.lexists(paths[0]):
                tries[paths[0]] += 1
                is_scanned = tries[paths[0]] % 3 and not str(paths[0]).endswith(".lock")
                if is_scanned or any(map(is_in_use, paths)) or any(map(os.path.isdir, paths[1:])):
                    raise PermissionError(errno.EACCES, "Access is denied")
            return change(*paths, **options)

        return attempt

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    monkeypatch.setattr(storage, "_OPEN_FILES_ARE_HELD", True)
    monkeypatch.setattr(storage, "_PATIENCE_SECONDS", 2)
    return tries


def test_a_run_is_saved_resumed_overwritten_and_exported(tmp_path, request):
    def train(out, *more, steps=4):
        assert main(arguments("gpt", tmp_path / out, "--save-every=2", *more, steps=steps)) == 0

    train("plain")
    tries = request.getfixturevalue("windows")
    train("held", steps=2)
    train("held", "--resume")
    train("held", "--overwrite")
    (tmp_path / "empty").mkdir()
    lab.export(tmp_path / "held", tmp_path / "empty")
    assert len(tries) > 5
    assert difference(lab.load(tmp_path / "plain"), lab.load(tmp_path / "empty")) == 0


def test_a_file_that_stays_open_keeps_its_content(tmp_path, windows, monkeypatch):
    monkeypatch.setattr(storage, "_PATIENCE_SECONDS", 0.05)
    (file := tmp_path / "mine.txt").write_text("old")
    with file.open(), pytest.raises(PermissionError), storage.written_aside(file) as draft:
        draft.write_text("new")
    assert file.read_text() == "old"


def test_a_folder_in_use_is_not_half_deleted(tmp_path, windows, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 0)
    for name in ("older", "newer"):
        (tmp_path / name).mkdir()
        for file in ("contents.json", "vectors.bin"):
            (tmp_path / name / file).write_text("some")
    os.utime(tmp_path / "older", (0, 0))
    with (tmp_path / "older/vectors.bin").open():
        for _ in range(3):
            cache._drop_least_used(tmp_path)
    assert len(list((tmp_path / "older").iterdir())) == 2
    for _ in range(3):
        cache._drop_least_used(tmp_path)
    assert [each.name for each in tmp_path.iterdir()] == ["newer"]


def test_safetensors_own_rename_is_tried_again(tmp_path, windows, monkeypatch):
    faults = [SafetensorError("I/O error: Access is denied. (os error 5)")]
    usual = tensor_files.save_file

    def save_file(*given):
        if faults:
            raise faults.pop()
        usual(*given)

    monkeypatch.setattr(tensor_files, "save_file", save_file)
    tensor_files.write_tensors(tmp_path / "file", {}, {"step": 1})
    assert not faults and tensor_files.read_facts(tmp_path / "file") == {"step": 1}
