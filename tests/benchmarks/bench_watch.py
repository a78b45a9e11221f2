"""The speed of the Pretraining app's opening preset with Chromium watching, over its speed alone.

Both sides run the same plan into a run's folder, with the threads and the waiting policy of the
apps' server. The clock is the wall's, and is read from outside: from the first step in the event
log to its last event. So it counts all that the view does between two steps, which the run's own
clock leaves out. The sides take turns, after one round to warm up.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests import hosts

NAMES = ["watch_overhead"]
ROUNDS = 5
UNWATCHED = """
import sys
from lab.pretraining.run import Pretraining
from widgets.pretraining.presets import arguments
from widgets.pretraining.settings import PretrainingSettings

preset = PretrainingSettings()
for line in sys.stdin:
    run = Pretraining(preset.family, preset.corpus, out=line.strip(), **arguments(preset))
    for _ in run.events():
        pass
"""


def speed(folder):
    """Tokens a second, for the run that is about to be trained into this folder."""
    log, deadline = folder / "events.jsonl", time.monotonic() + 600
    while not (log.exists() and b'"stepped"' in log.read_bytes()):
        assert time.monotonic() < deadline, f"nothing is trained in {folder}"
        time.sleep(0.01)
    with log.open("rb") as file:
        lines, start = file.readlines(), os.fstat(file.fileno()).st_mtime
    first = json.loads(next(line for line in reversed(lines) if b'"stepped"' in line))
    while b'"finished"' not in (line := log.read_bytes().rstrip().rpartition(b"\n")[2]):
        assert time.monotonic() < deadline, f"the run in {folder} did not end"
        time.sleep(1)
    return (json.loads(line)["tokens"] - first["tokens"]) / (log.stat().st_mtime - start)


def measure(toy=False):
    env = {"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": "2000", "OPENBLAS_NUM_THREADS": "1"}
    env |= os.environ
    with tempfile.TemporaryDirectory() as home:
        env["TRANSFER_LAB_HOME"] = home
        command, rounds = [sys.executable, "-c", UNWATCHED], []
        with (
            subprocess.Popen(command, stdin=subprocess.PIPE, text=True, env=env) as alone,
            hosts.apps_server(**env) as address,
            hosts.chromium() as browser,
            hosts.offline_page(browser) as page,
        ):
            page.goto(hosts.app_address(address, "pretraining"))
            view = hosts.settle(page.locator(".lab-view"))
            for number in range(1, 2 if toy else 2 + ROUNDS):
                view.get_by_role("button", name="Start").click()
                watched = speed(Path(home, "data", "runs", f"unnamed-gpt-{number}"))
                view.and_(page.locator("[data-run=finished]")).wait_for()
                time.sleep(1)
                print(folder := Path(home, f"alone-{number}"), file=alone.stdin, flush=True)
                rounds.append((watched, speed(folder)))
    rounds = rounds if toy else rounds[1:]
    ours, baseline = map(statistics.median, zip(*rounds, strict=True))
    ratios = [round(watched / alone, 3) for watched, alone in rounds]
    result = {"ratio": ours / baseline, "ours": ours, "baseline": baseline, "unit": "tokens/s"}
    return {"watch_overhead": result | {"rounds": ratios}}
