"""The gates and cells inside a model's LSTMs, which its fast pass does not keep."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from lab.errors import ModelError
from lab.model import Model
from lab.models.backbone import Batch
from lab.models.elmo import Elmo
from lab.models.lstm import LstmWeights, Step, lstm_steps
from lab.models.ulmfit import Memory, Ulmfit
from lab.plugins import Plugin, PluginError
from lab.trace import Floats

ARRAYS = ("forget", "input", "output", "candidate", "cell")
Cell = Callable[[Tensor, Tensor, Tensor, LstmWeights], Sequence[Tensor]]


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


def lstm_gates(model: Model, text: str, *, cell: Cell | None = None) -> list[Gates]:
    """From the lowest layer up; of ELMo, each layer's forward LSTM and then its backward one.

    `cell` is your own version of `lab.models.lstm.lstm_step`, to run with a ULMFiT's weights. It
    returns the input, forget and output gates, the candidate, h and c.
    """
    batch = model.batch([model.align(text).encoding])
    found = batch_gates(model, batch) if cell is None else _own_gates(model, batch, cell)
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


@torch.inference_mode()
def _own_gates(model: Model, batch: Batch, cell: Cell) -> list[Gates]:
    """Each layer reads what the user's cell made of the layer below."""
    plugin = Plugin("cell", cell)
    require_lstms(model)
    network: Any = model.backbone
    if not isinstance(network, Ulmfit):
        raise ModelError(f"{plugin.title} runs with the weights of a ULMFiT: choose one.")
    backward, found = network.reads_backwards, []
    x = network.tokens(batch.ids.flip(1) if backward else batch.ids)
    lstms: Any = network.lstms
    for layer, lstm in enumerate(lstms, start=1):
        weights = lstm.weights()
        zeros = x.new_zeros(len(x), len(weights.hidden))
        steps = lstm_steps(x, (zeros, zeros), weights, partial(_own_step, plugin, layer))
        found.append(_gates(layer, backward, steps))
        x = steps.h
    return found


def _own_step(
    plugin: Plugin, layer: int, x: Tensor, h: Tensor, c: Tensor, weights: LstmWeights
) -> Step:
    when = f"in layer {layer}"
    returned = plugin.attempt(lambda: plugin.code(x.clone(), h.clone(), c.clone(), weights), when)
    parts = returned if isinstance(returned, tuple | list) else ()
    if [isinstance(each, Tensor) and each.shape for each in parts] != [c.shape] * len(Step._fields):
        wanted = f"return i, f, o, g, h, c: six tensors of shape {tuple(c.shape)}"
        raise plugin.fault(returned, when, wanted)
    if not all(each.isfinite().all() for each in parts):
        raise PluginError(f"{plugin.title} returned NaN or infinity {when}: mend it.")
    for name, gate in zip(("input", "forget", "output"), parts, strict=False):
        low, high = float(gate.min()), float(gate.max())
        if low < 0 or high > 1:
            raise PluginError(
                f"{plugin.title} returned values from {low:.3g} to {high:.3g} as the {name} gate "
                f"{when}: a gate runs from 0 to 1, so return i, f, o, g, h, c after the sigmoid."
            )
    return Step(*parts)


def _steps(network: Any, inputs: list[Tensor]) -> list[Step]:
    return [lstm.steps(x) for lstm, x in zip(network.lstms, inputs[:-1], strict=True)]


def _gates(layer: int, backward: bool, step: Step) -> Gates:
    arrays = step.forget_gate, step.input_gate, step.output_gate, step.candidate, step.c
    return Gates(layer, backward, *((x.flip(1) if backward else x).cpu().numpy() for x in arrays))
