"""Cross-entropy over a whole vocabulary, which is most of a small language model's work.

The scores are (token, vocabulary), and the plain form fills four arrays of that size. On a CPU
it is quicker to score a few tokens at a time in one array, and to turn that into their gradient
at once: the softmax, less 1 at the right word.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_SCORES_AT_ONCE = 2**22
_LEAST_TOKENS_AT_ONCE = 128


def word_loss(hidden: Tensor, table: Tensor, bias: Tensor | None, targets: Tensor) -> Tensor:
    """The summed loss of guessing `targets` (token) from `hidden` (token, width), where a word's
    score is the dot product with its row of `table` (vocabulary, width), plus its bias."""
    if hidden.is_cpu and not torch.compiler.is_compiling():
        in_pieces: Any = _InPieces
        loss: Tensor = in_pieces.apply(hidden, table, bias, targets, torch.is_grad_enabled())
        return loss
    if bias is None:
        bias = table.new_zeros(len(table))
    spare = -len(table) % 64  # a GPU multiplies round sizes much faster; these words never win
    table = functional.pad(table, (0, 0, 0, spare))
    bias = functional.pad(bias, (0, spare), value=-1e4)
    scores = functional.linear(hidden, table, bias)
    return functional.cross_entropy(scores.float(), targets, reduction="sum")


class _InPieces(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, table: Tensor, bias: Tensor | None, targets: Tensor, learn: bool
    ) -> Tensor:
        size = max(_LEAST_TOKENS_AT_ONCE, _SCORES_AT_ONCE // len(table))
        room = table.new_empty(min(size, len(hidden)), len(table))
        loss = table.new_zeros(())
        if learn:
            to_hidden = hidden.new_empty(hidden.shape)
            to_table = torch.zeros_like(table) if table.requires_grad else None
            to_bias = None if bias is None else torch.zeros_like(bias)
        # Under mixed precision only the three products are narrow.
        is_mixed = torch.is_autocast_enabled("cpu")
        narrow = torch.get_autocast_dtype("cpu") if is_mixed else table.dtype
        hidden, table = hidden.to(narrow), table.to(narrow)
        for start in range(0, len(hidden), size):
            some, right = hidden[start : start + size], targets[start : start + size, None]
            scores = room[: len(some)]
            if is_mixed:
                scores.copy_(some @ table.T)
            else:
                torch.mm(some, table.T, out=scores)
            if bias is not None:
                scores += bias
            torch.log_softmax(scores, 1, out=scores)
            loss -= scores.gather(1, right).sum()
            if learn:
                errors = scores.exp_().scatter_add_(1, right, scores.new_full(right.shape, -1))
                if to_bias is not None:
                    to_bias += errors.sum(0)
                errors = errors.to(narrow)
                to_hidden[start : start + size] = errors @ table
                if to_table is not None and is_mixed:
                    to_table += errors.T @ some
                elif to_table is not None:
                    to_table.addmm_(errors.T, some)
        if learn:
            ctx.save_for_backward(to_hidden, to_table, to_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        gradients = ctx.saved_tensors  # they are scaled in place, so they serve once
        return *(None if each is None else each.mul_(outer[0]) for each in gradients), None, None
