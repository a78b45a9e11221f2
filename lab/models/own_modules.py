"""A user's own attention or block, in the place of ours in GPT or BERT.

It is made as `Module(width, heads)`, and called as `output, weights = module(x, mask)`. Nothing
stands in for that call, so what is trained and what is drawn are both its own results.
"""

import uuid
import warnings
from typing import Any

import torch
from torch import Tensor, nn

from lab.data.notices import listed
from lab.errors import ModelError
from lab.models.backbone import Backbone, Batch, Mask, Request
from lab.models.bert import Bert
from lab.models.gpt import Gpt
from lab.plugins import Plugin, PluginError

_TRIED_ROWS, _TRIED_TOKENS = 3, 5


class OwnPart(nn.Module):
    """It holds the user's module as `own`, and checks what that returns."""

    def __init__(self, plugin: Plugin, width: int, heads: int) -> None:
        super().__init__()
        self.plugin, self.heads = plugin, heads
        self.mark = uuid.uuid4().hex  # for caches: the name and the weights do not tell the code
        if isinstance(plugin.code, nn.Module):
            raise PluginError(
                f"{plugin.title} is one module, and each layer needs its own: pass the class."
            )
        when = f"when it was made with (width, heads) = ({width}, {heads})"
        made = plugin.attempt(lambda: plugin.code(width, heads), when)
        if not isinstance(made, nn.Module):
            raise plugin.fault(made, when, "make it a subclass of torch.nn.Module")
        self.own = made

    def call(self, x: Tensor, mask: Mask) -> tuple[Tensor, Tensor]:
        rows, length, _ = x.shape
        allowed = x.new_ones(rows, 1, length, length, dtype=torch.bool)
        if mask.allowed is not None:
            allowed &= mask.allowed
        when = f"for x of shape {tuple(x.shape)}"
        # x is copied, as the residual connection needs it whatever the module does to it.
        returned = self.plugin.attempt(lambda: self.own(x.clone(), allowed), when)
        shapes = [tuple(x.shape), (rows, self.heads, length, length)]
        if _shapes_of(returned) != shapes:
            wanted = f"return output, weights: tensors of shapes {shapes[0]} and {shapes[1]}"
            raise self.plugin.fault(returned, when, wanted)
        # In training, reading a value would make the host wait for a GPU. The loss shows it there.
        if not self.training and not _are_finite(*returned) and _are_finite(x):
            raise PluginError(
                f"{self.plugin.title} returned NaN or infinity {when}: "
                "look for a division by 0, or for a row of scores that is all -inf."
            )
        return returned[0].to(x.dtype), returned[1]


class OwnAttention(OwnPart):
    def forward(self, x: Tensor, mask: Mask, request: Request, steps: dict[str, Tensor]) -> Tensor:
        output, steps["weights"] = self.call(x, mask)
        return output


class OwnBlock(OwnPart):
    def forward(self, x: Tensor, mask: Mask, request: Request) -> dict[str, Tensor]:
        output, weights = self.call(x, mask)
        return {"weights": weights, "output": output}


def own_parts(network: nn.Module) -> dict[str, OwnPart]:
    return {name: part for name, part in network.named_modules() if isinstance(part, OwnPart)}


def own_module(backbone: Backbone) -> Plugin | None:
    return next((part.plugin for part in own_parts(backbone).values()), None)


def put_in(backbone: Backbone, plugin: Plugin) -> None:
    """A fresh module in every layer, with the weights that it draws for itself."""
    if not isinstance(backbone, Gpt | Bert):
        raise ModelError(f"{plugin.title} needs the blocks of a GPT or a BERT: choose one.")
    if plugin.role == "attention" and isinstance(backbone.blocks[0], OwnBlock):
        raise PluginError("This model has a block of your own: put your attention in that class.")
    shape = backbone.settings.width, backbone.heads
    for index, block in enumerate(backbone.blocks):
        if plugin.role == "attention":
            block.attention = OwnAttention(plugin, *shape).train(backbone.training)
        else:
            backbone.blocks[index] = OwnBlock(plugin, *shape).train(backbone.training)
    backbone.offers -= {"internals", "cache"}  # both reach inside the attention


@torch.no_grad()
def put_in_trained(backbone: Backbone, plugin: Plugin) -> None:
    """`put_in`, and a weight takes the old value where its name and its shape are the same."""
    old = {_as_stock(name): each for name, each in backbone.state_dict().items()}
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        put_in(backbone, plugin)
    fresh = []
    for place, part in own_parts(backbone).items():
        for name, weight in part.own.state_dict(keep_vars=True).items():
            before = old.get(f"{place}.{_as_stock(name)}")
            if before is not None and before.shape == weight.shape:
                weight.copy_(before)
            elif isinstance(weight, nn.Parameter):
                fresh.append(name)
    if fresh:
        warnings.warn(
            f"{plugin.title} has parameters that the model had not, so these are untrained: "
            f"{listed(dict.fromkeys(fresh))}.",
            stacklevel=2,
        )


@torch.inference_mode(False)
@torch.enable_grad()
def try_module(backbone: Backbone) -> None:
    """Forwards and backwards on a small padded batch, so that a fault shows before any work."""
    part = next(iter(own_parts(backbone).values()))
    plugin, was_training = part.plugin, part.training
    real = torch.arange(_TRIED_TOKENS) < _TRIED_TOKENS - torch.arange(_TRIED_ROWS)[:, None]
    mask = Mask.of(Batch(real.long(), real), causal="causal" in backbone.offers)
    width, dice = backbone.embedding_table().shape[1], torch.Generator().manual_seed(0)
    x = torch.randn(*real.shape, width, generator=dice, requires_grad=True)
    with torch.random.fork_rng(devices=[]):
        output, weights = part.eval().call(x, mask)
        part.train(was_training)
    if output.requires_grad:
        learners = [x, *(each for each in part.parameters() if each.requires_grad)]
        plugin.attempt(
            lambda: torch.autograd.grad(output.sum(), learners, allow_unused=True),
            "when its gradient was taken",
        )
    assert mask.allowed is not None
    if weights.detach().masked_fill(mask.allowed, 0).abs().max() > 1e-4:
        hidden = "later tokens and padding" if "causal" in backbone.offers else "padding"
        warnings.warn(
            f"{plugin.title} gives weight where the mask is False, so it sees {hidden}.",
            stacklevel=2,
        )


def _as_stock(name: str) -> str:
    return name.replace(".own.", ".")


def _shapes_of(returned: Any) -> list[tuple[int, ...] | None]:
    parts = returned if isinstance(returned, tuple | list) else []
    return [tuple(each.shape) if isinstance(each, Tensor) else None for each in parts]


def _are_finite(*tensors: Tensor) -> bool:
    return all(each.isfinite().all() for each in tensors)
