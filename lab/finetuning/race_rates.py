"""Each contestant's learning rate. All get the same search, on rows that the race never scores.

`python -m lab.finetuning.race_rates [MODEL ...] [--strategy NAME]` records it for the small models,
on TREC.
"""

import argparse
import json
import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from lab.data.rows import Examples
from lab.finetuning.settings import COMBINATIONS, usual_tuning
from lab.finetuning.trial import BATCH, Trial, divided, unlabelled_part
from lab.model import Model
from lab.progress import Progress, silent
from lab.weights.loading import load
from lab.weights.shipped import shipped_names

RECORD = Path(__file__).with_suffix(".json")
RECORDED_ON, _RECORDED_LABELS, _RECORDED_SEEDS = "trec", 100, 2


def steps_for(labels: int) -> int:
    """Few labels need many passes, and many need three."""
    return round(max(30, 5 * math.sqrt(labels), 3 * labels / BATCH))


def options_for(strategy: str, pool: Examples) -> dict[str, Any]:
    """ULMFiT's language model also reads texts whose labels are withheld."""
    unlabelled = unlabelled_part(pool) if strategy == "ulmfit" else None
    return {"strategy": strategy, "unlabelled": unlabelled}


def first_guess(parent: Model, strategy: str) -> float:
    """A short run needs a higher rate than the papers' long ones."""
    times = {"scratch": 1, "frozen": 6, "full": 3, "ulmfit": 1, "lora": 2}[strategy]
    return float(f"{times * usual_tuning(strategy, parent).rate:.0e}")


def around(rate: float, reach: int) -> list[float]:
    """Half a decade apart."""
    return [float(f"{rate * 10 ** (n / 2):.0e}") for n in range(-reach, reach + 1)]


def search(
    parent: Model,
    strategy: str,
    train: Examples,
    validation: Examples,
    rates: Iterable[float],
    *,
    labels: int,
    seeds: int = 1,
    progress: Progress = silent,
) -> dict[float, float]:
    """The mean score of each rate."""

    def score(rate: float, seed: int) -> float:
        options = options_for(strategy, train)
        options |= {"rate": rate, "seed": seed, "progress": progress}
        some = train.sample(labels, seed)
        trial = Trial(parent, some, validation, steps=steps_for(labels), looks=1, **options)
        return trial.finish(progress, f"Tuning the rates: {strategy} at {rate:g}")

    return {rate: fmean(score(rate, seed) for seed in range(seeds)) for rate in rates}


@cache
def _recorded() -> dict[str, Any]:
    return dict(json.loads(RECORD.read_bytes()))


def recorded_rate(parent: Model, strategy: str) -> float | None:
    scores = _recorded()["scores"].get(parent.name, {}).get(strategy)
    return float(max(scores, key=scores.get)) if scores else None


def _record(name: str, strategies: Iterable[str]) -> None:
    """The scores of other strategies and of other models stay."""
    parent, pool = load(name), divided(RECORDED_ON)[0]
    train, validation = pool.hold_out(0.1)
    how: dict[str, Any] = {"labels": _RECORDED_LABELS, "seeds": _RECORDED_SEEDS}
    found = {}
    for strategy in strategies:
        rates = around(first_guess(parent, strategy), 2)
        scores = search(parent, strategy, train, validation, rates, **how)
        found[strategy] = {f"{rate:g}": round(score, 4) for rate, score in scores.items()}
        print(name, strategy, found[strategy], flush=True)
    scored = json.loads(RECORD.read_bytes())["scores"]
    scored[parent.name] = scored.get(parent.name, {}) | found
    record = {"command": f"python -m {__spec__.name}", "data": RECORDED_ON, **how}
    RECORD.write_text(json.dumps(record | {"scores": scored}, indent=1) + "\n", encoding="utf-8")


def _main() -> None:
    parser = argparse.ArgumentParser(description="Record the race's learning rates.")
    parser.add_argument("models", nargs="*", metavar="MODEL")
    parser.add_argument("--strategy", action="append", choices=COMBINATIONS, help="default: all")
    arguments = parser.parse_args()
    for name in arguments.models or (*shipped_names(), "bert-tiny"):
        _record(name, arguments.strategy or COMBINATIONS)


if __name__ == "__main__":
    _main()
