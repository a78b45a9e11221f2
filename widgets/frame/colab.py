"""What a widget needs in order to work in Google Colab. Anywhere else, it changes nothing.

Colab does not deliver what a thread sends once the cell has ended, and all our work is on threads.
So their messages are held, until `collecting.js` asks the main thread for them. Colab also drops
the buffers of a widget that is opened later, so arrays travel as text.
"""

import base64
import sys
import threading
import uuid
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import anywidget

from widgets.frame.packing import with_each
from widgets.frame.runners import is_any_working

_held: dict[Hashable, Callable[[], None]] = {}
_lock = threading.Lock()


def is_host() -> bool:
    return "google.colab.output" in sys.modules


def _must_hold() -> bool:
    return is_host() and threading.current_thread() is not threading.main_thread()


def _hold(key: Hashable, send: Callable[[], None]) -> None:
    """It replaces what is held under the same key, so an unwatched view piles up nothing."""
    with _lock:
        _held.pop(key, None)
        _held[key] = send


def _release() -> None:
    with _lock:
        sends = list(_held.values())
        _held.clear()
    for send in sends:
        send()


class ColabWidget(anywidget.AnyWidget):
    @property
    def model_id(self) -> str:
        """It is known before a held widget has opened."""
        return str(self._model_id)

    def open(self) -> None:
        self._model_id: str | None = self._model_id or uuid.uuid4().hex
        if _must_hold():
            _hold(object(), super().open)
            _hold(object(), self.send_state)  # its thread may change it while it opens
        else:
            super().open()

    def get_state(self, *arguments: Any, **options: Any) -> Any:
        state = super().get_state(*arguments, **options)
        if not is_host():
            return state
        return with_each(bytes, lambda raw: base64.b64encode(raw).decode(), state)

    def _send(self, msg: dict[str, Any], buffers: Any = None) -> None:
        if self.comm is None:  # it will open with its whole state
            return
        send = partial(super()._send, msg, buffers)
        if _must_hold():
            _hold((self.model_id, *sorted(msg["state"])) if "state" in msg else object(), send)
        else:
            _release()
            send()

    def _hand_over(self) -> None:
        """Send all that is held, and say whether more may come."""
        answer = {"collected": True, "more": is_any_working()}
        _release()
        super()._send({"method": "custom", "content": answer})
