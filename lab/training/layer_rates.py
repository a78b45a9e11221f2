"""Each layer's learning rate at each step of fine-tuning. The loop and the pictures share it."""

from dataclasses import dataclass
from typing import Literal

from lab.plugins import Plugin
from lab.training import schedules
from lab.training.own_schedule import share_of_peak

Curve = Literal["constant", "linear", "cosine", "slanted"]


@dataclass(frozen=True, kw_only=True)
class LayerRates:
    """Each layer's learning rate at each step: a schedule, lower rates for lower layers, and
    gradual unfreezing. `depth` counts down from the task's own layers, which are 0."""

    curve: Curve | Plugin
    peak: float
    cut: float = 0.1  # the share of the steps in which the rate rises
    ratio: float = 32  # slanted: the peak over the lowest rate
    divisor: float = 1.0  # ULMFiT's discriminative rates: 2.6 for each layer down
    thaw_every: int = 0  # gradual unfreezing: the steps after which one more layer learns

    def rate(self, step: int, steps: int) -> float:
        if isinstance(self.curve, Plugin):
            return self.peak * share_of_peak(self.curve, step, steps)
        if self.curve == "constant":
            return self.peak
        if self.curve == "slanted":
            return schedules.slanted_triangular(step, steps, self.peak, self.cut, self.ratio)
        falling = schedules.linear if self.curve == "linear" else schedules.cosine
        return falling(step, steps, self.peak, round(self.cut * steps))

    def share(self, depth: int, step: int) -> float:
        """How much of the rate a layer gets."""
        return 0.0 if step < depth * self.thaw_every else self.divisor**-depth

    def table(self, steps: int, layers: int) -> list[list[float]]:
        """(depth, step)"""
        return [
            [self.rate(step, steps) * self.share(depth, step) for step in range(steps)]
            for depth in range(layers)
        ]
