import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from lab.model import Model, Origin
from lab.models.backbone import Batch
from lab.models.elmo import ElmoSettings, ProjectedLstms
from lab.pretraining.recipes.elmo import RECIPE
from lab.pretraining.tokenizers import WORD_ROLES, word_tokenizer
from lab.text.characters import CharacterTokenizer
from tests.benchmarks.plain_elmo import PlainLstm


@pytest.fixture(scope="module")
def elmo():
    torch.manual_seed(0)
    tokenizer = CharacterTokenizer(word_tokenizer(["we", "play", "on"]).backend, WORD_ROLES)
    backbone, heads = RECIPE.network(RECIPE.sizes["tiny"], len(tokenizer))
    return Model(backbone, tokenizer, heads, Origin("test", ""))


def count(module):
    return sum(each.numel() for each in module.parameters())


def test_the_base_size_has_the_papers_parameters():
    with torch.device("meta"):
        elmo, heads = RECIPE.network(RECIPE.sizes["base"], 793_471)
    assert elmo.settings == ElmoSettings()
    assert (count(elmo.encoder), count(elmo)) == (18_037_856, 93_600_864)
    assert count(heads["both_ways"]) == 407_050_623


@settings(max_examples=25)
@given(st.integers(1, 3), st.integers(1, 6), st.sampled_from([0.2, 0.6, 3.0]), st.integers(0, 99))
def test_the_loop_and_its_gradients_are_autograds(batch, tokens, clip, seed):
    torch.manual_seed(seed)
    ours = ProjectedLstms(3, 5, clip, clip / 2).double()
    x = (4 * torch.randn(2, batch, tokens, 3)).double().requires_grad_()
    h, c, wanted = (torch.randn(2, batch, *end).double() for end in ([3], [5], [tokens, 3]))
    outputs, after = ours(x, (h, c))
    (outputs * wanted).sum().backward()
    for way in (0, 1):
        plain, its_x = PlainLstm(ours, way), x[way].detach().requires_grad_()
        expected, its_after = plain(its_x, (h[way], c[way]))
        (expected * wanted[way]).sum().backward()
        assert_close((outputs[way], after[0][way], after[1][way]), (expected, *its_after))
        assert_close(x.grad[way], its_x.grad)
        gates = torch.cat([ours.input_weight.grad[way], ours.hidden_weight.grad[way]])
        assert_close(gates.T, plain.gates.weight.grad)
        assert_close(ours.bias.grad[way, 0], plain.gates.bias.grad)
        assert_close(ours.projection.grad[way].T, plain.projection.weight.grad)


def test_mixed_precision_keeps_the_cells_in_full_precision():
    torch.manual_seed(0)
    lstms, x = ProjectedLstms(8, 16, 3, 3), torch.randn(2, 3, 9, 8)
    exact = torch.autograd.grad(lstms(x)[0].square().sum(), lstms.hidden_weight)[0]
    with torch.autocast("cpu", torch.bfloat16):
        outputs, (h, c) = lstms(x)
    rough = torch.autograd.grad(outputs.float().square().sum(), lstms.hidden_weight)[0]
    assert (h.dtype, c.dtype) == (torch.bfloat16, torch.float32)
    assert (rough - exact).norm() < 0.03 * exact.norm()


def test_each_half_of_a_state_sees_only_its_own_side(elmo):
    one, other = (elmo.read(f"we play {word} all day").states for word in ("ball", "chess"))
    forward, backward = np.split(np.abs(one - other) > 1e-6, 2, axis=-1)
    assert forward[-1].any(axis=-1).tolist() == [False] * 3 + [True] * 4
    assert backward[-1].any(axis=-1).tolist() == [True] * 4 + [False] * 3
    scores = [elmo.heads["both_ways"](torch.from_numpy(each[-1])) for each in (one, other)]
    assert_close(scores[0][2, 0], scores[1][2, 0])  # the two guesses at the word that differs
    assert_close(scores[0][4, 1], scores[1][4, 1])


def test_no_word_is_unknown_not_even_to_the_static_model(elmo):
    trace, static = elmo.read("we blorf 🙂 zib"), elmo.static().read("zib blorf")
    assert trace.unknown == [False] * 4 and static.unknown == [False] * 2
    assert np.abs(trace.vector("blorf")[0] - trace.vector("zib")[0]).max() > 0.01
    np.testing.assert_allclose(static.vector("zib"), trace.vector("zib")[:1], atol=1e-5)


def test_bare_ids_are_spelled_from_the_vocabulary(elmo):
    trace = elmo.read("we play on")
    states = elmo.backbone(Batch(torch.from_numpy(trace.ids)[None])).states
    assert_close(torch.cat(states), torch.from_numpy(trace.states))
    assert_close(elmo.backbone.embedding_table()[trace.ids], states[0][0])
