"""Run every check within five minutes, and write the report line by line."""

import time
from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path

from apps.proof.report import about, about_the_computer, without_private
from apps.proof.worker import Failed, Worker
from lab.errors import LabError

MOST_SECONDS, MOST_SECONDS_A_CHECK = 285, 90
_TITLE = "Transfer Lab: the proof of a device"


def prove(
    device: str | None,
    report: Path,
    *,
    only: Collection[str] = (),
    prepare: Callable[[], None] | None = None,
) -> None:
    """It raises at the end unless every check has passed. `only` names some of the checks."""
    began, faults = time.monotonic(), 0
    _begin(report)

    def say(line: str) -> None:
        print(line, flush=True)
        with report.open("a", encoding="utf-8") as file:
            print(line, file=file)

    with closing(Worker(prepare)) as worker:
        try:
            device, head = worker.run(about, device, seconds=MOST_SECONDS_A_CHECK)
            names = only or worker.run(_names, seconds=MOST_SECONDS_A_CHECK)
        except Failed as error:
            say("\n".join(about_the_computer()))
            say(f"fault Device: {without_private(str(error))}")
            raise LabError(f"The device could not be started. The report is {report}.") from None
        say("\n".join(head))
        for name in names:
            start = time.monotonic()
            try:
                if (seconds := min(MOST_SECONDS_A_CHECK, began + MOST_SECONDS - start)) < 1:
                    raise Failed("it was not run, as the five minutes were over")
                state, found = "ok", worker.run(_check, name, device, seconds=seconds)
            except Failed as error:
                state, found, faults = "fault", without_private(str(error)), faults + 1
            say(f"{state:<6}{name}: {found} ({time.monotonic() - start:.1f} s)")
    say(f"{len(names) - faults} of {len(names)} passed, in {time.monotonic() - began:.0f} s.")
    if faults:
        raise LabError(f"{faults} of the checks found a fault: please send us {report}.")
    print(f"The report is {report}.")


def _begin(report: Path) -> None:
    try:
        if report.is_file() and report.read_bytes()[: len(_TITLE)] not in (b"", _TITLE.encode()):
            raise LabError(f"{report} holds something else: name another file with --report.")
        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_text(f"{_TITLE}\n", encoding="utf-8")
    except OSError as error:
        raise LabError(
            f"{report} cannot be written ({error.strerror}): name another file with --report."
        ) from error


# These two run in the worker, so that only it loads torch.


def _names() -> list[str]:
    from apps.proof.checks import checks

    return list(checks())


def _check(name: str, device: str) -> str:
    from apps.proof.checks import checks

    return checks()[name](device)
