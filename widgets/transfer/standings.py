"""The race's part of the Transfer view's data."""

from statistics import fmean

from lab.data.rows import Examples
from lab.finetuning.race import Contestant, Race
from lab.finetuning.race_rates import RECORDED_ON
from widgets.frame.view import Data
from widgets.transfer.settings import WAYS


def standings(race: Race) -> Data:
    trivial, score = _trivial(race.held)
    first = race.contestants[0].first
    return {
        "labels": race.labels,
        "steps": race.steps,
        "seeds": len(race.seeds),
        "done": race.done,
        "metric": first.metric if first else "",
        "commonest": score,
        "trivial": trivial,
        "prompted": list(race.prompted),
        "shots": race.shots,
        "recordedOn": RECORDED_ON,
        "contestants": {
            way: {
                "strategy": each.strategy,
                "rate": each.rate,
                "isTunedHere": each.is_tuned_here,
                "diverged": each.diverged,
                "trainable": each.first and each.first.trainable,
                "memory": each.first and each.first.memory,
                "curves": [list(curve.items()) for curve in each.curves if curve],
            }
            for way, each in zip(WAYS, race.contestants, strict=True)
        },
    }


def finals(contestant: Contestant) -> list[float]:
    return [curve[max(curve)] for curve in contestant.curves if curve]


def _trivial(held: Examples) -> tuple[str, float | None]:
    """What needs no model, and its score."""
    if held.task == "classification":
        return "commonest class", max(held.label_counts.values()) / len(held)
    if held.task == "choice":
        return "chance", fmean(1 / len(row.choices) for row in held)
    if held.task == "questions" and (share := fmean(not row.answers for row in held)):
        return "always “no answer”", share
    return "", None
