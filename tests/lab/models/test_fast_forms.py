"""Each faster form gives the results and the gradients of the plain one that people read."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from lab.models.backbone import Batch, Request
from lab.models.bert import Bert, BertSettings
from lab.models.elmo import ProjectedLstms
from lab.models.gpt import Gpt, GptSettings
from lab.models.ulmfit import Ulmfit, UlmfitSettings, WeightDroppedLstm

SMALL = {"vocabulary": 9, "layers": 2, "width": 8, "heads": 2, "feed_forward": 8, "dropout": 0.0}


def assert_agree(fast, plain, inputs):
    wanted = torch.randn_like(plain)
    assert_close(fast, plain)
    assert_close(*(torch.autograd.grad(each, inputs, wanted) for each in (fast, plain)))


@settings(max_examples=20)
@given(st.integers(1, 3), st.integers(1, 6), st.sampled_from([0.2, 3.0, None]), st.integers(0, 99))
def test_an_lstm(batch, tokens, clip, seed):
    torch.manual_seed(seed)
    lstm = (ProjectedLstms(3, 5, clip, clip / 2) if clip else WeightDroppedLstm(3, 5, 0)).double()
    rows, widths = ((2, batch), (3, 5)) if clip else ((batch,), (5, 5))
    x = (4 * torch.randn(*rows, tokens, 3)).double().requires_grad_()
    state = tuple(torch.randn(*rows, width).double() for width in widths)
    (outputs, after), plain = lstm(x, state), lstm.steps(x, state)
    assert_close(after, (plain.h[..., -1, :], plain.c[..., -1, :]))
    assert_agree(outputs, plain.h, [x, *lstm.parameters()])


@pytest.mark.parametrize("tokens", [1, 5])
@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("kind", "shape"), [(Bert, BertSettings), (Gpt, GptSettings)])
def test_fused_attention(kind, shape, causal, padded, tokens):
    torch.manual_seed(0)
    network = kind(shape(**SMALL)).double()
    for parameter in network.parameters():  # the usual start leaves attention almost even
        torch.nn.init.normal_(parameter)
    real = torch.arange(tokens) < torch.tensor([[tokens], [2]]) if padded else None
    batch = Batch(torch.randint(9, (2, tokens)), real)
    fused, plain = (
        network(batch, Request(attention=watched, causal=causal)).states[-1]
        for watched in (False, True)
    )
    assert_agree(fused, plain, list(network.blocks.parameters()))


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("causal", [False, True])
def test_attention_in_bands(monkeypatch, causal, padded):
    monkeypatch.setattr("lab.models.fast.attention._QUERIES_AT_ONCE", 3)
    torch.manual_seed(0)
    network = Gpt(GptSettings(**SMALL | {"dropout": 1e-9})).double()  # it drops nothing
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter)
    real = torch.arange(8) < torch.tensor([[8], [2]]) if padded else None
    batch = Batch(torch.randint(9, (2, 8)), real)
    banded, plain = (
        network(batch, Request(attention=watched, causal=causal)).states[-1]
        for watched in (False, True)
    )
    assert_agree(banded, plain, list(network.blocks.parameters()))


@pytest.mark.parametrize("backward", [False, True])
def test_reading_in_chunks_cuts_the_gradient_and_changes_no_state(backward):
    torch.manual_seed(0)
    ulmfit = Ulmfit(UlmfitSettings(7, width=4, hidden=6, backward=backward)).eval()
    batch = Batch(torch.arange(7)[None])
    whole, chunked = (ulmfit(batch, Request(chunk=chunk)).states for chunk in (None, 4))
    assert_close(chunked, whole)
    last = chunked[-1][0, 0 if backward else -1]
    reached = torch.autograd.grad(last.sum(), ulmfit.tokens.weight)[0].any(dim=1)
    assert reached.nonzero().flatten().tolist() == ([0, 1, 2] if backward else [4, 5, 6])


@pytest.mark.slow
def test_the_librarys_lstm_learns_under_the_compiler_from_a_frozen_input():
    torch.manual_seed(0)
    lstm, x = WeightDroppedLstm(3, 5, 0), torch.randn(2, 4, 3)
    compiled = torch.compile(lambda x: 2 * lstm(x)[0], backend="aot_eager")
    assert_agree(compiled(x), 2 * lstm.steps(x).h, list(lstm.parameters()))
