"""From sums to mean losses: in training, where they may show divergence, and on held-out text."""

import math
from collections import Counter
from collections.abc import Mapping

import torch

from lab.training.clock import Position
from lab.training.events import Evaluated
from lab.training.hardware import mixed_precision, moved
from lab.training.objective import Objective, Tensors, TrainingError
from lab.training.state import State

_PATIENCE = 20  # steps


class Diverged(TrainingError):
    def __init__(self, step: int, sign: str, advice: str = "with a lower rate") -> None:
        super().__init__(f"Training diverged by step {step:,} ({sign}): start again {advice}.")
        self.step, self.sign = step, sign


class Tally:
    """The sums stay on their device until they are read."""

    def __init__(self, objective: Objective) -> None:
        self.weights = objective.weights
        self.sums: Tensors = {}
        self.counts: Counter[str] = Counter()

    def add(self, sums: Tensors, counts: Mapping[str, int]) -> None:
        for name, value in sums.items():
            self.sums[name] = self.sums.get(name, 0) + value.detach().float()
        self.counts.update(counts)

    def read(self, state: State | None = None) -> tuple[float, dict[str, float]]:
        """The loss and its parts since the last reading; with `state`, over all its processes."""
        numbers = [float(self.sums.get(name, 0)) for name in self.weights]
        numbers += [self.counts[name] for name in self.weights]
        numbers = state.world.total(numbers) if state else numbers
        found = zip(self.weights, numbers, numbers[len(self.weights) :], strict=False)
        parts = {name: total / count for name, total, count in found if count}
        self.sums, self.counts = {}, Counter()
        return sum(self.weights[name] * value for name, value in parts.items()), parts


def check_loss(loss: float, steps: int, position: Position) -> None:
    """Stop at a loss that is no number, is absurd, or stays far above the first one."""
    if position.first_loss is None and loss != 0:
        position.first_loss = loss
    is_wild = loss > 3 * max(1.0, position.first_loss or 0)
    position.wild_steps = position.wild_steps + steps if is_wild else 0
    if _is_absurd(loss, position) or position.wild_steps >= _PATIENCE:
        raise Diverged(position.step, f"the loss is {loss:.3g}")


def _is_absurd(loss: float, position: Position) -> bool:
    first = position.first_loss
    return not math.isfinite(loss) or (first is not None and loss > 30 * max(1.0, first))


@torch.no_grad()
def evaluate(state: State) -> Evaluated:
    """Every process scores the same text, so none waits for another."""
    objective, device = state.objective.eval(), state.world.device
    tally, tokens = Tally(objective), 0
    carried: Tensors = {}
    for piece in objective.held_out(max(1, objective.rows // state.slice_count)):
        with mixed_precision(state.precision, device):
            sums, carried = objective(moved(piece.tensors, device), carried)
        tally.add(sums, piece.counts)
        if (tokens := tokens + piece.tokens) >= state.plan.held_out_tokens:
            break
    loss, parts = tally.read()
    if _is_absurd(loss, state.position):
        raise Diverged(state.position.step, f"the held-out loss is {loss:.3g}")
    logs = [parts[name] for name in objective.perplexity_of if name in parts]
    perplexity = math.exp(min(700, sum(logs) / len(logs))) if logs else None
    state.position.evaluated = state.position.step
    return Evaluated(state.position.step, loss, parts, perplexity, tokens)
