"""A short fine-tuning run for the views: taken forward a piece at a time, and scored on the way."""

import os
from collections.abc import Generator
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from lab.data.fetching.sources import Source
from lab.data.notices import for_apps
from lab.data.rows import Examples
from lab.downstream.answers import answers
from lab.finetuning import task_data
from lab.finetuning.metrics import metrics
from lab.finetuning.run import Finetuning
from lab.finetuning.settings import check_combination
from lab.model import Model
from lab.progress import Progress, silent
from lab.training.events import Event, Finished, Noted, Stepped
from lab.training.footprint import Footprint, Meter
from lab.training.measures import Diverged
from lab.training.objective import TrainingError
from lab.training.recording import write_finished
from lab.training.run import record_of
from lab.weights.alterations import refuse_altered

BATCH = 16
_SHARE_HELD_OUT, _MOST_HELD_OUT, _MOST_QUESTIONS = 0.3, 200, 60
_MOST_UNLABELLED_CHARACTERS = 30_000


def divided(source: Source, progress: Progress = silent) -> tuple[Examples, Examples]:
    """The rows to learn from, and few enough others to score often. A test split is not read."""
    whole = task_data.read_training(source, progress)
    check_combination("full", whole.task, whole.name)
    task_data.check_can_be_learned(whole)
    most = _MOST_QUESTIONS if whole.task == "questions" else _MOST_HELD_OUT
    share = min(_SHARE_HELD_OUT, most / len(whole))
    train, held = task_data.divide(source, whole, None, share, progress)
    if not len(held):
        raise TrainingError(
            f"{whole.name} has too few rows to hold any out: give each label two texts."
        )
    return train, held.sample(most)


def unlabelled_part(pool: Examples) -> Examples:
    """As much text as a language model reads in seconds."""
    characters = sum(len(row.text) + len(row.pair or "") for row in pool)
    return pool.sample(max(1, len(pool) * _MOST_UNLABELLED_CHARACTERS // max(1, characters)))


class Trial:
    """It is scored on `held` before the first step, and `looks` times more. `options` are those of
    `lab.finetune`. If `progress` stops `advance`, the next call goes on from there."""

    def __init__(
        self,
        parent: Model,
        train: Examples,
        held: Examples,
        *,
        steps: int,
        looks: int,
        progress: Progress = silent,
        **options: Any,
    ) -> None:
        relay = [progress]  # a progress that has been overtaken must not end the run later
        options = {"batch": BATCH, "hold_out": 0, "report_every": 1} | options
        self.run = Finetuning(
            parent, train, steps=steps, progress=lambda *news: relay[0](*news), **options
        )
        relay[0] = silent
        self.held, self.steps, self.step = held, steps, 0
        self.metric = ""
        self.scores: dict[int, float] = {}  # by step
        self.answers: list[Any] = []  # the latest
        self.diverged: int | None = None  # the step
        self.footprint: Footprint | None = None  # of the first step on the labels
        self._log: list[Event] = []
        self._due = {round(steps * look / looks) for look in range(looks + 1)}
        self._events = cast(Generator[Event], self.run.events())

    @property
    def model(self) -> Model:
        """A stock network. LoRA's change is merged into it until the next step."""
        return self.run.merged()

    @property
    def trainable(self) -> int | None:
        """The number of parameters that learn. None while a language model is tuned first."""
        return None if self.run.language_model else self.run.trainable

    @property
    def memory(self) -> int | None:
        """The bytes that the first step held: weights, gradients, the optimiser's state, and what
        was saved for the backward pass. None until then."""
        return self.footprint.total if self.footprint else None

    @cached_property
    def notes(self) -> list[str]:
        """Complete once there is a score. The run itself holds nothing out."""
        notes = [*task_data.notes_on(self.run.train, self.held), *self.run.notes]
        unsaid = task_data.NONE_HELD_OUT, self.run.summary, self.run.lora_note
        return [for_apps(note) for note in dict.fromkeys(notes) if note not in unsaid]

    @property
    def is_over(self) -> bool:
        return self.diverged is not None or self.steps in self.scores

    @property
    def score(self) -> float:
        return self.scores[max(self.scores)]

    def advance(self, progress: Progress = silent) -> None:
        """Take one step, or one look."""
        if self.run.language_model is None and self.step in self._due - self.scores.keys():
            self.run.objective.eval()
            self._look(progress)
            if self.is_over and (optimiser := self.run.state.optimiser):
                optimiser.state.clear()  # twice the model's size
            return
        try:
            event = self._next_event()
        except Diverged:
            if self.run.language_model:
                raise
            self.diverged = self.step + 1
            self.run.objective.eval()
            return
        if self.run.language_model:
            return
        self._log.append(event)
        if isinstance(event, Stepped):
            self.step = event.step
            self._stepped()

    def finish(self, progress: Progress = silent, doing: str = "Training") -> float:
        while not self.is_over:
            progress(doing, self.step / self.steps)
            self.advance()
        return self.score

    def save(self, folder: str | os.PathLike[str], data: Source | None = None) -> Path:
        """Write the finished model as a run, into a new or empty folder. `data` is the source that
        the rows were drawn from, for the record. The run has no checkpoint to resume from."""
        if self.diverged is not None:
            raise TrainingError("This model's training diverged: train it again with a lower rate.")
        if not self.is_over:
            raise TrainingError("This model is still learning: let it finish before saving it.")
        refuse_altered(self.model, "save its state_dict yourself")
        at, made = self.run.state.position, self.run.made
        made = made | {"data": record_of(data, made["data"]["fingerprint"]), "in_memory": True}
        scored = f"On {len(self.held):,} held-out rows, {self.metric} is {self.score:.4f}."
        ending = Noted(at.step, scored), Finished(at.step, at.tokens, at.seconds, stopped=False)
        log = [
            e for e in self._log if not (isinstance(e, Noted) and e.text == task_data.NONE_HELD_OUT)
        ]
        place = Path(os.path.realpath(os.path.expanduser(folder)))  # noqa: PTH111
        write_finished(place, self.model, made, [*log, *ending])
        return place

    def _next_event(self) -> Event:
        if self.footprint or self.run.language_model:
            return next(self._events)
        self.run.unmerge()  # the meter must see the weights that the step uses
        with (meter := Meter(self.run.state)):
            event = next(self._events)
        if isinstance(event, Stepped):
            self.footprint = meter.read()
        return event

    def _look(self, progress: Progress) -> None:
        found = answers([self.model], self.held, progress)
        self.metric, score = next(iter(metrics(self.held.task, self.held, found).items()))
        self.answers, self.scores[self.step] = found, score

    def _stepped(self) -> None:
        pass
