"""A run's safetensors files. Each is replaced whole or not at all, and carries a checksum."""

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from lab.errors import ModelError
from lab.storage import patiently, written_aside


def damaged(file: Path) -> ModelError:
    return ModelError(f"{file} is damaged or missing: restore it from a copy, or train again.")


def tensors_of(module: nn.Module) -> dict[str, Tensor]:
    """Its `state_dict`, with a tied tensor under its first name only."""
    firsts: dict[int, tuple[str, Tensor]] = {}
    for name, tensor in module.state_dict(keep_vars=True).items():
        firsts.setdefault(id(tensor), (name, tensor.detach()))
    return dict(firsts.values())


def fill(module: nn.Module, tensors: Mapping[str, Tensor], file: Path) -> None:
    """Copy the values in, from whatever precision they were stored in."""
    own = tensors_of(module)
    if {name: t.shape for name, t in own.items()} != {name: t.shape for name, t in tensors.items()}:
        raise ModelError(
            f"{file} does not fit the run's settings: restore the run from a copy, or train again."
        )
    for name, tensor in own.items():
        tensor.copy_(tensors[name])


def write_tensors(file: Path, tensors: Mapping[str, Tensor], facts: Mapping[str, Any]) -> None:
    """A full disk raises OSError, and leaves the earlier file as it was."""
    plain = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    text = json.dumps(facts)
    with written_aside(file) as draft:
        draft.touch()
        mode = draft.stat().st_mode  # safetensors would let only the owner read it
        try:
            patiently(save_file, plain, draft, {"facts": f"{_checksum(plain, text)} {text}"})
        except SafetensorError as error:
            raise OSError(None, str(error).rpartition(": ")[2]) from error
        draft.chmod(mode)
        with draft.open("r+b") as written:
            os.fsync(written.fileno())  # or a power cut could leave the new name on no data


def read_tensors(file: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(file, framework="pt") as opened:
            names = opened.keys()
            tensors = {name: opened.get_tensor(name) for name in names}
            checksum, text = opened.metadata()["facts"].split(" ", 1)
    except PermissionError:
        raise
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise damaged(file) from error
    if checksum != _checksum(tensors, text):
        raise damaged(file)
    return tensors, json.loads(text)


def is_ours(file: Path) -> bool:
    """Whether `write_tensors` wrote it. Only the header is read."""
    try:
        with safe_open(file, framework="pt") as opened:
            return "facts" in (opened.metadata() or {})
    except (SafetensorError, OSError, ValueError):
        return False


def read_facts(file: Path) -> dict[str, Any]:
    """Of a file that `read_tensors` has passed."""
    with safe_open(file, framework="pt") as opened:
        facts: dict[str, Any] = json.loads(opened.metadata()["facts"].split(" ", 1)[1])
    return facts


def _checksum(tensors: Mapping[str, Tensor], text: str) -> str:
    value = zlib.crc32(text.encode())
    for name in sorted(tensors):
        value = zlib.crc32(tensors[name].reshape(-1).view(torch.uint8).numpy().data, value)
    return f"{value:08x}"
