"""A head start for a softmax over words that are numbered from the commonest to the rarest."""

import torch
from torch import Tensor


@torch.no_grad()
def start_at_zipf(bias: Tensor) -> None:
    """Set each word's bias so that, knowing nothing else, its chance is 1 over its rank.

    From a bias of zero, an LSTM first spends its own states on saying which words are common, and
    is slow to free them for the context.
    """
    scores = -torch.arange(1, len(bias) + 1, device=bias.device).log()
    bias.copy_(scores - scores.mean())
