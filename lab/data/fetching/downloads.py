"""A data set's files from the web, kept in the cache."""

from pathlib import Path
from urllib.parse import urlsplit

from lab import downloads
from lab.errors import DataError, quoted
from lab.progress import Progress, silent
from lab.storage import is_cut_short, is_whole, seal


class Unreachable(DataError):
    """The host did not deliver. The message is a clause, to which the caller adds what to do."""


def download(url: str, name: str, progress: Progress = silent) -> Path:
    target = downloads.cached_path(url)
    if is_cut_short(target.parent):  # a table would still be read
        target.unlink(missing_ok=True)
    try:
        downloads.download(url, target, name, progress)
    except downloads.DownloadError as error:
        raise Unreachable(
            f"{quoted(name)} is not on this computer and could not be downloaded from "
            f"{urlsplit(url).hostname} ({error})"
        ) from error
    if not is_whole(target.parent):
        seal(target.parent)
    return target
