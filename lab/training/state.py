"""Everything that the loop works on, set up for the device and the processes."""

from typing import Any

import torch

from lab.models.own_modules import own_parts
from lab.training.clock import Position
from lab.training.hardware import advice_on_memory, choose_accumulation, choose_precision
from lab.training.muon import Muon
from lab.training.objective import Objective, Tensors, TrainingError
from lab.training.plan import Plan
from lab.training.process_group import ProcessGroup

_MANY_WEIGHTS, _MANY_BYTES_A_STEP = 4_000_000, 2**28


class State:
    def __init__(self, objective: Objective, plan: Plan, world: ProcessGroup) -> None:
        self.objective, self.plan, self.world = objective, plan, world
        self.position = Position()
        self.rate = objective.rate  # unless the user has a schedule of their own
        own = [part.plugin for part in own_parts(objective).values()]
        if own and plan.compile:
            raise TrainingError(f"{own[0].title} runs as it is written: leave out compile.")
        with advice_on_memory():
            accumulate = choose_accumulation(objective, plan.accumulate, world.size, world.device)
            self.optimiser = objective.to(world.device).optimiser()
        self.precision = choose_precision(plan.precision, world.device)
        if self.optimiser is None:
            if world.size > 1 or plan.precision not in ("auto", "fp32") or plan.compile:
                raise TrainingError(
                    "This model takes its own steps, in one process and in fp32: "
                    "leave out torchrun, precision and compile."
                )
            self.precision = "fp32"

        if isinstance(self.optimiser, Muon) and self.precision == "bf16":
            self.optimiser.products = torch.bfloat16

        weights = sum(each.numel() for each in objective.parameters())
        step_bytes = objective.rows * objective.row_bytes
        is_large = weights > _MANY_WEIGHTS or step_bytes > _MANY_BYTES_A_STEP
        self.is_large_on_cpu = world.device.type == "cpu" and is_large
        accumulate = int(world.greatest([accumulate])[0])
        self.slices = world.slices(objective.rows, accumulate)
        self.slice_count = accumulate * world.size
        self.carried: list[Tensors] = [{} for _ in self.slices]
        # Small gradients would vanish in fp16, so the loss is scaled up, and they down again.
        self.scaler = torch.GradScaler(world.device.type, enabled=self.precision == "fp16")
        self.wrapped = world.wrap(objective, may_skip_weights=bool(own))
        self.forward: Any = torch.compile(self.wrapped) if plan.compile else self.wrapped
