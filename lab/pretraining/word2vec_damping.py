"""What lets word2vec learn from a whole batch at once, as it must on a GPU or in several processes.

Adding up a batch's updates would diverge: "the" is in thousands of its examples, and none of them
sees what the others have already put right. So each row's update is damped by the curvature of the
loss there, which grows with how often the batch uses the row and with the vectors that it is
multiplied by. A rare word gets its whole sum, and a common one a step that cannot run away.
"""

from typing import Any

import torch
from torch import Tensor

from lab.training.objective import Tensors

SAMPLE = 512  # words of a batch, whose vectors tell how curved the loss is
_LEAST_SPREAD = 0.25  # the tables start near 0, but do not stay there for a whole step
_OVERSHOOT = 2  # gradient descent is stable while rate x curvature is below this


def damped_tables(
    tables: tuple[Tensor, Tensor], tensors: Tensors, noise_uses: Tensor, rate: float, negatives: int
) -> tuple[Tensor, Tensor]:
    """The tables, with each row's step cut back to the longest that is stable."""
    inputs, outputs = tables
    words, examples = tensors["words"], tensors["as_target"].sum()

    def damped(table: Tensor, uses: Tensor, other: Tensor, slope: float) -> Tensor:
        curvature = uses * slope * (_LEAST_SPREAD + _spread(other.detach()[words[:SAMPLE]]))
        damping = (_OVERSHOOT / (rate * curvature)).clamp(max=1)  # (vocabulary,)
        # The loop divides the loss by `examples`, but word2vec's rate is for each of them.
        return scale_gradient(table, examples * damping)

    as_given = torch.zeros_like(noise_uses).index_add(0, words, tensors["as_given"].float())
    as_scored = (examples * noise_uses).index_add(0, words, tensors["as_target"].float())
    # The usual slope of a sigmoid is 1/8, of all of an example's together 1/2, and of a
    # softmax, summed over the examples, 1 for each time that the word is the target.
    return (
        damped(inputs, as_given, outputs, 1 / 2),
        damped(outputs, as_scored, inputs, 1 / 8 if negatives else 1),
    )


def _spread(vectors: Tensor) -> Tensor:
    """A bound on the mean square of (word, width) vectors along any one direction."""
    return (vectors @ vectors.T).float().square().sum().sqrt() / max(1, len(vectors))


class _ScaledGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, factors: Tensor) -> Tensor:
        ctx.save_for_backward(factors)
        return rows.view_as(rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient * ctx.saved_tensors[0][:, None], None


def scale_gradient(rows: Tensor, factors: Tensor) -> Tensor:
    """The same (row, width) values, but each row's gradient is multiplied by its factor."""
    scaled: Tensor = _ScaledGradient.apply(rows, factors)  # type: ignore[no-untyped-call]
    return scaled
