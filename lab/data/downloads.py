"""A data set's files from the web, kept in the cache."""

from pathlib import Path
from urllib.parse import urlsplit

from lab import downloads
from lab.errors import DataError, quoted
from lab.progress import Progress, silent


class Unreachable(DataError):
    """The host did not deliver. The message is a clause, to which the caller adds what to do."""


def download(url: str, name: str, progress: Progress = silent) -> Path:
    try:
        return downloads.download(url, downloads.cached_path(url), name, progress)
    except downloads.DownloadError as error:
        raise Unreachable(
            f"{quoted(name)} is not on this computer and could not be downloaded from "
            f"{urlsplit(url).hostname} ({error})"
        ) from error
