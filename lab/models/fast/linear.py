"""Linear maps that are quicker on a CPU for a large model and a sentence or two."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lab.models.fast.products import is_wide, linear

# With more rows, or with a mini's small matrices, the plain product is as quick or quicker.
_FEW_ROWS, _LEAST_WEIGHTS = range(2, 161), 2**19
_HAS_ONEDNN = torch.backends.mkldnn.is_available()


class Linear(nn.Linear):
    """x Wᵀ is also (W xᵀ)ᵀ. In that order, the library rearranges the few rows of x for its
    kernel, and not all of W."""

    def forward(self, input: Tensor) -> Tensor:
        if is_wide(input, self.weight):
            return linear(input, self.weight, self.bias)
        is_plain_reading = input.is_cpu and not torch.is_grad_enabled()
        rows = input.numel() // self.in_features
        pays = rows in _FEW_ROWS and self.weight.numel() >= _LEAST_WEIGHTS
        if not (is_plain_reading and pays and self.weight.is_contiguous()):
            return super().forward(input)
        columns = self.weight @ input.reshape(-1, self.in_features).T  # (output, row)
        output = columns.new_empty(*input.shape[:-1], self.out_features)
        torch.add(columns.T, self.bias, out=output.view(-1, self.out_features))
        return output


def dot_with_rows(states: Tensor, table: Tensor) -> Tensor:
    """`states @ table.T`. For a single state, the usual library leaves all cores but one idle."""
    is_single = states.numel() == table.shape[1] and states.dtype == table.dtype == torch.float32
    if is_single and states.is_cpu and not torch.is_grad_enabled() and _HAS_ONEDNN:
        return functional.linear(states.to_mkldnn(), table).to_dense()
    return linear(states, table)
