"""A user's schedule, `share(step, steps)`, and the checks on what it returns."""

from collections.abc import Callable
from numbers import Real

from lab.plugins import Plugin

Share = Callable[[int, int], float]

_ROUNDING = 1e-6  # a cosine may end a hair below 0
_MOST_TRIED = 100_000


def share_of_peak(plugin: Plugin, step: int, steps: int) -> float:
    when = f"at step {step:,} of {steps:,}"
    returned = plugin.attempt(lambda: plugin.code(step, steps), when)
    share = returned.item() if getattr(returned, "ndim", None) == 0 else returned
    if not (isinstance(share, Real) and -_ROUNDING <= share <= 1 + _ROUNDING):  # type: ignore[operator]
        raise plugin.fault(returned, when, "return a share of the peak rate, from 0 to 1")
    return min(1.0, max(0.0, float(share)))


def try_schedule(plugin: Plugin, steps: int) -> None:
    """At every step before the run starts, or at an even spread of a very long run's."""
    tried = (*range(0, steps - 1, 1 + steps // _MOST_TRIED), steps - 1)
    highest = max(share_of_peak(plugin, step, steps) for step in tried)
    if highest == 0 and steps > 1:  # a warm-up may start at 0
        advice = "nothing would be learned, so look for a // that should be a /"
        raise plugin.fault(0, f"at every step of {steps:,}", advice)
