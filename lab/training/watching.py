"""Following a run from a terminal or a notebook: a progress bar, and a gentle Ctrl-C."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from lab.progress import is_watched
from lab.training.events import Evaluated, Event, Finished, Noted, Started, Stepped

_SECONDS_BETWEEN_LINES = 30


def speaks(quiet: bool) -> bool:
    """Of several processes, only the first does."""
    return not quiet and os.environ.get("RANK", "0") == "0"


def follow(events: Callable[[Callable[[], bool]], Iterable[Event]], quiet: bool) -> None:
    """Train to the end, or until an interruption."""
    with interruptions() as stop:
        if speaks(quiet):
            show(events(stop))
        else:
            deque(events(stop), maxlen=0)


def show(events: Iterable[Event]) -> None:
    """Print them on standard error. A file gets a line now and then, in place of the bar."""
    from tqdm import tqdm

    is_live, last = is_watched(), time.monotonic()
    layout = "{percentage:3.0f}% |{bar}| {desc}"
    with tqdm(total=1, bar_format=layout, miniters=0, leave=False, disable=not is_live) as bar:
        for event in events:
            if isinstance(event, Stepped) and is_live:
                bar.set_description_str(describe(event), refresh=False)
                bar.total = event.steps
                bar.update(event.step - bar.n)
            elif isinstance(event, Stepped) and time.monotonic() < last + _SECONDS_BETWEEN_LINES:
                continue
            elif line := describe(event):
                bar.write(line, file=sys.stderr)
                last = time.monotonic()


def describe(event: Event) -> str:
    match event:
        case Noted():
            return "Note: " + "".join(c if c.isprintable() else "?" for c in event.text)
        case Started():
            line = f"Resuming at step {event.step:,}:" if event.step else "Training"
            line += f" a model of {event.parameters:,} parameters"
            line += f" on {event.device} in {event.precision}"
            line += f", in {event.processes} processes" * (event.processes > 1)
            return line + f", accumulating {event.accumulate} slices" * (event.accumulate > 1)
        case Stepped():
            left = _duration(event.seconds / event.step * (event.steps - event.step))
            return (
                f"step {event.step:,}/{event.steps:,}, loss {event.loss:.3f}, "
                f"{event.tokens / event.seconds:,.0f} tokens/s, {left} left"
            )
        case Evaluated() if event.parts:
            line = f"Step {event.step:,}: held-out loss {event.loss:.3f}"
            if len(event.parts) > 1:
                line += f" ({', '.join(f'{n} {value:.3f}' for n, value in event.parts.items())})"
            if event.perplexity is not None:
                line += (
                    f", perplexity {event.perplexity:{',.1f' if event.perplexity < 1e9 else '.2g'}}"
                )
            return line
        case Finished():
            speed = event.tokens / max(event.seconds, 1e-9)
            return (
                f"{'Stopped' if event.stopped else 'Finished'} at step {event.step:,}: "
                f"{event.tokens:,} tokens in {_duration(event.seconds)}, {speed:,.0f} tokens/s"
            )
    return ""


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


@contextmanager
def interruptions() -> Iterator[Callable[[], bool]]:
    """Yield whether Ctrl-C or SIGTERM has come, and pass it on only afterwards, so that a step
    can be finished and saved. A second Ctrl-C acts at once."""
    caught: dict[int, float] = {}  # when each kind first came
    before: dict[int, Any] = {}

    def note(number: int, _: object) -> None:
        since = time.monotonic() - caught.setdefault(number, time.monotonic())
        if number == signal.SIGINT and since > 0.5:  # torchrun repeats one at once
            raise KeyboardInterrupt

    if threading.current_thread() is threading.main_thread():
        before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield lambda: bool(caught)
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
    if signal.SIGINT in caught:
        raise KeyboardInterrupt
    if caught:
        signal.raise_signal(signal.SIGTERM)
