"""The proof of a GPU and the GPU benchmark, within ten minutes, with no set-up and no network.

It runs on the computer's own Python and PyTorch. The few small packages that such a computer may
lack are taken from build/wheels, which `--pack` fills beforehand.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parents[1]
WHEELS = ROOT / "build" / "wheels"
SMALL_PACKAGES = ("chardet", "msgspec", "platformdirs")
MOST_SECONDS = 570
BENCHMARK = ["-m", "tests.benchmarks.gpu"]


def pack(python):
    for old in WHEELS.glob("*.whl"):
        old.unlink()
    platforms = [f"--platform=manylinux{each}_x86_64" for each in ("2014", "_2_17", "_2_28")]
    options = ["--no-deps", "--only-binary=:all:", f"--python-version={python}", *platforms]
    download = [sys.executable, "-m", "pip", "download", "-c", ROOT / "constraints.txt"]
    subprocess.run([*download, *options, "--dest", WHEELS, *SMALL_PACKAGES], check=True)


def unpack(folder):
    for name in SMALL_PACKAGES:
        if not find_spec(name):
            if not (wheel := next(WHEELS.glob(f"{name}-*.whl"), None)):
                sys.exit(f"{name} is missing: run this with --pack where there is a network.")
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(folder)
    sys.path.append(folder)  # the processes of the proof inherit this, and the benchmark the next
    os.environ["PYTHONPATH"] = os.pathsep.join([*filter(None, [os.getenv("PYTHONPATH")]), folder])


def passes_proof(device, report):
    """`doctor --full`, without the command line, which needs the package to be installed."""
    from apps.proof.proving import prove
    from lab.errors import LabError

    try:
        prove(device, report)
    except LabError as error:
        print(error, flush=True)
        return False
    return True


def passes_benchmark(log, seconds):
    options = {"cwd": ROOT, "stderr": subprocess.STDOUT, "timeout": seconds}
    with log.open("w") as file:
        try:
            done = subprocess.run([sys.executable, "-u", *BENCHMARK], stdout=file, **options)
            passed = done.returncode == 0
        except subprocess.TimeoutExpired:
            passed = False
            print(f"The benchmark was stopped after {seconds:.0f} s.", file=file)
    print(log.read_text())
    return passed


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pack", metavar="PYTHON", help="only fetch the wheels, such as for 3.12")
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "gpu-check")
    parser.add_argument("--device", default="cuda")
    arguments, end = parser.parse_args(argv), time.monotonic() + MOST_SECONDS
    if arguments.pack:
        return pack(arguments.pack)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        unpack(folder)
        is_proved = passes_proof(arguments.device, arguments.out / "report.txt")
        is_measured = passes_benchmark(arguments.out / "benchmark.txt", end - time.monotonic())
    return 0 if is_proved and is_measured else 1


if __name__ == "__main__":
    sys.exit(main())
