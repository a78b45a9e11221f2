"""BERT-base is fine-tuned by our trainer with the paper's recipe: 3 epochs, batches of 32, a rate
of 3e-5 and at most 128 tokens, with one seed and no search. It is scored on MRPC's 1,725 test
pairs, where the paper's figure is the best of several runs on GLUE's 408 development pairs."""

from lab.devices import choose_device
from lab.experiments.contest import Entry, contest
from lab.experiments.jobs import SEEDS, JobRunner
from lab.experiments.results import Row
from lab.experiments.tasks import MRPC
from lab.training.hardware import quickest_precision


def measure(runner: JobRunner) -> list[Row]:
    recipe = {"epochs": 3, "batch": 32, "length": 128}
    settings = recipe | {"precision": quickest_precision(choose_device())}
    return contest(
        runner, [Entry(MRPC, "Ours", "bert-base-uncased", (3e-5,), settings, seeds=SEEDS[:1])]
    )
