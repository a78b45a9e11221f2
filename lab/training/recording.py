"""Training into a run's folder: its lock, its checkpoints and its event log."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout

from lab.model import Model
from lab.plugins import PluginError
from lab.storage import patiently, written_aside
from lab.text.tokenizer import PieceTokenizer
from lab.training.checkpoints import restore_checkpoint, save_checkpoint
from lab.training.events import Event, Finished, Noted, Saved
from lab.training.log import Board, append_event, read_events, write_events
from lab.training.objective import TrainingError
from lab.training.out_of_memory import train_within_memory
from lab.training.state import State
from lab.weights import runs
from lab.weights.tensor_files import read_tensors

_LOCK, _BOARD = ".lock", "tensorboard"


def check_is_free(folder: Path, overwrite: bool) -> None:
    """Only a run is ever overwritten, and only on request."""
    with _plain_errors(folder):
        if runs.is_run(folder) and runs.has_record(folder):
            if not overwrite:
                raise TrainingError(
                    f"{folder} already holds a run: resume it, overwrite it (--resume, "
                    "--overwrite) or choose another folder."
                )
        elif folder.is_file() or (folder.is_dir() and any(map(_is_foreign, folder.iterdir()))):
            raise TrainingError(f"{folder} holds something else: choose a new or empty folder.")


class Recording:
    """One model's training in one folder. `made` is the record of how; see `lab.weights.runs`."""

    def __init__(self, folder: Path, model: Model, state: State, made: Mapping[str, Any]) -> None:
        self.folder, self.model, self.state, self.made = folder, model, state, made
        self._place = folder  # where the files go for now
        self._held = ExitStack()

    @property
    def is_in_place(self) -> bool:
        """False while the folder still holds the run that this one is to replace."""
        return self._place == self.folder

    def begin(self, overwrite: bool) -> None:
        """The folder appears whole, with the weights that the run starts from. An old run stays
        until this one has written its first checkpoint."""
        if not self.state.world.leads:
            return
        folder = self.folder
        with _plain_errors(folder):
            check_is_free(folder, overwrite)
            if not folder.is_dir():
                with written_aside(folder) as draft:
                    self._write_start(draft)
                self._lock()
                return
            self._lock()
            self._place = folder / ".start.part"
            self._held.callback(shutil.rmtree, self._place, ignore_errors=True)
            self._write_start(self._place)
            if not runs.is_run(folder):
                self._move_into_place()

    def resume(self) -> None:
        """Go back to the last checkpoint, and forget the events that came after it."""
        folder, state = self.folder, self.state
        with _plain_errors(folder):
            if state.world.leads:
                self._lock()
            if (folder / runs.CHECKPOINT).exists():
                restore_checkpoint(state, folder / runs.CHECKPOINT)
            elif read_tensors(folder / runs.WEIGHTS)[1].get("step"):
                raise TrainingError(
                    f"{folder} has no {runs.CHECKPOINT}, so it cannot be resumed: "
                    "start a new run from it (--from)."
                )
            step = state.position.step
            if state.plan.steps is not None and state.plan.steps < step:
                raise TrainingError(f"The run has taken {step:,} steps already: ask for no fewer.")
            if state.world.leads:
                log = folder / runs.EVENTS
                old = read_events(log) if log.exists() and step else ()
                write_events(log, (e for e in old if e.step <= step and type(e) is not Finished))
                runs.write_record(folder, self.model, self.made)
                self._write_weights()  # they may lag behind the checkpoint

    def events(
        self, notes: Sequence[str], stop: Callable[[], bool], tensorboard: bool
    ) -> Iterator[Event]:
        state, board = self.state, None
        state.world.agree(state.position.step)
        start = state.position.step
        unseen: list[Event] = []  # by TensorBoard, which is still showing the old run
        for event in with_notes(notes, state, self._train(stop)):
            if state.world.leads:
                with _plain_errors(self.folder):
                    append_event(self._place / runs.EVENTS, event)
                    unseen += [event] * tensorboard
                    if unseen and self.is_in_place:
                        board = board or self._held.enter_context(
                            closing(Board(self.folder / _BOARD, start))
                        )
                        while unseen:
                            board.add(unseen.pop(0))
            yield event

    def close(self) -> None:
        self._held.close()

    def _train(self, stop: Callable[[], bool]) -> Iterator[Event]:
        """A fault in the user's code comes before a step changes a weight, so the run is saved."""
        state, start = self.state, self.state.position.step
        try:
            yield from train_within_memory(state, self._save, stop)
        except PluginError as error:
            at = state.position
            is_sound = state.objective.training or at.evaluated == at.step  # not failing its test
            if not (is_sound and at.step > start and self.is_in_place and state.world.size == 1):
                raise
            self._save(state)
            yield Saved(at.step)
            saved = f"{error} The run is saved at step {at.step:,}, and can be resumed."
            raise PluginError(saved) from error.__cause__

    def _save(self, state: State) -> None:
        with _plain_errors(self.folder):
            save_checkpoint(state, self._place / runs.CHECKPOINT)
            if state.world.leads:
                self._write_weights()
            if not self.is_in_place:
                self._move_into_place()

    def _write_weights(self) -> None:
        with self.state.objective.as_published():
            runs.write_weights(self._place, self.model, self.state.position.step)

    def _move_into_place(self) -> None:
        """Only renaming, which needs no room. The old weights never meet the new record."""
        old = [self.folder / name for name in (runs.CHECKPOINT, runs.WEIGHTS, runs.HIDDEN_WORDS)]
        for file in (*old, *Board.files_in(self.folder / _BOARD)):
            patiently(file.unlink, missing_ok=True)
        for name in (runs.RECORD, runs.TOKENIZER, runs.EVENTS, runs.WEIGHTS, runs.CHECKPOINT):
            if (self._place / name).exists():
                patiently((self._place / name).replace, self.folder / name)
        patiently(self._place.rmdir)
        self._place = self.folder

    def _write_start(self, draft: Path) -> None:
        draft.mkdir()
        runs.write_run(draft, self.model, self.made)
        write_events(draft / runs.EVENTS, ())

    def _lock(self) -> None:
        """The system lets go of the lock when its process ends, however that happens."""
        try:
            self._held.enter_context(FileLock(self.folder / _LOCK, timeout=0, thread_local=False))
        except Timeout as error:
            raise TrainingError(
                f"{self.folder} is being trained just now: stop that run, or choose another folder."
            ) from error
        for left in filter(_is_draft, self.folder.iterdir()):  # by a process that was killed
            patiently(shutil.rmtree if left.is_dir() else Path.unlink, left)


