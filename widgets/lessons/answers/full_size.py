"""Lesson 11: training at full size."""

from datetime import timedelta

import torch
from torch.nn import functional

from lab.experiments.costs import COSTS
from lab.training.process_group import ProcessGroup
from widgets.lessons.exercises import Cases, exercise


def training_days(parameters: float, tokens: float, speed: float) -> float:
    return 6 * parameters * tokens / speed / (24 * 60 * 60)


@exercise(
    training_days,
    "Six operations for each parameter and token, over the speed, gives seconds.",
    {
        "That is in seconds.": lambda n, tokens, speed: 6 * n * tokens / speed,
        "That leaves out the way back, which costs four more.": lambda n, tokens, speed: (
            training_days(n, tokens, speed) / 3
        ),
    },
)
def _training_days() -> Cases:
    for cost, speed in zip(COSTS[-3:], (1e11, 1e14, 1e17), strict=True):
        seconds = timedelta(seconds=cost.operations / speed)
        yield (cost.parameters, cost.tokens, speed), seconds / timedelta(days=1)


def rows_at_once(batch: int, processes: int, accumulate: int) -> int:
    return batch // (processes * accumulate)


@exercise(
    rows_at_once,
    "The processes share the batch, and each cuts its share into `accumulate` slices.",
    {
        "The batch counts the rows of all processes together.": lambda b, _, slices: b // slices,
        "That is a process's whole share. It takes it in slices.": lambda b, n, _: b // n,
    },
)
def _rows_at_once() -> Cases:
    for batch, processes, accumulate in ((256, 8, 2), (256, 1, 16), (64, 4, 1)):
        slices = ProcessGroup(torch.device("cpu"), size=processes).slices(batch, accumulate)
        yield (batch, processes, accumulate), len(slices[0])


def batch_loss(means: list[float], counts: list[int]) -> float:
    return sum(mean * count for mean, count in zip(means, counts, strict=True)) / sum(counts)


@exercise(
    batch_loss,
    "A slice's mean times its count is its sum.",
    {"A slice with more targets must weigh more.": lambda means, _: sum(means) / len(means)},
)
def _batch_loss() -> Cases:
    dice = torch.Generator().manual_seed(0)
    for counts in ([3, 17], [12, 2, 30]):
        scores = 3 * torch.randn(sum(counts), 10, generator=dice)
        targets = torch.zeros(sum(counts), dtype=torch.long)
        slices = zip(scores.split(counts), targets.split(counts), strict=True)
        means = [float(functional.cross_entropy(*each)) for each in slices]
        yield (means, counts), float(functional.cross_entropy(scores, targets))
