"""Could a study have seen the effect? No rule here asks which side is ahead."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from lab.experiments.claims import Test
from lab.experiments.contrasts import Contrast, contrast, mean_difference
from lab.experiments.rate_search import is_at_edge
from lab.experiments.results import Result


def counts(test: Test, task: Contrast) -> bool:
    """A task on which both sides stay near the trivial baseline says nothing."""
    return test.within is not None or max(task.reached) > test.least / 2


def why_unfair(test: Test, result: Result, counted: Sequence[Contrast]) -> str:
    """The first rule that the result breaks, or "". `counted` has the tasks that count."""
    if result.scale == "quick":
        return "a quick run only shows how the study works"
    if result.scale not in test.fair_at:
        return test.stands_in
    if not counted:
        return "both sides stay near the trivial baseline"
    if test.within is not None:
        return _why_badly_searched(counted)
    return (
        _why_too_weak(test, counted)
        or _why_badly_searched(counted)
        or _why_blind(test, result, counted)
    )


def _why_too_weak(test: Test, counted: Sequence[Contrast]) -> str:
    sides = [fmean(side) for side in zip(*(each.reached for each in counted), strict=True)]
    reached, which = (max(sides), "the better") if test.less_may_fail else (min(sides), "one")
    if reached >= test.least:
        return ""
    return (
        f"{which} side gets only {int(100 * reached)}% of the way from the trivial baseline to a "
        f"perfect score, where {test.least:.0%} was required"
    )


def _why_badly_searched(counted: Sequence[Contrast]) -> str:
    for _, row in (term for each in counted for term in each.terms):
        tried = {float(rate): score for rate, score in row.how.get("validation", {}).items()}
        if len(tried) == 1:
            return "only one learning rate was tried"
        if tried and is_at_edge(tried, row.sign):
            return f"the best rate for “{row.arm}” on {row.task} is at the edge of its search"
    return ""


def _why_blind(test: Test, result: Result, counted: Sequence[Contrast]) -> str:
    control = test.control
    if control.more:
        own = (contrast(result, each.task, control.more, control.less) for each in counted)
    else:
        own = (_over_the_floor(each) for each in counted)
    found = list(filter(None, own))
    if found and mean_difference(found).low > 0:
        return ""
    return f"the study could not even show that {control.says}"


def _over_the_floor(task: Contrast) -> Contrast | None:
    more, less = task.reached
    better = task.more if more >= less else task.less
    return replace(task, more=better[:1], less=[[task.floor]]) if task.floor else None
