"""What pretraining and fine-tuning share: a run's folder, and training into it or without one."""

import os
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from torch import nn

from lab.downstream.shape import TASK
from lab.errors import quoted
from lab.model import Model
from lab.models.own_modules import own_module
from lab.plugins import MODULES, YOURS, Plugin, ask_for, module_among
from lab.training.events import Event
from lab.training.hardware import why_no_compiler
from lab.training.objective import Objective, TrainingError
from lab.training.out_of_memory import train_within_memory
from lab.training.plan import Plan
from lab.training.process_group import ProcessGroup
from lab.training.recording import Recording, check_is_free, with_notes
from lab.training.state import State
from lab.weights import runs
from lab.weights.alterations import refuse_altered
from lab.weights.networks import is_of_a_family, whole, without_task
from lab.weights.tensor_files import damaged


class Run:
    """A subclass sets `model`, which learns, its `state`, and `made`, the record of how."""

    model: Model
    state: State
    made: dict[str, Any]
    plugins: dict[str, Plugin]  # the user's own code, by the keyword that passed it

    def __init__(
        self,
        out: str | os.PathLike[str] | None,
        *,
        resume: bool,
        overwrite: bool,
        tensorboard: bool,
        can_begin: bool,
    ) -> None:
        self.overwrite, self.tensorboard = overwrite, tensorboard
        self.notes: list[str] = []
        self._resting: list[nn.Parameter] = []  # frozen by this run, and not by the user
        self.folder = None if out is None else Path(os.path.expanduser(out))  # noqa: PTH111
        self.resumes = self._check_folder(resume, can_begin)

    def _new_state(self, objective: Objective, plan: Plan, world: ProcessGroup) -> State:
        """Compiling changes only the speed, so a run goes on where there is no compiler."""
        if plan.compile and (reason := why_no_compiler(world.device)):
            self.notes.append(f"The model is not compiled, as {reason}.")
            plan = replace(plan, compile=False)
        return State(objective, plan, world)

    def _events(self, stop: Callable[[], bool]) -> Generator[Event]:
        """Afterwards only the user's own choices are frozen, as a later run will honour them."""
        for parameter in self._resting:
            parameter.requires_grad_(False)
        yield from self._train(stop)
        for parameter in self._resting:
            parameter.requires_grad_(True)

    def _train(self, stop: Callable[[], bool]) -> Iterator[Event]:
        if self.folder is None:
            events = train_within_memory(self.state, None, stop)
            yield from with_notes(self.notes, self.state, events)
            return
        with closing(Recording(self.folder, self.model, self.state, self.made)) as recording:
            if self.resumes:
                recording.resume()
            else:
                recording.begin(self.overwrite)
            try:
                yield from recording.events(self.notes, stop, self.tensorboard)
            finally:
                self.resumes = recording.is_in_place  # should the events be asked for again
        self.state.world.agree()  # the leader has finished writing
        self.model.origin = runs.origin_of(self.folder)

    def _check_can_be_saved(self, given: object) -> None:
        if self.folder is not None and isinstance(given, Model) and is_of_a_family(given):
            advice = "leave out `out`, and save the result's state_dict yourself"
            refuse_altered(without_task(given), advice)

    def _record_settings(self, settings: Mapping[str, Any]) -> None:
        """Of the user's functions, only the names. A module is named with the network."""
        names = {role: each.name for role, each in self.plugins.items() if role not in MODULES}
        self.made["settings"] = {**settings, **{role: YOURS + names[role] for role in names}}
        if names:
            self.made["code"] = names

    def _require_same_code(self, parent: object, call: str) -> dict[str, Any]:
        """For resuming, with a module that may come in `parent`. Gives the stored settings, less
        those that name code. `call` is as for `ask_for`."""
        assert self.folder is not None
        record, whose = runs.read_record(self.folder), f"The run in {self.folder}"
        needed = runs.code_in(record["made"], self.folder)
        needed |= runs.code_in(record["network"], self.folder)
        brought = own_module(parent.backbone) if isinstance(parent, Model) else None
        if brought and not module_among(self.plugins):
            self.plugins[brought.role] = brought
        if missing := {role: name for role, name in needed.items() if role not in self.plugins}:
            raise ask_for(missing, whose, call)
        given = {role: each.name for role, each in self.plugins.items()}
        refuse_changes(given, dict.fromkeys(given, "the lab's own") | needed, whose)
        if not isinstance(settings := record["made"].get("settings"), dict):
            raise damaged(self.folder / runs.RECORD)
        return {name: value for name, value in settings.items() if name not in needed}

    @contextmanager
    def _keeping_frozen(self) -> Iterator[set[nn.Parameter]]:
        """Make the objective in here. It is shown what the user has frozen, and may freeze more."""
        network = whole(self.model.backbone, self.model.heads)
        named = {n: p for n, p in network.named_parameters() if not n.startswith(f"heads.{TASK}.")}
        if not self.resumes:
            self.made["frozen"] = [name for name, each in named.items() if not each.requires_grad]
        frozen = {named[name] for name in self.made.get("frozen", ()) if name in named}
        yield frozen
        for parameter in frozen:
            parameter.requires_grad_(False)
        self._resting = [p for p in named.values() if not p.requires_grad and p not in frozen]
        if not any(each.requires_grad for each in network.parameters()):
            raise TrainingError("Every parameter is frozen: set requires_grad on those to train.")
        if frozen:
            count = sum(each.numel() for each in frozen)
            self.notes.append(f"Frozen, and so not trained: {count:,} parameters.")

    def _check_folder(self, resume: bool, can_begin: bool) -> bool:
        if resume and self.overwrite:
            raise TrainingError("A run cannot be both resumed and overwritten: choose one.")
        if self.tensorboard and not find_spec("tensorboard"):
            raise TrainingError("TensorBoard is not installed: run pip install tensorboard.")
        if self.folder is None:
            if resume or self.tensorboard:
                raise TrainingError("Resuming and TensorBoard need the run's folder: give out.")
            return False
        if resume and runs.is_run(self.folder):
            return True
        check_is_free(self.folder, self.overwrite)
        if resume and not can_begin:
            raise TrainingError(f"There is no run to resume in {self.folder}: check its name.")
        if resume:  # so that a job which is restarted can always use one command
            self.notes.append("There was no run to resume, so a new one starts.")
        return False


def refuse_changes(wanted: Mapping[str, Any], fixed: Mapping[str, Any], whose: str) -> None:
    for name, value in wanted.items():
        if value != fixed[name]:
            raise TrainingError(
                f"{whose} has {name} {quoted(fixed[name])}, which cannot become "
                f"{quoted(value)}: keep it, or start a new model."
            )


def record_of(source: object, fingerprint: str) -> dict[str, str | None]:
    """What a run keeps of its data, to find and to recognise it again."""
    typed = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    return {"source": typed, "fingerprint": fingerprint}
