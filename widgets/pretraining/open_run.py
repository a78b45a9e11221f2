"""Opening runs and painting them: the part of the view that needs torch."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from lab.pretraining.kept_runs import RunError, find_run, is_unnamed, read_about
from lab.pretraining.run import Pretraining
from lab.pretraining.watched import Watched
from lab.progress import Progress, silent
from lab.visitors import NotForVisitors, visitor_folder
from lab.weights import runs
from lab.weights.saved import runs_folder
from lab.weights.shipped import shipped_names
from widgets.frame.registry import describe
from widgets.frame.runners import Runner
from widgets.frame.view import Data
from widgets.frame.visiting import check_room
from widgets.pretraining.picture import Painter
from widgets.pretraining.presets import new_run
from widgets.pretraining.settings import PretrainingSettings
from widgets.pretraining.trainer import Trainer


class OpenRun:
    def __init__(
        self, name: str, run: Pretraining, runner: Runner, show: Callable[[], None]
    ) -> None:
        watched = Watched(run)
        self.trainer, self.painter = Trainer(name, watched, runner, show), Painter(watched)

    def paint(self, probe: str, progress: Progress = silent) -> Data:
        trainer = self.trainer
        standing = {  # read first, so that a run that has ended is painted with all its steps
            "name": trainer.name,
            "unnamed": is_unnamed(trainer.folder),
            "state": trainer.state,
            "failure": trainer.failure,
        }
        model = describe(trainer.watched.run.model) | {"name": str(trainer.folder)}
        return {
            "models": [model | {"label": trainer.folder.name}],
            "run": self.painter.paint(probe, progress) | standing,
        }


def begin(settings: PretrainingSettings, corpus: Any, progress: Progress) -> Pretraining:
    if visitor_folder() and settings.size != "tiny":
        raise NotForVisitors("This shared server pretrains only the size “tiny”: choose that.")
    check_room()
    progress("Building the model", None)
    return new_run(settings, corpus, runs_folder() / settings.run, progress)


def reopen(name: str, progress: Progress) -> Pretraining:
    progress("Opening the run", None)
    if name in shipped_names():
        raise RunError(f"{name} comes without its checkpoint: replay its log under Compare.")
    read_about(folder := find_run(name))
    if not (folder / runs.CHECKPOINT).exists():
        raise RunError(f"{folder} has no checkpoint: replay its log under Compare, or start anew.")
    record = runs.read_record(folder)
    if runs.code_in(record["made"], folder) or runs.code_in(record["network"], folder):
        raise RunError(
            f"{folder} needs your own code, which this view cannot run: replay its log under "
            "Compare, or resume it with lab.pretrain."
        )
    return Pretraining(record["made"]["family"], out=folder, resume=True, progress=progress)


def warm_up() -> None:
    """torch imports this on making its first optimiser, which would delay Start by seconds."""
    import_module("torch._dynamo")
