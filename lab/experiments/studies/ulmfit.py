"""Each row of the ablation adds one of ULMFiT's steps, to the language model and to the classifier
alike; none unfreezes gradually. The curves set the whole recipe against the same network from
random weights, and their language model reads texts whose labels are withheld. Below the paper's
scale, a review is cut to its last 100 tokens."""

from dataclasses import replace
from typing import Any

from lab.experiments import tasks
from lab.experiments.contest import Entry
from lab.experiments.jobs import Size
from lab.experiments.pretrained import Pretrained
from lab.experiments.tasks import Task

_FULL = {"strategy": "ulmfit", "schedule": "constant", "divisor": 1, "unfreeze": False}
ABLATION: dict[str, dict[str, Any]] = {
    "No LM fine-tuning": _FULL | {"lm_epochs": 0, "new_words": False},
    "Full": _FULL,
    "+ discriminative": _FULL | {"divisor": 2.6},
    "+ slanted": _FULL | {"divisor": 2.6, "schedule": "slanted"},
}
CURVES: dict[str, dict[str, Any]] = {
    "From scratch": {"strategy": "scratch", "concat": True, "schedule": "slanted", "dropout": 0.2},
    "ULMFiT": {"strategy": "ulmfit"},
}
_Plan = dict[Task, tuple[int, ...]]  # the ablation's tasks, each with the labels of its curve


def entries(size: Size) -> list[Entry]:
    small = tasks.QUESTION_TYPES.sized(240) if size.demonstration else tasks.TREC.sized(300, 300)
    quick: _Plan = {small: (30, 120)}
    laptop: _Plan = {
        tasks.IMDB.sized(400, 600): (50, 200),
        tasks.TREC.sized(1500): (50, 200, 800),
        tasks.AG_NEWS.sized(600, 1000): (50, 200),
    }
    whole = tasks.whole(tasks.IMDB, tasks.TREC, tasks.AG_NEWS)
    paper: _Plan = dict.fromkeys(whole, (100, 200, 500, 1000, 2000, 4000))
    base = Pretrained("ulmfit", "wikitext103::train", "base", 160_000)
    model: str | Pretrained = base if size.scale == "paper" else "ulmfit-mini"
    rates = size.pick((1e-2,), (5e-3, 2e-2), (1e-3, 3e-3, 1e-2))
    common = {"batch": size.pick(32, 32, 64), "length": size.pick(100, 100, None)}

    def entry(task: Task, arm: str, settings: dict[str, Any], **more: Any) -> Entry:
        reads = {"lm_epochs": size.pick(1, 1, 10)} if settings["strategy"] == "ulmfit" else {}
        scored, all_settings = replace(task, metric="error"), common | reads | settings
        return Entry(scored, arm, model, rates, all_settings, pretrains_once=True, **more)

    found = []
    for task, counts in size.pick(quick, laptop, paper).items():
        epochs = {"epochs": size.pick(3, 4, 15)}
        found += [entry(task, arm, settings | epochs) for arm, settings in ABLATION.items()]
        for count in counts:
            steps = {"steps": max(size.pick(20, 40, 300), count // size.pick(8, 8, 4))}
            for arm, settings in CURVES.items():
                texts = (task.labels or 10**9) if arm == "ULMFiT" else None
                few = replace(task, labels=count)
                found.append(entry(few, arm, settings | steps, at=count, unlabelled=texts))
    return found
