"""The processes that train one model together, as `torchrun` starts them. Often there is one.

Gradients travel by DistributedDataParallel. Counts and decisions travel between the CPUs, so
that no host has to wait for its GPU.
"""

import atexit
import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from lab.devices import choose_device
from lab.storage import fingerprint
from lab.training.objective import TrainingError


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader writes and prints."""
        return self.rank == 0

    def slices(self, rows: int, accumulate: int) -> list[range]:
        """This process's rows of a batch, in slices that are as even as can be."""
        count = self.size * accumulate
        if count > rows:
            raise TrainingError(
                f"A batch of {rows} cannot be shared among {self.size} × {accumulate} slices: "
                "raise batch, or lower accumulate or the number of processes."
            )
        mine = range(self.rank * accumulate, (self.rank + 1) * accumulate)
        return [range(rows * each // count, rows * (each + 1) // count) for each in mine]

    def wrap(self, module: nn.Module, *, may_skip_weights: bool = False) -> nn.Module:
        """The module, with its gradients averaged over the processes."""
        if self.size == 1:
            return module
        gpus = [self.device.index] if self.device.type == "cuda" else None
        return DistributedDataParallel(
            module, gpus, gradient_as_bucket_view=True, find_unused_parameters=may_skip_weights
        )

    def sharing_gradients(self, wrapped: Any, now: bool) -> AbstractContextManager[None]:
        """Accumulated gradients need to travel only once, with the last slice."""
        return nullcontext() if now or self.size == 1 else wrapped.no_sync()

    def total(self, numbers: Sequence[float]) -> list[float]:
        return self._combined(numbers, "SUM")

    def greatest(self, numbers: Sequence[float]) -> list[float]:
        return self._combined(numbers, "MAX")

    def add_up(self, tensor: Tensor) -> None:
        """In place, for a tensor on the CPU."""
        if self.size > 1:
            distributed.all_reduce(tensor, group=_hosts())

    def agree(self, *facts: object) -> None:
        """Wait for all processes, and make sure that they are about to do the same."""
        mark = int(fingerprint(*facts)[:12], 16)
        if self.greatest([mark, -mark]) != [mark, -mark]:
            raise TrainingError(
                "The processes differ in their text, settings or checkpoint: give every machine "
                "the same command, the same corpus and one shared folder for the run."
            )

    def _combined(self, numbers: Sequence[float], how: str) -> list[float]:
        if self.size == 1:
            return list(numbers)
        tensor = torch.tensor(numbers, dtype=torch.float64)
        distributed.all_reduce(tensor, getattr(distributed.ReduceOp, how), _hosts())
        return tensor.tolist()


def join_process_group(device: str | torch.device | None = None) -> ProcessGroup:
    """Under `torchrun`, wait for the other processes and take one GPU each."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or "RANK" not in os.environ:
        return ProcessGroup(choose_device(device))
    if not distributed.is_available():
        raise TrainingError("This build of PyTorch cannot join processes: start only one.")
    own_gpu = int(os.environ.get("LOCAL_RANK", 0))
    if str(device) != "cpu" and torch.cuda.is_available() and own_gpu < torch.cuda.device_count():
        torch.cuda.set_device(own_gpu)  # or every process would try out the first GPU
    chosen = choose_device(device)
    if chosen.type == "mps":
        raise TrainingError("Several processes cannot share MPS: start one, or choose the cpu.")
    if chosen.type == "cuda":
        chosen = choose_device(f"cuda:{own_gpu}")
    if not distributed.is_initialized():
        if sys.platform == "win32":  # its builds have neither libuv nor NCCL
            os.environ.setdefault("USE_LIBUV", "0")
        has_nccl = chosen.type == "cuda" and distributed.is_nccl_available()
        distributed.init_process_group("nccl" if has_nccl else "gloo")
        atexit.register(_leave)
    return ProcessGroup(chosen, distributed.get_rank(), distributed.get_world_size())


@cache
def _hosts() -> Any:
    return distributed.new_group(backend="gloo")


def _leave() -> None:
    _hosts.cache_clear()
    if distributed.is_initialized():
        distributed.destroy_process_group()
