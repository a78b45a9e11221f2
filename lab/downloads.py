"""The one way in which models and data sets come from the web: with progress, Stop and resuming.

Requests go through huggingface_hub's session, so that proxies and certificates work as they do
there. Its own downloader is not used: it throws a broken download away, retries for minutes with
no network, and cannot be stopped while its Xet client runs. Nor is pooch, which starts a
broken download again from its first byte.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from lab.errors import LabError
from lab.progress import Progress, silent
from lab.storage import cache_folder, fingerprint, patiently
from lab.visitors import check_may_download

ANSWER_SECONDS = 10.0
SILENCE_SECONDS = 15.0
MOST_BYTES = 20 * 10**9
_BLOCK_SECONDS = 0.1

_Answer = TypeVar("_Answer")


class DownloadError(LabError):
    """The message is a clause that gives the cause. The caller adds what to do."""

    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


def hub_address() -> str:
    return os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")


def is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")


def cached_path(url: str) -> Path:
    name = unquote(urlsplit(url).path).replace("\\", "/").rpartition("/")[2]
    return cache_folder("downloads") / fingerprint(url) / name


def download(
    url: str,
    target: Path,
    name: str,
    progress: Progress = silent,
    *,
    aside: Path | None = None,
    is_intact: Callable[[Path], bool] = lambda _: True,
) -> Path:
    """`target` appears whole or not at all. What has come so far waits in the folder `aside`.

    A process that wants a file which another is fetching waits, and shows that one's progress.
    """
    if target.is_file():
        return target
    check_may_download(name)
    part = _Part((aside or target.parent) / f".{fingerprint(url)}.incomplete", name, progress)
    with _in_plain_words(), part.locked():
        if not target.is_file():
            _fetch(url, part)
            if not is_intact(part.file):
                part.discard()
                raise DownloadError("it is not the file that was published")
            target.parent.mkdir(parents=True, exist_ok=True)
            patiently(part.file.replace, target)
            part.discard()
    return target


def promptly(
    ask: Callable[[], _Answer], waiting: Callable[[], None], seconds: float | None = None
) -> _Answer:
    """The answer to a request, or TimeoutError. A client's own limit is not enough: it leaves
    out the name lookup, starts again for each address of the host, and cannot be stopped."""
    answer: Future[_Answer] = Future()

    def run() -> None:
        try:
            answer.set_result(ask())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    deadline = time.monotonic() + (seconds or ANSWER_SECONDS)
    while wait([answer], timeout=0.2).not_done and time.monotonic() < deadline:
        waiting()
    return answer.result(timeout=0)


class _Part:
    """The start of a file. A note beside it holds the whole file's size and version."""

    def __init__(self, file: Path, name: str, progress: Progress) -> None:
        self.file, self._note = file, file.with_suffix(".note")
        self._name, self._progress = name, progress

    @property
    def size(self) -> int:
        with suppress(FileNotFoundError):
            return self.file.stat().st_size
        return 0

    @property
    def whole(self) -> tuple[int, str]:
        with suppress(FileNotFoundError, ValueError):
            size, version = self._note.read_text(encoding="utf-8").split("\n")
            return int(size), version
        return 0, ""

    def begin(self, size: int, version: str) -> None:
        self.file.write_bytes(b"")
        self._note.write_text(f"{size}\n{version}", encoding="utf-8")

    def discard(self) -> None:
        patiently(self.file.unlink, missing_ok=True)
        patiently(self._note.unlink, missing_ok=True)

    def report(self) -> None:
        total = self.whole[0]
        megabytes = f" ({total / 1e6:,.0f} MB)" if total > 1e6 else ""
        self._progress(f"Downloading {self._name}{megabytes}", self.size / total if total else None)

    @contextmanager
    def locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        self.file.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.file.with_suffix(".lock"), timeout=0.2)
        while not lock.is_locked:
            self.report()
            with suppress(Timeout):
                lock.acquire()
        try:
            yield
        finally:
            lock.release()


def _fetch(url: str, part: _Part) -> None:
    """A connection that breaks is opened again, for as long as each one brings something new."""
    from httpx2 import TransportError

    is_whole = 0 < part.size == part.whole[0]
    while not is_whole:
        before = part.size
        try:
            is_whole = _fetch_the_rest(url, part)
        except (TransportError, TimeoutError):
            if part.size <= before:
                raise


def _fetch_the_rest(url: str, part: _Part) -> bool:
    """False if the file may have changed since its start was fetched, which is then dropped."""
    rest = {"Range": f"bytes={part.size}-"} if part.size else {}
    with closing(_request(url, rest, part)) as response:
        version = response.headers.get("ETag") or response.headers.get("Last-Modified", "")
        if not (rest and response.status_code in (206, 416)):
            response.raise_for_status()
            if response.headers.get("Content-Type", "").startswith("text/html"):
                raise DownloadError("a web page came, as from a network that wants a login")
            is_packed = "Content-Encoding" in response.headers
            part.begin(0 if is_packed else int(response.headers.get("Content-Length", 0)), version)
        elif response.status_code == 416 or not version or version != part.whole[1]:
            part.discard()
            return False
        _append(response.iter_bytes(), part)
    return True


def _request(url: str, headers: dict[str, str], part: _Part) -> Any:
    from huggingface_hub import get_session
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    if url.startswith(hub_address() + "/") and "/resolve/" in url:  # only it gets the user's token
        headers = headers | build_hf_headers()
    headers = headers | {"Accept-Encoding": "identity"}  # so that a range counts the file's bytes
    session = get_session()
    request = session.build_request("GET", url, headers=headers, timeout=SILENCE_SECONDS)
    return promptly(partial(session.send, request, stream=True, follow_redirects=True), part.report)


def _append(blocks: Iterator[bytes], part: _Part) -> None:
    arrived: list[bytes] = []

    def receive() -> bool:
        """For a moment, on another thread. Gives whether there is more."""
        end = time.monotonic() + _BLOCK_SECONDS
        for block in blocks:
            arrived.append(block)
            if time.monotonic() > end:
                return True
        return False

    def keep() -> None:
        with part.file.open("ab") as output:
            while arrived:
                output.write(arrived.pop(0))
        part.report()

    has_more = True
    while has_more:
        if max(part.whole[0], part.size) > MOST_BYTES:
            part.discard()
            raise DownloadError(f"it is larger than the limit of {MOST_BYTES / 10**9:g} GB")
        try:
            has_more = promptly(receive, keep, SILENCE_SECONDS)
        finally:
            keep()


@contextmanager
def _in_plain_words() -> Iterator[None]:
    from httpx2 import HTTPError
    from huggingface_hub.errors import OfflineModeIsEnabled

    try:
        if is_offline():
            raise OfflineModeIsEnabled
        yield
    except OfflineModeIsEnabled:
        raise DownloadError("offline mode is on") from None
    except (HTTPError, TimeoutError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        raise DownloadError(f"error {status}" if status else "no connection", status) from error
    except OSError as error:
        raise DownloadError(f"it could not be saved: {error.strerror}") from error
