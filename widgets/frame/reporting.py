"""What a view's viewer hears of its work: progress at a steady pace, and errors in plain words."""

import logging
import time
from collections.abc import Callable

from lab.data.notices import for_apps
from lab.errors import MEMORY_ADVICE, LabError, is_out_of_memory, quoted
from lab.progress import Progress, Stopped
from widgets.frame.runners import exiting

_SECONDS_BETWEEN_REPORTS = 0.2


class Pace:
    """Says when a picture that grows is worth sending again. The first time is at once."""

    def __init__(self, seconds: float = _SECONDS_BETWEEN_REPORTS) -> None:
        self._seconds, self._next = seconds, 0.0

    def is_due(self) -> bool:
        if is_due := time.monotonic() >= self._next:
            self._next = time.monotonic() + self._seconds
        return is_due


def throttled(report: Progress, wanted: Callable[[], bool]) -> Progress:
    """A `Progress` that stops work once it is unwanted, and does not flood the browser."""
    last = time.monotonic() - _SECONDS_BETWEEN_REPORTS
    stage = ""

    def progress(doing: str, share: float | None) -> None:
        nonlocal last, stage
        if not wanted() or exiting.is_set():
            raise Stopped
        if time.monotonic() - last >= _SECONDS_BETWEEN_REPORTS or (doing != stage and not share):
            last, stage = time.monotonic(), doing
            report(doing, share)

    return progress


def ran_out_of_memory(error: BaseException | None) -> bool:
    return error is not None and (is_out_of_memory(error) or ran_out_of_memory(error.__cause__))


def leaves_run_whole(error: Exception) -> bool:
    """Memory that runs out while a model is only scored. Training's own error says what it kept."""
    return ran_out_of_memory(error) and not hasattr(error, "kept")


def plain_sentence(error: Exception) -> str:
    if ran_out_of_memory(error):  # a run's own advice is for the command line
        return f"{MEMORY_ADVICE} {getattr(error, 'kept', '')}".rstrip()
    if isinstance(error, LabError):
        return for_apps(str(error))
    logging.getLogger("transfer-lab").error("A view failed", exc_info=error)
    return f"Something went wrong ({type(error).__name__}: {quoted(error, 160)}): try Reset."
