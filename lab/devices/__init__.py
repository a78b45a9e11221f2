"""Where a model runs: on an NVIDIA GPU that works, or else on the CPU. Apple's MPS is a choice.

Importing this does not load torch, so the frame of a view may call it at any time.
"""

import os
import platform
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lab.errors import LabError, quoted
from lab.visitors import visitor_folder

if TYPE_CHECKING:
    import torch

VARIABLE = "TRANSFER_LAB_DEVICE"

_chosen: set[str] = set()  # the kinds of device that this process has used


def choose_device(wanted: "str | torch.device | None" = None) -> "torch.device":
    """The device asked for, else the one in TRANSFER_LAB_DEVICE, else the usual one."""
    import torch

    from lab.devices import cuda

    name = str(wanted).strip().lower() if wanted else _preferred()
    name = "mps" if name == "mps:0" else name  # as a tensor names it
    if name == "auto":
        name = "cuda" if cuda.is_usable() else "cpu"
    if name != "cpu" and name not in (present := _present()):
        raise LabError(
            f"This machine has no device {quoted(name)}: choose from auto, {', '.join(present)}."
            + _why_absent(name)
        )
    if name.startswith("cuda") and (trouble := cuda.trouble_with(name)):
        raise LabError(f"{trouble}, or choose the device cpu.")
    _chosen.add(name.partition(":")[0])
    return torch.device(name)


def _preferred() -> str:
    """Each visitor has a process, and each process would take hundreds of megabytes of a GPU."""
    return "cpu" if visitor_folder() else os.environ.get(VARIABLE, "").strip().lower() or "auto"


def _present() -> list[str]:
    import torch

    names = []
    if torch.cuda.is_available():
        names += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if torch.backends.mps.is_available():
        names.append("mps")
    return [*names, "cpu"]


def _why_absent(name: str) -> str:
    import torch

    if name == "mps":
        return " MPS needs a Mac with Apple Silicon."
    if not name.startswith("cuda") or torch.cuda.is_available():
        return ""
    if torch.version.cuda:
        return " PyTorch finds no NVIDIA card with a driver that suits it: see nvidia-smi."
    return " This build of PyTorch has no CUDA: docs/installing.md says how to get one that has."


def why_not_the_gpu() -> str | None:
    """Set if there is an NVIDIA GPU, and the CPU has had to take its place."""
    import torch

    from lab.devices import cuda

    return (
        cuda.trouble_with("cuda") if _preferred() == "auto" and torch.cuda.is_available() else None
    )


def take_turns() -> None:
    """For a thread that may compute while another does. Only MPS needs it."""
    if "mps" in _chosen or _preferred() == "mps":
        from lab.devices import mps

        mps.take_turns()


def end_turns() -> None:
    """For a thread that is about to end."""
    if "mps" in _chosen or _preferred() == "mps":
        from lab.devices import mps

        mps.end_turns()


def note_shapes(device: "torch.device", shapes: Iterable[tuple[int, ...]]) -> None:
    """Called with the shapes of each batch. Only MPS needs it."""
    if device.type == "mps":
        from lab.devices import mps

        mps.note_shapes(tuple(shapes))


def release_idle_memory() -> None:
    """torch keeps what its tensors have freed on a GPU, where another page may need it."""
    if "cuda" in _chosen:
        import torch

        with suppress(RuntimeError):  # after a fault on the GPU, which has been reported
            torch.cuda.empty_cache()


def describe_device(device: "torch.device") -> str:
    import torch

    if device.type == "cuda":
        return f"CUDA ({torch.cuda.get_device_name(device)})"
    return device.type.upper()


def describe_processor() -> str:
    name, listing = platform.processor() or platform.machine(), Path("/proc/cpuinfo")
    if listing.exists() and "model name" in (text := listing.read_text()):
        name = text.split("model name")[1].splitlines()[0].strip("\t: ")
    return f"{os.cpu_count()} CPU cores ({name})"


def describe_hardware(device: "torch.device") -> str:
    return describe_processor() if device.type == "cpu" else describe_device(device)
