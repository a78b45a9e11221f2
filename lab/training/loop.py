"""The one training loop. It knows no model: an `Objective` gives it batches and losses."""

from collections.abc import Callable, Iterator

import torch

from lab.devices import describe_device
from lab.training.clock import Clock
from lab.training.events import Event, Finished, Saved, Started, Stepped
from lab.training.hardware import advice_on_memory, mixed_precision, moved, seed_device
from lab.training.heap import keeping_freed_memory
from lab.training.measures import Tally, check_loss, evaluate
from lab.training.objective import chance
from lab.training.state import State

_DROPOUT = 0, 0  # keeps these random numbers apart from an objective's own


def train(
    state: State,
    save: Callable[[State], None] | None = None,
    stop: Callable[[], bool] = lambda: False,
) -> Iterator[Event]:
    """Train from where `state` stands. Nothing happens while the caller holds an event.

    Once `stop` says so, the step is finished and saved, and the run ends.
    """
    clock = Clock(state.plan, state.position, state.world)
    with advice_on_memory(), keeping_freed_memory(state.is_large_on_cpu):
        for event in _events(state, clock, save, stop):
            with clock.paused():
                yield event


def _events(
    state: State, clock: Clock, save: Callable[[State], None] | None, stop: Callable[[], bool]
) -> Iterator[Event]:
    at, world, tally = state.position, state.world, Tally(state.objective)
    size = sum(each.numel() for each in state.objective.parameters())
    device = describe_device(world.device)
    yield Started(at.step, size, device, state.precision, world.size, len(state.slices))
    if at.step == 0:
        yield evaluate(state)

    reported = at.step
    while not clock.is_over:
        rate = state.rate(at.step, clock.steps)
        clock.tick(take_step(state, rate, tally), stop())

        if clock.report_is_due():
            loss, parts = tally.read(state)
            check_loss(loss, at.step - reported, at)
            reported = at.step
            yield Stepped(at.step, loss, parts, clock.steps, rate, at.tokens, at.seconds)
        if clock.evaluation_is_due():
            yield evaluate(state)
        if save and clock.save_is_due():
            with clock.saving():
                save(state)
            yield Saved(at.step)

    state.objective.eval()
    yield Finished(at.step, at.tokens, at.seconds, clock.stopped)


def take_step(state: State, rate: float, tally: Tally) -> int:
    """Learn from one batch, and return the number of its tokens."""
    objective, optimiser, world = state.objective.train(), state.optimiser, state.world
    step, device, weights = state.position.step, world.device, objective.weights

    pieces = [objective.draw(step, rows) for rows in state.slices]
    here = [sum(piece.counts.get(name, 0) for piece in pieces) for name in weights]
    tokens, *counts = world.total([sum(piece.tokens for piece in pieces), *here])
    # A part's loss is its mean over the whole batch. The processes average gradients: undo that.
    share = {n: weights[n] * world.size / max(1, c) for n, c in zip(weights, counts, strict=True)}

    for number, (rows, piece) in enumerate(zip(state.slices, pieces, strict=True)):
        dice = chance(state.plan.seed, *_DROPOUT, step, rows.start)
        seed_device(device, int(dice.integers(2**63)))
        tensors = moved(piece.tensors, device)
        if optimiser is None:
            tally.add(objective.update(tensors, rate), piece.counts)
            continue
        with world.sharing_gradients(state.wrapped, now=piece is pieces[-1]):
            with mixed_precision(state.precision, device):
                sums, carried = state.forward(tensors, state.carried[number])
            loss = torch.stack([share[name] * value for name, value in sums.items()]).sum()
            state.scaler.scale(loss).backward()
        state.carried[number] = {name: value.detach() for name, value in carried.items()}
        tally.add(sums, piece.counts)

    if optimiser is not None:
        for group in optimiser.param_groups:
            group["lr"] = rate * objective.share_of_rate(group, step)
        if objective.clip:
            state.scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(objective.parameters(), objective.clip)
        state.scaler.step(optimiser)
        state.scaler.update()
        optimiser.zero_grad()
    return int(tokens)
