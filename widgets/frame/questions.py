"""The front end's questions (`page.ask`). Each is answered on its own, and can be withdrawn."""

from collections.abc import Callable, Mapping
from typing import Any

from lab.progress import Progress, Stopped
from widgets.frame.reporting import plain_sentence, throttled
from widgets.frame.runners import Runner, exiting

Answer = Callable[[Any, Progress], Any]  # gives JSON or bytes


class Questions:
    def __init__(self, runner: Runner, send: Callable[..., None]) -> None:
        self._runner, self._send = runner, send
        self._open: set[str] = set()

    def ask(self, ticket: str, answer: Answer, arguments: Any) -> None:
        self._open.add(ticket)
        self._runner.submit(lambda: self._answer(ticket, answer, arguments), f"ask {ticket}")

    def forget(self, ticket: str) -> None:
        self._open.discard(ticket)

    def _answer(self, ticket: str, answer: Answer, arguments: Any) -> None:
        def reply(content: Mapping[str, Any], buffers: list[bytes] | None = None) -> None:
            if not exiting.is_set():  # by then zmq has closed, and would print tracebacks
                self._send({"id": ticket, **content}, buffers)

        progress = throttled(
            lambda doing, share: reply({"doing": doing, "share": share}),
            wanted=lambda: ticket in self._open,
        )
        try:
            found = answer(arguments, progress)
            if isinstance(found, bytes):
                reply({}, [found])
            else:
                reply({"answer": found})
        except Stopped:
            pass
        except Exception as error:
            reply({"error": plain_sentence(error)})
        self.forget(ticket)
