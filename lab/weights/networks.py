"""A network as JSON, and back: its family, its settings, its heads and its special tokens.

The weights are the `state_dict` of the backbone and of the heads. A fine-tuned model also has
"task", which is its `TaskShape`. One with a user's own module has its name under "code".
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass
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
from lab.models import bert, elmo, gpt, ulmfit, word2vec
from lab.models.backbone import Backbone
from lab.models.own_modules import own_module
from lab.models.static import Static
from lab.text.characters import CharacterTokenizer
from lab.text.tokenizer import PieceTokenizer

Network = tuple[Backbone, dict[str, nn.Module]]

ADAPTER = "adapter"  # a network that transformers runs


@dataclass(frozen=True)
class Family:
    name: str  # runs store it, so it never changes
    backbone: type[Backbone] | tuple[type[Backbone], ...]
    build: Callable[[Any, Collection[str]], Network] | None  # from settings and the heads' names
    tokenizer: type[PieceTokenizer] = PieceTokenizer
    settings_of: Callable[[Any], dict[str, Any]] = lambda backbone: asdict(backbone.settings)


def families() -> Iterator[Family]:
    """The adapter is last, so that a search for any other ends before transformers is imported."""
    yield Family("word2vec", word2vec.Word2Vec, word2vec.build)
    yield Family("elmo", elmo.Elmo, elmo.build, CharacterTokenizer)
    yield Family("ulmfit", ulmfit.Ulmfit, ulmfit.build)
    yield Family("gpt", gpt.Gpt, gpt.build)
    yield Family("bert", bert.Bert, bert.build)
    yield Family("static", (Static, elmo.WordEncoder), None)  # bare vectors, which no run holds

    from lab.models.adapter import Adapter
    from lab.weights.adapter_family import build_adapter, describe_adapter

    yield Family(ADAPTER, Adapter, build_adapter, settings_of=describe_adapter)


class NoInitialisation(TorchFunctionMode):
    """For weights that are about to be replaced. Drawing them would take seconds."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__module__", None) == "torch.nn.init":
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def _family(backbone: Backbone) -> Family | None:
    return next((each for each in families() if isinstance(backbone, each.backbone)), None)


def family_of(backbone: Backbone) -> str | None:
    """A user's subclass is of the family that it extends, and a wholly new backbone is of none."""
    return family.name if (family := _family(backbone)) else None


def whole(backbone: Backbone, heads: nn.ModuleDict) -> nn.Module:
    """Both as one module, whose names are those that a run stores."""
    return nn.ModuleDict({"backbone": backbone, "heads": heads})


def without_task(model: Model) -> Model:
    """It shares the weights."""
    heads = {name: head for name, head in model.heads.items() if name != TASK}
    return Model(model.backbone, model.tokenizer, heads, model.origin)


def is_of_a_family(model: Model) -> bool:
    """Whether `describe` takes it. A bare table of vectors cannot be built again."""
    family = _family(model.backbone)
    return bool(family and family.build) and isinstance(model.tokenizer, PieceTokenizer)


def describe(model: Model) -> dict[str, Any]:
    """All that `rebuild` needs, besides the tokenizer's own file."""
    family, tokenizer = _family(model.backbone), model.tokenizer
    if family is None or not is_of_a_family(model):
        raise ModelError(f"{model.name} cannot be saved as a run: choose one of the five families.")
    settings = family.settings_of(model.backbone)
    roles = {role: tokenizer.token(number) for role, number in tokenizer.roles.items()}
    heads = [name for name in model.heads if name != TASK]
    described = {"family": family.name, "settings": settings, "heads": heads, "roles": roles}
    if module := own_module(model.backbone):
        described["code"] = {module.role: module.name}
    return described | ({TASK: asdict(head_of(model).shape)} if TASK in model.heads else {})


def rebuild(
    described: Mapping[str, Any], backend: tokenizers.Tokenizer, *, fresh: bool = False
) -> tuple[Network, PieceTokenizer]:
    """The stock network and its tokenizer. Its weights are yet to be filled in, unless `fresh`."""
    family = next((each for each in families() if each.name == described["family"]), None)
    if family is None or family.build is None:
        raise ValueError(described["family"])
    # Loading leaves the user's random numbers alone.
    with torch.random.fork_rng(devices=[], enabled=not fresh):
        if family.name == ADAPTER:  # transformers needs its lists, and fills buffers as it draws
            backbone, heads = family.build(described["settings"], described["heads"])
        else:
            settings = with_tuples(described["settings"])
            with nullcontext() if fresh else NoInitialisation():
                backbone, heads = family.build(settings, described["heads"])
        if TASK in described:
            heads[TASK] = TaskHead(backbone, TaskShape(**with_tuples(described[TASK])))
    return (backbone, heads), family.tokenizer(backend, described["roles"])


def with_tuples(value: Any) -> Any:
    """JSON's lists, as the tuples that they were."""
    if isinstance(value, Mapping):
        return {name: with_tuples(each) for name, each in value.items()}
    return tuple(map(with_tuples, value)) if isinstance(value, list | tuple) else value
