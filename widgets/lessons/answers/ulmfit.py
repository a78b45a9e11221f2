"""Lesson 5: ULMFiT."""

import torch
from torch import Tensor

import lab
from lab.downstream.head import TaskHead
from lab.downstream.shape import TaskShape
from lab.training.layer_rates import LayerRates
from widgets.lessons.exercises import Cases, exercise


def layer_rates(top_rate: float, layers: int) -> list[float]:
    return [top_rate / 2.6**depth for depth in range(layers)]


@exercise(
    layer_rates,
    "A layer that is d places below the top has been divided d times.",
    {
        "Each layer down divides again.": lambda rate, n: [rate, *[rate / 2.6] * (n - 1)],
        "Start with the top layer.": lambda rate, n: layer_rates(rate, n)[::-1],
    },
)
def _layer_rates() -> Cases:
    for peak, layers in ((0.01, 5), (0.004, 3)):
        rates = LayerRates(curve="constant", peak=peak, divisor=2.6)
        yield (peak, layers), [rate for (rate,) in rates.table(1, layers)]


def slanted_rate(step: int, steps: int, peak: float) -> float:
    cut = steps // 10
    height = step / cut if step < cut else 1 - (step - cut) / (steps - cut)
    return peak * (1 + 31 * height) / 32


@exercise(
    slanted_rate,
    "First find the height, which goes from 0 to 1 and back. Then map 0 to peak/32 and 1 to peak.",
    {
        "The triangle stands on peak/32, not on zero.": lambda step, steps, peak: (
            (32 * slanted_rate(step, steps, peak) - peak) / 31
        )
    },
)
def _slanted_rate() -> Cases:
    for step, steps in ((0, 100), (5, 100), (10, 100), (55, 100), (399, 400)):
        yield (step, steps, 0.01), lab.slanted_triangular(step, steps, 0.01)


def concat_pool(states: Tensor) -> Tensor:
    return torch.cat([states[-1], states.amax(dim=0), states.mean(dim=0)])


@exercise(
    concat_pool,
    "The tokens lie along axis 0, so use amax(dim=0). torch.cat joins three vectors into one.",
    {
        "Pool over the tokens (axis 0), not over the features.": lambda x: torch.cat(
            [x[-1], x.amax(dim=1), x.mean(dim=1)]
        ),
        "The order is last, max, mean.": lambda x: torch.cat([x[-1], x.mean(dim=0), x.amax(dim=0)]),
    },
    takes_numpy_too=True,
)
def _concat_pool() -> Cases:
    model = lab.load("ulmfit-mini")
    shape = TaskShape(kind="regression", length=70, width=2, pooling="concat")
    head = TaskHead(model.backbone, shape)
    for text in ("Who wrote it?", "How far is the nearest town?"):
        states = torch.tensor(model.read(text).states[-1, :, : shape.width])
        row = {
            "real": torch.ones(1, len(states), dtype=torch.bool),
            "lengths": torch.tensor([len(states)]),
            "members": torch.tensor([[0]]),
        }
        yield (states,), head([states[None]], row, unscored=True)[0]
