"""What a comparison found, what may be concluded from it, and its table."""

from dataclasses import dataclass
from html import escape

from lab.data.notices import counted, listed
from lab.errors import harmless
from lab.experiments.intervals import Interval

_BETTER, _WORSE, _UNCLEAR = "better than", "worse than", "no clear difference from"
_VERBS = {_BETTER: ("is", "are"), _WORSE: ("is", "are"), _UNCLEAR: ("shows", "show")}


@dataclass(frozen=True)
class Arm:
    """One model under one strategy. Scores are in points, so an accuracy of 0.8 is 80.

    `scores` has one for each seed, and `low` and `high` bound the 95% interval of their `mean`.
    `difference` is paired with the first arm, which has None, and `over_baseline` with the trivial
    baseline; each has a `difference`, a `low` and a `high`.

    `validation` has the score of each rate that was tried, or None where its run diverged.
    `rate` is the best of them, and `at_edge` says that a better one may lie outside the search.
    `diverged` counts the seeds whose run diverged, each of which scores as the baseline does.
    """

    name: str
    model: str
    strategy: str
    scores: list[float]
    mean: float
    low: float
    high: float
    difference: Interval | None
    over_baseline: Interval
    rate: float
    validation: dict[float, float | None]
    at_edge: bool
    diverged: int


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `lab.compare` found. It prints as a table, and `dataclasses.asdict` gives its values.

    `arms` are in the order in which they were given, and `conclusion` is one sentence on them.
    `baseline` is the score of the trivial answer that `baseline_name` names. `rows` counts the
    "training", "validation" and "test" rows of one run, and `test` names the last.
    """

    arms: list[Arm]
    conclusion: str
    metric: str
    baseline: float
    baseline_name: str
    data: str
    test: str
    rows: dict[str, int]
    seeds: list[int]
    notes: list[str]

    @property
    def caption(self) -> str:
        """What was measured, and on which rows."""
        return (
            f"{self.metric[0].upper()}{self.metric[1:]} in points on {self.rows['test']:,} rows of "
            f"{self.test}, after learning from {self.rows['training']:,}, over "
            f"{len(self.seeds)} seeds."
        )

    def table(self) -> list[list[str]]:
        """The cells as they are printed, the headings first."""
        table = [["Arm", "Mean", "95% interval", "Difference", "95% interval", "Rate"]]
        floor = -100 if self.metric in ("Pearson", "Spearman", "Matthews correlation") else 0
        for arm in self.arms:
            own = f"{max(arm.low, floor):.1f} to {min(arm.high, 100):.1f}"
            paired = ["", ""]
            if arm.difference:
                paired = [f"{arm.difference.difference:+z.1f}", _bounds(arm.difference)]
            rate = f"{arm.rate:g}" + " (edge)" * arm.at_edge
            table.append([arm.name, f"{arm.mean:.1f}", own, *paired, rate])
        table.append([self.baseline_name, f"{self.baseline:.1f}", "", "", "", ""])
        return table if len(self.arms) > 1 else [[*row[:3], row[5]] for row in table]

    def __repr__(self) -> str:
        table = self.table()
        first, *others = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, others)]).rstrip()
            for name, *cells in table
        ]
        notes = (f"Note: {note}" for note in self.notes)
        return harmless("\n".join([self.caption, "", *lines, "", self.conclusion, *notes]))

    def _repr_html_(self) -> str:
        def line(tag: str, name: str, *cells: str) -> str:
            rest = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)
            return f'<tr><{tag} style="text-align: left">{escape(name)}</{tag}>{rest}</tr>'

        headings, *rows = self.table()
        body = "".join(line("td", *row) for row in rows)
        notes = "".join(f"<p><small>{escape(note)}</small></p>" for note in self.notes)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(self.caption)}</p>'
            f"<table><thead>{line('th', *headings)}</thead><tbody>{body}</tbody></table>"
            f"<p><strong>{escape(self.conclusion)}</strong></p>{notes}</div>"
        )


def conclude(arms: list[Arm]) -> str:
    """One sentence: the finding, and what should make a reader doubt it."""
    doubts = [
        f"{counted(arm.diverged, 'run')} of {arm.name} diverged" for arm in arms if arm.diverged
    ]
    first, *others = arms
    ahead = [arm for arm in others if _relation(arm, first) == _BETTER]
    ahead = [first] * any(_relation(arm, first) == _WORSE for arm in others) + ahead
    if weak := [arm.name for arm in ahead if arm.over_baseline.low <= 0]:
        doubts.append(f"the trivial baseline is not clearly beaten by {listed(weak)}")
    if at_edge := [arm.name for arm in arms if arm.at_edge]:
        doubts.append(f"the best rate was at the edge of the search for {listed(at_edge)}")
    return _finding(arms) + f", but {', and '.join(doubts)}" * bool(doubts) + "."


def _finding(arms: list[Arm]) -> str:
    first, *others = arms
    if not others:
        verb = "clearly beats" if first.over_baseline.low > 0 else "does not clearly beat"
        return f"{first.name} {verb} the trivial baseline ({_points(first.over_baseline)})"
    if all(arm.over_baseline.difference <= 0 for arm in arms):
        return "No arm beats the trivial baseline, so there is no clear difference"
    groups: dict[str, list[str]] = {}
    for arm in others:
        groups.setdefault(_relation(arm, first), []).append(arm.name)
    found = "; ".join(
        f"{listed(names)} {_VERBS[relation][len(names) > 1]} {relation} {first.name}"
        for relation, names in groups.items()
    )
    paired = others[0].difference
    return f"{found} ({_points(paired)})" if paired and len(others) == 1 else found


def _relation(arm: Arm, first: Arm) -> str:
    """Two arms that both fail to beat the baseline are not told apart."""
    assert arm.difference
    is_useless = max(arm.over_baseline.difference, first.over_baseline.difference) <= 0
    if is_useless or arm.difference.low <= 0 <= arm.difference.high:
        return _UNCLEAR
    return _BETTER if arm.difference.low > 0 else _WORSE


def _points(found: Interval) -> str:
    return f"{found.difference:+z.1f} points, 95% interval {_bounds(found)}"


def _bounds(found: Interval) -> str:
    """A bound that rounds to zero keeps its sign, which decides the conclusion."""
    return " to ".join(f"{each:+.1f}" if each else "0.0" for each in (found.low, found.high))
