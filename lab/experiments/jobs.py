"""Where a study's jobs are done: several at once, and each only once, so that a study resumes."""

import json
import math
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

from joblib import Parallel, delayed

from lab.data.corpus import Corpus
from lab.data.rows import Examples
from lab.experiments.catalogue import Scale
from lab.progress import Progress, Stopped, silent
from lab.storage import fingerprint, written_aside

T = TypeVar("T")
SEEDS = (0, 1, 2)
WHOLE_JOB = "The whole job"  # a share under this name moves the study's bar; others are of a part


class OutOfTime(Stopped):
    """The study's minutes are over. Its finished jobs, and its twins' checkpoints, are kept."""


class Job(Protocol):
    """A dataclass. Its `repr` names all that its outcome depends on."""

    def run(self, folder: Path, progress: Progress) -> Any:
        """Gives a JSON value. `folder` is the study's own, until the study is finished."""


@dataclass(frozen=True)
class Size:
    scale: Scale
    demonstration: bool = False

    def pick(self, quick: T, laptop: T, paper: T, *, gpu: T | None = None) -> T:
        """Without a value of its own, the GPU's scale takes the laptop's."""
        if self.scale == "gpu" and gpu is not None:
            return gpu
        return {"quick": quick, "paper": paper}.get(self.scale, laptop)


@dataclass
class JobRunner:
    size: Size
    folder: Path
    processes: int = 1
    progress: Progress = silent
    stop_at: float = math.inf  # by the wall clock, which all the processes share
    data: dict[str, str] = field(default_factory=dict)
    fingerprints: dict[str, str] = field(default_factory=dict)
    done: dict[str, dict[str, Any]] = field(default_factory=dict)

    def uses(self, task: str, described: str, *sources: Examples | Corpus) -> None:
        """Say in the result what a task was measured on."""
        self.data[task] = described
        self.fingerprints |= {source.name: source.fingerprint for source in sources}

    def do(self, doing: str, jobs: Sequence[Job]) -> list[Any]:
        keys = [fingerprint(repr(job)) for job in jobs]
        for key in keys:
            with suppress(OSError, ValueError):
                self.done[key] = json.loads((self.folder / f"{key}.json").read_bytes())
        waiting = {key: job for key, job in zip(keys, jobs, strict=True) if key not in self.done}

        begun = 0.0

        def report(part: str, share: float | None) -> None:
            nonlocal begun
            if part == WHOLE_JOB and share is not None:
                begun = share
            finished = sum(key in self.done for key in keys)
            self.progress(doing, (finished + begun) / max(1, len(keys)))

        report(WHOLE_JOB, 0)
        relay = report if self.processes == 1 else silent
        pool = Parallel(self.processes, batch_size=1, return_as="generator_unordered")
        calls = (delayed(_do)(*each, self.folder, relay, self.stop_at) for each in waiting.items())
        with warnings.catch_warnings():
            # joblib replaces a worker that has grown, between two jobs. Nothing is lost.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            for key, found in pool(calls):
                self.done[key] = found
                report(WHOLE_JOB, 0)
        return [self.done[key]["value"] for key in keys]

    def minutes(self, clock: str) -> float:
        return round(sum(float(each[clock]) for each in self.done.values()) / 60, 1)


def _do(
    key: str, job: Job, folder: Path, progress: Progress, stop_at: float
) -> tuple[str, dict[str, Any]]:
    def report(doing: str, share: float | None) -> None:
        if time.time() > stop_at:
            raise OutOfTime
        progress(doing, share)

    wall, processor = time.monotonic(), time.process_time()
    found = {"value": job.run(folder, report), "job": repr(job)}
    found |= {"wall": time.monotonic() - wall, "processor": time.process_time() - processor}
    with written_aside(folder / f"{key}.json") as draft:
        draft.write_text(json.dumps(found), encoding="utf-8")
    return key, found
