"""How long work reports on itself, and how it is stopped."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lab.errors import harmless

Progress = Callable[[str, float | None], None]
"""Called often with what is being done and the share finished, or None if that is unknown.

The caller stops the work by raising `Stopped` from it.
"""


class Stopped(BaseException):
    """The work is no longer wanted. Like KeyboardInterrupt, it passes `except Exception`."""


def silent(doing: str, share: float | None) -> None:
    """The `Progress` of a caller who is not watching."""


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook, where a bar can be drawn over itself."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A `Progress` that draws one bar for each stage on standard error. "" is no stage."""
    from tqdm import tqdm

    bars: dict[str, tqdm] = {}
    pace = {"delay": 1, "mininterval": 0.1 if is_watched() else 10}  # a log keeps every drawing

    def report(doing: str, share: float | None) -> None:
        if not doing:
            close()
            return
        if doing not in bars:
            close()
            layout = "{desc}: {percentage:3.0f}% |{bar}| {elapsed}<{remaining}"
            bars[doing] = tqdm(
                desc=harmless(doing), total=1.0, bar_format=layout, leave=False, **pace
            )
        if share is not None:
            bars[doing].update(min(share, 1.0) - bars[doing].n)

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    try:
        yield report
    finally:
        close()
