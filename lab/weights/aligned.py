"""Weights that can be mapped from their file and computed on.

In an old safetensors file, such as GPT-2's, the numbers start at an address that is no multiple of
their size. x86 forgives that, but Apple's processors give NaN or end the process. Such a file is
saved once more, so that all processes can still share one copy.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import torch
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from lab.storage import cache_entry, fingerprint, is_whole, seal, written_aside
from lab.visitors import is_visitors_own
from lab.weights.hub import WEIGHTS_INDEX, weight_files


def is_aligned(tensor: Tensor) -> bool:
    return tensor.data_ptr() % tensor.element_size() == 0


def aligned_folder(folder: Path) -> Path:
    """Where to read a model's weights: its own folder, unless a copy is needed and can be made."""
    files = weight_files(folder)
    try:
        if all(is_aligned(each) for file in files for each in load_file(file).values()):
            return folder
    except SafetensorError:  # the reader reports it
        return folder
    for place in _places_for_a_copy(folder, files):
        with suppress(OSError, SafetensorError):  # a full or read-only disk
            return _copied(folder, files, place)
    return folder


def align_in_memory(tensors: Iterable[Tensor]) -> None:
    """For when there is no copy on disk. The values move as bytes, which have no alignment."""
    for each in tensors:
        if not is_aligned(each):
            as_bytes = each.detach().reshape(-1).view(torch.uint8)
            each.data = as_bytes.clone().view(each.dtype).view(each.shape)


def _places_for_a_copy(folder: Path, files: list[Path]) -> Iterator[Path]:
    if folder.parent.name == "snapshots" and folder.parents[1].name.startswith("models--"):
        yield folder.parents[1] / "aligned" / folder.name  # so it is deleted with the download
    versions = [(file.name, file.stat().st_size, file.stat().st_mtime) for file in files]
    key = fingerprint(str(folder.resolve()), versions)
    yield cache_entry("aligned", key, private=is_visitors_own(folder))


def _copied(folder: Path, files: list[Path], copy: Path) -> Path:
    if is_whole(copy):
        return copy
    copy.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(copy.with_suffix(".lock")):  # or a class would write forty copies at once
        if not is_whole(copy):
            shutil.rmtree(copy, ignore_errors=True)
            with written_aside(copy) as draft:
                draft.mkdir()
                for file in files:
                    save_file(load_file(file), draft / file.name, {"format": "pt"})
                if (folder / WEIGHTS_INDEX).is_file():
                    shutil.copyfile(folder / WEIGHTS_INDEX, draft / WEIGHTS_INDEX)
                seal(draft)
    return copy
