"""`check`: is a student's function right, and if not, what would help?"""

import os
import pkgutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import chain, count
from typing import Any

from lab.errors import LabError, quoted
from widgets.lessons import answers
from widgets.lessons.comparing import as_numpy, same, shown
from widgets.lessons.exercises import Exercise, Function
from widgets.lessons.feedback import Feedback
from widgets.lessons.homework import stored_rubric
from widgets.lessons.measures import usual_measure
from widgets.lessons.rubrics import Arguments, Rubric, results_of, rubric_of

_RAISED = "It raised an error on at least one case."


@cache
def exercises() -> dict[str, Exercise]:
    """The lessons' own, by the name of the function to write."""
    names = (f"{answers.__name__}.{each.name}" for each in pkgutil.iter_modules(answers.__path__))
    values = (value for name in names for value in vars(import_module(name)).values())
    return {each.solution.__name__: each for each in values if isinstance(each, Exercise)}


def check(
    answer: Function,
    file: str | os.PathLike[str] | None = None,
    *,
    solution: Function | None = None,
    cases: Iterable[Arguments] | None = None,
    hint: str = "",
    measure: Function | None = None,
    tolerance: float | None = None,
) -> Feedback:
    """Try a function, or a module's class, on an exercise's cases. A wrong one raises nothing.

    - `check(cosine)` finds the lessons' exercise of that name.
    - `check(share, "week-3.json")` finds it in a file that `set_exercise` wrote. If it was set
      with a `measure` of your own, pass that here too.
    - `check(share, solution=mine, cases=[(0, 10)])` compares it with a function at hand. `cases`,
      `hint`, `measure` and `tolerance` are as in `set_exercise`.

    The feedback is true if the answer is right. If it is not, its `require()` raises an
    `AssertionError`. For a lesson's exercise, its `solution()` shows ours.
    """
    name = getattr(answer, "__name__", "")
    is_own = file is not None or solution is not None
    if not callable(answer) or not (name if is_own else name in exercises()):
        raise LabError(
            f"There is no exercise for {quoted(name or answer)}: pass the function itself, "
            "under the name that the lesson gave it, as in check(cosine)."
        )
    if solution is not None and file is None:
        measure = measure or usual_measure(solution)
        rubric = rubric_of(solution, cases or (), hint, {}, measure, tolerance)
        return _judged(answer, rubric, "the solution")
    if solution is not None or cases is not None or hint or tolerance is not None:
        raise LabError("Pass cases, hint and tolerance with a solution, and then pass no file.")
    if file is not None:
        return _judged(answer, stored_rubric(file, name, measure), "the solution")

    exercise, rubric = exercises()[name], _rubric(name)
    feedback = _judged(answer, rubric, "the lab")
    if exercise.takes_numpy_too and not feedback:
        on_arrays = _judged(answer, replace(rubric, cases=as_numpy(rubric.cases)), "the lab")
        calls_numpy = "np" in getattr(getattr(answer, "__code__", None), "co_names", ())
        if on_arrays or calls_numpy or feedback.advice == _RAISED != on_arrays.advice:
            feedback = on_arrays
    return replace(feedback, exercise=exercise)


def yours_or_ours(answer: Function, ours: Any = ...) -> Any:
    """Your answer to a lesson's exercise if it is right, or else ours. It prints which.

    Ours is the exercise's solution, unless `ours` gives something else, such as the name by which
    a view knows the lab's own way.
    """
    feedback = check(answer)
    if feedback:
        print(f"What follows runs your {feedback.name}.")
        return answer
    state = "not answered" if feedback.verdict == "Not answered" else "not right yet"
    print(f"What follows runs the lab's code, since your {feedback.name} is {state}.")
    return exercises()[feedback.name].solution if ours is ... else ours


@cache
def _rubric(name: str) -> Rubric:
    each = exercises()[name]
    cases, expected = zip(*each.cases(), strict=True)
    return rubric_of(each.solution, cases, each.hint, each.slips, each.measure, None, [*expected])


def _judged(answer: Function, rubric: Rubric, reference: str) -> Feedback:
    name, results = answer.__name__, results_of(answer, rubric.cases, rubric.measure)
    if all(each is None or each is ... or type(each) is NotImplementedError for each in results):
        advice = "Make it return a value, and run the cell again."
        return Feedback(name, "Not answered", advice, hint=rubric.hint)
    for arguments, expected, result in zip(rubric.cases, rubric.expected, results, strict=True):
        if not same(result, expected, rubric.tolerance):
            case = _described(rubric, arguments, expected, result)
            return Feedback(name, "Not yet", _advice(rubric, results, reference), case, rubric.hint)
    cases = f"all {len(results)} cases" if len(results) > 1 else "the one case"
    return Feedback(name, "Right", f"It agrees with {reference} on {cases}.")


def _advice(rubric: Rubric, results: list[Any], reference: str) -> str:
    if any(isinstance(result, Exception) for result in results):
        return _RAISED
    for advice, slipped in rubric.slips.items():
        if same(results, slipped(), rubric.tolerance):
            return advice
    return f"It differs from {reference} on this case."


def _described(rubric: Rubric, arguments: Arguments, expected: Any, result: Any) -> str:
    """The arguments, and both results. Of two dictionaries, only the first entry that differs."""
    further = (f"argument {number}" for number in count(len(rubric.parameters) + 1))
    lines = [*zip(chain(rubric.parameters, further), map(shown, arguments), strict=False)]
    while isinstance(expected, Mapping) and isinstance(result, Mapping):
        if expected.keys() != result.keys():
            break
        key = next(k for k in expected if not same(result[k], expected[k], rubric.tolerance))
        lines.append(("differs in", str(key)))
        expected, result = expected[key], result[key]
    lines += [("expected", shown(expected)), ("yours", shown(result))]
    return "\n".join(f"{called}: {text}" for called, text in lines)
