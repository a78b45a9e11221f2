"""A small objective with what makes the loop's work hard: uneven counts, state and dropout."""

import torch
from torch import nn

from lab.training.loop import train
from lab.training.objective import Objective, Slice, chance
from lab.training.optimisers import adamw
from lab.training.plan import Plan
from lab.training.process_group import ProcessGroup
from lab.training.state import State

CPU = ProcessGroup(torch.device("cpu"))


class Line(Objective):
    def __init__(self, peak=0.05, dropout=0.0):
        super().__init__()
        torch.manual_seed(0)
        self.rows, self.peak, self.clip = 6, peak, 1.0
        self.weights, self.perplexity_of = {"fit": 1.0, "size": 0.1}, ("fit",)
        self.line, self.dropout = nn.Linear(3, 1), nn.Dropout(dropout)

    def draw(self, step, rows):
        x = torch.tensor([chance(0, step, row).normal(size=3).tolist() for row in rows])
        counted = torch.tensor([row % 3 > 0 for row in rows])
        counts = {"fit": int(counted.sum()), "size": len(rows)}
        return Slice({"x": x, "counted": counted}, counts, tokens=2 * len(rows))

    def held_out(self, rows):
        return (self.draw(10**6 + step, range(6)) for step in range(3))

    def forward(self, tensors, carried):
        guess = self.line(self.dropout(tensors["x"]))[:, 0] + 0.1 * carried.get("last", 0)
        errors = (guess.float() - tensors["x"].sum(1)) ** 2 * tensors["counted"]
        return {"fit": errors.sum(), "size": guess.float().square().sum()}, {"last": guess}

    def rate(self, step, steps):
        return self.peak * (1 - step / steps)

    def optimiser(self):
        return adamw(self)


def run(objective, **plan):
    return list(train(State(objective, Plan(**plan), CPU)))


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def difference(first, second):
    """The largest one between the weights of two modules, or of two models."""
    a, b = (
        each.state_dict()
        if isinstance(each, nn.Module)
        else each.backbone.state_dict() | each.heads.state_dict()
        for each in (first, second)
    )
    assert a.keys() == b.keys()
    return max(float((a[name] - b[name]).abs().max()) for name in a)
