"""Cross-entropy over a whole vocabulary, which is most of a small language model's work.

The scores are (token, vocabulary), and the plain form fills four arrays of that size. On a CPU
it is quicker to score a few tokens at a time, and to turn those scores into their gradient
at once: the softmax, less 1 at the right word.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from lab.models.fast.products import linear, outer_sum

_SCORES_AT_ONCE, _SCORES_IN_CACHE = 2**22, 2**19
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
        # Each piece passes over the table's whole gradient, so a wide table needs long pieces.
        size = max(_SCORES_AT_ONCE // len(table), _LEAST_TOKENS_AT_ONCE, table.shape[1])
        loss, to_table = table.new_zeros(()), None
        to_hidden = hidden.new_empty(hidden.shape) if learn else None
        to_bias = torch.zeros_like(bias) if learn and bias is not None else None
        table_learns, full = learn and table.requires_grad, table.dtype
        # Under mixed precision only the three products are narrow.
        narrow = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else full
        hidden, table = hidden.to(narrow), table.to(narrow)
        for start in range(0, len(hidden), size):
            some, right = hidden[start : start + size], targets[start : start + size, None]
            errors, few = linear(some, table), max(1, _SCORES_IN_CACHE // len(table))
            for rows, answers in zip(errors.split(few), right.split(few), strict=True):
                scores = rows.to(full)  # in fp32 these are the same numbers, and not a copy
                if bias is not None:
                    scores += bias
                torch.log_softmax(scores, 1, out=scores)
                loss -= scores.gather(1, answers).sum()
                if learn:
                    scores.exp_().scatter_add_(1, answers, scores.new_full(answers.shape, -1))
                    rows.copy_(scores)
                    if to_bias is not None:
                        to_bias += scores.sum(0)
            if to_hidden is not None:
                to_hidden[start : start + size] = linear(errors, table.T)
            if table_learns:
                part = outer_sum(errors, some)
                to_table = part.to(full) if to_table is None else to_table.add_(part)
        if table_learns and to_table is None:  # there was nothing to guess
            to_table = torch.zeros_like(table, dtype=full)
        if learn:
            ctx.save_for_backward(to_hidden, to_table, to_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        gradients = ctx.saved_tensors  # they are scaled in place, so they serve once
        return *(None if each is None else each.mul_(outer[0]) for each in gradients), None, None
