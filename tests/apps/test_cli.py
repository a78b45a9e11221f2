import os
import re
import socket
import subprocess
import sys
import urllib.error
import urllib.request

import pytest

from apps.catalogue import APPS
from apps.cli import main
from tests import hosts


def test_a_busy_port_is_one_plain_sentence(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["serve", "--port", str(port), "--no-browser"]) == 1
    expected = (
        f"transfer-lab: Port {port} is in use: choose another with --port, or leave it out.\n"
    )
    assert capsys.readouterr().err == expected


def test_another_package_called_lab_is_named(tmp_path):
    (tmp_path / "lab.py").touch()
    command = [sys.executable, "-P", "-m", "apps", "serve"]
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 1 and "virtual environment" in done.stderr


@pytest.mark.parametrize(
    ("setting", "message"),
    [("word", "NAME=VALUE"), ("colour=red", "no setting"), ("model=no such", "no model called")],
)
def test_a_failed_export_keeps_the_old_file(tmp_path, capsys, setting, message):
    assert main(["export", "evidence", "--out", str(tmp_path / "page.html")]) == 0
    old = (out := tmp_path / "page.html").read_bytes()
    assert main(["export", "polysemy", "--out", str(out), "--set", setting]) == 1
    assert message in capsys.readouterr().err and out.read_bytes() == old


def test_the_server_offers_the_apps_with_its_token_and_no_files():
    def get(address):
        try:
            with urllib.request.urlopen(address) as response:
                return response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code

    with hosts.apps_server() as home:
        assert re.findall(r'class="lab-panel" href="/(\w+)\?', get(home)) == list(APPS)
        for path in ("", "polysemy", "tours/representations"):
            assert get(home.split("?")[0] + path) == 403
        for path in (
            "voila/files/server.py",
            "voila/tree",
            "voila/render/polysemy.ipynb",
            "join",
            "tours/absent",
        ):
            assert get(hosts.app_address(home, path)) == 404


@pytest.mark.slow
def test_prepare_leaves_nothing_to_index(tiny, capsys, monkeypatch):
    import widgets
    from widgets.frame.runners import InlineRunner

    assert main(["prepare", "bert-tiny"]) == 0
    said = capsys.readouterr().out
    assert "Preparing BERT-tiny (1 of 1)" in said and "ready" in said
    monkeypatch.setattr(tiny, "read_many", None)
    monkeypatch.setattr("lab.analysis.umap_layout._send", None)
    view = widgets.Polysemy(tiny, "fan", projection="umap", runner=InlineRunner())
    assert view.data["models"][0]["projection"] == "umap"
