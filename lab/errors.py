"""The errors that a user can cause. Each message is one plain sentence that says what to do."""

import re
from collections.abc import Collection
from difflib import get_close_matches

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

MEMORY_ADVICE = (
    "There is not enough memory: choose a smaller model or less text, or close other pages and "
    "programs. If it is the GPU that is full, the device cpu may have room."
)


class LabError(Exception):
    """Base of every error that a user can cause."""

    def __str__(self) -> str:
        return harmless(super().__str__())


class TextError(LabError):
    """A text that cannot be read: empty, too long, or without the word asked for."""


class ModelError(LabError):
    """A model that cannot be found or loaded, or that lacks what was asked of it."""


class DataError(LabError):
    """A file or data set that cannot be found or read."""


def is_out_of_memory(error: BaseException | None) -> bool:
    """torch words it differently on each device, and for each library that it calls."""
    signs = ("out of memory", "can't allocate memory", "not enough memory", "_alloc_failed")
    is_torchs = isinstance(error, RuntimeError) and any(s in str(error).lower() for s in signs)
    return is_torchs or isinstance(error, MemoryError)


def harmless(text: str) -> str:
    """A message names files and columns, and a terminal would obey their control characters."""
    return _CONTROL.sub("\ufffd", text)


def quoted(text: object, limit: int = 60) -> str:
    """A user's text as it appears in a message: in quotes, on one line, and short."""
    line = " ".join(str(text)[: limit * 4].split())
    line = harmless(line.encode(errors="replace").decode())
    return f"“{line}”" if len(line) <= limit else f"“{line[: limit - 1]}…”"


def no_such_setting(name: object, known: Collection[str], others: Collection[str] = ()) -> str:
    """The message for a misspelt name. `others` may be suggested, but are not listed."""
    near = get_close_matches(str(name)[:100], [*known, *others], 1)
    advice = f"write {near[0]}, or " if near else ""
    return f"There is no setting {quoted(name)}: {advice}choose from {', '.join(known)}."
