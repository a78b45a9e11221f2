"""The event log: a line that gives the format, then one JSON object for each event."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from lab.storage import written_aside
from lab.training.events import KINDS, Evaluated, Event, Stepped
from lab.training.objective import TrainingError

FORMAT = 1
_MARK = ".transfer-lab"


def as_line(event: Event) -> str:
    return json.dumps({"event": type(event).__name__.lower(), **vars(event)}, default=dict) + "\n"


def write_events(file: Path, events: Iterable[Event]) -> None:
    with written_aside(file) as draft, draft.open("w", encoding="utf-8") as out:
        out.write(json.dumps({"format": FORMAT}) + "\n")
        out.writelines(map(as_line, events))


def append_event(file: Path, event: Event) -> None:
    with file.open("a", encoding="utf-8") as out:
        out.write(as_line(event))


def read_events(file: Path) -> Iterator[Event]:
    """Replay a log. A last line that was cut short, as by a full disk, is passed over."""
    try:
        with file.open("rb") as lines:
            if json.loads(lines.readline())["format"] > FORMAT:
                raise TrainingError(f"{file} is from a newer Transfer Lab: update this one.")
            for line in lines:
                if line.endswith(b"\n"):
                    values = json.loads(line)
                    yield KINDS[values.pop("event")](**values)
    except FileNotFoundError as error:
        raise TrainingError(f"There is no event log {file}: give a run's events.jsonl.") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise TrainingError(f"{file} is damaged: delete it to go on without it.") from error


class Board:
    """The same numbers, for TensorBoard."""

    def __init__(self, folder: Path, step: int) -> None:
        from torch.utils.tensorboard import SummaryWriter

        self.writer = SummaryWriter(str(folder), purge_step=step + 1, filename_suffix=_MARK)

    @staticmethod
    def files_in(folder: Path) -> list[Path]:
        """Those that a run wrote, and not the user's own."""
        return list(folder.glob(f"*{_MARK}"))

    def add(self, event: Event) -> None:
        if isinstance(event, Stepped):
            group, more = "training", {"rate": event.rate, "tokens": event.tokens}
        elif isinstance(event, Evaluated):
            group, more = "held_out", {"perplexity": event.perplexity} if event.perplexity else {}
        else:
            return
        for name, value in {"loss": event.loss, **event.parts, **more}.items():
            self.writer.add_scalar(f"{group}/{name}", value, event.step)

    def close(self) -> None:
        self.writer.close()
