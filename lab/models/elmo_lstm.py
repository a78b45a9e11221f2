"""The fast form of ELMo's LSTM. `lstm.py` has the plain one, which gives the same results.

No library LSTM clips, so the loop over time is ours, and all that can be is kept out of it: the
inputs of all tokens are multiplied at once, and each weight's gradient is one product.
"""

from typing import Any

import torch
from torch import Tensor

from lab.models.fast.products import stacked
from lab.models.lstm import LstmWeights, State

# Each multiplies a gradient by a function's slope, which it works out from the function's result.
_through_sigmoid = torch.ops.aten.sigmoid_backward
_through_tanh = torch.ops.aten.tanh_backward
_through_clip = torch.ops.aten.hardtanh_backward


def over_time(x: Tensor, state: State, weights: LstmWeights) -> tuple[Tensor, State]:
    """The outputs of `lstm_steps`, and its last state. Every tensor has the direction first."""
    assert weights.projection is not None
    _, batch, tokens, width = x.shape
    x = x.transpose(1, 2).reshape(2, tokens * batch, width)
    from_input = stacked(x, weights.input, weights.bias).view(2, tokens, batch, -1)
    # Under mixed precision the products are narrow, but the cells add up in full precision.
    narrow = from_input.dtype
    matrices = weights.hidden.to(narrow), weights.projection.to(narrow)
    h, c = state[0].to(narrow), state[1].to(weights.bias.dtype)
    clips = weights.cell_clip, weights.projection_clip
    outputs, c = _OverTime.apply(from_input, *matrices, h, c, *clips)  # type: ignore[no-untyped-call]
    return outputs.transpose(1, 2), (outputs[:, -1].detach(), c)


def _write(place: Tensor, through: Any, gradient: Tensor, result: Tensor) -> None:
    if place.is_mps:  # there, these kernels may ignore the strides of a view, and say nothing
        place.copy_(through(gradient.contiguous(), result.contiguous()))
    else:
        through(gradient, result, grad_input=place)


class _OverTime(torch.autograd.Function):
    """The loop, and the same loop backwards. Tensors are (direction, token, batch, ...)."""

    @staticmethod
    def forward(
        ctx: Any,
        from_input: Tensor,
        hidden_weight: Tensor,
        projection: Tensor,
        h: Tensor,
        c: Tensor,
        cell_clip: float,
        projection_clip: float,
    ) -> tuple[Tensor, Tensor]:
        size = c.shape[-1]
        outputs, steps = [h], []
        for x in from_input.unbind(1):
            gates = torch.baddbmm(x, h, hidden_weight)
            i, f, o = gates[..., : 3 * size].sigmoid_().chunk(3, dim=-1)
            g = gates[..., 3 * size :].tanh_()
            old, c = c, torch.addcmul(f * c, i, g).clamp_(-cell_clip, cell_clip)
            squashed = c.tanh().to(h.dtype)
            wide = o * squashed
            h = torch.bmm(wide, projection).clamp_(-projection_clip, projection_clip)
            outputs.append(h)
            if any(ctx.needs_input_grad):
                steps.append((i, f, o, g, old, c, squashed, wide))
        every = torch.stack(outputs, dim=1)
        ctx.save_for_backward(hidden_weight, projection, every, *(t for s in steps for t in s))
        ctx.clips = cell_clip, projection_clip
        ctx.mark_non_differentiable(last := c.clone())
        return every[:, 1:].clone(), last

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        hidden_weight, projection, outputs, *steps = ctx.saved_tensors
        cell_clip, projection_clip = ctx.clips
        d_outputs = gradients[0].clone(memory_format=torch.contiguous_format)
        _, tokens, batch, _ = d_outputs.shape
        d_gates = d_outputs.new_empty(2, tokens, batch, hidden_weight.shape[-1])
        hidden_back, projection_back = hidden_weight.mT.contiguous(), projection.mT.contiguous()
        d_c = torch.zeros_like(steps[4])
        for t in reversed(range(tokens)):
            i, f, o, g, old, c, squashed, _ = steps[8 * t : 8 * t + 8]
            d_h = d_outputs[:, t]
            if t + 1 < tokens:  # h also fed the next token's gates
                d_h = torch.baddbmm(d_h, d_gates[:, t + 1], hidden_back)
            d_h = _through_clip(d_h, outputs[:, t + 1], -projection_clip, projection_clip)
            d_outputs[:, t] = d_h
            d_wide = torch.bmm(d_h, projection_back)
            d_c = _through_clip(d_c + _through_tanh(d_wide * o, squashed), c, -cell_clip, cell_clip)
            d_i, d_f, d_o, d_g = d_gates[:, t].chunk(4, dim=-1)
            _write(d_i, _through_sigmoid, d_c * g, i)
            _write(d_f, _through_sigmoid, d_c * old, f)
            _write(d_o, _through_sigmoid, d_wide * squashed, o)
            _write(d_g, _through_tanh, d_c * i, g)
            d_c = d_c * f
        d_hidden = stacked(outputs[:, :-1].flatten(1, 2).mT, d_gates.flatten(1, 2))
        d_projection = stacked(torch.cat(steps[7::8], dim=1).mT, d_outputs.flatten(1, 2))
        return d_gates, d_hidden, d_projection, None, None, None, None
