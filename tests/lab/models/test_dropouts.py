import pytest
import torch
from torch import nn

from lab.models.ulmfit import EmbeddingDropout, LockedDropout, WeightDropout

TABLE = nn.Embedding.from_pretrained(torch.ones(400, 6))
IDS = torch.arange(400).repeat(2, 1)
CASES = [  # the kind, its inputs, and the axes along which one toss holds
    (EmbeddingDropout, (TABLE, IDS), {0, 2}),
    (LockedDropout, (torch.ones(20, 6, 30),), {1}),
    (WeightDropout, (torch.ones(30, 30),), set()),
]


@pytest.mark.parametrize(("kind", "inputs", "shared"), CASES)
def test_what_shares_a_toss(kind, inputs, shared):
    torch.manual_seed(0)
    dropped = kind(0.2)(*inputs)
    assert dropped.unique().tolist() == [0, 1.25]
    assert dropped.mean() == pytest.approx(1, abs=0.08)
    assert {axis for axis in range(dropped.dim()) if not dropped.diff(dim=axis).any()} == shared
    assert (kind(0.2).eval()(*inputs) == 1).all()
