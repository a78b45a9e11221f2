"""Each model is frozen, and a text is the mean of its tokens' states. A logistic or ridge
regression learns from one layer; for a pair, from the distance and the product of the two vectors.
Validation rows choose among four evenly spaced layers, and choose the penalty, whose inverse takes
the place of the rate. Each seed learns from its own four fifths of the rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lab.experiments import tasks
from lab.experiments.contest import Entry
from lab.experiments.frozen import PARTS, Reading, contest_of_frozen, learned_from
from lab.experiments.jobs import JobRunner
from lab.experiments.results import Row
from lab.experiments.scoring import score_answers
from lab.progress import Progress

_MINIS = {"BERT": "bert-mini", "GPT": "gpt-mini"}
_PUBLISHED = {
    "BERT-large": "bert-large-uncased",
    "BERT-base": "bert-base-uncased",
    "BERT-tiny": "bert-tiny",
    "BERT": "bert-base-uncased",
    "GPT": "openai-gpt",
}


@dataclass(frozen=True)
class Probe:
    model: str
    task: tasks.Task
    has_context: bool
    inverse_penalty: float
    seed: int

    def run(self, folder: Path, progress: Progress) -> dict[str, Any]:
        readings = [Reading(self.model, self.task, part) for part in PARTS]
        train, *scored = (each.rows() for each in readings)
        known, *unknown = (each.states(folder) for each in readings)
        chosen, top = learned_from(len(train), self.seed), known.shape[2] - 1
        is_regression = train.task == "regression"
        targets = [train[n].value if is_regression else train[n].label for n in chosen.tolist()]
        layers = {-(-top * quarter // 4) for quarter in (1, 2, 3, 4)} if self.has_context else {0}
        found = []
        for layer in sorted(layers):
            progress("Probing", None)
            learner = LogisticRegression(C=self.inverse_penalty, max_iter=1000)
            learner = Ridge(1 / self.inverse_penalty) if is_regression else learner
            probe = make_pipeline(StandardScaler(), learner)
            probe.fit(_vectors(known[chosen], layer), targets)
            answers = (probe.predict(_vectors(states, layer)).tolist() for states in unknown)
            pairs = zip(scored, answers, strict=True)
            found.append([score_answers(rows, given, self.task.metric) for rows, given in pairs])
        validation, test = max(found, key=lambda measures: measures[0]["score"])
        return {"validation": validation, "test": test, "diverged": False}


def _vectors(states: NDArray[np.float16], layer: int) -> NDArray[np.float64]:
    first, *others = states[:, :, layer].astype(np.float64).swapaxes(0, 1)
    return np.hstack([abs(first - others[0]), first * others[0]]) if others else np.asarray(first)


class Probed(Entry):
    def job(self, rate: float, seed: int) -> Probe:
        return Probe(str(self.model), self.task, self.settings["context"], rate, seed)


def measure(runner: JobRunner) -> list[Row]:
    size = runner.size
    quick = [tasks.SST_2.sized(300, 200), tasks.STS_B.sized(200, 150)]
    laptop = [tasks.SST_2.sized(1200, 700), tasks.COLA.sized(2400), tasks.STS_B.sized(800, 600)]
    paper = [*tasks.whole(tasks.SST_2), tasks.COLA, tasks.STS_B]
    models = size.pick(_MINIS, _PUBLISHED, _PUBLISHED)
    arms = {arm: (name, True) for arm, name in models.items()}
    arms["Input layer"] = models["BERT"], False
    entries: list[Entry] = [
        Probed(task, arm, name, (1e-3, 1e-2, 1e-1), {"context": has_context})
        for arm, (name, has_context) in arms.items()
        for task in ([tasks.OPINIONS] if size.demonstration else size.pick(quick, laptop, paper))
    ]
    return contest_of_frozen(runner, entries)
