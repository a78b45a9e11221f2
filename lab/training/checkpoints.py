"""A checkpoint: one file with all that a run needs to go on as if it had never stopped.

Batches and dropout follow from the seed and the step, so no random state is stored.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from lab.training.clock import Position
from lab.training.measures import Diverged
from lab.training.objective import Tensors
from lab.training.state import State
from lab.weights.tensor_files import damaged, fill, read_tensors, tensors_of, write_tensors


def save_checkpoint(state: State, file: Path) -> None:
    """Every process calls this, and the leader writes."""
    weights = tensors_of(state.objective)
    buffers = dict(state.objective.named_buffers())  # a user's mask may be made of -inf
    if any((t.isnan() if name in buffers else ~t.isfinite()).any() for name, t in weights.items()):
        raise Diverged(state.position.step, "some weights are no longer numbers")
    tensors = _named("weights", weights) | _named("carried", _gather_carried(state))
    if not state.world.leads:
        return
    numbers: dict[str, Any] = {}
    for index, values in (state.optimiser.state_dict()["state"] if state.optimiser else {}).items():
        for name, value in values.items():
            (tensors if torch.is_tensor(value) else numbers)[f"optimiser/{index}/{name}"] = value
    facts = {"position": asdict(state.position), "scaler": state.scaler.state_dict()}
    write_tensors(file, tensors, facts | {"numbers": numbers})


def restore_checkpoint(state: State, file: Path) -> None:
    """The number of processes and of slices may differ from the run's earlier ones."""
    tensors, facts = read_tensors(file)
    try:
        fill(state.objective, _part("weights", tensors), file)
        if state.optimiser:
            saved: dict[int, dict[str, Any]] = {}
            for key, value in _part("optimiser", tensors | facts["numbers"]).items():
                index, name = key.split("/")
                own = value.clone() if torch.is_tensor(value) else value  # not the mapped file
                saved.setdefault(int(index), {})[name] = own
            state.optimiser.load_state_dict(state.optimiser.state_dict() | {"state": saved})
        if facts["scaler"]:
            state.scaler.load_state_dict(facts["scaler"])
        state.position = Position(**facts["position"])
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(file) from error
    carried, device = _part("carried", tensors), state.world.device
    state.carried = [
        {name: each[rows.start : rows.stop].to(device, copy=True) for name, each in carried.items()}
        for rows in state.slices
    ]


def _gather_carried(state: State) -> Tensors:
    """What all rows carry, in the order of the rows."""
    gathered = {}
    for name, first in sorted(state.carried[0].items()):
        whole = torch.zeros(state.objective.rows, *first.shape[1:], dtype=first.dtype)
        for rows, carried in zip(state.slices, state.carried, strict=True):
            whole[rows.start : rows.stop] = carried[name]
        state.world.add_up(whole)
        gathered[name] = whole
    return gathered


def _named(part: str, tensors: Tensors) -> Tensors:
    return {f"{part}/{name}": tensor for name, tensor in tensors.items()}


def _part(part: str, named: dict[str, Any]) -> dict[str, Any]:
    start = f"{part}/"
    return {key.removeprefix(start): each for key, each in named.items() if key.startswith(start)}
