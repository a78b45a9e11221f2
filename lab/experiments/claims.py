"""What the papers claim, and how each claim is tested, as declared in claims.toml."""

import tomllib
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from lab.experiments.catalogue import EXPERIMENTS
from lab.experiments.results import Result, Row


@dataclass(frozen=True)
class Side:
    arm: str
    at: int | str | None = None  # an index into its curve, or the "lower" or "upper" layers

    def rows(self, result: Result, task: str) -> list[Row]:
        found = [row for row in result.rows if (row.task, row.arm) == (task, self.arm)]
        if self.at is None:
            return [row for row in found if row.at is None]
        curve = sorted((row for row in found if row.at is not None), key=lambda row: row.at or 0)
        if isinstance(self.at, int):
            return [curve[self.at]] if -len(curve) <= self.at < len(curve) else []
        layers = curve[1:]  # the input layer has no context
        half = len(layers) // 2
        return layers[:half] if self.at == "lower" else layers[len(layers) - half :]


@dataclass(frozen=True)
class Control:
    """An effect that is known to be real. A study that cannot see it cannot test the claim."""

    says: str = "the better side beats the trivial baseline"
    more: list[Side] = field(default_factory=list)
    less: list[Side] = field(default_factory=list)


@dataclass(frozen=True)
class Test:
    """Which rows of one study should score above which, and what makes that test a fair one."""

    experiment: str
    called: str
    compared: str  # what with what
    arms: list[str]  # those that are shown
    more: list[Side]  # the sum of these should be better than that of `less`
    less: list[Side]
    difference: str  # that sum, in words
    tasks: list[str] = field(default_factory=lambda: ["*"])  # patterns
    across: str | None = None  # what a curve runs along
    caveat: str = ""  # what else differs between the sides, or from the paper

    control: Control = field(default_factory=Control)
    least: float = 0.0  # the share of the way from the trivial baseline to a perfect score
    less_may_fail: bool = False  # it is a baseline itself, so only the better side needs `least`
    fair_at: list[str] = field(default_factory=lambda: ["laptop", "gpu", "paper"])
    stands_in: str = ""  # why the other scales cannot test the claim

    within: float | None = None  # a check: the most that the difference may be, either way
    published: dict[str, float] = field(default_factory=dict)  # a check's aim, in place of `less`

    def tasks_in(self, result: Result) -> list[str]:
        found = dict.fromkeys(row.task for row in result.rows if not row.trivial)
        return [task for task in found if any(fnmatchcase(task, each) for each in self.tasks)]


@dataclass(frozen=True)
class Claim:
    name: str
    tests: list[Test]  # the most telling first
    title: str
    text: str
    paper: str  # the paper's scale
    quoted: dict[str, Any] | None = None  # a table, and which of its rows and columns
    says: str = ""  # what the paper says, where it has no table


@cache
def claims() -> dict[str, Claim]:
    declared = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: _claim(name, given) for name, given in declared.items()}


def _claim(name: str, given: dict[str, Any]) -> Claim:
    keys = "title", "text", "paper", "quoted", "says"
    own, tests = {key: given.pop(key) for key in keys if key in given}, given.pop("tests", [{}])
    return Claim(name, [_test(given | each) for each in tests], **own)


def _test(given: dict[str, Any]) -> Test:
    study = EXPERIMENTS[given["experiment"]]
    given = {"called": study.title} | study.rules | given
    given["control"] = Control(**_with_sides(given.get("control", {})))
    return Test(**_with_sides(given))


def _with_sides(given: dict[str, Any]) -> dict[str, Any]:
    return given | {
        key: [Side(each) if isinstance(each, str) else Side(**each) for each in given.get(key, [])]
        for key in ("more", "less")
    }
