"""Attention that no view watches, and so need not keep its weights."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from lab.models.backbone import Mask, Request
from lab.models.fast.dropout import Dropout

_QUERIES_AT_ONCE = 128


def can_fuse(request: Request) -> bool:
    return not (request.attention or request.steps or request.edit_attention)


def fused_attention(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Mask, dropout: Dropout
) -> Tensor:
    # A CPU has no fused call with dropout, and a slow one for gradients in half precision.
    learns_in_half = queries.is_cpu and queries.requires_grad and queries.dtype.itemsize == 2
    if learns_in_half or dropout.is_drawn_here(queries):
        return _in_bands(queries, keys, values, mask, dropout)
    rate = dropout.p if dropout.training else 0.0
    allowed = None if mask.is_triangle else mask.allowed  # by name, a GPU skips the hidden half
    return functional.scaled_dot_product_attention(
        queries, keys, values, allowed, rate, is_causal=mask.is_triangle
    )


def _in_bands(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Mask, dropout: Dropout
) -> Tensor:
    """Under a causal mask, each band of queries leaves out the keys that come after it."""
    count, length = queries.shape[-2], keys.shape[-2]
    hidden = queries.new_zeros(1 if mask.allowed is None else mask.allowed.shape)
    hidden = mask.hide(hidden)  # adding it is quicker than filling, and needs no backward pass
    size, bands = _QUERIES_AT_ONCE if mask.is_triangle else count, []
    keys, values = keys.contiguous(), values.contiguous()
    for number, band in enumerate((queries / math.sqrt(keys.shape[-1])).split(size, dim=-2)):
        start = number * size
        end = min(start + size, count) if mask.is_triangle else length
        scores = band @ keys[..., :end, :].mT
        if mask.allowed is not None:
            scores += hidden[..., start : start + size, :end]
        bands.append(dropout(scores.softmax(dim=-1)) @ values[..., :end, :])
    return torch.cat(bands, dim=-2) if len(bands) > 1 else bands[0]
