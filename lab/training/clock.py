"""Where a run stands, and what is due there."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lab.training.plan import Plan
from lab.training.process_group import ProcessGroup

_SECONDS_BETWEEN_SAVES = 30.0
_STEPS_BETWEEN_EVALUATIONS = 100


@dataclass
class Position:
    """It is checkpointed as JSON."""

    step: int = 0
    tokens: int = 0
    seconds: float = 0.0
    evaluated: int = 0  # the step of the latest evaluation
    first_loss: float | None = None
    wild_steps: int = 0  # how many in a row have had a loss far above the first


class Clock:
    """All processes read the same time here, and so take the same decisions."""

    def __init__(self, plan: Plan, position: Position, world: ProcessGroup) -> None:
        self.plan, self.position, self.world = plan, position, world
        self.stopped = False
        self._budget = math.inf if plan.minutes is None else plan.minutes * 60
        self._origin = time.perf_counter() - position.seconds
        self._save_at = position.seconds + _SECONDS_BETWEEN_SAVES
        self._save_is_due = False

    @property
    def steps(self) -> int:
        """The length of the run. Under a time budget, as many as the pace so far allows."""
        step, seconds = self.position.step, self.position.seconds
        if self.plan.minutes is None:
            assert self.plan.steps is not None
            return self.plan.steps
        # The first step has no pace to go by. A guess that is too long only lengthens warm-up.
        fitting = max(step, math.ceil(step * self._budget / seconds)) if step else 10_000
        return min(fitting, self.plan.steps or fitting)

    @property
    def is_over(self) -> bool:
        return self.stopped or self.position.step >= self.steps

    def tick(self, tokens: int, stop: bool) -> None:
        """Count one step."""
        now = self._now()
        seconds, stop_any, save = self.world.greatest([now, stop, now >= self._save_at])
        self.position.step += 1
        self.position.tokens += tokens
        self.position.seconds = seconds
        self.stopped = bool(stop_any) and self.position.step < self.steps
        self._save_is_due = bool(save)

    def report_is_due(self) -> bool:
        """Reading a loss makes the host wait for a GPU, so there it is done less often."""
        every = self.plan.report_every or (1 if self.world.device.type == "cpu" else 20)
        is_regular = self.position.step == 1 or self.position.step % every == 0
        return is_regular or self.evaluation_is_due() or self.save_is_due()

    def evaluation_is_due(self) -> bool:
        step = self.position.step
        if step >= self.steps:
            return True
        if self.plan.evaluate_every:
            return step % self.plan.evaluate_every == 0
        return step - self.position.evaluated >= max(_STEPS_BETWEEN_EVALUATIONS, self.steps // 10)

    def save_is_due(self) -> bool:
        every = self.plan.save_every
        return self.is_over or (self.position.step % every == 0 if every else self._save_is_due)

    @contextmanager
    def saving(self) -> Iterator[None]:
        start = self._now()
        yield
        self._save_at = self._now() + max(_SECONDS_BETWEEN_SAVES, 20 * (self._now() - start))

    @contextmanager
    def paused(self) -> Iterator[None]:
        """While the caller holds an event, a time budget is not spent."""
        start = time.perf_counter()
        yield
        self._origin += time.perf_counter() - start

    def _now(self) -> float:
        return time.perf_counter() - self._origin
