"""What `train_elmo` and `train_ulmfit` share. Both sides have the shape of the size "mini".

They start from the same weights, read the same rows in the same order with the same dropout rates,
optimiser and schedule, and are scored on the same held-out text. A baseline's batches are cut
before its clock starts, while our clock includes that work.
"""

import json
import tempfile
from itertools import islice
from pathlib import Path

from tests.benchmarks import training

FULL = {"size": "mini", "steps": 40}
HELD_OUT_BATCHES = 6
NEVER = 10**6  # as `carry`: the baselines carry their state through the whole run


def measure(family, their_side, flops_a_token, toy):
    text = "demo-corpus" if toy else training.public_text()
    options = {"carry": NEVER} | ({"size": "tiny", "steps": 4} if toy else FULL)
    with tempfile.TemporaryDirectory() as scratch:
        objective, held_out_tokens = _prepare(family, text, Path(scratch), options)
        more = {"held_out_tokens": held_out_tokens}
        ours = training.alone(training.our_side, family, text, options | more)
        theirs = training.alone(their_side, Path(scratch))
    return training.compare(ours, theirs, flops_a_token(objective), text)


def _prepare(family, text, folder, options):
    from dataclasses import asdict

    from safetensors.torch import save_file

    from lab.pretraining.run import Pretraining

    run = Pretraining(family, text, device="cpu", **options)
    objective, steps = run.objective, options["steps"]
    held_out = list(islice(objective.held_out(objective.rows), HELD_OUT_BATCHES))
    batches = [objective.draw(step, range(objective.rows)) for step in range(steps)]
    save_file(objective.state_dict(), folder / "weights")
    for kind, pieces in (("batch", batches), ("held_out", held_out)):
        for number, piece in enumerate(pieces):
            tensors = {name: each.contiguous() for name, each in piece.tensors.items()}
            save_file(tensors, folder / f"{kind}-{number:05}")
    work = {
        "shape": asdict(run.model.backbone.settings),
        "settings": asdict(run.settings),
        "rates": [objective.rate(step, steps) for step in range(steps)],
        "clip": objective.clip,
    }
    (folder / "work.json").write_text(json.dumps(work))
    return objective, sum(piece.tokens for piece in held_out)


def read_work(folder):
    """What `_prepare` wrote, with "weights", and lists of tensors as "batch" and "held_out"."""
    from safetensors.torch import load_file

    work = json.loads((folder / "work.json").read_text())
    for kind in ("batch", "held_out"):
        work[kind] = [load_file(file) for file in sorted(folder.glob(f"{kind}-*"))]
    return work | {"weights": load_file(folder / "weights")}
