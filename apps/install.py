"""`python -m apps.install` sets up .venv in a clone, with the pinned packages for this computer.

Like `apps.platforms`, it must start on a bare and perhaps old Python.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from apps import platforms

ROOT = Path(__file__).resolve().parents[1]
PINS = ROOT / "constraints.txt"
_TORCH_INDEX = "https://download.pytorch.org/whl"


class SetUpError(Exception):
    """Its message says what to do."""


def program(environment: Path, name: str = "python") -> Path:
    return environment / (f"Scripts/{name}.exe" if sys.platform == "win32" else f"bin/{name}")


def make_environment(environment: Path, python: str | Path = sys.executable) -> None:
    if not _succeeds(python, "-m", "venv", environment):
        raise SetUpError(
            f"{python} could not make {environment}. On Debian or Ubuntu, first run: "
            "sudo apt install python3-venv"
        )


def install_torch(python: Path, build: str, *, replace: bool = False) -> None:
    """Only torch itself, which pip then keeps. PyPI's needs no step of its own."""
    if build == "pypi" and not replace:
        return
    options = ["--no-deps", "--retries=2", *["--force-reinstall"] * replace]
    options += [f"--index-url={_TORCH_INDEX}/{build}"] * (build != "pypi")
    if not _pip(python, PINS, *options, "torch"):
        raise SetUpError(
            f"PyTorch's {build} build could not be installed: check the network and the disk, and "
            "try again. If only PyPI is in reach, take its build, which is several GB on Linux: "
            "python3 -m apps.install --torch pypi"
        )


def install_lab(python: Path, *, dev: bool, pins: Path = PINS) -> None:
    """The tools are many, and quicker to install uncompiled."""
    wanted = ["--no-compile", "--editable", ".[dev]"] if dev else ["--editable", "."]
    if not _pip(python, pins, *wanted):
        raise SetUpError("pip stopped, and says why above: mend that, and try again.")


def _pip(python: Path, pins: Path, *arguments: str) -> bool:
    return _succeeds(python, "-m", "pip", "install", "--constraint", pins, *arguments)


def _succeeds(*command: str | Path) -> bool:
    return subprocess.run(list(map(str, command)), cwd=ROOT, check=False).returncode == 0


def _set_up(arguments: argparse.Namespace, argv: Sequence[str]) -> int:
    environment = ROOT / ".venv"
    python = program(environment)
    is_made = python.exists() and program(environment, "pip").exists()
    is_inside = Path(sys.prefix).resolve() == environment.resolve()
    if is_made and not is_inside:  # it is that Python which must suit the pins
        return 0 if _succeeds(python, "-m", "apps.install", *argv) else 1
    machine = platforms.this_machine()
    refusal = platforms.refusal(machine, environment)
    if refusal:
        raise SetUpError(refusal + f"\nDelete {environment} first." * is_inside)
    if not is_made:
        make_environment(environment)
    build = arguments.torch or platforms.torch_build(machine, platforms.nvidia_card())
    install_torch(python, build, replace=bool(arguments.torch))
    install_lab(python, dev=arguments.dev)
    print(f"Transfer Lab is installed, as {program(environment, 'transfer-lab')}")
    return 0


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m apps.install", description="Set up .venv.")
    parser.add_argument("--dev", action="store_true", help="add what the tests need")
    parser.add_argument(
        "--torch", choices=platforms.BUILDS, help="default: the build that suits the graphics card"
    )
    try:
        return _set_up(parser.parse_args(argv), argv)
    except SetUpError as error:
        print(f"Transfer Lab was not installed. {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
