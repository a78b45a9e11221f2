"""`make bench`: run the benchmarks, and write build/bench.json. Name some to run only those.

Each `bench_*.py` beside this file has `NAMES` and a `measure(toy=False)` that gives, for each name,
{"ratio": ..., "ours": ..., "baseline": ..., "unit": ...}. A ratio above 1 means that we lead, and
both sides are measured in the same run. A figure with no peer has no ratio and no baseline. With
`toy`, it does the least work that shows that it runs.

Each file gets a process of its own, so one that fails or crashes does not stop the rest.
"""

import argparse
import json
import multiprocessing
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from tests.hosts import ROOT

TARGET = ROOT / "build" / "bench.json"
MODULES = [
    f"{__package__}.{file.stem}" for file in sorted(Path(__file__).parent.glob("bench_*.py"))
]


def _measure(name, wanted, toy):
    module = import_module(name)
    return module.measure(toy=toy) if not wanted or wanted & set(module.NAMES) else {}


def measure(name, wanted=frozenset(), toy=False):
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, name, wanted, toy).result()


def run(modules, target, wanted=frozenset(), toy=False):
    from lab.devices import describe_processor

    is_whole = not (wanted or toy)
    found = {"machine": describe_processor(), "is_whole": False, "results": {}, "failed": []}
    target.parent.mkdir(exist_ok=True)
    for module in modules:
        start = time.monotonic()
        try:
            results = measure(module, wanted, toy)
        except Exception:
            traceback.print_exc()
            results = {}
            found["failed"].append(module)
        for name, result in results.items():
            print(f"{name} ({time.monotonic() - start:.0f} s)", json.dumps(result), flush=True)
        found["results"] |= results
        found["is_whole"] = is_whole and module == modules[-1]
        target.write_text(json.dumps(found, indent=2) + "\n")
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--toy", action="store_true", help="only check that each one runs")
    given = parser.parse_args()
    found = run(MODULES, TARGET, set(given.names), given.toy)
    if found["failed"]:
        sys.exit(f"These failed: {', '.join(found['failed'])}.")
    if unknown := set(given.names) - set(found["results"]):
        sys.exit(f"There is no benchmark {', '.join(sorted(unknown))}.")
