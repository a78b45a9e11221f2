import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from lab.models.fast.products import linear


@pytest.mark.xfail(reason="`_product` passes them on as they are", strict=False)
def test_onednn_gets_no_weights_with_gaps():
    """GPT's queries, keys and values are such slices, and would take its slow reference kernel."""
    given = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            given.extend(args[1:2] if "_linear_pointwise" in str(func) else ())
            return func(*args, **kwargs or {})

    x, weight = torch.randn(4, 768), torch.randn(768, 2304).T.chunk(3)[1]
    with Watch():
        torch.testing.assert_close(linear(x, weight), x @ weight.T, atol=1e-3, rtol=0)
    assert all(each.is_contiguous() or each.T.is_contiguous() for each in given)
