"""The gates and cells inside a model's LSTMs, which its fast pass does not keep."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from lab.errors import ModelError
from lab.model import Model
from lab.models.backbone import Batch
from lab.models.elmo import Elmo
from lab.models.lstm import Step
from lab.models.ulmfit import Memory, Ulmfit
from lab.trace import Floats

ARRAYS = ("forget", "input", "output", "candidate", "cell")


@dataclass(frozen=True)
class Gates:
    """One LSTM on one text. The arrays are (token, cell), in the order of the text."""

    layer: int  # counted from 1
    backward: bool
    forget: Floats
    input: Floats
    output: Floats
    candidate: Floats  # what the input gate lets in
    cell: Floats


def require_lstms(model: Model) -> None:
    network = model.backbone
    if not (isinstance(network, Elmo) or (isinstance(network, Ulmfit) and network.settings.gates)):
        raise ModelError(f"{model.name} has no LSTM: choose an ELMo or a ULMFiT.")


def lstm_gates(model: Model, text: str) -> list[Gates]:
    """From the lowest layer up; of ELMo, each layer's forward LSTM and then its backward one."""
    found = batch_gates(model, model.batch([model.align(text).encoding]))
    return [replace(each, **{name: getattr(each, name)[0] for name in ARRAYS}) for each in found]


@torch.inference_mode()
def batch_gates(model: Model, batch: Batch) -> list[Gates]:
    """For texts of one length. The arrays are then (text, token, cell)."""
    require_lstms(model)
    network: Any = model.backbone
    if isinstance(network, Elmo):
        words = network.encoder.vectors(batch)
        both_ways = torch.stack([words, words.flip(1)])
        inputs = [both_ways, *network.run(both_ways)[0]]
        return [
            _gates(depth + 1, way == 1, Step(*(each[way] for each in step)))
            for depth, step in enumerate(_steps(network, inputs))
            for way in (0, 1)
        ]
    backward = network.reads_backwards
    steps = _steps(network, network.run(batch.ids.flip(1) if backward else batch.ids, Memory()))
    return [_gates(depth + 1, backward, step) for depth, step in enumerate(steps)]


def _steps(network: Any, inputs: list[Tensor]) -> list[Step]:
    return [lstm.steps(x) for lstm, x in zip(network.lstms, inputs[:-1], strict=True)]


def _gates(layer: int, backward: bool, step: Step) -> Gates:
    arrays = step.forget_gate, step.input_gate, step.output_gate, step.candidate, step.c
    return Gates(layer, backward, *((x.flip(1) if backward else x).cpu().numpy() for x in arrays))
