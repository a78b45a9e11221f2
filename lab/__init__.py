"""Transfer Lab's core: models that can be read, and what they do to a text.

>>> model = lab.load("google-bert/bert-base-uncased")
>>> model.read("They play chess.").vector("play").shape
(13, 768)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lab.errors import LabError

if TYPE_CHECKING:
    from lab.data.examples import read_examples
    from lab.experiments.comparison import compare
    from lab.finetuning.api import finetune
    from lab.finetuning.evaluation import evaluate
    from lab.model import Model
    from lab.pretraining.api import pretrain
    from lab.tasks.masked_text import mask
    from lab.trace import Trace
    from lab.training.schedules import slanted_triangular
    from lab.weights.export import export
    from lab.weights.loading import load
    from lab.weights.own_vectors import from_vectors

__all__ = [
    "LabError",
    "Model",
    "Trace",
    "compare",
    "evaluate",
    "export",
    "finetune",
    "from_vectors",
    "load",
    "mask",
    "pretrain",
    "read_examples",
    "slanted_triangular",
]

# Imported on first use: torch takes seconds, and a view draws its first picture without it.
_HOMES = {
    "Model": "lab.model",
    "Trace": "lab.trace",
    "compare": "lab.experiments.comparison",
    "evaluate": "lab.finetuning.evaluation",
    "export": "lab.weights.export",
    "finetune": "lab.finetuning.api",
    "from_vectors": "lab.weights.own_vectors",
    "load": "lab.weights.loading",
    "mask": "lab.tasks.masked_text",
    "read_examples": "lab.data.examples",
    "pretrain": "lab.pretraining.api",
    "slanted_triangular": "lab.training.schedules",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
