"""The frame, through a view that needs no model."""

import os
import platform
import queue
import threading
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.progress import silent
from widgets.frame import assets, runners
from widgets.frame.latest import remember
from widgets.frame.packing import from_json, to_json
from widgets.frame.picker import picker_answers
from widgets.frame.registry import Registry, version_of
from widgets.frame.runners import ThreadRunner
from widgets.frame.settings import Settings, setting
from widgets.frame.view import View


@dataclass(frozen=True)
class EchoSettings(Settings):
    text: str = setting("hello", longest=10)
    count: int = setting(1, local=True, low=0, high=9)
    rate: float = setting(0.5, low=0, high=1)
    kind: Literal["a", "b"] = setting("a")
    items: tuple[int, ...] = setting((), most=2)


class Echo(View):
    NAME, TITLE, QUESTION = "polysemy", "Echo", "?"

    def __init__(self):
        self.started, self.computed = threading.Event(), []
        super().__init__(EchoSettings(), Registry(), None)
        self.wait(30)

    def _compute(self, settings, progress):
        self.computed.append(settings.text)
        while settings.text == "slow":
            self.started.set()
            progress("Dawdling", None)
        if settings.text == "bad":
            raise lab.LabError("That is bad.")
        yield {"text": settings.text, "array": np.arange(3)}

    def from_browser(self, kind, **content):
        self._receive(None, {"type": kind, "id": "ticket", **content}, [])


def test_a_newer_request_overtakes_slow_work():
    view = Echo()
    view.update(text="slow")
    assert view.started.wait(30) and view.status["state"] == "busy"
    view.update(text="quick")
    view.wait(30)
    assert view.data["text"] == "quick"


def test_nothing_is_sent_once_python_is_ending(monkeypatch):
    view, sent = Echo(), []
    monkeypatch.setattr(view.comm, "send", lambda **message: sent.append(message))
    view.update(count=2)
    assert len(sent) == 1
    monkeypatch.setattr("widgets.frame.jobs.exiting", ending := threading.Event())
    monkeypatch.setattr("widgets.frame.questions.exiting", ending)
    ending.set()
    view.update(count=3)
    assert len(sent) == 1


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="It is about glibc's allocator")
def test_freed_memory_is_given_back_after_work():
    process, kept, during = psutil.Process(), [], []

    def leave_holes():
        blocks = [np.ones(8000) for _ in range(2000)]  # 128 MB, each too small to be mapped alone
        kept.extend(blocks[49::50])
        during.extend([threading.current_thread(), process.memory_info().rss])
        has_run.set()

    has_run = threading.Event()
    ThreadRunner().submit(leave_holes, "picture")
    assert has_run.wait(30)
    during[0].join(30)
    assert during[1] - process.memory_info().rss > 90 * 10**6


@pytest.mark.parametrize("is_app", [False, True])
def test_only_an_app_keeps_its_thread_and_the_thread_keeps_no_job(is_app, monkeypatch):
    monkeypatch.setattr(runners, "is_in_an_app", lambda: is_app)
    monkeypatch.setattr(runners, "is_any_working", lambda: False)
    monkeypatch.setattr(runners, "_spares", [])
    runner, threads = ThreadRunner(), queue.SimpleQueue()

    def thread_of_a_job():
        def job():
            threads.put(threading.current_thread())

        runner.submit(job, "picture")
        thread, job = threads.get(timeout=30), weakref.ref(job)
        while thread.is_alive() and not runners._spares:
            thread.join(0.01)
        assert job() is None
        return thread

    assert (thread_of_a_job() is thread_of_a_job()) == is_app


def test_stop_goes_back_to_the_picture_on_the_screen():
    view = Echo()
    view.update(text="slow", count=5)
    assert view.started.wait(30)
    view.from_browser("stop")
    view.wait(30)
    assert (view.settings["text"], view.settings["count"]) == ("hello", 5)


def test_a_local_setting_needs_no_work():
    view = Echo()
    view.from_browser("set", changes={"count": 3})
    assert view.computed == ["hello"] and view.status["ticket"] == "ticket"


@pytest.mark.parametrize("changes", [{"text": "bad"}, {"count": "x"}, {"version": 2}])
def test_an_error_is_shown_and_the_last_picture_stays(changes):
    view = Echo()
    view.from_browser("set", changes=changes)
    with pytest.raises(lab.LabError):
        view.wait(30)
    assert view.data["text"] == view.settings["text"] == "hello"
    view.from_browser("set", changes={"text": "mended"})
    view.wait(30)
    assert view.data["text"] == "mended"


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12), st.lists
)


@given(st.sampled_from([*EchoSettings().to_json(), "other"]), json_values)
def test_any_value_is_refused_plainly_or_survives_storing(name, value):
    try:
        settings = EchoSettings().updated({name: value})
    except lab.LabError:
        return
    assert EchoSettings().updated(from_json(to_json(settings.to_json()))) == settings


def test_stored_data_cannot_close_its_script_element():
    stored = to_json({"text": "</script><!--", "array": np.eye(2)})
    assert "<" not in stored and from_json(stored)["array"].tolist() == [[1, 0], [0, 1]]


def test_an_upload_stays_in_its_folder_and_ambiguous_columns_can_be_chosen(lab_home):
    answers = picker_answers(Registry())
    content = (
        b"north,south\nOne long remark here,Another long remark\nA second one,And its twin too\n"
    )
    path = answers["upload"]({"name": "../../mine.csv", "bytes": content}, silent)
    assert Path(path).resolve().parent.parent == lab_home / "data" / "uploads"
    question = {"source": path, "choices": {}, "kind": "examples"}
    assert answers["preview"](question, silent)["columns"] == ["north", "south"]
    chosen = answers["preview"](question | {"choices": {"text": "south", "label": "none"}}, silent)
    assert lab.read_examples(chosen["source"])[0].text == "Another long remark"


def test_what_was_used_longest_ago_is_forgotten():
    memory = {}
    for key in "abac":
        assert remember(memory, key, key.upper, most=2) == key.upper()
    assert list(memory) == ["a", "c"]


def test_a_source_has_its_files_version_and_not_the_working_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = version_of(""), version_of("rows.csv::text=a")
    Path("rows.csv").touch()
    os.utime("rows.csv", (2e9, 2e9))
    assert version_of("") == before[0] and version_of("rows.csv::text=a") != before[1]


def test_a_module_is_cut_at_its_imports_and_nowhere_else():
    text = """// “é” from "./comment.js"
import {
  a,
} from '../frame/dom.js';
import "./effect.js";
export * from "./parts.js";
export const said = 'from "./text.js"';
"""
    pieces = assets.cut_at_imports("view/view.js", text)
    assert pieces[1::2] == ["frame/dom.js", "view/effect.js", "view/parts.js"]
    pieces[1::2] = ["../frame/dom.js", "./effect.js", "./parts.js"]
    assert "".join(pieces) == text
