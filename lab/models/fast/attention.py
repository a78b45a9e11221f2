"""Attention in one fused call, which never stores the weights."""

from torch import Tensor
from torch.nn import functional

from lab.models.backbone import Mask, Request
from lab.models.fast.dropout import Dropout


def can_fuse(queries: Tensor, dropout: Dropout, request: Request) -> bool:
    if request.attention or request.steps or request.edit_attention:
        return False
    # A CPU has no fused call with dropout, and a slow one for gradients in half precision.
    learns_in_half = queries.is_cpu and queries.requires_grad and queries.dtype.itemsize == 2
    return not (learns_in_half or dropout.is_drawn_here(queries))


def fused_attention(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Mask, dropout: Dropout
) -> Tensor:
    rate = dropout.p if dropout.training else 0.0
    allowed = None if mask.is_triangle else mask.allowed  # by name, a GPU skips the hidden half
    return functional.scaled_dot_product_attention(
        queries, keys, values, allowed, rate, is_causal=mask.is_triangle
    )
