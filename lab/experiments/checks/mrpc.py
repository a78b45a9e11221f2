"""BERT-base is fine-tuned by our trainer with the paper's recipe: 3 epochs, batches of 32, at
most 128 tokens, and the best of the paper's four rates on the development pairs, with one seed. It
is scored on MRPC's 1,725 test pairs, where the paper's figure is that best score itself, on GLUE's
408 development pairs."""

from lab.devices import choose_device
from lab.experiments.contest import Entry, contest
from lab.experiments.jobs import SEEDS, JobRunner
from lab.experiments.results import Row
from lab.experiments.tasks import MRPC
from lab.training.hardware import quickest_precision

_RATES = 2e-5, 3e-5, 4e-5, 5e-5


def measure(runner: JobRunner) -> list[Row]:
    recipe = {"epochs": 3, "batch": 32, "length": 128}
    settings = recipe | {"precision": quickest_precision(choose_device())}
    entry = Entry(MRPC, "Ours", "bert-base-uncased", _RATES, settings, seeds=SEEDS[:1])
    return contest(runner, [entry])
