"""Running an experiment from its name to its result file."""

import inspect
import math
import os
import shutil
import time
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout
from joblib import cpu_count

from lab.data.fetching.catalogue import data_sets, is_available
from lab.devices import choose_device, describe_hardware
from lab.errors import LabError, quoted
from lab.experiments.catalogue import find_experiment
from lab.experiments.contest import contest
from lab.experiments.jobs import SEEDS, JobRunner, Size
from lab.experiments.results import Result, own_file, read_result, write_result
from lab.progress import Progress, silent
from lab.storage import cache_folder

_MOST_PROCESSES = 4  # each may hold a BERT-base
_MOST_TWINS = 12  # each takes about 3 GB of a GPU's memory


def usual_processes(scale: str | None) -> int:
    """Small models train faster side by side than one after another, even on one GPU."""
    cores = cpu_count(only_physical_cores=True)
    if scale == "gpu":
        return min(_MOST_TWINS, cores)
    return min(_MOST_PROCESSES, cores) if choose_device().type == "cpu" else 1


def run_experiment(
    name: str,
    scale: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    processes: int = 1,
    minutes: float = math.inf,
    progress: Progress = silent,
) -> Result:
    """A run that was stopped, or ran past `minutes`, goes on from its finished jobs. One that
    finished starts anew."""
    experiment = find_experiment(name)
    chosen = next((each for each in experiment.scales if scale in (None, each)), None)
    if chosen is None:
        scales = ", ".join(experiment.scales)
        raise LabError(f"The experiment {name} has no scale {quoted(scale)}: choose from {scales}.")
    if processes < 1:
        raise LabError(f"The number of processes is {processes}: give 1 or more.")
    if not minutes > 0:
        raise LabError(f"The number of minutes is {minutes:g}: give more than 0.")
    file = own_file(name, chosen) if out is None else _checked_target(Path(out), name)
    has_data = all(is_available(data_sets()[each]) for each in experiment.quick_data)
    size = Size(chosen, demonstration=chosen == "quick" and not has_data)
    hardware, study = describe_hardware(choose_device()), import_module(experiment.module)

    folder = cache_folder("experiments") / f"{name}-{chosen}"
    try:
        with FileLock(folder.with_suffix(".lock"), timeout=0):
            runner = JobRunner(size, folder, processes, progress, time.time() + 60 * minutes)
            is_contest = hasattr(study, "entries")  # the others measure in a way of their own
            rows = contest(runner, study.entries(size)) if is_contest else study.measure(runner)
            result = Result(
                experiment=name,
                scale=chosen,
                demonstration=size.demonstration,
                command=experiment.command(chosen),
                version=version("transfer-lab"),
                method=" ".join(inspect.cleandoc(study.__doc__ or "").split()),
                seeds=list(SEEDS[: max(len(row.scores) for row in rows)]),
                data=runner.data,
                fingerprints=runner.fingerprints,
                hardware=hardware,
                processes=processes,
                minutes=runner.minutes("wall"),
                processor_minutes=runner.minutes("processor"),
                rows=rows,
            )
            write_result(file, result)
            shutil.rmtree(folder, ignore_errors=True)
    except Timeout:
        raise LabError(f"The experiment {name} is running elsewhere: wait for it.") from None
    return result


def _checked_target(file: Path, name: str) -> Path:
    try:
        is_free = not file.exists() or read_result(file).experiment == name
    except LabError:
        is_free = False
    if not is_free:
        raise LabError(f"{file} exists, and is no result of {name}: choose another name.")
    return file
