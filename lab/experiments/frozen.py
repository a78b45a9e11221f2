"""A frozen model reads a task's rows once. Every probe then learns from those states."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.analysis.probes import text_features, word_features
from lab.data.rows import Example, Examples
from lab.experiments.contest import Entry, contest
from lab.experiments.jobs import SEEDS, WHOLE_JOB, JobRunner
from lab.experiments.results import Row
from lab.experiments.tasks import Task
from lab.model import Model
from lab.progress import Progress, silent
from lab.storage import fingerprint, written_aside
from lab.weights.loading import load

PARTS = "training", "validation", "test"
_ROWS_AT_ONCE, _SHARE_A_SEED = 200, 0.8


@dataclass(frozen=True)
class Reading:
    model: str
    task: Task
    part: str

    def rows(self) -> Examples:
        return (self.task.training(SEEDS[0]), *self.task.parts()[1:])[PARTS.index(self.part)]

    def states(self, folder: Path) -> NDArray[np.float16]:
        """(word, layer, width) for tagging. Else (row, text, layer, width): a text is the mean of
        its tokens, and the two of a pair are read apart."""
        return np.asarray(np.load(self._file(folder)))

    def run(self, folder: Path, progress: Progress) -> None:
        model, rows, found = load(self.model), self.rows(), []
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            progress(WHOLE_JOB, first / len(rows))
            found.append(_read(model, rows[first : first + _ROWS_AT_ONCE]).astype(np.float16))
        with written_aside(self._file(folder)) as draft, draft.open("wb") as file:
            np.save(file, np.concatenate(found))

    def _file(self, folder: Path) -> Path:
        return folder / f"{fingerprint(repr(self))}.npy"


def _read(model: Model, rows: Examples) -> NDArray[Any]:
    if rows.task == "tagging":
        flat = word_features(model, rows, silent)
    else:
        seconds = [[Example(row.pair or "") for row in rows]] if rows.has_pairs else []
        flat = np.stack([text_features(model, texts) for texts in (rows, *seconds)], axis=1)
    return flat.reshape(*flat.shape[:-1], model.backbone.layers + 1, -1)


def learned_from(rows: int, seed: int) -> NDArray[np.intp]:
    """Each seed draws its own part of the rows that were read."""
    return np.random.default_rng(seed).permutation(rows)[: round(_SHARE_A_SEED * rows)]


def contest_of_frozen(runner: JobRunner, entries: list[Entry]) -> list[Row]:
    readings = [Reading(str(each.model), each.task, PARTS[0]) for each in entries]
    for name in dict.fromkeys(each.model for each in readings):  # a missing one stops it at once
        load(name, device="cpu", progress=runner.progress)
    runner.do("Reading", [replace(each, part=part) for each in readings for part in PARTS])
    return contest(runner, entries)
