"""`transfer-lab compare`."""

import argparse
import json
import sys
from dataclasses import asdict
from typing import Any

from apps import training_options
from lab.errors import LabError, quoted

_OPTIONS: training_options.Options = {
    "seeds": (int, "N", "runs of each arm (default: 3)"),
    "labels": (int, "N", "rows that each seed draws to learn from (default: all)"),
    "test": (str, "SOURCE", "data to score on (default: the test or dev split, or a quarter)"),
    "metric": (str, "NAME", "one of evaluate's scores, such as 'macro F1' (default: the first)"),
    "unlabelled": (str, "SOURCE", "text for ulmfit's language model (default: the data's)"),
    "device": (str, "NAME", "cuda, mps or cpu"),
}


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    command = subparsers.add_parser("compare", help="compare models or strategies on your data")
    command.add_argument(
        "models",
        nargs="+",
        metavar="MODEL",
        help="minis, runs or hub ids; the first is the control",
    )
    command.add_argument("--data", required=True, metavar="SOURCE", help="labelled data")
    several: dict[str, Any] = {"action": "extend", "nargs": "+"}
    command.add_argument(
        "--strategies", metavar="NAME", help="those of finetune (default: full)", **several
    )
    command.add_argument(
        "--rate", type=float, metavar="R", help="one to use, or several to try", **several
    )
    for name, (kind, shown, meaning) in _OPTIONS.items():
        command.add_argument(f"--{name}", type=kind, metavar=shown, help=meaning)
    command.add_argument(
        "--set", default=[], metavar="NAME=VALUE", help="finetune's, for every arm", **several
    )
    command.add_argument("--quiet", action="store_true", help="show no progress")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.set_defaults(run=_compare)


def _compare(arguments: argparse.Namespace) -> None:
    names = [*_OPTIONS, "strategies", "rate", "quiet"]
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    for name, value in map(training_options.parse_setting, arguments.set):
        if name in (*names, "models", "data") and name != "rate":
            raise LabError(f"{quoted(name)} is not a setting: see the options in --help.")
        given[name] = value

    from lab.experiments.comparison import compare

    try:
        found = compare(arguments.models, arguments.data, **given)
    except KeyboardInterrupt:
        print("Stopped. Fewer --labels, or one --rate, would take less time.", file=sys.stderr)
        raise
    print(json.dumps(asdict(found)) if arguments.json else found)
