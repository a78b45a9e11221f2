"""A network as JSON, and back. A backbone's family is the name of its module in lab/models.

That module offers:

    backbone.settings                   a dataclass of JSON values, which fixes every shape
    build(settings, heads) -> Network   from that dataclass as a dict (tuples come back as
                                        tuples) and the names of the heads that were saved
    make_tokenizer(backend, roles)      only if it needs a subclass of PieceTokenizer

The weights are the `state_dict` of the backbone and of the heads. A fine-tuned model also has
"task", which is its `TaskShape`.
"""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict
from importlib import import_module
from typing import Any

import tokenizers
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from lab.downstream.answers import head_of
from lab.downstream.head import TaskHead
from lab.downstream.shape import TASK, TaskShape
from lab.errors import ModelError
from lab.model import Model
from lab.models.backbone import Backbone
from lab.text.tokenizer import PieceTokenizer

Network = tuple[Backbone, dict[str, nn.Module]]

ADAPTER = "adapter"  # a network that transformers runs


class NoInitialisation(TorchFunctionMode):
    """For weights that are about to be replaced. Drawing them would take seconds."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__module__", None) == "torch.nn.init":
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def family_of(backbone: Backbone) -> str:
    """A subclass of the user's is of the family that it extends."""
    modules = (kind.__module__ for kind in type(backbone).__mro__)
    return next(name for name in modules if name.startswith("lab.models.")).rpartition(".")[2]


def whole(backbone: Backbone, heads: nn.ModuleDict) -> nn.Module:
    """Both as one module, whose names are those that a run stores."""
    return nn.ModuleDict({"backbone": backbone, "heads": heads})


def without_task(model: Model) -> Model:
    """It shares the weights."""
    heads = {name: head for name, head in model.heads.items() if name != TASK}
    return Model(model.backbone, model.tokenizer, heads, model.origin)


def is_of_a_family(model: Model) -> bool:
    """Whether `describe` takes it. A bare table of vectors is of none."""
    family = family_of(model.backbone)
    has_settings = family != "backbone" and hasattr(model.backbone, "settings")
    return (has_settings or family == ADAPTER) and isinstance(model.tokenizer, PieceTokenizer)


def describe(model: Model) -> dict[str, Any]:
    """All that `rebuild` needs, besides the tokenizer's own file."""
    backbone: Any = model.backbone
    family, tokenizer = family_of(backbone), model.tokenizer
    if family == ADAPTER:
        from lab.weights.transplants import describe_adapter

        settings = describe_adapter(backbone)
    elif is_of_a_family(model):
        settings = asdict(backbone.settings)
    else:
        raise ModelError(f"{model.name} cannot be saved as a run: choose one of the five families.")
    roles = {role: tokenizer.token(number) for role, number in tokenizer.roles.items()}
    heads = [name for name in model.heads if name != TASK]
    described = {"family": family, "settings": settings, "heads": heads, "roles": roles}
    return described | ({TASK: asdict(head_of(model).shape)} if TASK in model.heads else {})


def rebuild(
    described: Mapping[str, Any], backend: tokenizers.Tokenizer, *, fresh: bool = False
) -> tuple[Network, PieceTokenizer]:
    """The network and its tokenizer. Its weights are yet to be filled in, unless it is `fresh`."""
    family, names, make_tokenizer = described["family"], described["heads"], PieceTokenizer
    if not family.isidentifier():
        raise ValueError(family)
    # Loading leaves the user's random numbers alone.
    with torch.random.fork_rng(devices=[], enabled=not fresh):
        if family == ADAPTER:
            from lab.weights.transplants import build_adapter

            backbone, heads = build_adapter(described["settings"], names)
        else:
            module = import_module(f"lab.models.{family}")
            make_tokenizer = getattr(module, "make_tokenizer", PieceTokenizer)
            with nullcontext() if fresh else NoInitialisation():
                backbone, heads = module.build(with_tuples(described["settings"]), names)
        if TASK in described:
            heads[TASK] = TaskHead(backbone, TaskShape(**with_tuples(described[TASK])))
    return (backbone, heads), make_tokenizer(backend, described["roles"])


def with_tuples(value: Any) -> Any:
    """JSON's lists, as the tuples that they were."""
    if isinstance(value, Mapping):
        return {name: with_tuples(each) for name, each in value.items()}
    return tuple(map(with_tuples, value)) if isinstance(value, list | tuple) else value
