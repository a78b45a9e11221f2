"""Each seed pretrains twins without the next-sentence loss, which differ only in what they mask.
The usual one masks 15% of the tokens, 80/10/10. Each is then fine-tuned, and also read frozen,
where the paper found that [MASK] alone does most harm."""

from dataclasses import replace
from typing import Any

from lab.experiments import tasks
from lab.experiments.contest import Entry
from lab.experiments.jobs import Size
from lab.experiments.pretrained import bert_twin

ARMS: dict[str, dict[str, Any]] = {
    "Usual": {},
    "3%": {"mask_rate": 0.03},
    "60%": {"mask_rate": 0.6},
    "Whole words": {"masking": "word"},
    "Spans": {"masking": "span"},
    "PMI": {"masking": "pmi"},
    "Always [MASK]": {"mask_shares": (1.0, 0.0, 0.0)},
}
_LAPTOP_STEPS = 1600


def entries(size: Size) -> list[Entry]:
    tags = tasks.TAGS if size.demonstration else tasks.PARTS_OF_SPEECH.sized(150, 150)
    tags = size.pick(tags, tasks.PARTS_OF_SPEECH.sized(1000, 1000), tasks.ENTITIES)
    frozen = replace(tags, name=f"{tags.name}, frozen")
    laptop, gpu = [tags, tasks.TREC.sized(1500)], [tags, tasks.TREC, tasks.SQUAD_1]
    tuned = size.pick([], laptop, [tags, tasks.LARGE_GLUE[0]], gpu=gpu)
    tuning = size.pick((5e-3,), (1e-3, 4e-3), (2e-5, 3e-5, 5e-5), gpu=(1e-4, 3e-4, 1e-3))
    plans: list[tuple[tasks.Task, tuple[float, ...], dict[str, Any]]] = [
        *((task, tuning, {"epochs": 3}) for task in tuned),
        (frozen, size.pick((5e-2,), (1e-2, 5e-2), (1e-3, 3e-3, 1e-2)), {"strategy": "frozen"}),
    ]
    twins = {
        arm: bert_twin(size, _LAPTOP_STEPS, next_sentence=False, **changes)
        for arm, changes in ARMS.items()
    }
    common = {"epochs": 5, "batch": size.pick(16, 16, 32, gpu=32)}
    found = [
        Entry(task, arm, twin, rates, common | settings)
        for task, rates, settings in plans
        for arm, twin in twins.items()
    ]
    untrained = common | {"epochs": 3, "strategy": "scratch"}
    return found + [Entry(t, "No pretraining", twins["Usual"], tuning, untrained) for t in tuned]
