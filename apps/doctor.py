"""`transfer-lab doctor`: is this computer ready for a lecture, and if not, what would fix it?"""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from apps.ports import USUAL_PORT, bind
from lab.devices import choose_device, describe_hardware, why_not_the_gpu
from lab.errors import LabError
from lab.progress import silent
from lab.storage import cache_folder, kept_folder
from lab.weights.hub import cached_folder
from lab.weights.shipped import shipped_names
from widgets.frame.registry import OPENED_ON, SUGGESTED, label
from widgets.frame.tour_file import read_tour
from widgets.frame.tour_library import tours

_LEAST_FREE_BYTES, _AMPLE_FREE_BYTES = 5 * 10**8, 3 * 10**9


@dataclass(frozen=True)
class Finding:
    state: Literal["ok", "note", "fault"]  # with a note, the apps still work
    sentence: str


def doctor(port: int | None = None, device: str | None = None) -> None:
    """Asks no network. It raises at the end if anything is at fault."""
    faults = 0
    for subject, check in _checks(port, device):
        try:
            finding = check()
        except LabError as error:
            finding = Finding("fault", str(error))
        faults += finding.state == "fault"
        print(f"{finding.state:<6}{subject}: {finding.sentence}", flush=True)
    if faults:
        raise LabError(f"{faults} of the checks found a fault: each line says what to do.")


def _checks(port: int | None, device: str | None) -> Iterator[tuple[str, Callable[[], Finding]]]:
    from huggingface_hub import constants

    yield "Device", partial(_device, device)
    yield "Minis", _minis
    for name in OPENED_ON:
        yield label(name), partial(_published, name)
    yield "Cache", partial(_folder, cache_folder(""), "TRANSFER_LAB_HOME")
    yield "Your files", partial(_folder, kept_folder(""), "TRANSFER_LAB_HOME")
    yield "Downloads", partial(_folder, Path(constants.HF_HUB_CACHE), "HF_HOME")
    yield "Tours", _tours
    yield "Port", partial(_port, port)


def _device(wanted: str | None) -> Finding:
    import torch

    device = choose_device(wanted)
    found = describe_hardware(device)
    if device.type != "cpu" or wanted:
        return Finding("ok", found)
    if trouble := why_not_the_gpu():
        return Finding("note", f"{trouble}. Until then, the lab uses {found}.")
    if not torch.cuda.is_available() and shutil.which("nvidia-smi"):
        advice = "install the CUDA build of PyTorch, and check the driver with nvidia-smi"
        return Finding("note", f"PyTorch sees no GPU, though a driver is here: {advice}.")
    return Finding("ok", found)


def _trouble_with(name: str) -> str | None:
    from lab.weights.loading import load

    try:
        load(name, device="cpu", progress=silent).read("They play the play.")
    except LabError as error:
        return str(error).rpartition(": ")[0] or str(error)
    return None


def _minis() -> Finding:
    for name in shipped_names():
        if trouble := _trouble_with(name):
            return Finding("fault", f"{trouble}: install Transfer Lab again.")
    return Finding("ok", f"all {len(shipped_names())} read a sentence")


def _published(name: str) -> Finding:
    if not (folder := cached_folder(name)):
        advice = "to have it with no network, run `transfer-lab prepare` while there is one"
        return Finding("note", f"not downloaded ({SUGGESTED[name][1]} MB): {advice}.")
    if trouble := _trouble_with(name):
        advice = f"delete {folder.parents[1]}, and run `transfer-lab prepare`"
        return Finding("fault", f"{trouble}: {advice}.")
    return Finding("ok", "downloaded, and reads a sentence")


def _folder(folder: Path, variable: str) -> Finding:
    advice = f"or set {variable} to another folder"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        free = shutil.disk_usage(folder).free
    except OSError as error:
        problem = f"{folder} cannot be written ({error.strerror})"
        return Finding("fault", f"{problem}: change its permissions, {advice}.")
    found = f"{free / 10**9:.1f} GB free in {folder}"
    if free >= _AMPLE_FREE_BYTES:
        return Finding("ok", found)
    state: Literal["note", "fault"] = "note" if free >= _LEAST_FREE_BYTES else "fault"
    return Finding(state, f"only {found}: make room for 3 GB, {advice}.")


def _tours() -> Finding:
    return Finding("ok", f"no mistake in {len([read_tour(file) for file in tours().values()])}")


def _port(port: int | None) -> Finding:
    wanted = USUAL_PORT if port is None else port
    try:
        for each in bind(wanted):
            each.close()
    except LabError:
        if port is not None:
            raise
        return Finding("note", f"{wanted} is in use, so `serve` will take another.")
    return Finding("ok", f"{wanted} is free")
