"""`make test-pythons`: the quick tests on the oldest and the newest Python that we claim.

Arguments go to pytest. The environments are kept in the user's cache, for every checkout.
"""

import os
import re
import shutil
import subprocess
import sys

import platformdirs
from uv import find_uv_bin

from apps import install, platforms
from apps.install import PINS, ROOT, SetUpError, program

HOME = platformdirs.user_cache_path("transfer-lab-tests", appauthor=False)
_VERSIONS = "import importlib.metadata as m, sys; print(sys.version.split()[0], m.version('torch'))"
_MADE = "made"  # a file that says that the environment has its Python and its torch


def said(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else ""


def installed_python(version):
    """Of those that uv has or the PATH gives: the earliest of the oldest, or the latest."""
    listed = said(find_uv_bin(), "python", "list", version, "--only-installed", "--all-versions")
    found = re.findall(r"^cpython-([\d.]+)-\S+ +(.+?)(?: -> .*)?$", listed, re.MULTILINE)
    found.sort(key=lambda each: tuple(map(int, each[0].split("."))))
    is_oldest = version == platforms.dotted(platforms.OLDEST_PYTHON)
    if not found:
        return None
    return said(found[0 if is_oldest else -1][1], "-c", "import sys; print(sys.executable)")


def from_installed(version, environment):
    if not (python := installed_python(version)):
        raise SetUpError(f"It is not on the PATH: get it, as by `uv python install {version}`.")
    install.make_environment(environment, python)
    install.install_torch(
        program(environment), platforms.torch_build(platforms.this_machine(), None)
    )


def from_conda_forge(version, environment):
    """Its torch may be another than the pinned one."""
    if sys.platform == "win32" or not shutil.which("micromamba"):
        raise SetUpError("There is no micromamba to fetch it.")
    wanted = [f"python={version}", "python_abi=*=*_cp" + version.replace(".", ""), "pip"]
    command = ["micromamba", "create", "--yes", "--quiet", "--prefix", environment]
    command += ["--override-channels", "--channel=conda-forge", *wanted, "pytorch=*=cpu*"]
    if subprocess.run(command, check=False).returncode:
        raise SetUpError("micromamba could not fetch it with a CPU build of torch.")


def made(version):
    """Its environment, or a SetUpError that has every reason."""
    environment, reasons = HOME / version, []
    for make in (from_installed, from_conda_forge):
        if (environment / _MADE).exists() and said(program(environment), "--version"):
            break
        shutil.rmtree(environment, ignore_errors=True)
        try:
            make(version, environment)
            (environment / _MADE).touch()
        except SetUpError as error:
            reasons.append(str(error))
    if not (environment / _MADE).exists():
        raise SetUpError(" ".join(reasons))
    return environment


def bring_up_to_date(environment):
    """With this checkout and its pins. A new pin of torch must not bring a CUDA build."""
    python, pins = program(environment), PINS
    if (environment / "conda-meta").is_dir():
        pins = environment / PINS.name
        pins.write_text(re.sub(r"(?m)^torch==.*\n", "", PINS.read_text()))
    else:
        install.install_torch(python, platforms.torch_build(platforms.this_machine(), None))
    install.install_lab(python, dev=True, pins=pins)


def passes(environment, arguments):
    python = program(environment)
    path = os.pathsep.join([str(python.parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "OMP_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    command = [python, "-m", "pytest", "-n", "2", "--dist", "loadfile", "-m", "not slow"]
    done = subprocess.run([*command, *arguments], cwd=ROOT, env=env, check=False)
    return done.returncode in (0, 5)  # 5: the arguments choose only slow tests


def main(arguments):
    os.environ.setdefault("PIP_QUIET", "2")
    lines, has_failed = [], False
    for version in map(platforms.dotted, (platforms.OLDEST_PYTHON, platforms.NEWEST_PYTHON)):
        try:
            environment = made(version)
        except SetUpError as error:
            lines.append(f"Skipped: Python {version}. {error}")
            continue
        bring_up_to_date(environment)
        python, torch = said(program(environment), "-c", _VERSIONS).split()
        has_passed = passes(environment, arguments)
        has_failed |= not has_passed
        lines.append(f"{'Passed' if has_passed else 'FAILED'}: Python {python}, torch {torch}")
    print(*lines, sep="\n")
    return has_failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
