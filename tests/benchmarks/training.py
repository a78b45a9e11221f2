"""What the training benchmarks share.

A side is a module-level function that returns a `Side`. `alone` runs it in a fresh process, so
that its peak memory is its own, and `compare` makes the result that run.py prints.
"""

import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

SHARED = Path(__file__).parents[3] / "shared" / "data"
THREADS = int(os.environ.get("OMP_NUM_THREADS", 2))
WARM_UP = 2  # steps that neither side's clock counts


@dataclass(frozen=True)
class Side:
    tokens: int  # real ones, in the timed steps
    seconds: float
    quality: float  # the held-out loss or a score, after as many tokens as the other side
    cpu_seconds: float = 0.0
    peak_mb: float = 0.0


def public_text(name="movie-reviews"):
    """That corpus, where ../shared/data has it; else the built-in one."""
    if not (SHARED / f"{name}.tar.xz").is_file():
        return "demo-corpus"
    os.environ["TRANSFER_LAB_DATA"] = str(SHARED)
    return name


def alone(side, *arguments):
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, side, *arguments).result()


def _measured(side, *arguments):
    os.environ["OMP_NUM_THREADS"] = str(THREADS)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(THREADS)
    return replace(side(*arguments), peak_mb=peak_mb())


def peak_mb():
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, getrusage would include the parent's peak
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    import resource  # Windows has none, and a quick test imports this file

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def our_side(family, corpus, options):
    """`lab.pretrain`'s own loop with these options. The clock includes drawing the batches."""
    from lab.pretraining.run import Pretraining
    from lab.training.events import Evaluated, Stepped

    run = Pretraining(family, corpus, device="cpu", evaluate_every=10**9, **options)
    marks = []
    for event in run.events():
        if isinstance(event, Stepped) and event.step >= WARM_UP:
            marks.append((event.tokens, event.seconds, time.process_time()))
        elif isinstance(event, Evaluated):
            loss = event.loss
    tokens, seconds, cpu_seconds = (b - a for a, b in zip(marks[0], marks[-1], strict=True))
    return Side(tokens, seconds, loss, cpu_seconds)


def timed_steps(take_step, steps):
    """Call `take_step(step)`, which returns its real tokens. Fill in `quality` with `replace`."""
    for step in range(WARM_UP):
        take_step(step)
    start, cpu_start = time.perf_counter(), time.process_time()
    tokens = sum(take_step(step) for step in range(WARM_UP, steps))
    return Side(tokens, time.perf_counter() - start, 0.0, time.process_time() - cpu_start)


def quickest_precision():
    import torch

    from lab.training import hardware

    return hardware.quickest_precision(torch.device("cpu"))


def matmul_rate(precision):
    """The best rate, in floating-point operations a second, of a large product here."""
    import torch

    from lab.models.fast.products import linear

    torch.set_num_threads(THREADS)
    a, b = torch.randn(2, 2048, 2048, dtype=torch.bfloat16 if precision == "bf16" else None)
    times = []
    for product in [linear, torch.mm] * 4:
        start = time.perf_counter()
        product(a, b)
        times.append(time.perf_counter() - start)
    return 2 * 2048**3 / min(times)


def transformer_flops(layers, width, length, vocabulary, scored=1.0):
    """For one token, forward and backward. `scored` is the share of tokens that guess a word."""
    return 6 * (layers * (12 * width**2 + 2 * length * width) + scored * vocabulary * width)


def compare(ours, baseline, flops_a_token, text, unit="tokens/s", precision="fp32"):
    """`flops_a_token` counts the products that a token needs, not those that a side wastes."""
    rate = matmul_rate(precision)
    mine, theirs = (side.tokens / side.seconds for side in (ours, baseline))
    return {
        "ratio": mine / theirs,
        "ours": mine,
        "baseline": theirs,
        "unit": unit,
        "share_of_matmul": _both(mine * flops_a_token / rate, theirs * flops_a_token / rate),
        "matmul_gflops": round(rate / 1e9, 1),
        "peak_mb": _both(ours.peak_mb, baseline.peak_mb),
        "held_out_loss": _both(ours.quality, baseline.quality),
        "cpu_seconds": _both(ours.cpu_seconds, baseline.cpu_seconds),
        "threads": THREADS,
        "precision": precision,
        "text": text,
    }


def _both(ours, baseline):
    return {"ours": round(ours, 3), "baseline": round(baseline, 3)}
