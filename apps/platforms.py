"""Which computers the pinned packages exist for, and which build of PyTorch suits this one.

Set-up runs this before anything is installed, perhaps on a Python that is too old for the rest.
So it uses only the standard library, and no syntax newer than Python 3.7's.
"""

from __future__ import annotations

import platform
import re
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import PurePath

OLDEST_PYTHON, NEWEST_PYTHON = (3, 11), (3, 14)
OLDEST_MACOS, OLDEST_GLIBC = (13,), (2, 28)
BUILDS = ("cpu", "cu126", "cu130", "pypi")
DEEPEST_FILE = 160  # characters below the environment's folder; one of JupyterLab's is deepest
_WINDOWS_PATH = 259
_COLAB = "or use Colab, as docs/installing.md describes"


@dataclass(frozen=True)
class Machine:
    system: str  # as sys.platform
    processor: str  # that this Python was built for
    python: tuple[int, ...]
    release: tuple[int, ...] = ()  # of macOS or of glibc
    is_usual_python: bool = True  # CPython, with its global lock
    has_long_paths: bool = True


@dataclass(frozen=True)
class Card:
    capability: tuple[int, ...]
    driver: tuple[int, ...]


def this_machine() -> Machine:
    processor, release = platform.machine(), ""
    if sys.platform == "win32":  # `machine` says ARM64 even in an emulated x64 Python
        processor = sysconfig.get_platform().rpartition("-")[2]
    elif sys.maxsize < 2**32:
        processor = "32-bit"
    if sys.platform == "darwin":
        release = platform.mac_ver()[0]
    elif platform.libc_ver()[0] == "glibc":
        release = platform.libc_ver()[1]
    is_free_threaded = sysconfig.get_config_var("Py_GIL_DISABLED")
    is_usual = sys.implementation.name == "cpython" and not is_free_threaded
    python = tuple(sys.version_info[:2])
    return Machine(sys.platform, processor, python, _numbers(release), is_usual, _has_long_paths())


def refusal(machine: Machine, environment: PurePath) -> str | None:
    """Why the lab cannot be installed there, and what to do. None if it can."""
    return _wrong_system(machine) or _wrong_python(machine) or _too_deep(machine, environment)


def _wrong_system(machine: Machine) -> str | None:
    kind = (machine.system, machine.processor)
    if kind == ("darwin", "x86_64"):
        return (
            "This Python is for Intel Macs, for which PyTorch and Numba are no longer built. "
            "On an Apple Silicon Mac, install Python from python.org and run this outside Rosetta. "
            f"On an Intel Mac, join a shared server, {_COLAB}."
        )
    if kind == ("win32", "arm64"):
        return (
            "This Python is for Windows on ARM, for which PyPI has neither PyTorch nor PyArrow. "
            f"Install the x64 Python from python.org, which Windows 11 emulates, {_COLAB}."
        )
    if kind == ("darwin", "arm64"):
        if machine.release >= OLDEST_MACOS:
            return None
        return f"The pinned packages need macOS {dotted(OLDEST_MACOS)}: update this Mac, {_COLAB}."
    if kind in (("linux", "x86_64"), ("linux", "aarch64")):
        if machine.release >= OLDEST_GLIBC:
            return None
        return (
            f"PyTorch needs a Linux with glibc {dotted(OLDEST_GLIBC)} or newer, which Alpine and "
            f"old systems lack: use one such as Debian 12, {_COLAB}."
        )
    if kind == ("win32", "amd64"):
        return None
    return (
        f"PyTorch is not built for this Python ({machine.system}, {machine.processor}): "
        f"use a 64-bit Python on Linux, macOS or Windows, {_COLAB}."
    )


def _wrong_python(machine: Machine) -> str | None:
    if OLDEST_PYTHON <= machine.python <= NEWEST_PYTHON and machine.is_usual_python:
        return None
    newest = dotted(NEWEST_PYTHON)
    found = dotted(machine.python) if machine.is_usual_python else "PyPy or a free-threaded build"
    command = f"make run PYTHON=python{newest}"
    if machine.system == "win32":
        command = f"py -{newest} -m apps.install"
    return (
        f"The pinned packages are built for the usual Python, from {dotted(OLDEST_PYTHON)} to "
        f"{newest}, and this is {found}. Install one of those and name it, as in: {command}"
    )


def _too_deep(machine: Machine, environment: PurePath) -> str | None:
    excess = len(str(environment)) + DEEPEST_FILE - _WINDOWS_PATH
    if machine.has_long_paths or excess <= 0:
        return None
    return (
        f"The path {environment} is {excess} characters too long for Windows to hold the packages "
        r"in it: move this folder to a shorter path, such as C:\transfer-lab."
    )


def torch_build(machine: Machine, card: Card | None) -> str:
    """One of BUILDS. PyPI's is for CUDA 13.0 on Linux, and for the CPU on Windows."""
    if machine.system == "darwin":
        return "pypi"
    if card is None or card.capability < (5, 0) or card.driver < (525,):
        return "pypi" if machine.system == "win32" else "cpu"
    fits_cuda_13 = card.capability >= (7, 5) and card.driver >= (580,)
    if not fits_cuda_13 and card.capability < (10, 0):  # CUDA 12.6 knows no later card
        return "cu126"
    return "cu130" if machine.system == "win32" else "pypi"


def nvidia_card() -> Card | None:
    """The first one, which PyTorch will use. A card without its driver is of no use."""
    command = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    try:
        said = subprocess.run(command, capture_output=True, timeout=60, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    found = re.search(r"([\d.]+), ([\d.]+)", said.decode("ascii", "replace"))
    return Card(_numbers(found[1]), _numbers(found[2])) if found else None


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def _has_long_paths() -> bool:
    if sys.platform == "win32":
        import winreg

        place = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        try:
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
                return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
        except OSError:
            return False
    return True
