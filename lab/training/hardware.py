"""What differs between devices: precision, compiling, seeds, moving a batch, and memory."""

import math
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import torch

from lab.devices import note_shapes
from lab.errors import is_out_of_memory
from lab.training.objective import Objective, Tensors, TrainingError
from lab.training.plan import Precision

_HALVES = {"bf16": torch.bfloat16, "fp16": torch.float16}
_BYTES_FROZEN, _BYTES_LEARNING = 4, 16  # a value; and with its gradient and Adam's two averages


class OutOfMemory(TrainingError):
    def __init__(self, kept: str = "") -> None:
        super().__init__(
            "There is not enough memory for this run: raise accumulate, which keeps the batch, "
            f"or lower batch, length or size. {kept}".rstrip()
        )
        self.kept = kept  # what has become of the run

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.kept,)


def choose_precision(wanted: Precision, device: torch.device) -> Precision:
    has_bf16 = device.type != "cuda" or torch.cuda.get_device_capability(device)[0] >= 8
    if wanted == "auto":
        return "fp32" if device.type != "cuda" else "bf16" if has_bf16 else "fp16"
    if wanted == "bf16" and not has_bf16:
        raise TrainingError("This GPU has no bf16: choose the precision fp16.")
    return wanted


def quickest_precision(device: torch.device) -> Precision:
    """A large model trains twice as fast in bf16 on a CPU with instructions for it."""
    has_bf16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return "bf16" if device.type == "cpu" and has_bf16() else choose_precision("auto", device)


@contextmanager
def mixed_precision(precision: Precision, device: torch.device) -> Iterator[None]:
    """Products run in half precision, while the weights stay in fp32."""
    if precision in _HALVES:
        with torch.autocast(device.type, _HALVES[precision]):
            yield
    else:
        yield


def why_no_compiler(device: torch.device) -> str | None:
    """`torch.compile` would fail at the first step, with a long traceback."""
    if device.type == "mps":
        return "PyTorch's compiler is not finished for MPS"
    if device.type == "cuda":
        if not find_spec("triton"):
            return "it needs Triton, which PyTorch brings only on Linux"
        return "this GPU is too old" if torch.cuda.get_device_capability(device)[0] < 7 else None
    compiler = os.environ.get("CXX") or {"win32": "cl", "darwin": "clang++"}.get(
        sys.platform, "g++"
    )
    return None if shutil.which(compiler) else f"it needs the C++ compiler {compiler}"


def seed_device(device: torch.device, seed: int) -> None:
    """`torch.manual_seed` visits every kind of device, which is too slow for every step."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        with torch.cuda.device(device):
            torch.cuda.manual_seed(seed)
    elif device.type == "mps":
        torch.mps.manual_seed(seed)


def moved(tensors: Tensors, device: torch.device) -> Tensors:
    """From pinned memory, a copy to a GPU lets the host go on at once."""
    note_shapes(device, (each.shape for each in tensors.values()))
    if device.type == "cuda":
        return {name: t.pin_memory().to(device, non_blocking=True) for name, t in tensors.items()}
    return {name: tensor.to(device) for name, tensor in tensors.items()}


def choose_accumulation(
    objective: Objective, wanted: int | None, processes: int, device: torch.device
) -> int:
    """As few slices as fit. An operating system that runs out of memory ends the process
    without a word, so what cannot fit on a CPU is refused beforehand."""
    if (memory := total_memory(device)) is None:
        return wanted or 1
    rows = math.ceil(objective.rows / processes)
    room = memory - sum(
        each.numel() * (_BYTES_LEARNING if each.requires_grad else _BYTES_FROZEN)
        for each in objective.parameters()
    )
    if wanted is None:
        fitting = max(1, int(0.6 * room) // max(1, objective.row_bytes))
        least = math.ceil(rows / fitting)
        even = next((count for count in range(least, 2 * least) if rows % count == 0), least)
        wanted = min(even, max(1, objective.rows // processes))  # one shape compiles best
    if device.type == "cpu" and math.ceil(rows / wanted) * objective.row_bytes > room:
        raise OutOfMemory
    return wanted


def total_memory(device: torch.device) -> int | None:
    if device.type == "cuda":
        return int(torch.cuda.get_device_properties(device).total_memory)
    if device.type == "mps":
        return int(torch.mps.recommended_max_memory())
    if not hasattr(os, "sysconf"):
        return None
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):  # a container may have less
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory // int(os.environ.get("LOCAL_WORLD_SIZE", 1))


@contextmanager
def advice_on_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise OutOfMemory from error
        raise
