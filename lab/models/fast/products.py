"""Matrix products through oneDNN. For fp32, torch calls MKL, which leaves AVX-512 unused on an AMD
processor and so takes twice as long there. The results differ only by rounding."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_HAS_WIDE_KERNELS = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)
# oneDNN compiles a kernel for each new shape, which only a large matrix or a large call repays.
_LEAST_WEIGHTS, _LEAST_PRODUCTS = 2**19, 2**24


def is_wide(x: Tensor, weight: Tensor) -> bool:
    """Whether `linear` takes the quicker way."""
    return (
        _HAS_WIDE_KERNELS
        and not torch.compiler.is_compiling()
        and x.is_cpu
        and x.dtype == weight.dtype == torch.float32
        and (weight.numel() >= _LEAST_WEIGHTS or x.numel() * len(weight) >= _LEAST_PRODUCTS)
        and x.numel() > x.shape[-1]
        and not torch.is_autocast_enabled("cpu")
    )


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x Wᵀ + b."""
    if not is_wide(x, weight):
        return functional.linear(x, weight, bias)
    if not torch.is_grad_enabled():
        return _product(x, weight, bias)
    learning: Any = _Linear
    output: Tensor = learning.apply(x, weight, bias)
    return output


def outer_sum(a: Tensor, b: Tensor) -> Tensor:
    """aᵀ b. oneDNN first copies its left side into rows, which is slow if that is very wide."""
    if not is_wide(a.T, b.T):
        return a.T @ b
    return linear(a.T, b.T) if a.shape[1] <= 8 * b.shape[1] else linear(b.T, a.T).T


def stacked(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """a @ b + bias, for (matrix, row, inner), (matrix, inner, column) and (matrix, 1, column)."""
    if not is_wide(a[0], b[0].T):
        return a @ b if bias is None else torch.baddbmm(bias, a, b)
    biases = [None] * len(a) if bias is None else list(bias[:, 0])
    return torch.stack([linear(*each) for each in zip(a, b.mT, biases, strict=True)])


def wide_products(ids: Tensor) -> AbstractContextManager[Any]:
    """Within it, another library's network reads these ids with `linear` too."""
    pays = _HAS_WIDE_KERNELS and not torch.compiler.is_compiling() and ids.numel() > 8
    return _Rerouted() if pays and ids.is_cpu else nullcontext()


class _Rerouted(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is functional.linear and not kwargs and args[1].ndim == 2:
            return linear(*args)
        return func(*args, **kwargs or {})


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if not (weight.is_contiguous() or weight.T.is_contiguous()):
        # A slice with gaps, such as GPT's queries, would get oneDNN's very slow reference kernel.
        weight = weight.T.contiguous().T if weight.stride(0) == 1 else weight.contiguous()
    output: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return output


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        wants_x, wants_weight, _ = context.needs_input_grad
        context.save_for_backward(x if wants_weight else None, weight if wants_x else None)
        return _product(x, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), rows = context.saved_tensors, gradient.reshape(-1, gradient.shape[-1])
        return (
            None if weight is None else linear(gradient, weight.T),
            None if x is None else outer_sum(rows, x.reshape(len(rows), -1)),
            rows.sum(0) if context.needs_input_grad[2] else None,
        )
