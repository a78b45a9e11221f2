"""What a device must do. Each check says what it measured, or raises."""

import copy
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from lab import devices
from lab.errors import LabError
from lab.finetuning.run import Finetuning
from lab.model import Model
from lab.pretraining.recipe import FAMILIES
from lab.pretraining.run import Pretraining
from lab.progress import silent
from lab.training.events import Evaluated, Event, Finished
from lab.training.hardware import choose_precision, moved
from lab.training.objective import Objective, Slice
from lab.weights.hub import cached_folder
from lab.weights.loading import load

Check = Callable[[str], str]  # from the device's name to what was found

_TEXTS = ["Yes.", "The children play by the river.", "A zyzzyva sat on the bank, and we saw it."]
_STEPS = 30
_PUBLISHED = ("bert-base-uncased", "gpt2")
# Each is a share of the CPU's own values, far above what rounding gives.
_OUTPUT_TOLERANCE, _GRADIENT_TOLERANCE, _RESUMING_TOLERANCE = 1e-3, 1e-2, 0.1


class Wrong(LabError):
    """The device ran, and its result is not right."""


def checks() -> dict[str, Check]:
    """The quickest come first, so that a slow computer still gets far."""
    kinds = {
        "reads": _mini_reads,
        "gradients": _gradients,
        "pretrains and resumes": _pretrains,
        "fine-tunes": _fine_tunes,
        "mixed precision": _mixed_precision,
    }
    found: dict[str, Check] = {
        f"{family} {kind}": partial(check, family)
        for kind, check in kinds.items()
        for family in FAMILIES
    }
    found |= {f"{name} reads": partial(_reads, name) for name in _PUBLISHED if cached_folder(name)}
    return found | {"two threads": _two_threads}


def _mini_reads(family: str, device: str) -> str:
    return _reads(f"{family}-mini", device)


def _reads(name: str, device: str) -> str:
    here, there = (load(name, device=each, progress=silent) for each in ("cpu", device))
    gap = _same_outputs(there, here)
    seconds = min(_seconds(lambda: there.read(_TEXTS[1])) for _ in range(5))
    return f"within {gap:.0e} of the CPU, {1000 * seconds:.1f} ms a sentence"


def _gradients(family: str, device: str) -> str:
    """Of a trained model, where none is zero from the start, and without dropout."""
    options = {"start_from": f"{family}-mini", "batch": 4, "steps": 1}
    here = _pretraining(family, "cpu", **options).objective.eval()
    piece = here.draw(0, range(here.rows))
    there = copy.deepcopy(here).to(device)
    expected, found = _gradients_of(here, piece, "cpu"), _gradients_of(there, piece, device)
    least = 1e-3 * max(_norm(each) for each in expected.values())  # some are nothing but rounding
    gaps = {name: _gap(found[name], expected[name], least) for name in expected}
    for name, gap in gaps.items():
        _require_within(gap, _GRADIENT_TOLERANCE, f"the gradient of {name} differs from the CPU's")
    return f"all {len(gaps)} within {max(gaps.values()):.0e} of the CPU's"


