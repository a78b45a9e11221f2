import pytest
import torch

from lab.models.fast.dropout import Dropout


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_it_drops_its_share_independently_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    x = torch.ones(301, 333, requires_grad=True)
    y = Dropout(rate)(x)
    dropped = (y == 0).flatten()
    assert dropped.float().mean() == pytest.approx(rate, abs=0.005)
    assert (dropped[1:] & dropped[:-1]).float().mean() == pytest.approx(rate**2, abs=0.005)
    assert y.mean().item() == pytest.approx(1, abs=0.01)
    y.sum().backward()
    assert torch.equal(x.grad, y)


def test_it_follows_torchs_seed_and_rests_outside_training():
    dropout, x = Dropout(0.5), torch.ones(99)
    torch.manual_seed(1)
    first, second = dropout(x), dropout(x)
    torch.manual_seed(1)
    assert torch.equal(dropout(x), first)
    assert not torch.equal(first, second)
    assert dropout.eval()(x) is x
