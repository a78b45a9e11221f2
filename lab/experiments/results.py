"""A result file: every score of one run of a study, and how it was made. It holds no verdict."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, TypedDict

from lab.errors import LabError
from lab.storage import kept_folder, written_aside

FORMAT = 1
FOLDS = 20
RECORDED = Path(__file__).with_name("recorded")
_LOWER_IS_BETTER = ("error", "perplexity")


class Measure(TypedDict):
    """One model's score in points, and that score with each fold of the test rows left out."""

    score: float
    left_out: list[float]


@dataclass(frozen=True)
class Row:
    task: str
    arm: str  # what is compared: a model, or a way to train it
    metric: str
    scores: list[float]  # for each seed
    left_out: list[float]  # for each fold, as the mean over the seeds
    at: float | None = None  # its place on a curve: a layer, a step, or a number of labels
    trivial: bool = False  # the baseline that needs no model
    how: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        is_whole = len(self.scores) > 0 and len(self.left_out) == FOLDS
        if not (is_whole and all(map(math.isfinite, [*self.scores, *self.left_out, self.at or 0]))):
            raise ValueError(f"The row of {self.arm} on {self.task} lacks numbers.")

    @property
    def mean(self) -> float:
        return fmean(self.scores)

    @property
    def sign(self) -> int:
        return sign_of(self.metric)


def sign_of(metric: str) -> int:
    return -1 if metric in _LOWER_IS_BETTER else 1


def row_of(task: str, arm: str, metric: str, measures: Sequence[Measure], **rest: Any) -> Row:
    folds = zip(*(each["left_out"] for each in measures), strict=True)
    scores = [round(each["score"], 3) for each in measures]
    return Row(task, arm, metric, scores, [round(fmean(fold), 3) for fold in folds], **rest)


@dataclass(frozen=True)
class Result:
    experiment: str
    scale: str
    demonstration: bool  # on the built-in sets, which prove nothing
    command: str
    version: str
    method: str
    seeds: list[int]
    data: dict[str, str]  # for each task: its sources and their sizes
    fingerprints: dict[str, str]  # for each source
    hardware: str
    processes: int
    minutes: float  # of all the jobs, added up
    processor_minutes: float
    rows: list[Row]


def own_file(experiment: str, scale: str) -> Path:
    """Where a user's run goes, and where the Evidence app looks for it."""
    return kept_folder("experiments") / f"{experiment}-{scale}.json"


def recorded(experiment: str) -> Result | None:
    file = RECORDED / f"{experiment}.json"
    return read_result(file) if file.is_file() else None


def read_result(file: Path) -> Result:
    try:
        stored = dict(json.loads(file.read_bytes()))
        if (version := stored.pop("format")) > FORMAT:
            raise LabError(
                f"The result in {file} has format {version}, from a newer Transfer Lab: "
                "update this one."
            )
        stored["rows"] = [Row(**row) for row in stored["rows"]]
        return Result(**stored)
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise LabError(f"{file} is not a whole result: run the experiment again.") from error


def write_result(file: Path, result: Result) -> None:
    """A row a line."""

    def line(value: Mapping[str, Any]) -> str:
        return "  " + json.dumps(value, ensure_ascii=False)

    stored = {"format": FORMAT, **asdict(result)}
    rows = ",\n".join(map(line, stored.pop("rows")))
    head = json.dumps(stored, indent=1, ensure_ascii=False).removesuffix("\n}")
    try:
        with written_aside(file) as draft:
            draft.write_text(f'{head},\n "rows": [\n{rows}\n ]\n}}\n', encoding="utf-8")
    except OSError as error:
        raise LabError(
            f"{file} could not be written ({error.strerror}): choose another place, "
            "and the finished work is used again."
        ) from error
