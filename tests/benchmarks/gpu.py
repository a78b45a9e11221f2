"""Pretraining BERT-base and GPT-2 on a GPU, beside transformers, as a share of the card's bf16
peak. The goal is 40% of an H100's.

    python -m tests.benchmarks.gpu
    torchrun --nproc-per-node 8 -m tests.benchmarks.gpu

Ours is the real loop, with the drawing and masking of batches. The text is made-up words, so
nothing is downloaded. transformers gets the same shape, precision and compiling, its fused
attention and optimiser, and the same batches, already on the card. Only real tokens and the
products that they need are counted.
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

import lab
from lab.errors import LabError
from lab.pretraining.run import Pretraining
from lab.training.events import Started, Stepped
from lab.training.hardware import mixed_precision
from tests.benchmarks.training import transformer_flops
from tests.benchmarks.training_transformers import their_learner

# Dense bf16 teraflops in NVIDIA's data sheets. The first name that matches counts.
PEAKS = {"H100 PCIe": 756, "H100 NVL": 835, "H200 NVL": 835, "H100": 989, "H200": 989, "A100": 312}
GOAL = 0.4
GPT_2 = {"vocabulary": 50_257, "length": 1024, "pre_norm": True}
FAMILIES = {"bert": ({"batch": 256}, 0.15), "gpt": (GPT_2 | {"batch": 32}, 1.0)}


def write_text(file, documents):
    rng, letters = np.random.default_rng(0), list(string.ascii_lowercase)
    words = np.array(["".join(rng.choice(letters, 5)) for _ in range(60_000)])
    texts = (words[rng.integers(len(words), size=(500, 20))] for _ in range(documents))
    file.write_text("\n\n".join("\n".join(" ".join(s) + "." for s in text) for text in texts))
    return f"{file}::layout=sentences"


def our_speed(run, steps):
    marks = []
    for event in run.events():
        if isinstance(event, Started):
            started = event
        elif isinstance(event, Stepped) and event.step >= steps // 3:  # compiling is over
            marks.append((event.tokens, time.perf_counter()))  # reading the loss has synchronised
    tokens, seconds = np.subtract(marks[-1], marks[0])
    return started, tokens / seconds


def their_speed(family, run, steps, folder):
    state, device = run.state, run.model.device
    lab.export(run.model, folder)
    model, learn = their_learner(family, folder, "sdpa", device)
    forward = torch.compile(model) if state.plan.compile else model
    pieces = [state.objective.draw(step, range(state.objective.rows)) for step in range(steps)]
    batches = [_inputs(family, piece.tensors, device) for piece in pieces]
    for step, inputs in enumerate(batches):
        with mixed_precision(state.precision, device):
            loss = forward(**inputs).loss
        learn(loss, state.rate(step, steps))
        if step == steps // 3:
            _, start = loss.item(), time.perf_counter()
    loss.item()
    return sum(piece.tokens for piece in pieces[steps // 3 + 1 :]) / (time.perf_counter() - start)


def _inputs(family, tensors, device):
    own = {name: tensor.to(device) for name, tensor in tensors.items()}
    if family == "gpt":
        ids = {"input_ids": own["ids"], "labels": own["ids"]}
        return ids | {"shift_labels": own["targets"], "use_cache": False}
    return {
        "input_ids": own["ids"],
        "attention_mask": own["real"],
        "token_type_ids": own["segments"],
        "labels": torch.full_like(own["ids"], -100).put_(own["places"], own["targets"]),
        "next_sentence_label": own["labels"],
    }


def measure(family, size, steps, documents, peak, peer, batch, **options):
    usual, scored = FAMILIES[family]
    options |= (usual if size == "base" else {}) | ({"batch": batch} if batch else {})
    every = {"report_every": max(1, steps // 3), "evaluate_every": 10**9, "held_out_tokens": 1}
    with tempfile.TemporaryDirectory() as folder:
        text = write_text(Path(folder) / "words.txt", documents)
        run = Pretraining(family, text, size=size, steps=steps, **every, **options)
        started, speed = our_speed(run, steps)
        on_gpu = run.model.device.type == "cuda"
        memory = torch.cuda.max_memory_allocated() / 1e9 if on_gpu else None
        shape, length = run.model.backbone.settings, run.settings.length
        flops = transformer_flops(shape.layers, shape.width, length, shape.vocabulary, scored)
        each = speed * flops / started.processes / 1e12
        peak = peak or next((PEAKS[name] for name in PEAKS if name in started.device), None)
        if run.state.world.leads:  # at once, in case the time runs out
            yield vars(started) | {
                "family": family,
                "step": steps,
                "vocabulary": shape.vocabulary,
                "tokens_a_second": speed,
                "teraflops_a_device": each,
                "share_of_peak": peak and each / peak,
                "goal": GOAL,
                "peak_memory_gb": memory,
            }
        if peer and started.processes == 1:
            theirs = their_speed(family, run, steps, Path(folder) / "model")
            yield {"family": family, "their_tokens_a_second": theirs, "ratio": speed / theirs}
    if on_gpu:
        torch.cuda.reset_peak_memory_stats()


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.split("\n\n")[0])
    parser.add_argument("--family", choices=FAMILIES)
    parser.add_argument("--size", default="base")
    parser.add_argument("--steps", type=int, default=90)
    parser.add_argument("--batch", type=int)
    parser.add_argument("--accumulate", type=int)
    parser.add_argument("--documents", type=int, default=100, help="of 10,000 words each")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--compile", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--peer", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--peak", type=float, help="bf16 teraflops, for a GPU that is not listed")
    options = vars(parser.parse_args(argv))
    chosen = options.pop("family")
    try:
        for family in [chosen] if chosen else FAMILIES:
            for result in measure(family, **options):
                print(json.dumps(result, indent=2), flush=True)
    except LabError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
