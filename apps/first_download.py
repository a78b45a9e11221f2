"""The server's download of the models that the apps open on. Nothing waits for it."""

import threading
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from lab.data.notices import listed
from lab.downloads import is_offline
from lab.errors import LabError
from lab.progress import Progress, Stopped, progress_bar
from lab.visitors import is_owners_download
from lab.weights.released import download, is_downloaded
from widgets.frame.registry import BERT, BERT_TINY, GPT_2, SUGGESTED, label

MODELS = (BERT, BERT_TINY, GPT_2)  # in the order in which they are missed
_SECONDS_BETWEEN_TRIES = 30.0

State = Literal["running", "stopped", "failed", "offline", "done"]


class FirstDownload:
    def __init__(self) -> None:
        self._models = _absent()
        self._state: State = "offline" if is_offline() else "stopped"
        self._share = 0.0  # of the model that is on its way
        self._error = ""
        self._thread: threading.Thread | None = None
        self._pressed = threading.Event()  # ends the wait between two tries

    def start(self) -> None:
        """It goes on from where it was stopped, also by an earlier server."""
        if self._state in ("running", "offline") or not (absent := _absent()):
            return
        earlier, self._state = self._thread, "running"
        self._thread = threading.Thread(target=self._run, args=[earlier], daemon=True)
        print(
            f"Downloading {listed(map(label, absent))} in the background "
            f"({_megabytes(absent):,} MB). Until then the apps show recordings.\n"
            "Stop it on any page, or start the server with --offline.",
            flush=True,
        )
        self._pressed.set()
        self._thread.start()

    def stop(self) -> None:
        if self._state == "running":
            self._state = "stopped"
            print("The download is stopped. What has come so far is kept.", flush=True)

    def described(self) -> dict[str, Any]:
        """For the pages."""
        absent = _absent()
        whole = _megabytes(self._models)
        left = _megabytes(absent) - self._share * _megabytes(absent[:1])
        return {
            "state": self._state if absent else "done",
            "isOffline": self._state == "offline",
            "models": absent,
            "called": listed(map(label, absent)),
            "megabytes": whole,
            "share": max(0.0, 1 - left / whole) if whole else 1.0,
            "error": self._error,
        }

    def _run(self, earlier: threading.Thread | None) -> None:
        if earlier:
            earlier.join()
        self._pressed.clear()
        is_owners_download.set(True)
        with suppress(Stopped):
            while not self._fetch():  # a lecture hall's network comes and goes
                self._pressed.wait(_SECONDS_BETWEEN_TRIES)
                self._check_is_wanted()

    def _fetch(self) -> bool:
        try:
            for name in _absent():
                with progress_bar() as bar:
                    download(name, partial(self._report, bar))
                self._share = 0.0
                print(f"{label(name)} is ready.", flush=True)
        except LabError as error:
            self._check_is_wanted()
            if self._state != "failed":
                print(f"{error}\nUntil that works, the apps show recordings.", flush=True)
            self._state, self._error = "failed", str(error)
            return False
        return True

    def _report(self, bar: Progress, doing: str, share: float | None) -> None:
        self._check_is_wanted()
        if share is not None:
            if self._state == "failed" and share > self._share:
                self._state = "running"
            self._share = share
            bar(doing, share)

    def _check_is_wanted(self) -> None:
        if self._state == "stopped" or self._thread is not threading.current_thread():
            raise Stopped


def _absent() -> list[str]:
    return [name for name in MODELS if not is_downloaded(name)]


def _megabytes(names: list[str]) -> int:
    return sum(SUGGESTED[name][1] for name in names)