def write_finished(
    folder: Path, model: Model, made: Mapping[str, Any], events: Sequence[Event]
) -> None:
    """A run that was trained in memory, without a checkpoint. The folder must be new or empty,
    and appears whole or not at all."""
    assert isinstance(model.tokenizer, PieceTokenizer)
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            held = "already holds a run" if runs.is_run(folder) else "holds something else"
            raise TrainingError(f"{folder} {held}: choose a new or empty folder.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=folder.parent, ignore_cleanup_errors=True) as aside:
            (draft := Path(aside, "run")).mkdir()
            runs.write_record(draft, model, made)
            (draft / runs.TOKENIZER).write_text(model.tokenizer.backend.to_str(), encoding="utf-8")
            runs.write_weights(draft, model, events[-1].step)
            write_events(draft / runs.EVENTS, events)
            if folder.is_dir():
                folder.rmdir()
            patiently(draft.rename, folder)  # both fail if the folder has been filled meanwhile
    except OSError as error:
        raise TrainingError(
            f"The run could not be written to {folder} ({error.strerror or error}): "
            "make room or choose another folder."
        ) from error


def with_notes(notes: Sequence[str], state: State, events: Iterator[Event]) -> Iterator[Event]:
    yield from (Noted(state.position.step, text) for text in notes)
    yield from events


def _is_draft(path: Path) -> bool:
    """As `written_aside` names them, or as safetensors names its own."""
    return (
        path.match(".????????????.part*") or path.match(".tmp??????") or path.name == ".start.part"
    )


def _is_foreign(path: Path) -> bool:
    return path.name not in (_LOCK, ".DS_Store") and not _is_draft(path)


@contextmanager
def _plain_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TrainingError(
            f"The run in {folder} could not be written ({error.strerror or error}): make room or "
            "choose another folder; an earlier checkpoint is whole, and can be resumed."
        ) from error
