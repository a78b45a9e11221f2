"""A copy of a model to train. It is never rebuilt from its settings, so that it keeps whatever the
user has replaced, hooked or frozen."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from lab.downstream.shape import TASK
from lab.errors import ModelError, quoted
from lab.model import Model
from lab.models.backbone import Batch
from lab.models.own_modules import own_module, own_parts, put_in
from lab.text.tokenizer import PieceTokenizer
from lab.weights.alterations import attributes, outline
from lab.weights.networks import ADAPTER, describe, rebuild, whole

NewRows = Callable[[Tensor, int], Tensor]  # from a table and a count, so many further rows


def private_copy(model: Model) -> Model:
    """On the CPU, in full precision and off any mapped file. A task's head stays behind."""
    heads = {name: head for name, head in model.heads.items() if name != TASK}
    given = list(whole(model.backbone, nn.ModuleDict(heads)).parameters())
    made: dict[int, Any] = {id(model.tokenizer): model.tokenizer}
    for each in given:
        values = torch.empty(each.shape).copy_(each.detach())
        made[id(each)] = nn.Parameter(values, each.requires_grad)
    try:
        backbone, heads = copy.deepcopy((model.backbone, heads), made)
    except (RuntimeError, TypeError) as error:
        raise ModelError(
            f"{model.name} cannot be copied for training ({quoted(error, 160)}): "
            "delete what your modules have kept from earlier calls."
        ) from error
    twin = Model(backbone, model.tokenizer, heads, model.origin).to("cpu")
    twin.common_words = model.common_words
    _refuse_if_it_uses(twin, [each for each in given if each.requires_grad])
    return twin


@torch.enable_grad()
def _refuse_if_it_uses(twin: Model, others: list[nn.Parameter]) -> None:
    """A function is not copied, so one that wraps a module goes on calling the original."""
    top = twin.backbone(Batch(torch.zeros(1, 2, dtype=torch.long))).states[-1]
    if not (others and top.requires_grad):
        return
    if any(each is not None for each in torch.autograd.grad(top.sum(), others, allow_unused=True)):
        raise ModelError(
            f"A function in {twin.name} is tied to that model's own weights, so a copy would not "
            "learn them: put the change in a subclass of the module."
        )


@torch.no_grad()
def change_settings(
    model: Model, changes: Mapping[str, Any], new_rows: NewRows | None = None
) -> None:
    """In place, as the stock network would change. An attribute that the user has set stays."""
    described = describe(model)
    changed = described | {"settings": described["settings"] | dict(changes)}
    if changed == described:
        return
    before, after = (outline(each, model.tokenizer) for each in (described, changed))
    network = whole(model.backbone, model.heads)
    parts = dict(network.named_modules())
    for name, stock in after.named_modules():
        if name in parts:
            old, own = attributes(before.get_submodule(name)), attributes(parts[name])
            for key, value in attributes(stock).items():
                if _is_setting(key, value) and own.get(key) == old.get(key) != value:
                    setattr(parts[name], key, value)
    if described["family"] == ADAPTER:
        adapter: Any = model.backbone
        adapter.network.config.vocab_size = changed["settings"]["config"]["vocab_size"]

    tables = dict(network.named_parameters())
    for name, wanted in after.named_parameters():
        if wanted.shape == (shape := before.get_parameter(name).shape):
            continue
        if new_rows is None or name not in tables or tables[name].shape != shape:
            raise ModelError(
                f"This training adds tokens, and your {name} has no stock table to add them to: "
                "keep that part as it was loaded."
            )
        table = tables[name]
        table.data = torch.cat([table, new_rows(table, len(wanted) - len(table))])


def _is_setting(name: str, value: object) -> bool:
    return name == "settings" or isinstance(value, int | float | frozenset)


@torch.no_grad()
def draw_afresh(model: Model) -> None:
    """Random weights, drawn as the stock network draws them, or as a user's module does."""
    assert isinstance(model.tokenizer, PieceTokenizer)
    (backbone, heads), _ = rebuild(describe(model), model.tokenizer.backend, fresh=True)
    drawn = whole(backbone, nn.ModuleDict(heads)).state_dict()
    if module := own_module(model.backbone):
        put_in(model.backbone, module)
    network = whole(model.backbone, model.heads)
    made_anew = tuple(f"{name}." for name in own_parts(network))
    own = network.state_dict()
    fitting = {
        name: drawn[name] for name in own.keys() & drawn if own[name].shape == drawn[name].shape
    }
    owners = [
        name.rpartition(".")[0]
        for name, _ in network.named_parameters()
        if name not in fitting and not name.startswith(made_anew)
    ]
    for name in dict.fromkeys(owners):
        if not (reset := getattr(network.get_submodule(name), "reset_parameters", None)):
            raise ModelError(
                f"From scratch, every weight is drawn anew, and your {name} does not say how: "
                "give it a method reset_parameters."
            )
        reset()
    network.load_state_dict(fitting, strict=False)
    model.common_words = None
