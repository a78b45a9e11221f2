"""A rubric: all that is needed to judge an answer, without the solution."""

import inspect
import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from lab.errors import LabError, quoted
from widgets.lessons.exercises import Function
from widgets.lessons.measures import TALLY_TOLERANCE, tally

Arguments = tuple[Any, ...]


@dataclass(frozen=True)
class Rubric:
    parameters: list[str]  # the names of a case's arguments
    cases: list[Arguments]
    expected: list[Any]
    hint: str
    slips: Mapping[str, Callable[[], list[Any]]]  # by its advice, a wrong answer's results
    measure: Function | None
    tolerance: float


def results_of(answer: Function, cases: Sequence[Arguments], measure: Function | None) -> list[Any]:
    """For each case, the result or the error. The answer gets copies, which it may change."""
    call = partial(measure, answer) if measure else answer
    results = []
    for arguments in cases:
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                results.append(call(*deepcopy(arguments)))
        except Exception as error:
            results.append(error)
    return results


def rubric_of(
    solution: Function,
    cases: Iterable[Arguments],
    hint: str,
    slips: Mapping[str, Function],
    measure: Function | None,
    tolerance: float | None = None,
    expected: list[Any] | None = None,
) -> Rubric:
    """Unless `expected` is given, it is what `solution` returns."""
    cases = list(cases)
    if not cases or not all(isinstance(case, tuple) for case in cases):
        raise LabError("Give the cases as a list of tuples of arguments, as in [(0, 10), (5, 10)].")
    if tolerance is None:
        tolerance = TALLY_TOLERANCE if measure is tally else 0
    if not isinstance(tolerance, int | float) or not 0 <= tolerance < math.inf:
        raise LabError(f"The tolerance is {quoted(tolerance)}: give a number from 0 up.")
    if expected is None:
        expected = results_of(solution, cases, measure)
    for number, result in enumerate(expected, 1):
        if isinstance(result, Exception):
            raise LabError(
                f"The solution fails on case {number} ({type(result).__name__}: {result}): "
                "mend the one or the other."
            ) from result
    if all(result is None for result in expected):
        raise LabError("The solution returns nothing: return a value, or pass a measure.")
    names = list(inspect.signature(measure or solution).parameters)[bool(measure) :]
    slipped = {
        advice: cache(partial(results_of, slip, cases, measure)) for advice, slip in slips.items()
    }
    return Rubric(names, cases, expected, hint, slipped, measure, tolerance)
