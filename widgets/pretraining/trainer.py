"""One run at work in a view: it trains on a thread of its own, for as far as it is told to.

Whenever it is not training, it is whole on disk: a pause is a stop, and so ends in a checkpoint.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lab.pretraining.kept_runs import find_run
from lab.pretraining.watched import Watched
from lab.training.events import Stepped
from lab.training.measures import Diverged
from lab.visitors import NotForVisitors
from widgets.frame.reporting import plain_sentence
from widgets.frame.runners import Runner, exiting
from widgets.frame.visiting import training_turn

# Seconds between updates: short at first, and then longer, since on two cores the time that the
# browser spends on drawing is taken from the training.
_FIRST_GAP, _LAST_GAP = 0.4, 1.0
_MOST_SHARE_OF_TIME = 0.04  # for looking into a larger model


class Trainer:
    """`show` is called on the training thread whenever there is news."""

    def __init__(
        self, name: str, watched: Watched, runner: Runner, show: Callable[[], None]
    ) -> None:
        self.name, self.watched, self._runner, self._show = name, watched, runner, show
        self.failure: str | None = None
        self._until: float = 0  # the step to train to
        self._rest = "paused" if watched.run.resumes else "stopped"
        self._is_training = self._is_held = self._has_diverged = False
        self._busy = threading.Lock()
        self._asked = self._done = 0

    @property
    def folder(self) -> Path:
        assert self.watched.run.folder is not None
        return self.watched.run.folder

    @property
    def state(self) -> str:
        """ "training", "paused", "stopped", "finished" or "diverged"."""
        if self._has_diverged:
            return "diverged"
        if self._is_training or self._has_work:
            return "training"
        return "finished" if self.watched.step >= self.watched.steps else self._rest

    @property
    def is_idle(self) -> bool:
        return self._done == self._asked

    def go(self, steps: float = math.inf) -> None:
        """Take this many more steps than have been asked for, and then pause."""
        asked = self._until if math.isfinite(self._until) else 0
        self._until, self._rest = max(self.watched.step, asked) + steps, "paused"
        self.wake()

    def halt(self, rest: str = "stopped") -> None:
        self._until, self._rest = 0, rest

    def wake(self) -> None:
        """Do what is left to do, and show the result."""
        self._asked += 1
        self._runner.submit(self._work, f"training {id(self)}")

    @contextmanager
    def held(self) -> Iterator[None]:
        """Inside, the run is saved and nothing trains it. Afterwards it goes on as it was."""
        self._is_held = True
        try:
            with self._busy:
                yield
        finally:
            self._is_held = False
            self.wake()

    @property
    def _has_work(self) -> bool:
        return self.watched.step < min(self._until, self.watched.steps) and not self._has_diverged

    def _work(self) -> None:
        ticket = self._asked
        try:
            with self._busy:
                if self._has_work and not (self._is_held or exiting.is_set()):
                    self.failure = None
                    with training_turn() as check_time:
                        self._train(check_time)
        except Exception as error:
            self.halt()
            if isinstance(error, Diverged):  # its own advice is for the command line
                self._has_diverged, error = True, Diverged(error.step, error.sign)
            self.failure = plain_sentence(error)
            if not self._runner.interactive:
                raise error from None
        finally:
            self._is_training = False
            try:
                self._show()
            finally:
                self._done = ticket

    def _train(self, check_time: Callable[[], None]) -> None:
        def is_last_step() -> bool:
            try:
                check_time()
            except NotForVisitors as error:  # as a stop, it ends in a checkpoint
                self.failure = str(error)
                self.halt()
            return self.watched.step + 1 >= self._until or self._is_held or exiting.is_set()

        if self.watched.run.resumes:
            find_run(str(self.folder))  # another tab may have named or deleted it
        self._is_training = True
        due, gap = time.monotonic() + (_FIRST_GAP if math.isfinite(self._until) else 0), _FIRST_GAP
        for event in self.watched.events(is_last_step):
            if isinstance(event, Stepped) and (start := time.monotonic()) >= due:
                self.watched.look()
                self._show()
                cost = min(time.monotonic() - start, 0.2)
                due = start + max(gap, cost / _MOST_SHARE_OF_TIME)
                gap = min(_LAST_GAP, 1.5 * gap)
