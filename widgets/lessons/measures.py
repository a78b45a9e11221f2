"""What to compare where one call's result says too little: for random functions and modules.

A measure takes the answer and then a case's arguments, and returns what is compared.
"""

import inspect
import operator
import zlib
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from widgets.lessons.exercises import Function

Module = TypeVar("Module", bound=nn.Module)

_DRAWS = 2000
# Two tallies of one function differ by this much in a share less than once in a million times.
TALLY_TOLERANCE = 0.08


def tally(choose: Function, tokens: Sequence[Any], rng: np.random.Generator) -> Any:
    """A measure for `choose(tokens, rng)`, which returns positions at random.

    Two right answers may use `rng` differently, so single draws cannot be compared. This makes
    2,000 draws, and says how often each position, each pair of neighbours and each number of
    positions came up. Shares may differ by 0.08.
    """
    twin = deepcopy(rng)
    draws = [choose(list(tokens), rng)]
    if draws[0] is None or draws[0] is ...:
        return None
    draws += [choose(list(tokens), rng) for _ in range(_DRAWS - 1)]
    draws = [[operator.index(place) for place in draw] for draw in draws]
    chosen = np.zeros((_DRAWS, len(tokens)), dtype=bool)
    for row, draw in zip(chosen, draws, strict=True):
        if len(set(draw)) < len(draw) or not all(0 <= place < len(tokens) for place in draw):
            raise ValueError(f"{draw} are not different positions among {len(tokens)} tokens")
        row[draw] = True
    again = [sorted(map(operator.index, choose(list(tokens), twin))) for _ in range(20)]
    counts = np.bincount(chosen.sum(axis=1), minlength=len(tokens) + 1)
    return {
        "all chance comes from rng": again == [sorted(draw) for draw in draws[:20]],
        "positions that are never chosen": np.flatnonzero(~chosen.any(axis=0)).tolist(),
        "share of the draws with 0, 1, 2, … positions": counts / _DRAWS,
        "how often each position is chosen": chosen.mean(axis=0),
        "how often each is chosen with the next": (chosen[:, :-1] & chosen[:, 1:]).mean(axis=0),
    }


def fixed_weights(module: Module) -> Module:
    """Give each parameter values that depend only on its name and shape, and turn dropout off.

    Two modules with the same parameters then compute the same, however each was initialised.
    """
    for name, parameter in module.named_parameters():
        dice = np.random.RandomState(zlib.crc32(name.encode()))  # NumPy never changes its stream
        spread = parameter.shape[-1] ** -0.5 if parameter.ndim > 1 else 0.5
        parameter.data.copy_(torch.as_tensor(dice.normal(0, spread, tuple(parameter.shape))))
    return module.eval()


def forward(kind: type[nn.Module], made_with: Sequence[Any], *inputs: Any) -> Any:
    """The measure of a module's class: build it, fix its weights, and call it."""
    module = fixed_weights(kind(*made_with))
    if (output := module(*inputs)) is None or output is ...:
        return None
    shapes = {name: list(parameter.shape) for name, parameter in module.named_parameters()}
    return {"shapes of the parameters": shapes, "output": output}


def usual_measure(answer: Function) -> Function | None:
    return forward if inspect.isclass(answer) and issubclass(answer, nn.Module) else None
