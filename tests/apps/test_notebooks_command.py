import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
import zipfile
from urllib.parse import urlsplit

import pytest

from apps.cli import main
from apps.notebooks_command import lesson_files
from tests import hosts


def copy(capsys, *folder):
    """What the command says of each lesson."""
    assert main(["notebooks", *map(str, folder), "--copy-only"]) == 0
    return [line.split(maxsplit=1)[1] for line in capsys.readouterr().out.splitlines()[:-1]]


def test_the_lessons_go_to_the_home_folder(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    assert copy(capsys) == ["copied"] * len(lesson_files())
    for lesson in lesson_files():
        assert (tmp_path / "transfer-lab-lessons" / lesson.name).read_bytes() == lesson.read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="only an administrator may make links")
def test_edits_are_kept_and_only_what_is_missing_is_copied(tmp_path, capsys):
    folder = tmp_path / "my course" / "week 1"
    copy(capsys, folder)
    edited, deleted, linked = (folder / lesson.name for lesson in lesson_files()[:3])
    edited.write_text("my answers")
    deleted.unlink()
    linked.unlink()
    linked.symlink_to(tmp_path / "elsewhere")
    kept = "kept yours, which differs"
    assert copy(capsys, folder)[:4] == [kept, "copied", kept, "already there"]
    assert edited.read_text() == "my answers" and not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["file"], "is a file"),
        (["file/inside"], "lies in one"),
        (["n" * 300], "could not be copied"),
        (["new", "--port=70000"], "no port"),
    ],
)
def test_a_bad_argument_is_one_sentence(tmp_path, capsys, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_text("mine")
    assert main(["notebooks", *arguments, "--copy-only"]) == 1
    assert message in capsys.readouterr().err
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


def test_jupyterlab_serves_the_folder_behind_a_token(tmp_path):
    command = [sys.executable, "-m", "apps", "notebooks", tmp_path / "lessons", "--no-browser"]
    env = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")}
    with hosts.server([*command, f"--port={hosts.free_port()}"], env=env) as address:
        assert urlsplit(address).path == f"/lab/tree/{lesson_files()[0].name}"
        listing = urlsplit(address)._replace(path="/api/contents")
        with urllib.request.urlopen(listing.geturl()) as response:
            names = sorted(each["name"] for each in json.load(response)["content"])
        assert names == [*(lesson.name for lesson in lesson_files()), "diagrams"]
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(listing._replace(query="").geturl())


def test_the_wheel_carries_the_lessons_and_the_source_that_they_show(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel"]
    subprocess.run([*build, f"--directory={tmp_path}"], cwd=hosts.ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    script = """
from apps import cli, notebooks_command
from widgets.lessons import checking, source
print(notebooks_command.lesson_files()[0], checking.__file__)
print(source("lab.training.schedules.cosine"), checking.exercises()["cosine"].solution_code)
cli.main(["notebooks", "mine", "--copy-only"])
"""
    env = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env, text=True)
    assert said.count(str(tmp_path / "installed")) == 2 and said.count("def cosine(") == 2
    assert sorted(each.name for each in (tmp_path / "mine").iterdir()) == [
        *(lesson.name for lesson in lesson_files()),
        "diagrams",
    ]
    assert (tmp_path / "mine/diagrams/transfer.svg").is_file()
