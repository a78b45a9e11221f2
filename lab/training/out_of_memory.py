"""A run that runs out of memory goes on in thinner slices. If that cannot help, it is saved."""

import traceback
from collections.abc import Callable, Iterator

import torch

from lab.training.events import Evaluated, Event, Noted, Saved, Started
from lab.training.hardware import OutOfMemory, advice_on_memory
from lab.training.loop import train
from lab.training.objective import Tensors
from lab.training.state import State

_FEWEST_ROWS = 2  # in a slice, as batch norm needs


def train_within_memory(
    state: State, save: Callable[[State], None] | None, stop: Callable[[], bool]
) -> Iterator[Event]:
    """The events of `train`."""
    start, carried = state.position.step, list(state.carried)
    told: set[tuple[type, int]] = set()  # a second try must not say these again

    def after_step() -> bool:
        carried[:] = state.carried
        return stop()

    while True:
        try:
            for event in train(state, save, after_step):
                if isinstance(event, Started | Evaluated):
                    mark = type(event), event.step if isinstance(event, Evaluated) else start
                    if mark in told:
                        continue
                    told.add(mark)
                yield event
            return
        except OutOfMemory as error:
            # The others would wait for ever; and a step that is half taken cannot be undone.
            if state.world.size > 1 or _was_changing_weights(error, state):
                raise
            _forget_step(error, state, carried)
            if not _slice_thinner(state):
                if save is None or state.position.step == start:
                    raise
                with advice_on_memory():
                    save(state)
                yield Saved(step := state.position.step)
                kept = f"The run is saved at step {step:,}, and can be resumed."
                raise OutOfMemory(kept) from error
        carried[:] = state.carried
        news = f"Memory ran out, so each batch is now taken in {state.slice_count} slices."
        yield Noted(state.position.step, news)


def _was_changing_weights(error: OutOfMemory, state: State) -> bool:
    frames = traceback.walk_tb((error.__cause__ or error).__traceback__)
    optimiser = state.optimiser
    return optimiser is None or any(frame.f_locals.get("self") is optimiser for frame, _ in frames)


def _forget_step(error: OutOfMemory, state: State, carried: list[Tensors]) -> None:
    traceback.clear_frames((error.__cause__ or error).__traceback__)  # they hold its tensors
    state.objective.zero_grad()
    state.carried = list(carried)
    if stored := state.scaler.state_dict():  # it may have unscaled, and would refuse to again
        state.scaler = torch.GradScaler(state.world.device.type)
        state.scaler.load_state_dict(stored)


def _slice_thinner(state: State) -> bool:
    count = min(2 * state.slice_count, state.objective.rows // _FEWEST_ROWS)
    was_testing = state.position.step > 0 and not state.objective.training  # no retry comes to it
    if state.plan.accumulate or count <= state.slice_count or was_testing:
        return False
    whole = {name: torch.cat([each[name] for each in state.carried]) for name in state.carried[0]}
    state.slices, state.slice_count = state.world.slices(state.objective.rows, count), count
    state.carried = [
        {name: each[rows.start : rows.stop] for name, each in whole.items()}
        for rows in state.slices
    ]
    return True
