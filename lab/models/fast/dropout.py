"""Dropout that is quick on a CPU, where torch spends longer on its coins than on the layer."""

import numpy as np
import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Each coin takes 16 random bits, seeded from torch, so the rate is a multiple of 2⁻¹⁶."""

    def is_drawn_here(self, x: Tensor) -> bool:
        return (
            self.training and 0 < self.p < 0.999 and x.is_cpu and not torch.compiler.is_compiling()
        )

    def forward(self, input: Tensor) -> Tensor:
        if not self.is_drawn_here(input):
            return super().forward(input) if self.training else input
        count, dropped = input.numel(), round(self.p * 2**16)
        bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(count // 4 + 1)
        kept = torch.from_numpy(bits.view(np.uint16)[:count] >= dropped).view(torch.uint8)
        return input * kept.view(input.shape).to(input.dtype).mul_(2**16 / (2**16 - dropped))