def _pretrains(family: str, device: str) -> str:
    whole = _pretraining(family, device)
    start = _weights(whole.model)
    learned = _learns(whole.events())
    with TemporaryDirectory() as folder:
        broken = _pretraining(family, device, out=folder)
        list(broken.events(stop=lambda: broken.state.position.step >= _STEPS // 2))
        resumed = Pretraining(family, out=folder, resume=True, device=device)
        list(resumed.events())
        gap = _gap(_weights(resumed.model) - start, _weights(whole.model) - start)
        _require_within(gap, _RESUMING_TOLERANCE, "the resumed run differs from an unbroken one")
        _same_outputs(resumed.model, load(folder, device="cpu", progress=silent))
    return f"{learned}; resumed within {gap:.0e}"


def _fine_tunes(family: str, device: str) -> str:
    with TemporaryDirectory() as folder:
        options: dict[str, Any] = {"steps": _STEPS, "batch": 16, "out": folder, "device": device}
        options |= {"rate": 5e-4} if family in ("gpt", "bert") else {}  # to be clear of chance
        run = Finetuning(f"{family}-mini", "demo-question-types", **options)
        learned = _learns(run.events())
        found, expected = (
            [list(each.values()) for each in model.probabilities(_TEXTS)]
            for model in (run.model, load(folder, device="cpu", progress=silent))
        )
    _require_within(_gap(found, expected), _OUTPUT_TOLERANCE, "its answers differ from the CPU's")
    return f"{learned} in {run.state.precision}"


def _mixed_precision(family: str, device: str) -> str:
    chosen = torch.device(device)
    halves = ["bf16"] * (choose_precision("auto", chosen) != "fp16")
    halves += ["fp16"] * (chosen.type != "cpu")
    runs = {half: _pretraining(family, device, precision=half, steps=10) for half in halves}
    return "; ".join(f"{half}: {_learns(run.events())}" for half, run in runs.items())


def _two_threads(device: str) -> str:
    """As in a view: one thread trains, while another reads."""
    models = [load(f"{family}-mini", device=device, progress=silent) for family in FAMILIES]
    alone, run = [_outputs(model) for model in models], _pretraining("gpt", device)

    def train() -> None:
        devices.take_turns()
        try:
            _learns(run.events())
        finally:
            devices.end_turns()

    reads = 0
    devices.take_turns()
    try:
        with ThreadPoolExecutor(1) as thread:
            training = thread.submit(train)
            while not (reads and training.done()):
                for model, expected in zip(models, alone, strict=True):
                    gap, reads = _gap(_outputs(model), expected), reads + 1
                    _require_within(gap, _OUTPUT_TOLERANCE, f"{model.name} reads differently")
            training.result()
    finally:
        devices.end_turns()
    return f"{reads} reads stayed the same while a model learned"


def _pretraining(family: str, device: str, **options: Any) -> Pretraining:
    usual: dict[str, Any] = {"steps": _STEPS, "precision": "fp32", "held_out_tokens": 500}
    usual |= {"batched": True} if family == "word2vec" else {}  # on a CPU too, as on a GPU
    return Pretraining(family, "demo-corpus", device=device, **usual | options)


def _learns(events: Iterator[Event]) -> str:
    log = list(events)
    first, *_, last = (event.loss for event in log if isinstance(event, Evaluated))
    if not last < first:
        raise Wrong(f"it does not learn: the held-out loss went from {first:.3f} to {last:.3f}")
    end = next(event for event in log if isinstance(event, Finished))
    return f"loss {first:.2f} to {last:.2f} at {end.tokens / end.seconds:,.0f} tokens/s"


def _outputs(model: Model) -> Any:
    """One text with its attention, and then a padded batch."""
    first = model.read(_TEXTS[1])
    arrays = [first.states, first.attention, *(t.states for _, t in model.read_many(_TEXTS))]
    return _joined(each for each in arrays if each is not None)


def _same_outputs(there: Model, here: Model) -> float:
    gap = _gap(_outputs(there), _outputs(here))
    _require_within(gap, _OUTPUT_TOLERANCE, "its outputs differ from the CPU's")
    return gap


def _gradients_of(objective: Objective, piece: Slice, device: str) -> dict[str, Any]:
    sums, _ = objective(moved(piece.tensors, torch.device(device)), {})
    torch.stack([objective.weights[name] * value for name, value in sums.items()]).sum().backward()
    named = objective.named_parameters()
    return {name: each.grad.cpu().numpy() for name, each in named if each.grad is not None}


def _weights(model: Model) -> Any:
    return _joined(each.detach().cpu().numpy() for each in model.backbone.parameters())


def _joined(arrays: Iterable[Any]) -> Any:
    return np.concatenate([each.ravel() for each in arrays])


def _norm(values: Any) -> float:
    return float(np.linalg.norm(np.ravel(values)))


def _gap(found: Any, expected: Any, least: float = 1e-12) -> float:
    return _norm(np.subtract(found, expected)) / max(_norm(expected), least)


def _require_within(gap: float, most: float, otherwise: str) -> None:
    if not gap <= most:  # nor is NaN
        raise Wrong(f"{otherwise} by {gap:.2%}, where {most:.1%} is allowed")


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
