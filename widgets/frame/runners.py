"""Where a view's work runs: off the interface's thread, or inline for scripts and tests."""

import atexit
import ctypes
import sys
import threading
from collections.abc import Callable
from typing import Protocol

from lab import devices

Job = Callable[[], None]

exiting = threading.Event()
_THREAD_NAME = "transfer-lab view"


@atexit.register
def _stop_all_work() -> None:
    """Python aborts if it ends while another thread is inside torch."""
    exiting.set()
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME:
            thread.join(timeout=15)


def is_any_working() -> bool:
    return any(thread.name == _THREAD_NAME for thread in threading.enumerate())


def _give_back_memory() -> None:
    """glibc keeps what tensors have freed, and more of it the more their shapes vary."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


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
                threading.Thread(None, self._work, _THREAD_NAME, (lane,), daemon=True).start()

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
            _give_back_memory()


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
