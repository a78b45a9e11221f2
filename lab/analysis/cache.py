"""Slow work that can be stopped and taken up again. The arrays that it makes are cached."""

import contextlib
import os
import threading
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from lab.array_folders import ArrayWriter, cached_arrays, read_arrays
from lab.errors import DataError
from lab.progress import Progress
from lab.storage import cache_entry, fingerprint, remove_folder
from lab.visitors import ANALYSIS_BYTES, is_visitors_own

Arrays = dict[str, NDArray[Any]]
Work = Generator[float | None, None, Arrays]  # yields the share done, and returns the arrays

VERSION = 2  # part of every key, so that another version's entries are never read
MOST_BYTES = 3 * 2**30
_MOST_UNFINISHED = 4

_unfinished: dict[Path, Work] = {}
_turn = threading.Lock()


def run_once(
    key: object,
    start: Callable[[], Work],
    doing: str,
    progress: Progress,
    *,
    private: bool | None = None,
) -> Arrays:
    """Load the arrays stored under `key`, or make them.

    Work that `progress` stops is kept, and the next call goes on from there. Threads that want
    the same arrays take turns at the same work. `private` is as for `cache_entry`.
    """
    folder = _folder(key, private)
    while True:
        with _turn:
            if folder not in _unfinished and (found := read_arrays(folder, VERSION)):
                with contextlib.suppress(OSError):
                    os.utime(folder)  # it has been used
                return found.arrays
            work = _unfinished.pop(folder, None) or start()
            try:
                share = next(work)
            except StopIteration as finished:
                return _stored(folder, finished.value)
            _unfinished[folder] = work
            if len(_unfinished) > _MOST_UNFINISHED:
                del _unfinished[next(iter(_unfinished))]
        progress(doing, share)


def is_stored(key: object, *, private: bool | None = None) -> bool:
    """Whether `run_once` would have nothing to do."""
    return read_arrays(_folder(key, private), VERSION) is not None


def _folder(key: object, private: bool | None) -> Path:
    return cache_entry("analysis", fingerprint(VERSION, key), private=private)


def _stored(folder: Path, arrays: Arrays) -> Arrays:
    def fill(out: ArrayWriter) -> None:
        for name, array in arrays.items():
            out.append(name, array)
            out.shapes[name] = array.shape

    types = {name: array.dtype.str for name, array in arrays.items()}
    with contextlib.suppress(DataError, OSError):  # a full or read-only disk costs only time
        arrays = cached_arrays(folder, VERSION, types, fill).arrays
        _drop_least_used(folder.parent)
    return arrays


def _drop_least_used(root: Path) -> None:
    total, most = 0, ANALYSIS_BYTES if is_visitors_own(root) else MOST_BYTES
    for index, entry in enumerate(sorted(root.iterdir(), key=lambda e: -e.stat().st_mtime)):
        total += sum(file.stat().st_size for file in entry.iterdir())
        if index > 0 and total > most:
            with contextlib.suppress(OSError):  # it is in use, or has gone already
                remove_folder(entry)
