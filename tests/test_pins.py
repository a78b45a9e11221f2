"""The pins have a wheel for each system and Python that we claim, and the lab fits into Colab."""

import subprocess
import tomllib
from importlib.metadata import distributions
from itertools import product
from pathlib import Path

import pytest
from packaging import tags
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from uv import find_uv_bin

from apps import platforms
from apps.install import PINS, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
MINORS = range(platforms.OLDEST_PYTHON[1], platforms.NEWEST_PYTHON[1] + 1)
# Debian 12 has 3.11.2, and some packages want a later patch.
PYTHONS = ["3.11.2", "3.11.9", *(f"3.{minor}.0" for minor in MINORS)]
# Colab's kernel loads none of these but chardet, which the lab loads anew.
REPLACED_IN_COLAB = {"anywidget", "chardet", "huggingface-hub", "plotly"}


def linux(processor):
    glibcs = [f"_2_{minor}" for minor in range(5, platforms.OLDEST_GLIBC[1] + 1)]
    wheels = [f"manylinux{each}_{processor}" for each in [*glibcs, "1", "2010", "2014"]]
    return ("linux", "Linux", "posix", processor, "#1 SMP Debian 6.1.0"), wheels


def mac(release):
    kernel = f"Darwin Kernel Version {release + 9}.6.0: Mon Jul 29 21:13:00 PDT 2024"
    wheels = list(tags.mac_platforms((release, 0), "arm64"))
    return ("darwin", "Darwin", "posix", "arm64", kernel), wheels


SYSTEMS = {
    "Linux": linux("x86_64"),
    "Linux on ARM": linux("aarch64"),
    "the oldest macOS": mac(platforms.OLDEST_MACOS[0]),
    "macOS 14": mac(14),
    "Windows": (("win32", "Windows", "nt", "AMD64", "10.0.26100"), ["win_amd64"]),
}


def markers(system, python):
    names = ("sys_platform", "platform_system", "os_name", "platform_machine", "platform_version")
    found = dict(zip(names, SYSTEMS[system][0], strict=True))
    return found | {"python_full_version": python, "python_version": python.rpartition(".")[0]}


def requirements(file):
    lines = file.read_text(encoding="utf-8").splitlines()
    return [Requirement(line) for line in lines if not line.startswith("#")]


def pinned(system, python):
    here = markers(system, python)
    chosen = [pin for pin in requirements(PINS) if not pin.marker or pin.marker.evaluate(here)]
    versions = {pin.name: next(iter(pin.specifier)).version for pin in chosen}
    assert len(versions) == len(chosen)
    return versions


def kept_in_colab():
    found = requirements(ROOT / "tests/fixtures/colab.txt")
    return [each for each in found if canonicalize_name(each.name) not in REPLACED_IN_COLAB]


def resolved(*options):
    command = [find_uv_bin(), "pip", "compile", "pyproject.toml", "--format=pylock.toml", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False)
    if done.returncode and "Failed to fetch" in done.stderr:
        pytest.skip("the package index is out of reach")
    assert done.returncode == 0, done.stderr
    return tomllib.loads(done.stdout)["packages"]


@pytest.mark.parametrize(("system", "python"), list(product(SYSTEMS, PYTHONS)))
def test_whatever_we_ask_for_has_one_pin_that_fits(system, python):
    pins = pinned(system, python)
    for wanted in map(
        Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"]
    ):
        if not wanted.marker or wanted.marker.evaluate(markers(system, python)):
            assert pins[canonicalize_name(wanted.name)] in wanted.specifier


def test_no_marker_reads_the_kernels_release_which_crashes_pip_on_linux():
    assert "platform_release" not in PINS.read_text(encoding="utf-8")


def test_windows_gets_no_torch_with_overlong_paths():
    assert not pinned("Windows", "3.12.0")["torch"].startswith("2.13.")


def test_our_bounds_admit_what_colab_keeps():
    ours = {
        canonicalize_name(each.name): each for each in map(Requirement, PROJECT["dependencies"])
    }
    both = [each for each in kept_in_colab() if canonicalize_name(each.name) in ours]
    assert {"torch", "numpy", "ipywidgets"} <= {each.name for each in both}
    for each in both:
        assert next(iter(each.specifier)).version in ours[canonicalize_name(each.name)].specifier


@pytest.mark.slow
def test_no_installed_file_lies_deeper_than_set_up_allows_for():
    """torch is left out, since Windows has a version of its own."""
    files = [file for each in distributions() if each.name != "torch" for file in each.files or ()]
    deepest = max(len(str(Path("/Lib/site-packages", file))) for file in files)
    assert 100 < deepest <= platforms.DEEPEST_FILE


@pytest.fixture(scope="module")
def locked():
    """One resolution for all systems, which lists the wheels of each package."""
    return resolved("--extra=dev", "--universal", "--python-version=3.11", f"--constraint={PINS}")


@pytest.mark.slow
@pytest.mark.parametrize(("system", "python"), list(product(SYSTEMS, PYTHONS)))
def test_the_pins_resolve_to_wheels(locked, system, python):
    version, wheels = tuple(map(int, python.split(".")[:2])), SYSTEMS[system][1]
    name = "cp{}{}".format(*version)
    usable = {
        *tags.cpython_tags(version, [name], wheels),
        *tags.compatible_tags(version, name, wheels),
    }
    here, pins = markers(system, python), pinned(system, python)
    needed = [
        each for each in locked if "marker" not in each or Marker(each["marker"]).evaluate(here)
    ]
    unpinned = {each["name"] for each in needed if pins.get(each["name"]) != each["version"]}
    assert len(needed) > 150 and unpinned <= {"cuda-bindings", "cuda-toolkit", "setuptools"}
    for package in needed:
        files = [each.get("name") or each["url"].rpartition("/")[2] for each in package["wheels"]]
        assert any(usable & parse_wheel_filename(file)[3] for file in files), package["name"]


@pytest.mark.slow
def test_the_lab_resolves_beside_all_that_colab_keeps(tmp_path):
    (kept := tmp_path / "kept.txt").write_text("\n".join(map(str, kept_in_colab())))
    colab = ["--python-version=3.13", "--python-platform=x86_64-manylinux_2_35"]
    packages = resolved(*colab, "--only-binary=:all:", f"--constraint={kept}")
    versions = {each["name"]: each["version"] for each in packages}
    assert (versions["torch"], versions["ipykernel"]) == ("2.11.0", "6.17.1")
