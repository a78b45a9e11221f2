import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from lab.models.fast import products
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


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="This torch has no oneDNN.")
@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("outputs", [5, 70])
@pytest.mark.parametrize("frozen", [None, 0, 1, 2])
def test_onednn_gives_the_plain_product_and_gradients(monkeypatch, is_transposed, outputs, frozen):
    monkeypatch.setattr(products, "_HAS_WIDE_KERNELS", True)
    monkeypatch.setattr(products, "_LEAST_PRODUCTS", 1)
    torch.manual_seed(0)
    weight = torch.randn(6, outputs).T if is_transposed else torch.randn(outputs, 6)
    given = torch.randn(3, 4, 12)[..., ::2], weight, torch.randn(outputs)
    learning = [each.requires_grad_() for n, each in enumerate(given) if n != frozen]
    assert products.is_wide(*given[:2])
    found = products.linear(*given), torch.nn.functional.linear(*given)
    torch.testing.assert_close(*found)
    wanted = torch.randn_like(found[0])
    torch.testing.assert_close(*(torch.autograd.grad(each, learning, wanted) for each in found))


@pytest.mark.parametrize("is_wide", [False, torch.backends.mkldnn.is_available()])
@pytest.mark.parametrize("has_bias", [False, True])
def test_stacked_matrices_give_the_plain_product_and_gradients(monkeypatch, is_wide, has_bias):
    monkeypatch.setattr(products, "_HAS_WIDE_KERNELS", is_wide)
    monkeypatch.setattr(products, "_LEAST_PRODUCTS", 1)
    torch.manual_seed(0)
    shapes = [(2, 5, 6), (2, 6, 7), *[(2, 1, 7)] * has_bias]
    a, b, *bias = given = [torch.randn(each, requires_grad=True) for each in shapes]
    found = products.stacked(*given), a @ b + sum(bias)
    torch.testing.assert_close(*found)
    wanted = torch.randn_like(found[0])
    torch.testing.assert_close(*(torch.autograd.grad(each, given, wanted) for each in found))


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="This torch has no oneDNN.")
def test_another_librarys_layer_takes_the_same_way(monkeypatch):
    monkeypatch.setattr(products, "_HAS_WIDE_KERNELS", True)
    layer, x = torch.nn.Linear(512, 1024, bias=False), torch.randn(9, 512)
    with products.wide_products(x):
        found = layer(x)
    assert found.grad_fn.name() == "_LinearBackward"
    torch.testing.assert_close(found, layer(x))


def test_onednn_gets_no_weights_with_gaps():
    """GPT's queries, keys and values are such slices, and would take its slow reference kernel."""
    given = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            given.extend(args[1:2] if "_linear_pointwise" in str(func) else ())
            return func(*args, **kwargs or {})

    x, weight = torch.randn(4, 768), torch.randn(768, 2304).T.chunk(3)[1]
    with Watch():
        torch.testing.assert_close(products.linear(x, weight), x @ weight.T, atol=1e-3, rtol=0)
    assert all(each.is_contiguous() or each.T.is_contiguous() for each in given)
