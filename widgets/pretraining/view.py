"""The Pretraining view."""

import math
import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lab.errors import LabError
from lab.pretraining import kept_runs
from lab.progress import Progress, silent
from lab.text.checks import check_text
from lab.weights.saved import runs_folder
from widgets.frame.questions import Answer
from widgets.frame.registry import Registry
from widgets.frame.runners import Runner, exiting
from widgets.frame.view import Data, View
from widgets.pretraining.listing import listing
from widgets.pretraining.presets import TINY, settings_behind
from widgets.pretraining.recorded import recorded
from widgets.pretraining.settings import PROBE, PretrainingSettings

if TYPE_CHECKING:
    from widgets.pretraining.open_run import OpenRun
    from widgets.pretraining.trainer import Trainer

_LEAST_SECONDS_BETWEEN_UPDATES = 0.3
_NO_WEIGHTS = "The recorded example kept no weights. Press Start to watch your sentence."


class Pretraining(View[PretrainingSettings]):
    """Train a model of any family, and watch what it makes of the sentence `probe`.

    It opens on a recorded example, or on `run`, a run's name or folder. Nothing is trained until
    Start is pressed or `start` is called. `overlay` names runs to compare. Further keywords are
    the view's settings, such as `size`, `objective`, `mask_rate`, `steps` and `seed`. Those that
    are not given are the opened run's, or else those of a tiny GPT on demo-corpus.
    """

    NAME = "pretraining"
    TITLE = "Pretraining"
    QUESTION = "What does a model learn from text alone?"
    _USES_PLOTLY = True

    def __init__(
        self,
        family: str | None = None,
        probe: str = PROBE,
        *,
        corpus: Any = None,
        run: str | os.PathLike[str] = "",
        overlay: Iterable[str | os.PathLike[str]] = (),
        runner: Runner | None = None,
        **settings: Any,
    ) -> None:
        self._open_run: OpenRun | None = None
        self._order: tuple[PretrainingSettings, float] | None = None  # a new run, and its steps
        self._showing, self._shown_at, self._has_missed = threading.Lock(), 0.0, False
        registry = Registry()
        names = [overlay] if isinstance(overlay, str | os.PathLike) else overlay
        settings |= {"probe": probe} | ({} if family is None else {"family": family})
        settings |= {} if corpus is None else {"corpus": registry.source_name(corpus)}
        settings |= {"run": os.fspath(run), "overlay": [os.fspath(each) for each in names]}
        self._stated = set(settings)  # with `run` or after it, so the run's own do not replace them
        super().__init__(PretrainingSettings().updated(settings), registry, runner)

    def update(self, **changes: Any) -> None:
        self._note_stated(changes)
        super().update(**changes)

    def start(self) -> None:
        """Begin a new run with the present settings. One that is training is stopped and kept."""
        self._begin(math.inf)

    def pause(self) -> None:
        """Finish the step, and save a checkpoint."""
        self._halt("paused")

    def stop(self) -> None:
        """As after a pause, the run has a checkpoint and can be resumed."""
        self._halt("stopped")

    def resume(self) -> None:
        """Go on with the run on the screen, from where it paused or stopped."""
        self._needed().go()

    def step(self) -> None:
        """Take one step and pause. With no run on the screen, begin one."""
        if self._trainer:
            self._trainer.go(1)
        else:
            self._begin(1)

    def save(self, name: str) -> None:
        """Give the run a name, under which every view offers it. Training goes on."""
        trainer, name = self._needed(), name.strip()
        kept_runs.free_folder(name)
        with trainer.held(), self._lock:
            trainer.watched.run.folder = kept_runs.name_run(trainer.folder, name)
            old, trainer.name = trainer.name, name
            self._drawn = replace(self._drawn, run=name)
            run, *overlay = (
                name if each == old else each for each in (self._wanted.run, *self._wanted.overlay)
            )
            self.update(run=run, overlay=overlay)

    def wait(self, timeout: float | None = None) -> None:
        """Block until the run has ended or paused and is drawn, and raise its error if any."""
        end = time.monotonic() + (math.inf if timeout is None else timeout)
        super().wait(timeout)
        while (trainer := self._trainer) and not (trainer.is_idle and self._idle.is_set()):
            if time.monotonic() > end:
                raise TimeoutError("The run is still training.")
            time.sleep(0.02)
        if trainer and trainer.failure:
            raise LabError(trainer.failure)

    def close(self) -> None:
        if self._open_run:
            self._open_run.trainer.halt()
        super().close()

    def _compute(self, settings: PretrainingSettings, progress: Progress) -> Iterator[Data]:
        check_text(settings.probe, "probe sentence")
        open_run, order = self._open_run, self._order
        if order and order[0].run != settings.run:
            order = None
        if open_run and open_run.trainer.name != settings.run:
            progress("Saving the last run", None)
            open_run.trainer.halt()
            with open_run.trainer.held():
                open_run = None
        is_reopened = open_run is None and settings.run and not order
        if open_run is None and (settings.run or self._runner.interactive):
            open_run = self._open(settings.run, order and order[0], progress)
        yield self._paint(open_run, settings, progress)
        with self._lock:
            if self._drawn.run == settings.run:
                self._open_run = open_run
                if open_run and is_reopened and self._wanted.run == settings.run:
                    self._take_settings_of(open_run.trainer.watched.run.made)
                if open_run and order and order is self._order:
                    self._order = None
                    open_run.trainer.go(order[1])

    def _note_stated(self, changes: Mapping[str, Any]) -> None:
        self._stated = {*changes} if "run" in changes else {*self._stated, *changes}

    def _take_settings_of(self, made: Mapping[str, Any]) -> None:
        """So that the controls describe the run on the screen."""
        for name, value in settings_behind(made).items():
            if name not in self._stated:
                with suppress(LabError):  # the command takes values that no control offers
                    self._wanted = self._wanted.updated({name: value})

    def _open(
        self, name: str, new: PretrainingSettings | None, progress: Progress
    ) -> "OpenRun | None":
        progress("Starting PyTorch", None)
        from widgets.pretraining.open_run import OpenRun, begin, reopen, warm_up

        warm_up()
        if not name:
            return None
        if new:
            run = begin(new, self._registry.source(new.corpus), progress)
        else:
            run = reopen(name, progress)
        return OpenRun(name, run, self._runner, self._show)

    def _paint(
        self, open_run: "OpenRun | None", settings: PretrainingSettings, progress: Progress = silent
    ) -> Data:
        data = open_run.paint(settings.probe, progress) if open_run else _example(settings.probe)
        if not settings.overlay:
            return data | {"overlay": []}
        from widgets.pretraining.picture import replayed

        return data | {"overlay": [replayed(name) for name in settings.overlay]}

    def _extras(self) -> dict[str, Any]:
        return {
            "families": list(kept_runs.FAMILY_NAMES.items()),
            "tinySteps": {family: preset["steps"] for family, preset in TINY.items()},
            "comparisons": recorded("comparisons"),
        }

    def _answers(self) -> dict[str, Answer]:
        def delete(names: list[str], _: Progress) -> None:
            for name in names:
                kept_runs.delete_run(runs_folder() / name)

        orders = {
            each.__name__: each
            for each in (self.start, self.pause, self.resume, self.step, self.stop)
        }
        own: dict[str, Answer] = {
            "order": lambda name, _: orders[name](),
            "save": lambda name, _: self.save(name),
            "runs": lambda *_: listing(),
            "delete": delete,
        }
        return super()._answers() | own

    # The run's thread, which goes on while the settings change.

    @property
    def _trainer(self) -> "Trainer | None":
        open_run = self._open_run
        return open_run.trainer if open_run and open_run.trainer.name == self._drawn.run else None

    def _needed(self) -> "Trainer":
        if (trainer := self._trainer) is None:
            raise kept_runs.RunError("There is no run on the screen: start one, or open one.")
        return trainer

    def _begin(self, steps: float) -> None:
        with self._lock:
            name = kept_runs.reserve_run(self._wanted.family).name
            self._drop_order()
            wanted = replace(self._wanted, run=name, at=-1, current=True)
            self._order = wanted, steps
            self._change(wanted)

    def _halt(self, rest: str) -> None:
        with self._lock:
            if self._order:
                self._settle()
            if trainer := self._trainer:
                trainer.halt(rest)
                trainer.wake()

    def _drop_order(self) -> None:
        if self._order:
            with suppress(OSError):
                (runs_folder() / self._order[0].run).rmdir()
        self._order = None

    def _show(self) -> None:
        """A picture that new settings would overtake is painted again once they are drawn."""
        with self._showing:
            if self._runner.interactive:
                since = time.monotonic() - self._shown_at
                time.sleep(max(0, _LEAST_SECONDS_BETWEEN_UPDATES - since))
            open_run, settings = self._open_run, self._drawn
            if not open_run or open_run.trainer.name != settings.run or exiting.is_set():
                return
            data = None if self._job else self._paint(open_run, settings)
            with self._lock:
                self._has_missed = not data or bool(self._job) or self._drawn is not settings
                if not self._has_missed:
                    self._publish(data=data)
                    self._shown_at = time.monotonic()
                elif not self._job:
                    open_run.trainer.wake()

    def _settle(self, error: str | None = None, **news: Any) -> None:
        self._drop_order()
        super()._settle(error, **news)
        if self._has_missed and self._trainer:
            self._trainer.wake()

    def _set_from_browser(self, changes: Mapping[str, Any], ticket: str, again: Any) -> None:
        self._note_stated(changes)
        super()._set_from_browser(changes, ticket, again)

    def _receive(self, _: object, message: Mapping[str, Any], buffers: list[memoryview]) -> None:
        super()._receive(_, message, buffers)
        if message.get("type") == "stop":
            self.stop()


def _example(probe: str) -> Data:
    stored = recorded("example")
    run = stored["run"] | {"name": "", "state": "recorded", "command": stored["command"]}
    if probe != PROBE:
        run |= {"probe": None, "problem": _NO_WEIGHTS}
    # With no device, the frame does not call it "measured now".
    model = {"name": "", "label": run["about"]["model"], "device": "", "offers": stored["offers"]}
    return {"models": [model], "run": run}
