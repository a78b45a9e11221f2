"""Whether a student's result is the expected one, and how either is written in the feedback."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import torch

_LONGEST_SHOWN = 400
_RELATIVE = 2e-3  # the models compute in single precision
_ROUNDING = 1e-9  # what is left of a zero after arithmetic in double precision


def same(given: Any, expected: Any, tolerance: float = 0) -> bool:
    """Lists, tuples, arrays and tensors are alike. Whole numbers and texts must match exactly.
    Other numbers may differ by rounding, and by `tolerance` more."""
    given, expected = as_numpy(given), as_numpy(expected)
    if isinstance(expected, Mapping):
        has_the_keys = isinstance(given, Mapping) and given.keys() == expected.keys()
        return has_the_keys and all(same(given[key], expected[key], tolerance) for key in expected)
    if isinstance(expected, list | tuple):
        given = given.tolist() if isinstance(given, np.ndarray) else given
        is_as_long = isinstance(given, list | tuple | range) and len(given) == len(expected)
        pairs = zip(given, expected, strict=True) if is_as_long else ()
        return is_as_long and all(same(theirs, ours, tolerance) for theirs, ours in pairs)
    if expected is None:
        return given is None
    if isinstance(expected, str | Set):
        return isinstance(given, str | Set) and given == expected
    try:
        ours, theirs = np.asarray(expected), np.asarray(given)
        if ours.shape != theirs.shape:
            return False
        if ours.dtype.kind not in "fiu":
            return bool((ours == theirs).all())
        if ours.dtype.kind != "f":
            return bool(np.allclose(theirs, ours, 0, _ROUNDING))
        greatest = np.abs(ours[np.isfinite(ours)]).max(initial=0)
        slack = tolerance + 1e-5 * greatest + _ROUNDING
        return bool(np.allclose(theirs, ours, _RELATIVE, slack, equal_nan=True))
    except (RuntimeError, TypeError, ValueError):  # it is no number
        return False


def as_numpy(value: Any) -> Any:
    """A tensor as an array, also inside a list or a tuple. Anything else stays as it is."""
    if isinstance(value, torch.Tensor):
        narrow = value.dtype == torch.bfloat16  # NumPy has no such type
        return (value.float() if narrow else value).numpy(force=True)
    if type(value) in (list, tuple):
        return type(value)(map(as_numpy, value))
    return value


def shown(value: Any) -> str:
    if isinstance(value, Exception):
        text = f"{type(value).__name__}: {value}"
    elif isinstance(value, np.ndarray | torch.Tensor):
        kind = "an array" if isinstance(value, np.ndarray) else "a tensor"
        numbers = np.array2string(
            as_numpy(value), precision=3, suppress_small=True, threshold=30, edgeitems=2
        )
        text = f"{kind} of shape {tuple(value.shape)}\n{numbers}"
    elif isinstance(value, float | np.floating):
        text = f"{value:.5g}"
    elif isinstance(value, list):
        text = f"[{', '.join(map(shown, value))}]"
    elif isinstance(value, tuple):
        text = f"({', '.join(map(shown, value))})"
    elif isinstance(value, dict):
        text = f"a dictionary with the keys {', '.join(map(repr, value))}"
    elif isinstance(value, np.random.Generator | torch.Generator):
        text = "a seeded random generator"
    else:
        text = repr(value)
    return text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - 1] + "…"
