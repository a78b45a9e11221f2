"""Lesson 9: the fine-tuning loop, whose cases are answered by the lab's own `take_step`."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer

from lab.training.loop import take_step
from lab.training.measures import Tally
from lab.training.objective import Objective, Slice, Tensors
from lab.training.plan import Plan
from lab.training.process_group import ProcessGroup
from lab.training.state import State
from widgets.lessons.exercises import Cases, exercise
from widgets.lessons.measures import fixed_weights

Batches = Sequence[tuple[Any, Tensor]]  # inputs, and the number of each row's class

_RATE = 0.5


def fine_tune(network: nn.Module, optimiser: Optimizer, batches: Batches) -> list[float]:
    losses = []
    for inputs, labels in batches:
        loss = functional.cross_entropy(network(inputs), labels)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        losses.append(loss.item())
    return losses


def _without(missing: str, network: nn.Module, optimiser: Optimizer, batches: Batches) -> Any:
    losses = []
    for inputs, labels in batches:
        losses.append(functional.cross_entropy(network(inputs), labels))
        if missing != "zero_grad":
            optimiser.zero_grad()
        losses[-1].backward()
        if missing != "clip":
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        if missing != "step":
            optimiser.step()
    return losses


class _Classifying(Objective):
    def __init__(self, network: nn.Module, batches: Batches) -> None:
        super().__init__()
        self.network, self.batches = network, batches
        self.rows, self.weights, self.clip = len(batches[0][1]), {"task": 1.0}, 1.0

    def draw(self, step: int, rows: range) -> Slice:
        inputs, labels = self.batches[step]
        return Slice({"inputs": inputs, "labels": labels}, {"task": len(rows)}, len(rows))

    def held_out(self, rows: int) -> Iterator[Slice]:
        return iter(())

    def forward(self, tensors: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        scores = self.network(tensors["inputs"])
        return {"task": functional.cross_entropy(scores, tensors["labels"], reduction="sum")}, {}

    def rate(self, step: int, steps: int) -> float:
        return _RATE

    def optimiser(self) -> Optimizer:
        return torch.optim.SGD(self.parameters(), _RATE)


@exercise(
    fine_tune,
    "For each batch: functional.cross_entropy, optimiser.zero_grad, backward, "
    "torch.nn.utils.clip_grad_norm_ and optimiser.step. loss.item() is the loss as a number.",
    {
        "Gradients add up until you clear them: call zero_grad.": partial(_without, "zero_grad"),
        "Clip the gradient, after backward and before the step.": partial(_without, "clip"),
        "The weights never change: let the optimiser take a step.": partial(_without, "step"),
    },
)
def _fine_tune() -> Cases:
    dice = torch.Generator().manual_seed(0)
    for rows, steps in ((2, 4), (5, 6)):
        with torch.random.fork_rng(devices=[]):  # a check leaves the student's seed alone
            network = fixed_weights(nn.Sequential(nn.Linear(3, 8), nn.ReLU(), nn.Linear(8, 3)))
            inputs = 3 * torch.randn(steps, rows, 3, generator=dice)
            batches = [(each, each.argmax(dim=1)) for each in inputs]
            objective = _Classifying(deepcopy(network), batches)
            plan = Plan(steps=steps, accumulate=1)
            state, losses = State(objective, plan, ProcessGroup(torch.device("cpu"))), []
            for state.position.step in range(steps):
                take_step(state, _RATE, tally := Tally(objective))
                losses.append(tally.read()[0])
        yield (network.train(), torch.optim.SGD(network.parameters(), _RATE), batches), losses
