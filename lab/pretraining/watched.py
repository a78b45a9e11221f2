"""A run that can be looked into while it trains, and at earlier steps.

>>> watched = Watched(Pretraining("gpt", "demo-corpus"))
>>> for event in watched.events(): ...
>>> [probe.right for probe in watched.probes("We ate ice cream.", watched.snapshots)]

Every question is put to a copy of the model, so watching changes nothing that is learned.
"""

import copy
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from lab.model import Model, Origin
from lab.pretraining.batch_rows import batch_rows
from lab.pretraining.bert_settings import BertTraining
from lab.pretraining.hidden_words import HiddenWords
from lab.pretraining.probe import Probe, Window, read_probe
from lab.pretraining.recipe import Cell
from lab.pretraining.run import Pretraining
from lab.pretraining.word2vec import Word2VecObjective
from lab.progress import Progress, silent
from lab.training.checkpoints import restore_checkpoint
from lab.training.curves import Curves
from lab.training.events import Evaluated, Event, Finished, Started, Stepped
from lab.training.log import read_events, write_events
from lab.weights import runs

_MILESTONES, _MOST_SNAPSHOTS, _MOST_BYTES = 30, 40, 2**28
_HIDDEN_WORD_TESTS = 10


@dataclass(eq=False)
class Snapshot:
    step: int
    weights: list[Tensor]
    rows: list[list[Cell]]  # of the batch that led to it; at step 0, of the one to come
    lasts: bool  # or else the next snapshot replaces it
    probed: tuple[str, Probe] | None = None


class Watched:
    """`curves`, `hidden`, `snapshots` and `probes` may be used while another thread trains.
    A resumed run has its whole curves, but snapshots only from its checkpoint on."""

    def __init__(self, run: Pretraining, *, hidden_words: int = 500) -> None:
        self.run, self.curves = run, Curves()
        self.hidden: list[Evaluated] = []  # for BERT; see lab.pretraining.hidden_words
        self.snapshots: tuple[Snapshot, ...] = ()
        self._asking = threading.Lock()
        model, settings = run.model, run.settings
        if run.resumes and run.folder and (run.folder / runs.CHECKPOINT).exists():
            restore_checkpoint(run.state, run.folder / runs.CHECKPOINT)
        backbone, heads = copy.deepcopy((model.backbone, model.heads))
        origin = Origin("this model", model.origin.version)
        self._twin = Model(backbone, model.tokenizer, dict(heads.items()), origin).to("cpu")
        self._test, self._window = None, None
        if isinstance(objective := run.objective, Word2VecObjective):
            noise = objective.noise_uses if objective.settings.negatives else None
            self._window = Window(objective.settings.window, objective.cbow, noise)
        if isinstance(settings, BertTraining):
            self._test = HiddenWords(run.text, model.tokenizer, settings.length, hidden_words)
        self._catch_up()

    @property
    def step(self) -> int:
        return self.run.state.position.step

    @property
    def steps(self) -> int:
        return self.curves.latest.steps if self.curves.latest else self.run.settings.steps

    def events(self, stop: Callable[[], bool] = lambda: False) -> Iterator[Event]:
        """The run's own events. Snapshots are kept most often early on, where most changes."""
        for event in self.run.events(stop):
            if isinstance(event, Started) and event.step != self.snapshots[-1].step:
                self._catch_up()  # another process has trained it since
            self.curves.add(event)
            if isinstance(event, Finished) or (
                isinstance(event, Stepped) and self._milestone(event.step) > self._passed()
            ):
                self.look(lasts=True)
            elif isinstance(event, Evaluated):
                self._test_hidden_words()
            yield event

    def look(self, *, lasts: bool = False) -> None:
        """Take a snapshot. Call it between two events, on the thread that reads them."""
        if self.snapshots and self.snapshots[-1].step == self.step:
            self.snapshots[-1].lasts |= lasts
            return
        weights = [each.to("cpu", copy=True) for each in runs.weights_of(self.run.model).values()]
        rows = batch_rows(self.run, max(0, self.step - 1))
        kept = [each for each in self.snapshots if each.lasts]
        kept.append(Snapshot(self.step, weights, rows, lasts))
        room = _MOST_BYTES // sum(each.nbytes for each in weights)
        if len(kept) > max(2, min(room, _MOST_SNAPSHOTS)):
            roots = [math.sqrt(each.step) for each in kept]
            del kept[min(range(1, len(kept) - 1), key=lambda n: roots[n + 1] - roots[n - 1])]
        self.snapshots = tuple(kept)

    def probes(
        self, text: str, snapshots: Sequence[Snapshot], progress: Progress = silent
    ) -> list[Probe]:
        """What the model made of a text at each of these snapshots."""
        found = []
        for done, snapshot in enumerate(snapshots):
            probed = snapshot.probed
            if probed is None or probed[0] != text:
                progress("Reading the sentence", done / len(snapshots))
                with self._asking:
                    probe = read_probe(self._as_at(snapshot), text, window=self._window)
                probed = snapshot.probed = text, probe
            found.append(probed[1])
        return found

    def _as_at(self, snapshot: Snapshot) -> Model:
        for own, kept in zip(runs.weights_of(self._twin).values(), snapshot.weights, strict=True):
            own.copy_(kept)
        return self._twin

    def _milestone(self, step: int) -> int:
        return int(_MILESTONES * (step / self.steps) ** (2 / 3))

    def _passed(self) -> int:
        return self._milestone(max(each.step for each in self.snapshots if each.lasts))

    def _catch_up(self) -> None:
        if (folder := self.run.folder) and self.step:
            self.curves = Curves(e for e in replay(folder / runs.EVENTS) if e.step <= self.step)
            self.hidden = [each for each in hidden_word_tests(folder) if each.step <= self.step]
        self.snapshots = ()
        self.look(lasts=True)

    def _test_hidden_words(self) -> None:
        since = self.step - self.hidden[-1].step if self.hidden else math.inf
        is_due = since >= self.steps // _HIDDEN_WORD_TESTS or self.step == self.steps
        if self._test is None or not is_due:
            return
        self.look()
        with self._asking:
            loss = self._test.loss(self._as_at(self.snapshots[-1]))
        parts = {"hidden_word": loss, "frequencies": self._test.frequencies}
        self.hidden = [*self.hidden, Evaluated(self.step, loss, parts, None, len(self._test.ids))]
        if self.run.folder:
            write_events(self.run.folder / runs.HIDDEN_WORDS, self.hidden)


def replay(log: Path) -> Iterator[Event]:
    """The events of a log that need not be there."""
    return read_events(log) if log.exists() else iter(())


def hidden_word_tests(folder: Path) -> list[Evaluated]:
    return [each for each in replay(folder / runs.HIDDEN_WORDS) if isinstance(each, Evaluated)]
