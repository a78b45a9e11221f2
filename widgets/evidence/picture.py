"""The Evidence view's data. Only a rerun and the timing of this machine need torch."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from lab.errors import LabError
from lab.experiments import costs, explanations, quoted, results
from lab.experiments.catalogue import EXPERIMENTS, SCALES
from lab.experiments.claims import Claim, Test, claims
from lab.experiments.results import Result
from lab.experiments.verdicts import judge
from lab.progress import Progress
from widgets.evidence.settings import EvidenceSettings
from widgets.frame.registry import Registry
from widgets.frame.view import Data


class Painter:
    def __init__(self, registry: Registry) -> None:
        self._speed: Data | None = None

    def pictures(self, settings: EvidenceSettings, progress: Progress) -> Iterator[Data]:
        if settings.timed and self._speed is None:
            operations, hardware = costs.operations_a_second(progress)
            self._speed = {"operations": operations, "hardware": hardware}
        runs, notes = _runs()
        yield {
            "experiments": {
                name: {"title": each.title, "isCheck": each.is_check}
                | {"runs": {which: _described(run) for which, run in runs[name].items()}}
                for name, each in EXPERIMENTS.items()
            },
            "claims": {name: _card(each, runs) for name, each in claims().items()},
            "tables": {name: _table(each) for name, each in quoted.tables().items()},
            "corrections": quoted.corrections(),
            "costs": [asdict(each) | {"operations": each.operations} for each in costs.COSTS],
            "operationsAWeight": costs.OPERATIONS_A_WEIGHT,
            "speed": self._speed if settings.timed else None,
            "notes": notes,
        }


def _runs() -> tuple[dict[str, dict[str, Result]], list[str]]:
    """For each experiment: the recorded run and the user's own. Also what could not be read."""
    runs: dict[str, dict[str, Result]] = {}
    notes = []
    for name in EXPERIMENTS:
        runs[name] = {"recorded": found} if (found := results.recorded(name)) else {}
        for scale in SCALES:
            try:
                if (file := results.own_file(name, scale)).exists():
                    runs[name][scale] = results.read_result(file)
            except LabError as error:
                notes.append(str(error))
    return runs, notes


def _described(run: Result) -> Data:
    return {key: value for key, value in vars(run).items() if key not in ("rows", "fingerprints")}


def _table(table: quoted.Table) -> Data:
    return asdict(table) | {"rows": list(table.rows.items())}


def _card(claim: Claim, runs: dict[str, dict[str, Result]]) -> Data:
    card: dict[str, Any] = {key: getattr(claim, key) for key in ("title", "text", "paper", "says")}
    if part := dict(claim.quoted or {}):
        card["quoted"] = _table(quoted.tables()[part.pop("table")].part(**part))
    tests = [_test(claim, each, runs[each.experiment]) for each in claim.tests]
    # The first with a recorded result gives the verdict. A further one is there once it has a run.
    first, *others = sorted(tests, key=lambda each: "recorded" not in each["findings"])
    return card | {"tests": [first, *(each for each in others if each["findings"])]}


def _test(claim: Claim, test: Test, runs: dict[str, Result]) -> Data:
    shown = "experiment", "called", "arms", "across", "difference", "within", "published"
    findings = {which: _finding(claim, test, run) for which, run in runs.items()}
    return {key: getattr(test, key) for key in shown} | {
        "compared": [side.arm for side in test.more + test.less],
        "rules": explanations.rules_of(test),
        "findings": {which: found for which, found in findings.items() if found["rows"]},
    }


def _finding(claim: Claim, test: Test, run: Result) -> Data:
    finding = judge(test, run)
    rows = [
        {key: getattr(row, key) for key in ("task", "arm", "metric", "scores", "at", "trivial")}
        | {"tried": row.how.get("validation"), "rate": row.how.get("settings", {}).get("rate")}
        for task in test.tasks_in(run) * bool(finding.comparisons)
        for row in run.rows
        if row.task == task
        if row.trivial or (row.arm in test.arms and (row.at is None) == (test.across is None))
    ]
    return asdict(finding) | {
        "sentence": finding.sentence,
        "explanation": explanations.explain(claim, test, run, finding),
        "ours": explanations.our_scale(run),
        "enough": asdict(explanations.enough_for(claim, run)) if finding.reason else None,
        "rows": rows,
    }
