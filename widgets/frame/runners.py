"""Where a view's work runs: off the interface's thread, or inline for scripts and tests."""

import atexit
import os
import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Protocol

from lab import devices
from lab.training.heap import give_back_memory

Job = Callable[[], None]

exiting = threading.Event()
_THREAD_NAME, _RESTING = "transfer-lab view", "transfer-lab spare"
_spares: list[SimpleQueue[Job]] = []  # where each resting thread awaits its next work


@atexit.register
def _stop_all_work() -> None:
    """Python aborts if it ends while another thread is inside torch."""
    exiting.set()
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME:
            thread.join(timeout=15)


def is_any_working() -> bool:
    return any(thread.name == _THREAD_NAME for thread in threading.enumerate())


def is_in_an_app() -> bool:
    return "VOILA_BASE_URL" in os.environ


def _in_a_thread(work: Job) -> None:
    try:
        _spares.pop().put(work)
    except IndexError:
        inbox: SimpleQueue[Job] = SimpleQueue()
        inbox.put(work)
        threading.Thread(None, _serve, _THREAD_NAME, (inbox,), daemon=True).start()


def _serve(inbox: SimpleQueue[Job]) -> None:
    """An app keeps its last thread, as torch takes some milliseconds to set up a new one. Beside
    other work, such as a notebook's cells, the idle one's OpenMP pool would slow that work."""
    thread = threading.current_thread()
    while True:
        work, thread.name = inbox.get(), _THREAD_NAME
        work()
        del work
        thread.name = _RESTING
        if not is_in_an_app() or exiting.is_set() or is_any_working() or _spares:
            return
        _spares.append(inbox)


class Runner(Protocol):
    interactive: bool  # open on a recorded picture, and show errors instead of raising them

    def submit(self, job: Job, lane: str) -> None:
        """Run the jobs of one lane one at a time. A job that is still waiting may be dropped."""


class ThreadRunner:
    """One thread for each lane that has work. A new job replaces one that has not started."""

    interactive = True

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[str, Job] = {}
        self._running: set[str] = set()

    def submit(self, job: Job, lane: str) -> None:
        devices.take_turns()  # a notebook's cell may go on computing while the job runs
        with self._lock:
            self._waiting[lane] = job
            if lane not in self._running:
                self._running.add(lane)
                _in_a_thread(partial(self._work, lane))

    def _work(self, lane: str) -> None:
        while True:
            with self._lock:
                job = self._waiting.pop(lane, None)
                if job is None:
                    self._running.discard(lane)
                    break
            devices.take_turns()
            job()
        devices.end_turns()
        if not self._running:
            devices.release_idle_memory()
            give_back_memory()


class InlineRunner:
    """Finishes each job before returning, and raises what it raises."""

    interactive = False

    def submit(self, job: Job, lane: str) -> None:
        job()


class ManualRunner:
    """Holds the latest job of each lane until `run`, so that changes can be made first."""

    def __init__(self, *, interactive: bool = False) -> None:
        self.interactive = interactive
        self._waiting: dict[str, Job] = {}

    def submit(self, job: Job, lane: str) -> None:
        self._waiting[lane] = job

    def run(self) -> None:
        while self._waiting:
            self._waiting.popitem()[1]()


class HeldRunner:
    """Passes jobs on to a runner that others share, but only after `release`."""

    def __init__(self, shared: Runner, name: str) -> None:
        self.interactive = shared.interactive
        self._shared, self._name = shared, name
        self._held: dict[str, Job] | None = {}

    def submit(self, job: Job, lane: str) -> None:
        if self._held is None:
            self._shared.submit(job, f"{self._name} {lane}")
        else:
            self._held[lane] = job

    def release(self) -> None:
        held, self._held = self._held or {}, None
        for lane, job in held.items():
            self.submit(job, lane)
