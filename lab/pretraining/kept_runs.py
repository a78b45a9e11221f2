"""Listing, naming and deleting the runs in the user's data folder. None of this needs torch.

A run starts as "unnamed-gpt-7". Only such runs are ever renamed or deleted, and only on request.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lab.errors import LabError, quoted
from lab.storage import patiently, remove_folder
from lab.visitors import visitor_folder
from lab.weights import shipped
from lab.weights.saved import all_runs, runs_folder

MOST_UNNAMED = 20
FAMILY_NAMES = {
    "word2vec": "word2vec",
    "elmo": "ELMo",
    "ulmfit": "ULMFiT",
    "gpt": "GPT",
    "bert": "BERT",
}

_UNNAMED = re.compile(r"unnamed-[a-z0-9]+-([0-9]+)")
_NAME = re.compile(r"\w([\w .-]{0,58}\w)?")
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|unnamed-.*", re.IGNORECASE)
_UNITS = {"token": "", "word": " in words", "span": " in spans", "pmi": " in collocations"}


class RunError(LabError):
    """A run that cannot be found, named or deleted."""


@dataclass(frozen=True)
class About:
    """Two runs' losses compare only if `task`, `vocabulary` and `text` are all the same."""

    model: str  # such as "BERT tiny"
    task: str  # such as "masked, 15% in spans"
    corpus: str
    vocabulary: str  # a fingerprint
    text: str  # a fingerprint of the held-out text's source


def describe_run(made: dict[str, Any], vocabulary: str) -> About:
    """`made` is the part of run.json that says how the run was made."""
    family, settings = made["family"], made["settings"]
    task = {"elmo": "both ways", "gpt": "left to right"}.get(family, "")
    if family == "word2vec":
        task = settings["architecture"].replace("cbow", "CBOW")
    elif family == "ulmfit":
        task = "right to left" if settings["backward"] else "left to right"
    elif family == "bert":
        task = settings["objective"].replace("-", " ")
        if "masking" in made.get("code", ()):
            task += f" by {settings['masking']}"
        elif task == "masked":
            task += f", {100 * settings['mask_rate']:g}%{_UNITS[settings['masking']]}"
    source = (made["corpus"]["source"] or "text from Python").split("::")[0]
    text = (made.get("held_out") or made["corpus"])["fingerprint"]
    model = f"{FAMILY_NAMES[family]} {made['size']}"
    return About(model, task, Path(source).name, vocabulary, text)


def read_about(folder: Path) -> About:
    try:
        record = json.loads((folder / "run.json").read_bytes())
        return describe_run(record["made"], record.get("tokens", str(folder)))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise RunError(f"{folder} holds no pretraining run: choose another.") from error


def find_run(name: str) -> Path:
    """A run in the data folder, a shipped mini, or (but not for a visitor) any run's folder."""
    with suppress(OSError, ValueError, RuntimeError):
        places = [shipped.FOLDER / name] if name in shipped.shipped_names() else []
        named = [runs_folder() / name, Path(name).expanduser()]
        if visitor_folder():
            named = [each for each in named if each in all_runs()]
        for folder in (*places, *named):
            if (folder / "run.json").is_file():
                return folder
    raise RunError(f"There is no run {quoted(name)}: choose one under Runs, or start a new one.")


def steps_taken(folder: Path) -> tuple[int, int]:
    """The last step in the log, and the length of the run; zeros if there is none."""
    with suppress(OSError, ValueError, KeyError), (folder / "events.jsonl").open("rb") as log:
        log.seek(max(0, log.seek(0, 2) - 4096))
        if lines := re.findall(rb'\{"event": "stepped".*\n', log.read()):
            last = json.loads(lines[-1])
            return last["step"], last["steps"]
    return 0, 0


def is_unnamed(folder: Path) -> bool:
    return folder.parent == runs_folder() and bool(_UNNAMED.fullmatch(folder.name))


def reserve_run(family: str) -> Path:
    """An empty folder. Its number is never used again, so an old link opens no other run."""
    if sum(map(is_unnamed, all_runs())) >= MOST_UNNAMED:
        raise RunError(f"There are {MOST_UNNAMED} unnamed runs: name or delete some under Runs.")
    with _plain_errors():
        runs_folder().mkdir(parents=True, exist_ok=True)
        counter = runs_folder() / ".last-number"
        with FileLock(runs_folder() / ".lock"):
            used = [_UNNAMED.fullmatch(each.name) for each in runs_folder().iterdir()]
            numbers = [int(match[1]) for match in used if match]
            with suppress(FileNotFoundError, ValueError):
                numbers.append(int(counter.read_text()))
            number = max(numbers, default=0) + 1
            counter.write_text(str(number))
            (folder := runs_folder() / f"unnamed-{family}-{number}").mkdir()
    return folder


def free_folder(name: str) -> Path:
    """Where a run of this name would go. It refuses a name that is taken or not portable."""
    if not _NAME.fullmatch(name):
        raise RunError(
            f"A run cannot be called {quoted(name)}: use up to 60 letters and digits, "
            "with spaces, dots or hyphens between them."
        )
    taken = [*shipped.shipped_names(), *(each.name for each in runs_folder().glob("*"))]
    if name.casefold() in map(str.casefold, taken) or _RESERVED.fullmatch(name):
        raise RunError(f"The name {quoted(name)} is taken: choose another.")
    return runs_folder() / name


def name_run(folder: Path, name: str) -> Path:
    with _plain_errors(), FileLock(runs_folder() / ".lock"):
        target = free_folder(name)
        _check_is_ours(folder)
        return patiently(folder.rename, target)


def delete_run(folder: Path) -> None:
    with _plain_errors():
        _check_is_ours(folder)
        patiently(remove_folder, folder)


def _check_is_ours(folder: Path) -> None:
    if not is_unnamed(folder):
        raise RunError(f"{folder} has a name: rename or delete the folder yourself.")
    find_run(folder.name)
    try:
        with FileLock(folder / ".lock", timeout=0):  # the trainer holds it
            pass
    except Timeout as error:
        raise RunError(f"{folder.name} is being trained just now: stop it first.") from error


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunError(
            f"{runs_folder()} could not be changed ({error.strerror or error}): "
            "make room, or check its permissions."
        ) from error
