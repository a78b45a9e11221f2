"""The worker's life, in scripts with no main guard. A handful of points needs no UMAP."""

import os
import subprocess
import sys

import psutil
import pytest

START = """
import os, signal, sys, time
import numpy as np, psutil
import lab
from lab.analysis import umap_layout
from lab.analysis.projection import pca_map
from lab.progress import Stopped

def units(seed, width=4):
    return np.random.default_rng(seed).normal(size=(2, 5, width)).astype(np.float32)

def lay_out(seed):
    found = umap_layout.umap_map(units(seed)).points
    np.testing.assert_allclose(found, pca_map(units(seed)).points, atol=1e-5)
    return umap_layout._workers[-1].submit(os.getpid).result()

def stop(doing, share):
    raise Stopped

umap_layout.umap_map(units(3))
assert not umap_layout._workers, "A map that needs no UMAP started a worker."
umap_layout.FEWEST_POINTS = 1  # only in this process: the worker is asked, and answers by PCA
worker = lay_out(0)
print(worker, flush=True)
"""
STOPPED_WHILE_BUSY = """
umap_layout._workers[-1].submit(time.sleep, 1000)
try:
    umap_layout.umap_map(units(1, width=20_000), stop)
except Stopped:
    pass
"""
ENDINGS = {
    "it stays through Stop and an interrupt": """
try:
    umap_layout.umap_map(units(1), stop)
except Stopped:
    os.kill(worker, signal.SIGINT)
    assert lay_out(1) == lay_out(2) == worker
else:
    sys.exit("It was not stopped.")
""",
    "a killed one is reported and replaced": STOPPED_WHILE_BUSY
    + """
psutil.Process(worker).kill()
try:
    umap_layout.umap_map(units(1, width=20_000))
except lab.LabError as error:
    assert "choose PCA" in str(error) and lay_out(2) != worker
else:
    sys.exit("Its end was not reported.")
""",
    "the script does not wait for it": STOPPED_WHILE_BUSY,
    "it ends with a kernel that has no time to tidy up": STOPPED_WHILE_BUSY + "os._exit(0)",
}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot interrupt one process")
@pytest.mark.parametrize("ending", ENDINGS)
def test_the_worker(ending, tmp_path):
    script, said = tmp_path / "script.py", tmp_path / "said.txt"
    script.write_text(START + ENDINGS[ending])
    with said.open("w") as out:
        home = os.environ | {"TRANSFER_LAB_HOME": str(tmp_path)}
        subprocess.run([sys.executable, script], env=home, stdout=out, check=True, timeout=120)
    try:
        worker = psutil.Process(int(said.read_text()))  # one line: the script ran only once
        for _ in range(600):
            if worker.status() == psutil.STATUS_ZOMBIE:
                return
            psutil.wait_procs([worker], timeout=0.1)
    except psutil.NoSuchProcess:
        return
    worker.kill()
    pytest.fail("The worker outlived its script.")
