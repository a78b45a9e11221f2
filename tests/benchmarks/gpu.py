"""BERT-base on a GPU, as a share of its bf16 peak. The goal is 40% of an H100's.

    python -m tests.benchmarks.gpu
    torchrun --nproc-per-node 8 -m tests.benchmarks.gpu

It runs the real loop, with the drawing and masking of batches. The text is made-up words, so
nothing is downloaded. Only real tokens and the products that they need are counted.
"""

import argparse
import json
import string
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from lab.errors import LabError
from lab.pretraining.run import Pretraining
from lab.training.events import Started, Stepped
from tests.benchmarks.training import transformer_flops

# Dense bf16 teraflops in NVIDIA's data sheets. The first name that matches counts.
PEAKS = {"H100 PCIe": 756, "H100 NVL": 835, "H200 NVL": 835, "H100": 989, "H200": 989, "A100": 312}
GOAL = 0.4


def write_text(file, documents):
    rng, letters = np.random.default_rng(0), list(string.ascii_lowercase)
    words = np.array(["".join(rng.choice(letters, 5)) for _ in range(20_000)])
    texts = (words[rng.integers(len(words), size=(500, 20))] for _ in range(documents))
    file.write_text("\n\n".join("\n".join(" ".join(s) + "." for s in text) for text in texts))
    return f"{file}::layout=sentences"


def measure(size, steps, documents, peak, **options):
    with tempfile.TemporaryDirectory() as folder:
        text = write_text(Path(folder) / "words.txt", documents)
        every = {"report_every": max(1, steps // 3), "evaluate_every": 10**9}
        run = Pretraining("bert", text, size=size, steps=steps, **every, **options)
    marks = []
    for event in run.events():
        if isinstance(event, Started):
            started = event
        elif isinstance(event, Stepped) and event.step >= steps // 3:  # compiling is over
            marks.append((event.tokens, time.perf_counter()))  # reading the loss has synchronised
    tokens, seconds = np.subtract(marks[-1], marks[0])
    shape, settings = run.model.backbone.settings, run.settings
    flops = transformer_flops(shape.layers, shape.width, settings.length, shape.vocabulary, 0.15)
    each = tokens / seconds * flops / started.processes / 1e12
    peak = peak or next((value for name, value in PEAKS.items() if name in started.device), None)
    on_gpu = run.model.device.type == "cuda"
    return run.state.world.leads, {
        **vars(started),
        "step": steps,
        "vocabulary": shape.vocabulary,
        "tokens_a_second": tokens / seconds,
        "teraflops_a_device": each,
        "share_of_peak": peak and each / peak,
        "goal": GOAL,
        "peak_memory_gb": torch.cuda.max_memory_allocated() / 1e9 if on_gpu else None,
    }


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", default="base")
    parser.add_argument("--steps", type=int, default=90)
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--accumulate", type=int)
    parser.add_argument("--documents", type=int, default=100, help="of 10,000 words each")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--compile", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--peak", type=float, help="bf16 teraflops, for a GPU that is not listed")
    try:
        leads, result = measure(**vars(parser.parse_args(argv)))
    except LabError as error:
        sys.exit(str(error))
    if leads:
        print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
