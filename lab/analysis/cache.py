"""Arrays that are slow to make: made once, kept on disk, and shared by memory mapping."""

import contextlib
import os
import shutil
import threading
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.progress import Progress
from lab.storage import cache_entry, fingerprint, written_aside
from lab.visitors import ANALYSIS_BYTES, is_visitors_own

Arrays = dict[str, NDArray[Any]]
Work = Generator[float | None, None, Arrays]  # yields the share done, and returns the arrays

VERSION = 1  # part of every key, so that another version's entries are never read
MOST_BYTES = 3 * 2**30
_MOST_UNFINISHED = 4

_unfinished: dict[Path, Work] = {}
_turn = threading.Lock()


def cached_arrays(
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
    folder = cache_entry("analysis", fingerprint(VERSION, key), private=private)
    while True:
        with _turn:
            if folder not in _unfinished and (arrays := _load(folder)):
                return arrays
            work = _unfinished.pop(folder, None) or start()
            try:
                share = next(work)
            except StopIteration as finished:
                made: Arrays = finished.value
                _store(folder, made)
                return _load(folder) or made
            _unfinished[folder] = work
            if len(_unfinished) > _MOST_UNFINISHED:
                del _unfinished[next(iter(_unfinished))]
        progress(doing, share)


def _load(folder: Path) -> Arrays:
    try:
        names = (folder / "names.txt").read_text().split()
        if set(names) != {file.stem for file in folder.glob("*.npy")}:
            raise EOFError("The list of names is cut short.")
        arrays = {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in names}
    except (OSError, ValueError, EOFError):
        shutil.rmtree(folder, ignore_errors=True)  # absent or damaged: it will be made again
        return {}
    with contextlib.suppress(OSError):
        os.utime(folder)
    return {name: np.asarray(array) for name, array in arrays.items()}


def _store(folder: Path, arrays: Arrays) -> None:
    with contextlib.suppress(OSError):  # a full or read-only disk costs only time
        with written_aside(folder) as draft:
            draft.mkdir()
            for name, array in arrays.items():
                np.save(draft / f"{name}.npy", array, allow_pickle=False)
            (draft / "names.txt").write_text(" ".join(arrays))
        _drop_least_used(folder.parent)


def _drop_least_used(root: Path) -> None:
    total, most = 0, ANALYSIS_BYTES if is_visitors_own(root) else MOST_BYTES
    for index, entry in enumerate(sorted(root.iterdir(), key=lambda e: -e.stat().st_mtime)):
        total += sum(file.stat().st_size for file in entry.iterdir())
        if index > 0 and total > most:
            shutil.rmtree(entry, ignore_errors=True)
