"""How a model in memory differs from the stock network that its settings describe.

A user may replace a module, hook it or change one of its attributes. Files hold settings and
weights but no code, so such a model can be trained, and cannot be stored. An attention
or block that was passed to the lab is no alteration, because it can be passed again.
"""

from collections.abc import Mapping
from functools import partial
from types import MethodType
from typing import Any

import torch
from torch import nn

from lab.errors import ModelError
from lab.model import Model
from lab.models.own_modules import OwnPart, own_parts, put_in
from lab.plugins import Plugin
from lab.text.tokenizer import PieceTokenizer
from lab.weights.networks import describe, rebuild, whole

_OF_EVERY_MODULE = frozenset(vars(nn.Module()))


def outline(described: Mapping[str, Any], tokenizer: object) -> nn.Module:
    """The stock network and its heads, with shapes but no numbers."""
    assert isinstance(tokenizer, PieceTokenizer)
    with torch.device("meta"):
        (backbone, heads), _ = rebuild(described, tokenizer.backend)
    for role in described.get("code", ()):
        put_in(backbone, Plugin(role, nn.Identity))
    return whole(backbone, nn.ModuleDict(heads))


def altered_parts(model: Model) -> list[str]:
    """Their names, such as "backbone.blocks.0.attention", without the parts inside them."""
    networks = whole(model.backbone, model.heads), outline(describe(model), model.tokenizer)
    own, stock = (dict(each.named_modules(remove_duplicate=False)) for each in networks)
    shared = {name.rpartition(".")[0] for name in _tied(networks[0]) ^ _tied(networks[1])}
    altered: list[str] = []
    users_own = tuple(f"{name}." for name in own_parts(networks[1]))
    for name in (each for each in own | stock if not each.startswith(users_own)):
        is_same = name in own and name in stock and _is_same(name, own, stock)
        is_same = is_same and name not in shared
        if not (is_same or any(name.startswith(f"{outer}.") for outer in altered)):
            altered.append(name)
    return altered


def refuse_altered(model: Model, advice: str) -> None:
    if altered := altered_parts(model):
        more = f" and {len(altered) - 1} more" * (len(altered) > 1)
        raise ModelError(
            f"{model.name} was changed in Python ({altered[0]}{more}), "
            f"and a saved model holds no code: {advice}."
        )


def runs_as(part: nn.Module, kind: type[nn.Module], besides: str = "transformers.") -> bool:
    """Whether calling it does what `kind` does, so that a faster form may stand in for the call.
    Hooks from the modules `besides` do not count: transformers' only collect the layers' states."""
    is_inherited = isinstance(part, kind) and type(part).forward is kind.forward
    return is_inherited and "forward" not in vars(part) and not _hooks(part, besides)


def require_stock_call(part: nn.Module, kind: type[nn.Module], advice: str) -> None:
    """For training that reaches into a module without calling it."""
    if not runs_as(part, kind):
        raise ModelError(
            f"This training never calls {kind.__name__}.forward, so it would pass over your "
            f"version of it, or your hook: {advice}."
        )


def attributes(part: nn.Module) -> dict[str, Any]:
    """What it holds besides weights and modules."""
    return {name: value for name, value in vars(part).items() if name not in _OF_EVERY_MODULE}


def _tied(network: nn.Module) -> set[str]:
    """The further names of weights that have more than one."""
    every = dict(network.named_parameters(remove_duplicate=False))
    return every.keys() - dict(network.named_parameters()).keys()


def _is_same(name: str, own: Mapping[str, nn.Module], stock: Mapping[str, nn.Module]) -> bool:
    part, usual = own[name], stock[name]
    if type(part) is not type(usual) or not runs_as(part, type(usual)):
        return False
    if _shapes(part) != _shapes(usual):
        return False
    if isinstance(part, OwnPart):
        return True
    if type(part).__module__.startswith("transformers."):  # loading leaves its own marks on them
        return True
    found, wanted = attributes(part), attributes(usual)
    replaces_a_method = any(hasattr(type(part), each) for each in found.keys() - wanted.keys())
    return not replaces_a_method and all(
        _comparable(found.get(each), own) == _comparable(value, stock)
        for each, value in wanted.items()
    )


def _shapes(part: nn.Module) -> dict[str, torch.Size]:
    tensors = (*part.named_parameters(recurse=False), *part.named_buffers(recurse=False))
    return {name: tensor.shape for name, tensor in tensors}


def _hooks(part: nn.Module, besides: str) -> list[Any]:
    kinds = part._forward_pre_hooks, part._forward_hooks, part._backward_hooks
    hooks = [hook for kind in (*kinds, part._backward_pre_hooks) for hook in kind.values()]
    return [each for each in hooks if not getattr(each, "__module__", "").startswith(besides)]


def _comparable(value: Any, parts: Mapping[str, nn.Module]) -> Any:
    """A reference to another part of the network becomes that part's name."""
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, MethodType):
        return value.__func__, _comparable(value.__self__, parts)
    if isinstance(value, nn.Module):
        return next((name for name, part in parts.items() if part is value), None)
    if isinstance(value, list | tuple):
        return [_comparable(each, parts) for each in value]
    return value
