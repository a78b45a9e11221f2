"""OpenAI's GPT is fine-tuned whole, with Start and Extract, with and without the auxiliary
language-model loss at 0.5. The same network also learns from random weights, without that loss.
Two cores allow only one task with short texts and few labels."""

from typing import Any

from lab.experiments import tasks
from lab.experiments.contest import Entry
from lab.experiments.jobs import Size

ARMS: dict[str, dict[str, Any]] = {
    "No pretraining": {"strategy": "scratch", "auxiliary": 0.0},
    "No auxiliary loss": {"strategy": "full", "auxiliary": 0.0},
    "Full": {"strategy": "full", "auxiliary": 0.5},
}


def entries(size: Size) -> list[Entry]:
    quick = [tasks.QUESTION_TYPES if size.demonstration else tasks.TREC.sized(300, 300)]
    paper = tasks.whole(*tasks.LARGE_GLUE)  # the sets on which the paper's auxiliary loss helped
    model = size.pick("gpt-mini", "openai-gpt", "openai-gpt")
    rates = size.pick((1e-3,), (3e-5, 1e-4, 3e-4), (2e-5, 6.25e-5, 2e-4))
    common = {"epochs": 3, "batch": size.pick(16, 16, 32)}
    return [
        Entry(task, arm, model, rates, common | settings)
        for task in size.pick(quick, [tasks.TREC.sized(288, 300)], paper)
        for arm, settings in ARMS.items()
    ]
