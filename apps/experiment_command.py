"""`transfer-lab experiment`."""

import argparse
import math
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from lab.devices import choose_device
from lab.experiments.catalogue import EXPERIMENTS, SCALES
from lab.experiments.results import Result, own_file
from lab.progress import progress_bar

if TYPE_CHECKING:
    from lab.experiments.verdicts import Finding


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    command = subparsers.add_parser("experiment", help="rerun one of the papers' studies")
    command.add_argument("name", nargs="?", metavar="NAME", help="without it, they are listed")
    command.add_argument("--scale", choices=SCALES, help="default: quick; a check has only laptop")
    command.add_argument(
        "--out", type=Path, metavar="FILE.json", help="default: where the Evidence app finds it"
    )
    command.add_argument("--processes", type=int, metavar="N", help="default: one a core, up to 4")
    command.add_argument(
        "--minutes", type=float, default=math.inf, metavar="N", help="stop then, to go on later"
    )
    command.add_argument("--device", metavar="NAME", help="cuda, mps or cpu")
    command.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> None:
    if arguments.name is None:
        _list_studies()
        return
    from lab.experiments.jobs import OutOfTime
    from lab.experiments.running import run_experiment, usual_processes

    if arguments.device:
        os.environ["TRANSFER_LAB_DEVICE"] = arguments.device
    if arguments.scale in ("gpu", "paper") and choose_device().type == "cpu":
        print(f"The scale {arguments.scale} is sized for a GPU, and takes far longer on a CPU.")
    asked = arguments.processes
    processes = usual_processes(arguments.scale) if asked is None else asked
    try:
        with progress_bar() as bar:
            result = run_experiment(
                arguments.name,
                arguments.scale,
                out=arguments.out,
                processes=processes,
                minutes=arguments.minutes,
                progress=bar,
            )
    except OutOfTime:
        print("The time is over, and the work so far is kept. The same command goes on from here.")
        return
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        raise
    _print_rows(result)
    if result.demonstration:
        print("A demonstration, on the built-in sets: it changes no recorded verdict.")
    _print_verdicts(result)
    print(f"Saved {arguments.out or own_file(result.experiment, result.scale)}")


def _print_rows(result: Result) -> None:
    for task in dict.fromkeys(row.task for row in result.rows):
        rows = [row for row in result.rows if row.task == task]
        print(f"{task} ({rows[0].metric})")
        for row in rows:
            name = row.arm if row.at is None else f"{row.arm}, at {row.at:,}"
            spread = f"  ({min(row.scores):.1f} to {max(row.scores):.1f})" * (len(row.scores) > 1)
            print(f"  {name:<32}{row.mean:6.1f}{spread}")


def _list_studies() -> None:
    """Each with the claims whose recorded verdict it gives."""
    from lab.experiments.claims import claims
    from lab.experiments.verdicts import recorded_finding

    findings = [(claim, *recorded_finding(claim)) for claim in claims().values()]
    for name, experiment in EXPERIMENTS.items():
        print(f"{name}: {experiment.title} ({', '.join(experiment.scales)})")
        for claim, test, finding in findings:
            if test.experiment == name:
                _print_verdict(claim.title, finding)


def _print_verdicts(result: Result) -> None:
    from lab.experiments.claims import claims
    from lab.experiments.explanations import explain
    from lab.experiments.verdicts import judge

    for claim in claims().values():
        for test in (each for each in claim.tests if each.experiment == result.experiment):
            if (finding := judge(test, result)).comparisons:
                _print_verdict(claim.title, finding)
                print(f"    {explain(claim, test, result, finding)}")


def _print_verdict(title: str, finding: "Finding") -> None:
    print(f"  {title}: {finding.verdict}. {finding.sentence}".replace("−", "-"))
