"""ULMFiT's steps on a published BERT, whose language model guesses masked words. BERT-tiny has
about as many layers as ULMFiT's network, so the divisor of 2.6 carries over. Each arm differs in
one step from the arm that it is compared with. The curves set all the steps against the same
network from random weights, and their language model reads texts whose labels are withheld."""

from dataclasses import replace
from typing import Any

from lab.experiments import tasks
from lab.experiments.contest import Entry
from lab.experiments.jobs import Size

_PLAIN: dict[str, Any] = {"strategy": "full", "schedule": "constant"}
_TUNED_LM = {"lm_epochs": 2, "lm_rate": 3e-4}
_SLANTED = _PLAIN | {"divisor": 2.6, "schedule": "slanted"}
ABLATION = {
    "Plain": _PLAIN,
    "Tuned LM": _PLAIN | _TUNED_LM,
    "Rates by layer": _PLAIN | {"divisor": 2.6},
    "By layer, slanted": _SLANTED,
}
CURVES: dict[str, dict[str, Any]] = {
    "From scratch": {"strategy": "scratch", "schedule": "slanted"},
    "All the steps": _SLANTED | _TUNED_LM,
}


def entries(size: Size) -> list[Entry]:
    quick = [tasks.QUESTION_TYPES.sized(240) if size.demonstration else tasks.TREC.sized(300, 300)]
    laptop = [tasks.TREC.sized(3000), tasks.AG_NEWS.sized(1500, 1500)]
    paper = tasks.whole(tasks.IMDB, tasks.TREC, tasks.AG_NEWS)
    model = size.pick("bert-mini", "bert-tiny", "bert-base-uncased")
    rates = size.pick((1e-3,), (1e-4, 3e-4, 1e-3), (2e-5, 6e-5, 2e-4))
    common, found = {"batch": 32, "length": size.pick(64, 64, 256)}, []
    for given in size.pick(quick, laptop, paper):
        task = replace(given, metric="error")
        for arm, settings in ABLATION.items():
            found.append(Entry(task, arm, model, rates, common | settings | {"epochs": 3}))
        for count in size.pick((30, 120), (100, 400), (100, 400, 2000)):
            steps = {"steps": max(size.pick(20, 80, 200), count // 8), "batch": 16}
            for arm, settings in CURVES.items():
                texts = (task.labels or 10**9) if "lm_epochs" in settings else None
                few, own = replace(task, labels=count), common | settings | steps
                found.append(Entry(few, arm, model, rates, own, at=count, unlabelled=texts))
    return found
