"""One schedule on one model: the rates that it asks for, and what training with them does."""

from dataclasses import replace
from typing import Any

import numpy as np

from lab.finetuning.forgetting import WatchedTrial
from lab.finetuning.race_rates import first_guess
from lab.finetuning.settings import usual_tuning
from lab.finetuning.trial import BATCH, unlabelled_part
from lab.model import Model
from lab.models.ulmfit import Ulmfit
from lab.plugins import Plugin
from lab.progress import Progress
from widgets.frame.labelled import Labelled
from widgets.schedules.settings import Schedule

_LOOKS, _MOST_ROWS, _LM_EPOCHS = 8, 2000, 3


def strategy_for(model: Model) -> str:
    return "ulmfit" if isinstance(model.backbone, Ulmfit) else "full"


def usual_peak(model: Model) -> float:
    return first_guess(model, strategy_for(model))


class Experiment:
    def __init__(
        self, model: Model, data: Labelled, schedule: Schedule, own: Plugin | None = None
    ) -> None:
        self.model, self.held, self.schedule = model, data.held, schedule
        self.train = data.pool.sample(_MOST_ROWS)
        self.tuning: dict[str, Any] = {
            "batch": BATCH,
            "rate": schedule.peak or usual_peak(model),
            "schedule": own.code if own else schedule.curve,
            "cut": schedule.cut,
            "ratio": schedule.ratio,
            "divisor": schedule.divisor,
            "unfreeze": schedule.unfreeze,
            "lm_epochs": _LM_EPOCHS * schedule.lm,
            "new_words": schedule.lm,
            "auxiliary": 0,
        }
        layers, steps = len(model.backbone.layer_groups()), schedule.steps
        tuning = replace(usual_tuning(strategy_for(model), model), **self.tuning)
        rates = replace(tuning.rates(steps, len(self.train), layers), curve=own or tuning.schedule)
        self.rates = np.array(rates.table(steps, layers + 1))
        self.outcome: dict[str, Any] | None = None
        self.is_over = False
        self._trial: WatchedTrial | None = None

    def advance(self, doing: str, progress: Progress) -> None:
        steps, trial = self.schedule.steps, self._trial
        is_reading = trial is not None and trial.run.language_model is not None

        def report(*_: Any) -> None:
            share = trial.step / steps if trial and not is_reading else None
            progress(f"{doing}: the language model first" if is_reading else doing, share)

        report()
        if trial is None:
            self._trial = self._new_trial(report)
            return
        try:
            trial.advance(report)
        except Exception:
            self._trial = self.outcome = None  # a run that has failed cannot go on
            raise
        self.is_over, self.outcome = trial.is_over, _outcome(trial)
        if self.is_over:
            self._trial = None  # its model is of no further use

    def _new_trial(self, progress: Progress) -> WatchedTrial:
        schedule = self.schedule
        return WatchedTrial(
            self.model,
            self.train,
            self.held,
            steps=schedule.steps,
            looks=min(_LOOKS, schedule.steps),
            strategy=strategy_for(self.model),
            unlabelled=unlabelled_part(self.train) if schedule.lm else None,
            seed=schedule.seed,
            progress=progress,
            **self.tuning,
        )


def _outcome(trial: WatchedTrial) -> dict[str, Any] | None:
    if not trial.scores:
        return None
    return {
        "step": trial.step,
        "used": np.array(trial.used).T,  # (depth, step)
        "looks": list(trial.scores),
        "scores": list(trial.scores.values()),
        "general": list(trial.general_losses),
        "drifts": list(trial.drifts),
        "diverged": trial.diverged,
        "notes": trial.notes,
    }
