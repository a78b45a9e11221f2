"""A picture as its difference from an earlier one. `amended` in data.js puts the two together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from widgets.frame.packing import to_json

Amendment = dict[str, Any]

_MOST_CHARACTERS = 100_000


def small_amendment(old: Any, new: Any) -> Amendment | None:
    """None if the new picture might as well be sent whole."""
    found = _difference(old, new) or {"parts": {}}
    return found if len(to_json(found)) <= _MOST_CHARACTERS else None


def _difference(old: Any, new: Any) -> Amendment | None:
    if old is new:
        return None
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() <= new.keys():
        parts = {key: {"with": new[key]} for key in new.keys() - old.keys()}
        parts |= {key: found for key in old if (found := _difference(old[key], new[key]))}
        return {"parts": parts} if parts else None
    if isinstance(old, list) and isinstance(new, list) and len(old) <= len(new):
        pairs = enumerate(zip(old, new, strict=False))
        parts = {
            str(at): found for at, (a, b) in pairs if a is not b and (found := _difference(a, b))
        }
        return {"parts": parts, "more": new[len(old) :]} if parts or new[len(old) :] else None
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray) and _has_grown(old, new):
        differs = np.ones(new.shape, dtype=bool)
        differs[:, : old.shape[1]] = old != new[:, : old.shape[1]]
        return {"shape": new.shape, "at": np.flatnonzero(differs), "values": new[differs]}
    is_same = type(old) is type(new) and isinstance(new, str | int | float) and old == new
    return None if is_same else {"with": new}


def _has_grown(old: NDArray[Any], new: NDArray[Any]) -> bool:
    """Along its second axis alone, or not at all."""
    return (
        old.ndim == new.ndim > 1
        and (old.dtype, len(old), old.shape[2:]) == (new.dtype, len(new), new.shape[2:])
        and old.shape[1] <= new.shape[1]
    )
