"""Integrated gradients (Sundararajan et al. 2017), for a function of how present each word is.

    score of word i = the integral from 0 to 1 of df/dx[i] at x = (a, a, ..., a)

The exact scores add up to f(1, ..., 1) - f(0, ..., 0). A classifier often changes its mind within
a short stretch of that path, which evenly spread steps would miss. So most steps go where the
slopes found so far fail to account for the change in f.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from lab.progress import Progress

_LEAST_EVEN, _LEAST_IN_A_ROUND = 8, 3  # steps; smaller batches would be slow


def integrated_gradients(
    f: Callable[[Tensor], Tensor], words: int, steps: int, at_once: int, progress: Progress
) -> tuple[Tensor, float]:
    """The scores, and the change that they should add up to. `f` is from (point, word) to
    (point), and is given `steps` points in all, `at_once` at a time."""
    places, values, slopes = torch.empty(0), torch.empty(0), torch.empty(0, words)
    new = torch.linspace(0, 1, min(steps, max(_LEAST_EVEN, steps // 3)))
    while len(new):
        for some in new.split(at_once):
            progress("Explaining", len(places) / steps)
            points = some[:, None].repeat(1, words).requires_grad_()
            found = f(points)
            [slope] = torch.autograd.grad(found.sum(), points)
            places, values = torch.cat([places, some]), torch.cat([values, found.detach()])
            slopes = torch.cat([slopes, slope])
        places, order = places.sort()
        values, slopes = values[order], slopes[order]
        # The trapezoid rule. The stretches where it misses most are then halved.
        areas = places.diff()[:, None] * (slopes[:-1] + slopes[1:]) / 2  # (stretch, word)
        misses = (areas.sum(dim=1) - values.diff()).abs()
        worst = misses.topk(min(max(_LEAST_IN_A_ROUND, steps // 8), steps - len(places))).indices
        new = (places[worst] + places[worst + 1]) / 2
    return areas.sum(dim=0), float(values[-1] - values[0])
