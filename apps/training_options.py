"""The options that `pretrain` and `finetune` share."""

import argparse
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from lab.errors import LabError, quoted

Options = dict[str, tuple[Any, str, str]]  # for each, its type, its name in the help, its meaning

_SHARED: Options = {
    "seed": (int, "S", "default: 0"),
    "out": (str, "DIR", "the run's folder"),
    "device": (str, "NAME", "cuda, mps or cpu (default: cuda if it works, else cpu)"),
    "precision": (str, "NAME", "fp32, bf16 or fp16 (default: mixed on CUDA, else fp32)"),
    "accumulate": (int, "N", "slices of a batch, to save memory (default: as few as fit)"),
    "save-every": (int, "N", "steps (default: every 30 seconds, or less often if that is slow)"),
}
_SWITCHES = {
    "resume": "go on from the last checkpoint in DIR",
    "overwrite": "replace the run in DIR",
    "compile": "use torch.compile",
    "tensorboard": "also write to DIR/tensorboard",
    "quiet": "print nothing but errors",
}


def add(command: argparse.ArgumentParser, own: Options, examples: str) -> None:
    for name, (kind, shown, meaning) in (own | _SHARED).items():
        command.add_argument(f"--{name}", type=kind, metavar=shown, help=meaning)
    for name, meaning in _SWITCHES.items():
        command.add_argument(f"--{name}", action="store_true", default=None, help=meaning)
    command.add_argument(
        "--set",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME=VALUE",
        help=f"a setting, such as {examples}; may be repeated",
    )
    command.add_argument("--settings", action="store_true", help="only list the usual settings")


def list_settings(settings: Any) -> None:
    for name, value in asdict(settings).items():
        print(f"{name}={value if isinstance(value, str) else json.dumps(value)}")


def given(
    arguments: argparse.Namespace, own: Iterable[str], reserved: Iterable[str]
) -> dict[str, Any]:
    """The options and settings that were typed, as keyword arguments."""
    if not arguments.out:
        raise LabError("The run needs a folder to be saved in: give --out DIR.")
    names = [name.replace("-", "_") for name in (*own, *_SHARED, *_SWITCHES)]
    found = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    for name, value in map(parse_setting, arguments.set):
        if name in (*names, *reserved, "progress") and name != "steps":
            raise LabError(f"{quoted(name)} is not a setting: see the options in --help.")
        found[name] = value
    return found


@contextmanager
def told_how_it_ends(arguments: argparse.Namespace) -> Iterator[None]:
    speaks = not arguments.quiet and os.environ.get("RANK", "0") == "0"
    try:
        yield
    except KeyboardInterrupt:
        if speaks:
            print("Run the same command with --resume to go on.", file=sys.stderr)
        raise
    if speaks:
        print(f"Saved {arguments.out}")


def parse_setting(text: str) -> tuple[str, Any]:
    """A value is JSON, or else a text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise LabError(f"{quoted(text)} has no “=”: write a setting as NAME=VALUE.")
    name = name.replace("-", "_")
    spelled = {"True": "true", "False": "false", "None": "null"}.get(value, value)
    try:
        return name, json.loads("0" + spelled if spelled.startswith(".") else spelled)
    except ValueError:
        return name, value
