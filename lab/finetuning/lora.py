"""LoRA (Hu et al. 2021): a pretrained matrix W stays as it is, and a change of low rank is learned.

    W' = W + (alpha / r) B A        W: (outputs, inputs)    B: (outputs, r)    A: (r, inputs)

With r = 8, a matrix of 768 by 768 has 12,288 numbers to learn in place of 589,824, and only those
need a gradient and Adam's two averages. Afterwards B A is added to W for good, which leaves the
network as large and as quick as it was. `lora_network.py` puts the factors into a network.
"""

import torch
from torch import Tensor, nn


class Factors(nn.Module):
    """B and A for a matrix of this `shape`. Further axes in front hold separate matrices, as for
    ELMo's two directions."""

    def __init__(self, shape: torch.Size, rank: int, alpha: float, dice: torch.Generator) -> None:
        super().__init__()
        *separate, outputs, inputs = shape
        self.scale = alpha / rank  # so that a new rank seldom needs a new learning rate
        # B is zero, so training starts from the pretrained model. A is not, or B had no gradient.
        self.b = nn.Parameter(torch.zeros(*separate, outputs, rank))
        self.a = nn.Parameter(torch.empty(*separate, rank, inputs))
        nn.init.uniform_(self.a, -(inputs**-0.5), inputs**-0.5, generator=dice)

    def change(self) -> Tensor:
        """W' - W, which is as large as W: (outputs, inputs)."""
        return self.scale * self.b @ self.a

    def forward(self, x: Tensor) -> Tensor:
        """What the change adds to a linear map's result, without ever being written out."""
        narrow = x @ self.a.T  # from (..., inputs) to (..., r)
        return self.scale * narrow @ self.b.T  # and on to (..., outputs)

    def rows(self, ids: Tensor) -> Tensor:
        """What it adds to these rows of a table. Each word learns r numbers, which say how far it
        moves in r directions that all words share."""
        return self.scale * self.b[ids] @ self.a
