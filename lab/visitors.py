"""Whether this process works for a visitor to a shared server, and a visitor's caps."""

import os
from contextvars import ContextVar
from pathlib import Path

from lab.errors import LabError, quoted

VARIABLE = "TRANSFER_LAB_VISITOR"  # the server sets it to the visitor's own folder

is_owners_download: ContextVar[bool] = ContextVar("is_owners_download", default=False)
"""A shared server's process has a visitor's rights, except on the thread of its own download."""

UPLOAD_BYTES = 10 * 10**6
UNPACKED_BYTES = 100 * 10**6
UPLOADS = 30
KEPT_BYTES = 300 * 10**6  # uploads and runs together
ANALYSIS_BYTES = 400 * 10**6  # of vectors made from those; the least used make way
TRAINING_SECONDS = 180
TRAINED_PARAMETERS = 20 * 10**6


class NotForVisitors(LabError):
    """What a shared server does not allow, or has no room for just now."""


def visitor_folder() -> Path | None:
    return Path(folder) if (folder := os.environ.get(VARIABLE)) else None


def is_visitors_own(name: str | os.PathLike[str]) -> bool:
    """Whether a file, or a model by its name, lies in the visitor's folder."""
    folder = visitor_folder()
    return folder is not None and f"{folder}{os.sep}" in os.fspath(name)


def visitor_has_files() -> bool:
    folder = visitor_folder()
    return folder is not None and any((folder / name).exists() for name in ("uploads", "runs"))


def check_may_download(name: str) -> None:
    if visitor_folder() and not is_owners_download.get():
        raise NotForVisitors(
            f"This shared server does not have {quoted(name)}: choose from its menus."
        )
