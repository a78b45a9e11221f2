"""Arguments and results as JSON, and back. Reading one never runs code."""

from typing import Any

import numpy as np
import torch

from lab.errors import LabError

_GENERATORS = {
    kind.__name__: kind for kind in (np.random.PCG64, np.random.MT19937, np.random.Philox)
}
_DTYPES = {str(each): each for each in vars(torch).values() if isinstance(each, torch.dtype)}


def as_json(value: Any) -> Any:
    """What JSON lacks becomes an object whose "kind" says what it was."""
    match value:
        case np.generic() if value.dtype.kind in "biufU":
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case list() | range():
            return [as_json(each) for each in value]
        case tuple():
            return {"kind": "tuple", "value": as_json(list(value))}
        case set() | frozenset():
            return {"kind": "set", "value": as_json(sorted(value, key=repr))}
        case dict():
            return {"kind": "dict", "value": as_json([list(pair) for pair in value.items()])}
        case np.ndarray() if value.dtype.kind in "biufU":
            return _numbers("array", value)
        case torch.Tensor() if not value.is_complex():
            return _numbers("tensor", value)
        case np.random.Generator() if type(value.bit_generator) in _GENERATORS.values():
            return {"kind": "rng", "value": as_json(value.bit_generator.state)}
        case torch.Generator():
            return {"kind": "torch rng", "value": value.get_state().numpy().tobytes().hex()}
    raise LabError(
        f"A {type(value).__name__} cannot be stored as data. Let the cases and the results hold "
        "numbers, texts, lists, arrays, tensors and generators, and build the rest in a measure."
    )


def _numbers(kind: str, value: Any) -> dict[str, Any]:
    flat = value.flatten().tolist()
    return {"kind": kind, "dtype": str(value.dtype), "shape": list(value.shape), "value": flat}


def from_json(stored: Any) -> Any:
    match stored:
        case list():
            return [from_json(each) for each in stored]
        case {"kind": "tuple", "value": value}:
            return tuple(from_json(value))
        case {"kind": "set", "value": value}:
            return set(from_json(value))
        case {"kind": "dict", "value": value}:
            return dict(from_json(value))
        case {"kind": "array", "dtype": dtype, "shape": shape, "value": value}:
            return np.array(value, dtype).reshape(shape)
        case {"kind": "tensor", "dtype": dtype, "shape": shape, "value": value}:
            return torch.tensor(value, dtype=_DTYPES[dtype]).reshape(shape)
        case {"kind": "rng", "value": value}:
            state = from_json(value)
            bits = _GENERATORS[state["bit_generator"]]()
            bits.state = state
            return np.random.Generator(bits)
        case {"kind": "torch rng", "value": value}:
            state = torch.frombuffer(bytearray.fromhex(value), dtype=torch.uint8)
            return torch.Generator().set_state(state)
        case dict():
            raise ValueError("a value of an unknown kind")
    return stored
