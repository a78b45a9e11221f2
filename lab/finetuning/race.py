"""The race: the same labels and steps for a model from scratch, a frozen one, a fine-tuned one and
one that learns by LoRA.

Each seed draws its own labels. Within a seed the contestants take turns, so their curves grow
together. A model that predicts the next word also answers from a prompt, with no training.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.data.rows import Examples
from lab.downstream.answers import scores_of
from lab.errors import DataError
from lab.finetuning import race_rates
from lab.finetuning.trial import Trial
from lab.model import Model
from lab.progress import Progress
from lab.tasks.few_shot import Examiner, shots_that_fit
from lab.tasks.prompts import MOST_CLASSES, few_shot_task

LOOKS = 4
_MOST_SHOTS = 12


@dataclass
class Contestant:
    strategy: str
    rate: float | None = None
    is_tuned_here: bool = False
    curves: list[dict[int, float]] = field(default_factory=list)  # for each seed: score by step
    diverged: int = 0  # in so many seeds
    first: Trial | None = None  # only the first seed's model is kept
    untrained: NDArray[np.float32] | None = None  # what its head read before the first step


class Race:
    def __init__(
        self,
        parent: Model,
        pool: Examples,
        held: Examples,
        *,
        labels: int,
        seeds: range,
        fine_tuning: str = "full",
        tunes_here: bool = False,
    ) -> None:
        self.parent, self.pool, self.held, self.seeds = parent, pool, held, seeds
        self.labels = min(labels, len(pool))
        self.steps = race_rates.steps_for(self.labels)
        strategies = "scratch", "frozen", fine_tuning, "lora"
        self.contestants = [Contestant(each) for each in strategies]
        for each in self.contestants:
            each.rate = None if tunes_here else race_rates.recorded_rate(parent, each.strategy)
        self.prompted: list[float] = []  # for each seed
        self.shots = 0
        self.done = 0  # seeds
        self._trials: list[Trial] = []  # of the seed that is running

    @property
    def is_over(self) -> bool:
        return self.done == len(self.seeds)

    @property
    def has_models(self) -> bool:
        return self.done > 0

    def advance(self, progress: Progress) -> None:
        """Do a little more. If `progress` stops it, the next call goes on."""
        taken = sum(trial.step for trial in self._trials) / (self.steps * len(self.contestants))
        share = (self.done + taken) / len(self.seeds)

        def report(*_: Any) -> None:
            progress(f"Racing: seed {self.done + 1} of {len(self.seeds)}", share)

        if untuned := [each for each in self.contestants if each.rate is None]:
            self._tune(untuned[0], progress)
            return
        report()
        if len(self._trials) < len(self.contestants):
            self._enter(self.contestants[len(self._trials)], report)
        elif running := [n for n, trial in enumerate(self._trials) if not trial.is_over]:
            number = min(running, key=lambda n: len(self._trials[n].scores))
            self._go_on(self.contestants[number], self._trials[number], report)
        else:
            self._prompt(report)
            self.done, self._trials = self.done + 1, []

    @property
    def _seed(self) -> int:
        return self.seeds[self.done]

    @property
    def _sample(self) -> Examples:
        return self.pool.sample(self.labels, self._seed)

    def _tune(self, contestant: Contestant, progress: Progress) -> None:
        """Within the budget of labels: a quarter of them judges the rates."""
        strategy = contestant.strategy
        guess = race_rates.first_guess(self.parent, strategy)
        try:
            train, validation = self._sample.hold_out(min(0.25, 200 / self.labels))
        except DataError as error:
            raise DataError("Too few labels to tune the rates on: use more.") from error
        rates = race_rates.around(race_rates.recorded_rate(self.parent, strategy) or guess, 1)
        scores = race_rates.search(
            self.parent, strategy, train, validation, rates, labels=len(train), progress=progress
        )
        contestant.rate = max(rates, key=lambda rate: (scores[rate], rate == rates[1]))
        contestant.is_tuned_here = True

    def _enter(self, contestant: Contestant, progress: Progress) -> None:
        options = race_rates.options_for(contestant.strategy, self.pool)
        options |= {"rate": contestant.rate, "seed": self._seed, "progress": progress}
        trial = Trial(
            self.parent, self._sample, self.held, steps=self.steps, looks=LOOKS, **options
        )
        self._trials.append(trial)
        contestant.curves.append(trial.scores)
        contestant.first = contestant.first or trial

    def _go_on(self, contestant: Contestant, trial: Trial, progress: Progress) -> None:
        if trial is contestant.first and trial.scores and contestant.untrained is None:
            contestant.untrained = head_inputs(trial.model, self.held, progress)
        trial.advance(progress)
        contestant.diverged += trial.diverged is not None

    def _prompt(self, progress: Progress) -> None:
        has_classes = self.pool.task == "classification" and len(self.pool.labels) <= MOST_CLASSES
        if {"causal", "lm"} <= self.parent.offers and (has_classes or self.pool.task == "choice"):
            task = few_shot_task(
                self._sample, held_out=self.held, draws=1, method="choose", seed=self._seed
            )
            shots = shots_that_fit(self.parent, task, min(_MOST_SHOTS, task.most_shots))
            if shots >= 0:
                trial = Examiner(self.parent, task, ["token"]).trial(shots, progress=progress)
                self.prompted.append(trial.accuracy())
                self.shots = max(self.shots, shots)


def head_inputs(model: Model, examples: Examples, progress: Progress) -> NDArray[np.float32]:
    """The vector that the scoring layers get for each text, or for each tagged word; zeros for
    one that has no token. The other tasks have no such vector, and give none."""
    found: list[NDArray[np.float32] | None] = []
    if examples.task in ("classification", "regression", "tagging"):
        scored = scores_of(model, examples, progress, unscored=True)
        for example, groups in zip(examples, scored, strict=True):
            if examples.task != "tagging":
                found.append(groups[0][1] if groups else None)
                continue
            words = {w: own[token] for [row], own in groups for w, token in row.places.items()}
            found += map(words.get, range(len(example.words)))
    width = next((len(each) for each in found if each is not None), 1)
    vectors = [np.zeros(width) if each is None else each for each in found]
    return np.array(vectors, np.float32).reshape(-1, width)
