"""BERT's top layer for training on a CPU, without the work that no loss depends on.

Only attention needs the rows of a batch side by side. Everything else treats each token alone, so
it can run on the real tokens, packed end to end, and in the top block on just those that are read.
`Block.forward` is the plain form.
"""

from collections.abc import Callable
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from lab.models.backbone import Backbone, Batch, Mask
from lab.models.bert import Bert
from lab.models.blocks import Block, SelfAttention
from lab.models.fast.attention import fused_attention
from lab.models.fast.dropout import Dropout
from lab.models.fast.linear import Linear
from lab.weights.alterations import runs_as

Move = Callable[[Tensor], Tensor]
_TOKENS_ROUNDED = 32
_TOKEN_BY_TOKEN = Linear, nn.Linear, nn.LayerNorm, Dropout


def top_layer(backbone: Backbone, batch: Batch, read: Tensor | None = None) -> Tensor:
    """(batch, token, width). It is right at the real tokens or, if they are given, at the places
    `read`, which count through the rows end to end. The rest may be zeros."""
    if not (isinstance(backbone, Bert) and batch.real is not None and _can_pack(backbone, batch)):
        plain: Tensor = backbone(batch).states[-1]
        return plain
    layout, mask = _Layout(batch.real, backbone.heads), Mask.of(batch, backbone.settings.causal)
    places, parts = layout.places, backbone.embeddings(batch)
    x = (parts["token"] + parts["segment"] + parts["position"]).flatten(0, 1)
    x = backbone.dropout(backbone.input_norm(x.index_select(0, _rounded(places))))  # (token, width)
    for block in cast(list[Block], backbone.blocks):
        mixed = _attended(block.attention, x, mask, layout)
        if read is not None and block is backbone.blocks[-1]:
            places = read.unique()
            chosen = _rounded(layout.packed_at[places])
            x, mixed = x.index_select(0, chosen), mixed.index_select(0, chosen)
        x = block.attention_norm(x + block.dropout(block.attention.output(mixed)))
        fed = block.contract(block.activate(block.expand(x)))
        x = block.feed_forward_norm(x + block.dropout(fed))
    top: Tensor = x.new_zeros(batch.ids.numel(), x.shape[1]).index_copy_(
        0, places, x[: len(places)]
    )
    return top.view(*batch.ids.shape, -1)


def first_places(ids: Tensor) -> Tensor:
    """Those of each row's first token, counted as for `read`."""
    return torch.arange(len(ids), device=ids.device) * ids.shape[1]


def _rounded(numbers: Tensor, unit: int = 1) -> Tensor:
    """With spare ones at the end. Every new count of tokens would compile new kernels."""
    return functional.pad(numbers, (0, -len(numbers) % (_TOKENS_ROUNDED * unit)))


def _can_pack(bert: Bert, batch: Batch) -> bool:
    """A user's own module or hook must see the shapes of the plain form."""
    if not batch.ids.is_cpu or torch.compiler.is_compiling() or not torch.is_grad_enabled():
        return False
    inner = [part for block in bert.blocks for part in block.modules()]
    return (
        runs_as(bert, Bert)
        and not bert.settings.pre_norm
        and all(map(_is_stock, [bert.input_norm, bert.dropout, *inner]))
    )


def _is_stock(part: nn.Module) -> bool:
    kind = type(part)
    if kind in (Block, SelfAttention):
        return runs_as(part, kind) and not {"split", "join"} & vars(part).keys()
    return kind in _TOKEN_BY_TOKEN and runs_as(part, kind, besides="lab.finetuning.lora")


class _Layout:
    """Where each head's vector for each token lies, when packed and in (batch, head, token)."""

    def __init__(self, real: Tensor, heads: int) -> None:
        (rows, length), each_head = real.shape, torch.arange(heads)
        self.shape = rows, heads, length
        self.places, self.packed_at = real.flatten().nonzero()[:, 0], real.flatten().cumsum(0) - 1
        self.packed = (self.packed_at.view(rows, 1, length) * heads + each_head[:, None]).flatten()
        self.padding = (~real)[:, None].expand(self.shape).flatten().nonzero()[:, 0]
        row, token = self.places[:, None] // length, self.places[:, None] % length
        self.padded = _rounded(((row * heads + each_head) * length + token).flatten(), heads)

    def pad(self, x: Tensor) -> Tensor:
        vectors = x.reshape(len(self.padded), -1).index_select(0, self.packed)
        return vectors.index_fill_(0, self.padding, 0).view(*self.shape, -1)

    def pack(self, x: Tensor) -> Tensor:
        tokens = x.flatten(0, 2).index_select(0, self.padded).view(-1, x.shape[1] * x.shape[3])
        tokens[len(self.places) :] = 0
        return tokens


class _Moved(torch.autograd.Function):
    """The gradient of a move is the move back, which is quicker than autograd's sums."""

    @staticmethod
    def forward(context: Any, x: Tensor, there: Move, back: Move) -> Tensor:
        context.back = back
        return there(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.back(gradient), None, None


def _attended(attention: SelfAttention, x: Tensor, mask: Mask, layout: _Layout) -> Tensor:
    """The heads' results side by side, before their last linear map."""
    if torch.is_autocast_enabled("cpu"):  # once, and not for each of the three maps
        x = x.to(torch.get_autocast_dtype("cpu"))
    move: Any = _Moved.apply
    maps = attention.query, attention.key, attention.value
    queries, keys, values = (move(each(x), layout.pad, layout.pack) for each in maps)
    mixed = fused_attention(queries, keys, values, mask, attention.dropout)
    packed: Tensor = move(mixed, layout.pack, layout.pad)
    return packed
