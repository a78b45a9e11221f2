"""A run's folder, as far as reading its model goes.

run.json                 the format, the network's shape, and how the run was made
tokenizer.json
model.safetensors        the weights at the latest checkpoint
checkpoint.safetensors   only for resuming
events.jsonl             only for replaying
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tokenizers
import torch
from torch import Tensor

from lab.errors import LabError, ModelError, quoted
from lab.model import Model, Origin
from lab.models.own_modules import put_in, try_module
from lab.plugins import MODULES, Plugin, PluginError, ask_for
from lab.storage import fingerprint, written_aside
from lab.text.tokenizer import PieceTokenizer
from lab.weights.networks import describe, rebuild, whole
from lab.weights.tensor_files import (
    damaged,
    fill,
    is_ours,
    read_facts,
    read_tensors,
    tensors_of,
    write_tensors,
)

FORMAT = 1
RECORD, TOKENIZER, WEIGHTS = "run.json", "tokenizer.json", "model.safetensors"
CHECKPOINT, EVENTS = "checkpoint.safetensors", "events.jsonl"
HIDDEN_WORDS = "hidden-words.jsonl"  # a second log, which the Pretraining app keeps for BERT


def is_run(folder: Path) -> bool:
    """A damaged run is one too, but not another tool's folder whose files have these names."""
    if os.path.isfile(folder / "config.json"):  # noqa: PTH113 (Path's raises on a long name)
        return False
    return has_record(folder) or any(is_ours(folder / name) for name in (CHECKPOINT, WEIGHTS))


def has_record(folder: Path) -> bool:
    """Whether its run.json is one that the lab wrote, in any format."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except PermissionError:
        raise
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(record, dict) and {"format", "network", "made"} <= record.keys()


def write_run(folder: Path, model: Model, made: Mapping[str, Any]) -> None:
    """Into an existing folder. `made` says how: settings, seed, data and parent."""
    write_record(folder, model, made)
    assert isinstance(model.tokenizer, PieceTokenizer)
    _write_text(folder / TOKENIZER, model.tokenizer.backend.to_str())
    write_weights(folder, model, step=0)


def write_record(folder: Path, model: Model, made: Mapping[str, Any]) -> None:
    network = describe(model)
    assert isinstance(model.tokenizer, PieceTokenizer)
    tokens = _vocabulary_mark(model.tokenizer.backend)
    record = {"format": FORMAT, "network": network, "tokens": tokens, "made": made}
    _write_text(folder / RECORD, json.dumps(record, indent=2) + "\n")


def weights_of(model: Model) -> dict[str, Tensor]:
    """Of the backbone and the heads, by the names that a run stores. They are not copies."""
    return tensors_of(whole(model.backbone, model.heads))


def write_weights(folder: Path, model: Model, step: int, *, half: bool = False) -> None:
    tensors = weights_of(model)
    if half:
        tensors = {name: tensor.half() for name, tensor in tensors.items()}
    write_tensors(folder / WEIGHTS, tensors, {"step": step})


def read_record(folder: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads((folder / RECORD).read_bytes())
        if record["format"] > FORMAT:
            raise ModelError(
                f"The run in {folder} has format {record['format']}, from a newer Transfer Lab: "
                "update this one."
            )
        if isinstance(record["network"], dict) and isinstance(record["made"], dict):
            return record
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise damaged(folder / RECORD) from error
    raise damaged(folder / RECORD)


def how_made(model: Model) -> dict[str, Any]:
    """What the run that it was loaded from records. Empty for any other model."""
    folder = Path(model.name)
    return read_record(folder)["made"] if folder.is_absolute() and has_record(folder) else {}


def code_in(part: Mapping[str, Any], folder: Path) -> dict[str, str]:
    """The names of the user's own code in a record's "network" or "made", by their keywords."""
    names = part.get("code", {})
    if not (isinstance(names, dict) and names.keys() <= {"masking", "schedule", *MODULES}):
        raise damaged(folder / RECORD)
    return {role: str(name) for role, name in names.items()}


def load_run(folder: Path, *, weights: bool = True, module: Plugin | None = None) -> Model:
    """Without `weights`, they are left for a checkpoint to fill in. `module` is the user's
    attention or block, and is only used if the run was made with one."""
    record = read_record(folder)
    needed = code_in(record["network"], folder)
    for role, name in needed.items():
        if module is None or module.role != role:
            raise ask_for({role: name}, f"The run in {folder}", "lab.load(folder, {})")
    try:
        backend = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
    except Exception as error:  # the library raises nothing narrower
        raise damaged(folder / TOKENIZER) from error
    if "tokens" in record and record["tokens"] != _vocabulary_mark(backend):
        raise damaged(folder / TOKENIZER)
    try:
        (backbone, heads), tokenizer = rebuild(record["network"], backend)
    except LabError:
        raise
    except Exception as error:  # a wrong setting can fail anywhere in a network
        raise damaged(folder / RECORD) from error
    if len(tokenizer) > record["network"]["settings"].get("vocabulary", len(tokenizer)):
        raise damaged(folder / TOKENIZER)
    model = Model(backbone, tokenizer, heads, origin_of(folder))
    if needed and module:
        _put_back(module, model, folder)
    if weights:
        fill(
            whole(model.backbone, model.heads), read_tensors(folder / WEIGHTS)[0], folder / WEIGHTS
        )
    return model


def _put_back(module: Plugin, model: Model, folder: Path) -> None:
    with torch.random.fork_rng(devices=[]):
        put_in(model.backbone, module)
    try_module(model.backbone)
    own, stored = weights_of(model), read_tensors(folder / WEIGHTS)[0]
    for name in own | stored:
        has, had = (tuple(each[name].shape) if name in each else "none" for each in (own, stored))
        if has != had and ".own." in name:
            raise PluginError(
                f"{module.title} does not fit the run in {folder}. Its "
                f"{quoted(name.partition('.own.')[2])} has shape {has}, where the run has {had}: "
                "pass the class as it was trained."
            )


def origin_of(folder: Path) -> Origin:
    states = [(folder / name).stat() for name in (RECORD, WEIGHTS) if (folder / name).is_file()]
    version = fingerprint([(each.st_size, each.st_mtime_ns) for each in states])
    return Origin(str(folder.resolve()), version)


def check_is_trained(folder: Path) -> None:
    """Until its first checkpoint, a run holds only the weights that it starts from."""
    if read_facts(folder / WEIGHTS).get("step") == 0:
        raise ModelError(
            f"The run in {folder} has saved no trained weights: "
            "wait for its first checkpoint, resume it, or train again."
        )


def _vocabulary_mark(backend: tokenizers.Tokenizer) -> str:
    return fingerprint(backend.get_vocab())


def _write_text(file: Path, text: str) -> None:
    with written_aside(file) as draft, draft.open("w", encoding="utf-8") as out:
        out.write(text)
        out.flush()
        os.fsync(out.fileno())
