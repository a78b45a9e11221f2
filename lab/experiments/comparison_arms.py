"""From what a user asks to compare to a list of entrants, each with the rates that it will try."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from lab.errors import quoted
from lab.finetuning.race_rates import around, first_guess
from lab.finetuning.settings import Tuning, usual_tuning
from lab.model import Model
from lab.pretraining.options import checked
from lab.progress import Progress
from lab.training.objective import TrainingError
from lab.training.plan import Plan
from lab.weights.loading import load

Parent = Model | str | os.PathLike[str]
Parents = Parent | Iterable[Parent] | Mapping[str, Parent]

_NOT_FOR_COMPARING = {
    "seed": "give seeds",
    "strategy": "give strategies",
    **dict.fromkeys(("held_out", "hold_out"), "give test"),
    **dict.fromkeys(
        ("out", "resume", "overwrite", "save_every", "tensorboard"),
        "it saves no model, so fine-tune the best arm afterwards",
    ),
    **dict.fromkeys(("model", "progress"), "leave it out"),
}


@dataclass(frozen=True)
class Entrant:
    name: str
    parent: Model
    strategy: str
    rates: list[float]  # rising
    beyond: list[float]  # these and more at each end, for a best rate at the edge

    def next_rate(self, tried: Collection[float], best: float) -> float | None:
        """The inner rates come first, so that they win a tie. None when the search is over."""
        wanted = [*self.rates[1:-1], self.rates[0], self.rates[-1]]
        if best in self.beyond:
            place = self.beyond.index(best)
            wanted += self.beyond[max(0, place - 1) : place + 2]
        return next((rate for rate in wanted if rate not in tried), None)


def entrants(
    models: Parents, strategies: str | Iterable[str], rate: object, progress: Progress
) -> list[Entrant]:
    """Each model under each strategy, named by whichever of the two tells them apart."""
    rates = None if rate is None else _rates(rate)
    ways, parents = _several(strategies), _parents(models, progress)
    if not (ways and parents):
        raise TrainingError("There is nothing to compare: give a model and a strategy.")
    found: list[Entrant] = []
    for model, parent in parents:
        for way in map(str, ways):
            usual_tuning(way, parent)  # it refuses an unknown strategy
            plain = model if len(ways) == 1 else way if len(parents) == 1 else f"{model} ({way})"
            name, number = plain, 1
            while any(each.name == name for each in found):
                name = f"{plain} #{(number := number + 1)}"
            guess = first_guess(parent, way)
            search = (rates, []) if rates else (around(guess, 1), around(guess, 3))
            found.append(Entrant(name, parent, way, *search))
    return found


def _parents(models: Parents, progress: Progress) -> list[tuple[str, Model]]:
    is_named = isinstance(models, Mapping)
    given = models.items() if isinstance(models, Mapping) else enumerate(_several(models))
    found = []
    for key, each in given:
        if not isinstance(each, Model | str | os.PathLike):
            raise TrainingError(f"{quoted(each)} is no model: give a name, a run or a Model.")
        name = each.name if isinstance(each, Model) else os.fspath(each)
        parent = each if isinstance(each, Model) else load(name, device="cpu", progress=progress)
        found.append((" ".join(str(key if is_named else name).split()), parent))
    return found


def _rates(given: object) -> list[float]:
    rates = {checked(Tuning, {"rate": each})["rate"] for each in _several(given)}
    if not rates or min(rates) <= 0:
        raise TrainingError(f"The rate is {quoted(given)}: give one or several, each more than 0.")
    return sorted(rates)


def seeds_from(given: object) -> list[int]:
    """A number of seeds, or the seeds themselves."""
    asked = range(int(given)) if isinstance(given, Integral) else _several(given)
    seeds = [Plan(steps=1, **checked(Plan, {"seed": each})).seed for each in asked]
    if len(seeds) < 2:
        raise TrainingError("It takes two seeds to show how much runs vary: give 2 or more.")
    if len(set(seeds)) < len(seeds):
        raise TrainingError("A seed that is repeated adds nothing: give different seeds.")
    return seeds


def refuse_options_of_one_run(settings: Iterable[str]) -> None:
    for name in settings:
        if name in _NOT_FOR_COMPARING:
            raise TrainingError(f"A comparison does not take {name}: {_NOT_FOR_COMPARING[name]}.")


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
