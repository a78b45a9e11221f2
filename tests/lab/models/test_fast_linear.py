import pytest
import torch

from lab.models.fast.linear import Linear, dot_with_rows


@pytest.mark.parametrize("shape", [(6,), (1, 6), (2, 6), (3, 5, 6), (170, 6), (0, 6)])
def test_reading_equals_the_plain_layer(shape):
    torch.manual_seed(0)
    layer, x = Linear(6, 2**17), torch.randn(shape)
    with torch.no_grad():
        read = layer(x)
    assert read.is_contiguous()
    torch.testing.assert_close(read, torch.nn.functional.linear(x, layer.weight, layer.bias))


@pytest.mark.parametrize("rows", [1, 8, 11])
@pytest.mark.parametrize("shape", [(6,), (1, 1, 6), (2, 6)])
def test_scores_equal_the_plain_product(shape, rows):
    torch.manual_seed(0)
    states, table = torch.randn(shape), torch.randn(rows, 6)
    with torch.no_grad():
        torch.testing.assert_close(dot_with_rows(states, table), states @ table.T)
