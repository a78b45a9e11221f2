"""From a claim's test and a result to a verdict. No verdict is stored, so none can go stale."""

from dataclasses import asdict, dataclass

from lab.experiments.claims import Claim, Test
from lab.experiments.contrasts import Contrast, contrasts_of, mean_difference
from lab.experiments.fairness import counts, why_unfair
from lab.experiments.intervals import Interval
from lab.experiments.results import Result, recorded

HOLDS, UNRESOLVED, REVERSED = "holds", "not resolved at this scale", "reversed"
TOO_SMALL = "too small to test here"
MET, MISSED, UNMEASURED = "met", "missed", "not measured"


@dataclass(frozen=True)
class Comparison(Interval):
    task: str
    verdict: str  # a task that is too small by itself is left out of the mean


@dataclass(frozen=True)
class Finding:
    verdict: str
    comparisons: list[Comparison]  # for each task, and last for their mean if there are several
    reason: str = ""  # why it is too small

    @property
    def sentence(self) -> str:
        if not self.comparisons:
            return "This run has no rows for the comparison."
        if self.verdict in (MET, MISSED):
            return f"Off by {' and '.join(_signed(c.difference, 2) for c in self.comparisons)}."
        last = self.comparisons[-1]
        found = f"{_signed(last.difference)} points ({_bound(last.low)} to {_bound(last.high)})"
        if self.verdict == TOO_SMALL:
            return f"{found}, which decides nothing."
        return f"{found}: the interval {'in' if self.verdict == UNRESOLVED else 'ex'}cludes zero."


def judge(test: Test, result: Result) -> Finding:
    contrasts = contrasts_of(test, result)
    if not contrasts:
        return Finding(UNMEASURED, [])
    counted = [each for each in contrasts if counts(test, each)]
    reason = why_unfair(test, result, counted)
    comparisons = [
        _compare(test, each.task, [each], is_fair=not reason and each in counted)
        for each in contrasts
    ]
    if test.within is None and len(contrasts) > 1:
        comparisons.append(_compare(test, "Mean", counted or contrasts, is_fair=not reason))
    is_missed = any(each.verdict == MISSED for each in comparisons)
    return Finding(MISSED if is_missed else comparisons[-1].verdict, comparisons, reason)


def recorded_finding(claim: Claim) -> tuple[Test, Finding]:
    """That of the first test with a recorded result, whatever the others found."""
    for test in claim.tests:
        if (result := recorded(test.experiment)) and (found := judge(test, result)).comparisons:
            return test, found
    return claim.tests[0], Finding(UNMEASURED, [])


def _compare(test: Test, task: str, contrasts: list[Contrast], *, is_fair: bool) -> Comparison:
    found = mean_difference(contrasts)
    if not is_fair:
        verdict = TOO_SMALL
    elif test.within is not None:
        verdict = MET if abs(found.difference) <= test.within else MISSED
    elif found.low <= 0 <= found.high:
        verdict = UNRESOLVED
    else:
        verdict = HOLDS if found.low > 0 else REVERSED
    return Comparison(**asdict(found), task=task, verdict=verdict)


def _signed(value: float, digits: int = 1) -> str:
    return f"{value:+z.{digits}f}".replace("-", "−")


def _bound(value: float) -> str:
    """Its side of zero decides the verdict, so it is never rounded to zero."""
    return _signed(value, next((digits for digits in (1, 2, 3) if round(value, digits)), 1))
