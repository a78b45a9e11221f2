"""A view's data on its way to the browser: JSON, with numpy arrays kept as bytes."""

import base64
import gzip
import json
import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
_TYPED_ARRAYS = {"uint8", "int8", "uint16", "int16", "int32", "uint32", "float32"}


def pack(value: Any) -> Any:
    """Arrays become {"$array": type, "shape": ..., "bytes": ...}; `unpack` in data.js undoes it."""
    if isinstance(value, dict):
        return {key: pack(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [pack(item) for item in value]
    if isinstance(value, np.ndarray):
        if value.dtype.name not in _TYPED_ARRAYS:
            value = value.astype({"f": np.float32, "b": np.uint8}.get(value.dtype.kind, np.int32))
        return {"$array": value.dtype.name, "shape": list(value.shape), "bytes": value.tobytes()}
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def with_each(kind: type[T], change: Callable[[T], Any], value: Any) -> Any:
    """A copy of nested data in which `change` has replaced each key and value of this kind."""
    if isinstance(value, dict):
        return dict(with_each(kind, change, list(value.items())))
    if isinstance(value, list | tuple):
        return [with_each(kind, change, item) for item in value]
    return change(value) if isinstance(value, kind) else value


def to_json(value: Any) -> str:
    """As text that is safe inside a <script> element."""
    text = json.dumps(
        pack(value), separators=(",", ":"), default=lambda raw: base64.b64encode(raw).decode()
    )
    return text.replace("<", "\\u003c")


def from_json(text: str | bytes) -> Any:
    def array(found: dict[str, Any]) -> Any:
        if "$array" not in found:
            return found
        flat = np.frombuffer(base64.b64decode(found["bytes"]), dtype=found["$array"])
        return flat.reshape(found["shape"])

    return json.loads(text, object_hook=array)


def to_gzipped_json(value: Any, level: int = 9) -> bytes:
    """It holds no time, so the same value always gives the same bytes."""
    return gzip.compress(to_json(value).encode(), compresslevel=level, mtime=0)


def from_gzipped_json(content: bytes) -> Any:
    return from_json(gzip.decompress(content))


def shortened(values: NDArray[np.float32], bits: int = 12) -> NDArray[np.float32]:
    """To about four digits, which halves what they take once they are compressed."""
    fractions, exponents = np.frexp(values)
    rounded = np.round(fractions * 2**bits) / 2**bits
    return np.asarray(np.ldexp(rounded, exponents), dtype=np.float32)
