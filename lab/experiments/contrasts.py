"""The two sides of a comparison on one task, as a weighted sum of a result's rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from lab.experiments.claims import Side, Test
from lab.experiments.intervals import Interval, Terms, interval
from lab.experiments.results import FOLDS, Result, Row


@dataclass(frozen=True)
class Contrast:
    task: str
    more: list[list[Row]]  # the rows of each `Side`
    less: list[list[Row]]
    floor: Row | None  # the trivial baseline
    sign: int  # -1 where lower scores are better

    @property
    def terms(self) -> Terms:
        signed = (self.sign, self.more), (-self.sign, self.less)
        return [(sign / len(rows), row) for sign, side in signed for rows in side for row in rows]

    @property
    def reached(self) -> tuple[float, float]:
        """For each side, its share of the way from the trivial baseline to a perfect score."""
        perfect = 100 if self.sign > 0 else 0
        floor = self.floor.mean if self.floor else 100 - perfect
        more, less = (
            (fmean(row.mean for row in side[0]) - floor) / (perfect - floor or 1)
            for side in (self.more, self.less)
        )
        return more, less


def contrast(result: Result, task: str, more: list[Side], less: list[Side]) -> Contrast | None:
    """None if the result lacks a side's rows."""
    ahead, behind = ([side.rows(result, task) for side in sides] for sides in (more, less))
    if not all([*ahead, *behind]):
        return None
    floor = next((row for row in result.rows if row.trivial and row.task == task), None)
    return Contrast(task, ahead, behind, floor, ahead[0][0].sign)


def contrasts_of(test: Test, result: Result) -> list[Contrast]:
    found = filter(None, (contrast(result, t, test.more, test.less) for t in test.tasks_in(result)))
    return list(found) if test.within is None else [_as_a_check(test, each) for each in found]


def _as_a_check(test: Test, found: Contrast) -> Contrast:
    """It asks how far off a figure is, whichever way is better."""
    aim, less = test.published.get(found.task), found.less
    if aim is not None:
        less = [[Row(found.task, "Published", "", [aim], [aim] * FOLDS)]]
    return Contrast(found.task, found.more, less, found.floor, sign=1)


def mean_difference(contrasts: Sequence[Contrast]) -> Interval:
    return interval([(w / len(contrasts), row) for each in contrasts for w, row in each.terms])
