"""Few shapes for Apple's GPUs, which compile anew for each. Skip this to learn how word2vec works.

Subsampling gives every batch its own number of examples. Here that number is rounded up, with
examples that teach nothing and whose loss is taken off again.
"""

import math
from typing import Any

import numpy as np
from torch import Tensor

from lab.pretraining.word2vec_damping import SAMPLE
from lab.training.objective import Tensors

_OF_EXAMPLES = ("given", "real", "targets", "luck")


def padded(arrays: dict[str, Any]) -> dict[str, Any]:
    count = len(arrays["targets"])
    if not count:
        return arrays
    longer = arrays | {name: _lengthened(arrays[name], "edge") for name in _OF_EXAMPLES}
    longer["is_padding"] = np.arange(len(longer["targets"])) >= count
    if len(arrays.get("words", ())) >= SAMPLE:  # or the padding would join the damping's sample
        for name in ("words", "as_given", "as_target"):
            longer[name] = _lengthened(arrays[name], "constant")
    return longer


def without_padding(
    hidden: Tensor, tensors: Tensors, noise: Tensor | None, vocabulary: int
) -> tuple[Tensor, Tensor | float]:
    """`hidden` with zeros for the padding, and the loss that those zeros will add."""
    if (is_padding := tensors.get("is_padding")) is None:
        return hidden, 0.0
    hidden = hidden * ~is_padding[:, None]
    if noise is None:
        return hidden, is_padding.sum() * math.log(vocabulary)
    scores = 1 + (noise != tensors["targets"][:, None]).sum(dim=1)
    return hidden, (scores * is_padding).sum() * math.log(2)


def _lengthened(array: Any, filling: Any) -> Any:
    """By a quarter at most."""
    unit = 2 ** max(0, len(array).bit_length() - 3)
    return np.pad(array, [(0, -len(array) % unit), *[(0, 0)] * (array.ndim - 1)], filling)
