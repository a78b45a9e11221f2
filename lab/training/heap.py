"""Keeping a step's memory for the next step, and giving it back once the work is over.

glibc hands every large array back to the system, which then has to clear fresh pages for the next
one. At BERT-base's size, that is a tenth of a step's time.
"""

import ctypes
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # mallopt's names for its settings
_KEEPING = {_MMAP_MAX: 0, _TRIM_THRESHOLD: -1}
# Where glibc's own thresholds settle once a program has used large arrays.
_USUAL = {_MMAP_MAX: 65_536, _MMAP_THRESHOLD: 2**25, _TRIM_THRESHOLD: 2**26}
# On other systems, `libc_ver` would search Python's own file, each time that a view starts.
_HAS_GLIBC = sys.platform == "linux" and platform.libc_ver()[0] == "glibc"
_lock, _runs = threading.RLock(), 0


@contextmanager
def keeping_freed_memory(wanted: bool) -> Iterator[None]:
    """The last run to end gives the memory back."""
    if not (wanted and _HAS_GLIBC):
        yield
        return
    _count(+1)
    try:
        yield
    finally:
        _count(-1)


def _count(change: int) -> None:
    global _runs
    with _lock:
        _runs += change
        for setting, value in (_KEEPING if _runs else _USUAL).items():
            ctypes.CDLL(None).mallopt(setting, value)
        if not _runs:
            give_back_memory()


def give_back_memory() -> None:
    """glibc keeps what tensors have freed, and more of it the more their shapes vary."""
    if _HAS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
