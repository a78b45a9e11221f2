"""What other systems do to the server, acted out on this one."""

import sys
from contextlib import suppress
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from apps import open_files, server
from lab import LabError
from tests import hosts
from tests.visitor import Visitor

has_limits = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no ulimit")
# As Windows' Ctrl-C does, this notes the signal without waking the thread that must handle it.
LIKE_WINDOWS = """
import _thread, mimetypes, os, signal, threading, time
mimetypes.add_type("text/plain", ".js")
signal.signal(signal.SIGINT, signal.default_int_handler)
def press():
    while not os.path.exists(os.environ["PRESSED"]):
        time.sleep(0.05)
    _thread.interrupt_main()
threading.Thread(target=press, daemon=True).start()
"""


def serve_after(code, *options, **env):
    script = f"{code}\nimport apps.__main__"
    options = ["serve", "--port=0", "--no-browser", "--offline", *options]
    return hosts.server([sys.executable, "-c", script, *options], env=env)


def newest_child():
    return max(psutil.Process().children(), key=psutil.Process.create_time)


def test_scripts_run_whatever_the_registry_says_and_ctrl_c_stops_an_idle_server(tmp_path):
    serving = serve_after(LIKE_WINDOWS, PRESSED=str(tmp_path / "pressed"))
    with suppress(psutil.NoSuchProcess), serving as home:  # nothing is left to end
        process, opener = newest_child(), build_opener(ProxyHandler({}))
        for path in ("/plotly.min.js", "/voila/templates/lab/static/voila.js"):
            with opener.open(urlsplit(home)._replace(path=path).geturl()) as answer:
                assert answer.headers.get_content_type() == "text/javascript"
                answer.read()
        (tmp_path / "pressed").touch()
        code = process.wait(10)  # sooner than the next look for idle kernels
    assert code == 0


@pytest.fixture
def limits(monkeypatch):
    """The limits on open files, and the highest that the system really grants."""
    limits = {}

    def change(_, wanted):
        if wanted[0] > limits["granted"]:
            raise ValueError("current limit exceeds maximum limit")
        limits["soft"] = wanted[0]

    monkeypatch.setattr("resource.getrlimit", lambda _: (limits["soft"], limits["hard"]))
    monkeypatch.setattr("resource.setrlimit", change)
    return limits


@has_limits
@pytest.mark.parametrize("kernels", [None, 300])
def test_a_macs_limit_is_raised_as_far_as_it_goes(limits, kernels):
    limits.update(soft=256, hard=2**63 - 1, granted=10_240)
    assert open_files.make_room(kernels) == (kernels or 40)
    assert limits["soft"] > (kernels or 40) * open_files.FILES_A_PAGE


@has_limits
def test_a_limit_that_cannot_be_raised_gives_fewer_places(limits):
    limits.update(soft=256, hard=512, granted=512)
    assert (open_files.make_room(None), limits["soft"]) == (18, 512)
    with pytest.raises(LabError, match="--kernels 18"):
        open_files.make_room(40)


def test_windows_takes_the_usual_class_and_no_more_than_it_can_watch(monkeypatch):
    monkeypatch.setattr(open_files.sys, "platform", "win32")
    assert open_files.make_room(None) == 40
    with pytest.raises(LabError, match="--kernels 41"):
        open_files.make_room(60)


@has_limits
@pytest.mark.slow
def test_more_pages_open_than_the_shells_limit_would_hold(monkeypatch):
    """A Mac's 256 files hold 18 pages. To be quick, this gives room for two."""
    monkeypatch.setattr("tests.visitor.PATIENCE", 60)
    low = "from resource import *; setrlimit(RLIMIT_NOFILE, (48, getrlimit(RLIMIT_NOFILE)[1]))"
    with serve_after(low, "--share", "--host=127.0.0.1") as home:
        visitors = [Visitor(hosts.app_address(home, "schedules"))]
        before = newest_child().num_fds()
        visitors += [Visitor(hosts.app_address(home, "schedules")) for _ in range(3)]
        after = newest_child().num_fds()
    assert after > 48
    assert (after - before) / 3 + 6 <= open_files.FILES_A_PAGE  # a browser adds six connections


def test_colabs_jupyter_is_named_as_too_old_for_the_apps(monkeypatch):
    monkeypatch.setattr(server, "version", lambda name: "7.7.1")
    with pytest.raises(LabError, match="need ipywidgets 8"):
        server.serve()
