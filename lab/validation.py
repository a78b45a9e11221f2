"""A setting's value, checked by msgspec against its type and limits, and refused in plain words."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec

from lab.errors import LabError, quoted

_NOUNS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a text",
    type(None): "null",
}


@dataclass(frozen=True)
class Limits:
    """They hold for a str, int or float, and for a tuple of any length of one of those."""

    low: float = -math.inf
    high: float = math.inf
    longest: int | None = None  # characters of a text
    most: int | None = None  # entries of a tuple
    largest: int = 2**63  # the size from which a number is too large to store


def validated(value: Any, kind: Any, called: str, limits: Limits, error: type[LabError]) -> Any:
    """`value` as the type `kind`. A list may stand for a tuple, and an int for a float."""
    try:
        return msgspec.convert(_plain(value, limits.largest), _within(kind, limits))
    except ValueError:
        pass
    if _is_list(kind) and isinstance(value, list | tuple):
        if limits.most is not None and len(value) > limits.most:
            raise error(
                f"The {called} has {len(value):,} entries: keep to {limits.most:,} or fewer."
            )
        for entry in value:  # the one at fault raises
            validated(entry, get_args(kind)[0], called, limits, error)
    raise error(f"The {called} {_fault(value, kind, limits)}.")


def _plain(value: Any, largest: int) -> Any:
    """In Python's own types, which msgspec takes and NumPy's scalars are not."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, list | tuple):
        return [_plain(entry, largest) for entry in value]
    if _size(value) < largest:
        return int(value) if isinstance(value, Integral) else float(value)
    raise ValueError(type(value))


def _size(value: Any) -> Any:
    """NaN for what is no number, so that it fails every comparison, as NaN itself does."""
    return abs(value) if isinstance(value, Real) else math.nan


def _is_list(kind: Any) -> bool:
    return get_origin(kind) is tuple and get_args(kind)[-1] is Ellipsis


def _within(kind: Any, limits: Limits) -> Any:
    """The type with its limits, as msgspec reads them."""
    if _is_list(kind):
        entry = _within(get_args(kind)[0], limits)
        return Annotated[tuple[entry, ...], msgspec.Meta(max_length=limits.most)]  # type: ignore[valid-type]
    if kind is str and limits.longest is not None:
        no_surrogates = r"\A[^\ud800-\udfff]*\Z"
        return Annotated[str, msgspec.Meta(max_length=limits.longest, pattern=no_surrogates)]
    if kind in (int, float):
        low, high = (None if math.isinf(end) else end for end in (limits.low, limits.high))
        return Annotated[kind, msgspec.Meta(ge=low, le=high)]
    return kind


def _fault(value: Any, kind: Any, limits: Limits) -> str:
    if kind is str and isinstance(value, str):
        if limits.longest is not None and len(value) > limits.longest:
            return f"has {len(value):,} characters: shorten it to {limits.longest:,} or fewer"
        return "holds a damaged character: type it again"
    if kind in (int, float) and _size(value) >= limits.largest:
        return f"is {quoted(value)}, which is too large: give {_wanted(kind, limits)}"
    return f"is {quoted(value)}, but must be {_wanted(kind, limits)}"


def _wanted(kind: Any, limits: Limits) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Literal:
        return "one of " + ", ".join(str(part) or "“”" for part in parts)
    if origin is tuple:
        count = "" if _is_list(kind) else f" of {len(parts)}"
        return f"a list{count}, each {_wanted(parts[0], limits)}"
    if origin:
        return " or ".join(_wanted(part, limits) for part in parts)
    if kind in (int, float) and limits.high < math.inf:
        return f"{_NOUNS[kind]} from {limits.low:,.15g} to {limits.high:,.15g}"
    if kind in (int, float) and limits.low > -math.inf:
        return f"{_NOUNS[kind]} from {limits.low:,.15g} up"
    return _NOUNS[kind]
