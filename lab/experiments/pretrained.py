"""Models that a study pretrains for itself, such as twins that differ in one setting."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lab.experiments.jobs import WHOLE_JOB, Size
from lab.pretraining.run import Pretraining
from lab.progress import Progress, Stopped
from lab.storage import fingerprint, written_aside
from lab.training.events import Evaluated
from lab.weights import runs

PARTS = 8  # a run can be looked at after each eighth of its steps


@dataclass(frozen=True)
class Pretrained:
    family: str
    corpus: str
    size: str
    steps: int  # a multiple of PARTS
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 0

    def place(self, folder: Path, step: int | None = None) -> Path:
        """Of the model as it was after this step, or at the end."""
        return folder / f"{fingerprint(repr(self))}-{step or self.steps}"

    def run(self, folder: Path, progress: Progress) -> dict[str, Any]:
        run = Pretraining(
            self.family,
            self.corpus,
            size=self.size,
            steps=self.steps,
            seed=self.seed,
            out=self.place(folder),
            resume=True,
            evaluate_every=self.steps // PARTS,
            held_out_tokens=4000,
            progress=progress,
            **self.settings,
        )
        stops: list[Stopped] = []  # held back until the run has saved its checkpoint
        for event in run.events(lambda: bool(stops)):
            try:
                progress(WHOLE_JOB, event.step / self.steps)
            except Stopped as stop:
                stops.append(stop)
            is_at_a_part = 0 < event.step < self.steps and event.step % (self.steps // PARTS) == 0
            if isinstance(event, Evaluated) and is_at_a_part:
                with written_aside(self.place(folder, event.step)) as draft:
                    draft.mkdir()
                    runs.write_run(draft, run.model, run.made)
                    runs.write_weights(draft, run.model, event.step)
        if stops and run.state.position.step < self.steps:
            raise stops[0]
        return {"tokens": run.state.position.tokens}


_GPU_STEPS = 4800
_SMALL = {"optimiser": "muon", "primed": True, "rate": 6e-3, "decay": 0.1, "warm_up": 100}


def bert_twin(size: Size, laptop_steps: int, **changes: Any) -> Pretrained:
    """Twins share their text, tokenizer, shape, steps and tokens a step; and for one seed, their
    first weights."""
    if size.scale == "paper":
        return Pretrained("bert", "wikitext103::train", "base", 1_000_000, changes)
    if size.scale == "gpu":
        shape = {"length": 128, "context": 384, "batch": 128, "rate": 3e-3, "warm_up": 200}
        return Pretrained("bert", "litbank", "mini", _GPU_STEPS, _SMALL | shape | changes)
    if size.scale == "laptop":
        shape = {"vocabulary": 4096, "width": 96, "heads": 3, "length": 64, "context": 192}
        settings = _SMALL | shape | {"batch": 32} | changes
        return Pretrained("bert", "litbank", "tiny", laptop_steps, settings)
    corpus = "demo-corpus" if size.demonstration else "wikitext2-test"
    shape = {"vocabulary": 1000, "width": 48, "length": 32, "context": 128}
    return Pretrained("bert", corpus, "tiny", 80, _SMALL | shape | changes)
