"""A GPT is fine-tuned with Start, Delim and Extract and the auxiliary language-model loss at 0.5,
without that loss, and from random weights with it. The paper's scale takes OpenAI's GPT, and the
others gpt-mini."""

from typing import Any

from lab.experiments import tasks
from lab.experiments.contest import Entry
from lab.experiments.jobs import Size

ARMS: dict[str, dict[str, Any]] = {
    "No pretraining": {"strategy": "scratch", "auxiliary": 0.5},
    "No auxiliary loss": {"strategy": "full", "auxiliary": 0.0},
    "Full": {"strategy": "full", "auxiliary": 0.5},
}


def entries(size: Size) -> list[Entry]:
    quick = [tasks.SST_2.sized(250, 300), tasks.TREC.sized(300, 300)]
    if size.demonstration:
        quick = [tasks.OPINIONS, tasks.QUESTION_TYPES]
    laptop = [tasks.COLA.sized(5000), tasks.SST_2.sized(4000)]
    laptop += [tasks.MRPC.sized(1200, 1000), tasks.STS_B.sized(1200, 1000)]
    paper = tasks.whole(tasks.COLA, tasks.SST_2, tasks.MRPC, tasks.STS_B, *tasks.LARGE_GLUE)
    model = size.pick("gpt-mini", "gpt-mini", "openai-gpt")
    rates = size.pick((1e-3,), (3e-4, 1e-3, 3e-3), (2e-5, 6.25e-5, 2e-4))
    common = {"epochs": size.pick(2, 2, 3), "batch": size.pick(16, 16, 32)}
    return [
        Entry(task, arm, model, rates, common | settings)
        for task in size.pick(quick, laptop, [*paper, tasks.RTE])
        for arm, settings in ARMS.items()
    ]
