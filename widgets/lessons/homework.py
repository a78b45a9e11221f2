"""A lecturer's own exercises, kept in a JSON file with their results and without their solution."""

import json
import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from lab.errors import LabError, quoted
from lab.storage import written_aside
from widgets.lessons.comparing import same
from widgets.lessons.exercises import Function
from widgets.lessons.measures import forward, tally, usual_measure
from widgets.lessons.plain_data import as_json, from_json
from widgets.lessons.rubrics import Arguments, Rubric, results_of, rubric_of

_FORMAT = "transfer-lab exercises 1"
_OUR_MEASURES: dict[str, Function] = {"lab:tally": tally, "lab:forward": forward}


def set_exercise(
    solution: Function,
    file: str | os.PathLike[str],
    cases: Iterable[Arguments],
    *,
    hint: str = "",
    slips: Mapping[str, Function] | None = None,
    measure: Function | None = None,
    tolerance: float | None = None,
) -> None:
    """Store what `solution` returns for each case, so that `check(answer, file)` works without it.

    The exercise takes the solution's name, and `file` may hold several. A case is a tuple of
    arguments. If the solution is the class of a torch module, a case starts with the tuple that
    builds it, and goes on with the inputs of `forward`.

    `slips` maps a piece of advice to the likely wrong answer that should get it. With a `measure`,
    `measure(answer, *case)` is compared in place of `answer(*case)`; `tally` is one. `tolerance` is
    how far a fractional number may be off, beyond rounding.
    """
    name, path = getattr(solution, "__name__", ""), Path(file)
    if not callable(solution) or not name.isidentifier():
        raise LabError("Pass the solution itself: a function or a class that has a name.")
    if path.suffix != ".json":
        raise LabError(f"Exercises are kept as JSON: name a file such as {path.stem}.json.")
    measure = measure or usual_measure(solution)
    rubric = rubric_of(solution, cases, hint, slips or {}, measure, tolerance)
    if not same(results_of(solution, rubric.cases, measure), rubric.expected, rubric.tolerance):
        raise LabError(
            f"{name} gives another result each time: pass it a seeded generator in each case."
        )
    slipped = {advice: results() for advice, results in rubric.slips.items()}
    for advice, results in slipped.items():
        if any(isinstance(each, Exception) for each in results):
            raise LabError(f"The slip {quoted(advice)} raises an error: let it return its result.")
        if same(results, rubric.expected, rubric.tolerance):
            raise LabError(f"The slip {quoted(advice)} passes every case: add one that it fails.")
    exercises = stored_exercises(path) if path.exists() else {}
    exercises[name] = {
        "parameters": rubric.parameters,
        "cases": as_json(rubric.cases),
        "expected": as_json(rubric.expected),
        "hint": str(hint),
        "slips": {str(advice): as_json(results) for advice, results in slipped.items()},
        "measure": _name_of(measure),
        "tolerance": rubric.tolerance,
    }
    try:
        with written_aside(path) as draft:
            content = json.dumps({"format": _FORMAT, "exercises": exercises})
            draft.write_text(content + "\n", encoding="utf-8")
    except OSError as error:
        raise LabError(f"{path} cannot be written ({error.strerror}): name another.") from None


def stored_exercises(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise LabError(
            f"{path} cannot be read ({error.strerror}): keep it in the notebook's folder."
        ) from None
    except (RecursionError, ValueError):
        stored = None
    match stored:
        case {"format": kind, "exercises": dict(exercises)} if kind == _FORMAT:
            return exercises
    raise LabError(f"{path} is not a file of exercises, or is damaged: name the right file.")


def stored_rubric(file: str | os.PathLike[str], name: str, measure: Function | None) -> Rubric:
    if not isinstance(file, str | os.PathLike):
        raise LabError("Name the file of exercises, or pass a function as solution=.")
    exercises = stored_exercises(Path(file))
    if name not in exercises:
        raise LabError(
            f"{file} has no exercise for {quoted(name)}: "
            f"keep the name that you were given, which is one of {', '.join(exercises)}."
        )
    try:
        stored = exercises[name]
        wanted = stored["measure"]
        rubric = Rubric(
            list(stored["parameters"]),
            from_json(stored["cases"]),
            from_json(stored["expected"]),
            str(stored["hint"]),
            {advice: partial(list, from_json(each)) for advice, each in stored["slips"].items()},
            measure or _OUR_MEASURES.get(wanted),
            float(stored["tolerance"]),
        )
        if not 0 < len(rubric.cases) == len(rubric.expected):
            raise ValueError("each case needs a result")
    except (AttributeError, KeyError, RuntimeError, TypeError, ValueError):
        raise LabError(f"The exercise {name} in {file} is damaged: get a fresh copy.") from None
    if _name_of(rubric.measure) != wanted:
        advice = f"pass measure={wanted}" if wanted and wanted.isidentifier() else "pass no measure"
        raise LabError(f"{name} was set with another measure: {advice} to check.")
    return rubric


def _name_of(measure: Function | None) -> str | None:
    ours = [name for name, each in _OUR_MEASURES.items() if each is measure]
    if ours or measure is None:
        return ours[0] if ours else None
    if not (name := getattr(measure, "__name__", "")).isidentifier():
        raise LabError("A measure needs a name: write it with def.")
    return name
