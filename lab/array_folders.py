"""The one way to cache arrays: written a piece at a time, and read by memory mapping.

A folder appears whole or not at all, so processes that make the same one need no lock.
"""

import json
import shutil
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lab.errors import DataError, quoted
from lab.storage import written_aside


@dataclass(frozen=True)
class ArrayFolder:
    folder: Path
    arrays: dict[str, NDArray[Any]]
    notices: tuple[str, ...]


class ArrayWriter:
    def __init__(self, streams: dict[str, BinaryIO], types: Mapping[str, str]) -> None:
        self._streams, self._types = streams, types
        self.sizes = dict.fromkeys(types, 0)
        self.shapes: dict[str, tuple[int, ...]] = {}  # an array without one is flat
        self.notices: tuple[str, ...] = ()

    def append(self, name: str, values: ArrayLike) -> None:
        array = np.asarray(values, dtype=self._types[name])
        self._streams[name].write(array.ravel().data)
        self.sizes[name] += array.size

    def append_bytes(self, name: str, data: bytes) -> None:
        self.append(name, np.frombuffer(data, dtype=np.uint8))

    def append_ends(self, name: str, start: int, lengths: ArrayLike) -> None:
        """Where each of some pieces ends, given where the first one starts."""
        self.append(name, start + np.cumsum(lengths, dtype=np.int64))


def cached_arrays(
    folder: Path, version: int, types: Mapping[str, str], fill: Callable[[ArrayWriter], None]
) -> ArrayFolder:
    """The arrays in `folder`. If it is missing, damaged or of another version, `fill` makes it."""
    if folder.exists():
        if found := read_arrays(folder, version):
            return found
        shutil.rmtree(folder, ignore_errors=True)
    try:
        with written_aside(folder) as draft:
            _write(draft, version, types, fill)
    except OSError as error:
        raise DataError(
            f"The cache in {quoted(folder.parent, 200)} could not be written ({error.strerror}); "
            "free some space, or move it with TRANSFER_LAB_HOME."
        ) from error
    if found := read_arrays(folder, version):
        return found
    raise DataError(f"The cache {quoted(folder, 200)} is damaged; delete it.")


def read_arrays(folder: Path, version: int) -> ArrayFolder | None:
    try:
        contents = json.loads((folder / "contents.json").read_text(encoding="utf-8"))
        if contents["format"] != version:
            return None
        arrays = {
            name: _mapped(folder / f"{name}.bin", kind, shape)
            for name, (kind, shape) in contents["arrays"].items()
        }
        return ArrayFolder(folder, arrays, tuple(contents["notices"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _mapped(file: Path, kind: str, shape: Any) -> NDArray[Any]:
    if not np.prod(shape):  # an empty file cannot be mapped
        return np.empty(shape, kind)
    return np.asarray(np.memmap(file, kind, "r", shape=shape))


def _write(
    folder: Path, version: int, types: Mapping[str, str], fill: Callable[[ArrayWriter], None]
) -> None:
    folder.mkdir()
    with ExitStack() as stack:
        streams: dict[str, BinaryIO] = {
            name: stack.enter_context((folder / f"{name}.bin").open("wb")) for name in types
        }
        fill(out := ArrayWriter(streams, types))
    arrays = {name: [types[name], out.shapes.get(name, out.sizes[name])] for name in types}
    contents = {"format": version, "arrays": arrays, "notices": out.notices}
    (folder / "contents.json").write_text(json.dumps(contents) + "\n", encoding="utf-8")
