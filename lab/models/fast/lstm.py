"""An LSTM with no projection and no clipping, by the library's own loop over time."""

import warnings

import torch
from torch import Tensor

from lab.models.lstm import State

# cuDNN wants all weights in one block of memory, but a dropped matrix is new on every pass.
warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")


def library_lstm(x: Tensor, state: State, weights: list[Tensor]) -> tuple[Tensor, State]:
    """`weights` are the two matrices and the two biases, laid out as in `torch.nn.LSTM`."""
    # The compiler cannot trace this call. As a decorator, `disable` would import it at once.
    run = torch.compiler.disable(_lstm) if torch.compiler.is_compiling() else _lstm
    result: tuple[Tensor, State] = run(x, state, weights)
    return result


def _lstm(x: Tensor, state: State, weights: list[Tensor]) -> tuple[Tensor, State]:
    # Left to autocast, the LSTM fails on most CPUs, and may take fp16 for bf16 on a GPU.
    is_mixed = x.is_cuda and torch.is_autocast_enabled("cuda")
    dtype = torch.get_autocast_dtype("cuda") if is_mixed else weights[0].dtype
    with torch.autocast("cuda" if x.is_cuda else "cpu", enabled=False):
        outputs, h, c = torch.lstm(
            x.to(dtype),
            [each[None].to(dtype) for each in state],
            [weight.to(dtype) for weight in weights],
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=torch.is_grad_enabled(),
            bidirectional=False,
            batch_first=True,
        )
    return outputs, (h[0], c[0])
