"""Training without the padding, and without the unread top states, changes no result."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from lab.models.backbone import Batch, Request
from lab.models.bert import Bert, BertSettings
from lab.pretraining.packed import top_layer


def network(**more):
    shape = {"vocabulary": 9, "layers": 2, "width": 8, "heads": 2, "feed_forward": 8}
    bert = Bert(BertSettings(**shape, dropout=0.0, pooler=False, **more)).double()
    for parameter in bert.parameters():  # the usual start leaves attention almost even
        torch.nn.init.normal_(parameter)
    return bert


def batch_of(lengths):
    real = torch.arange(max(lengths) + 1) < torch.tensor(lengths)[:, None]
    return Batch(torch.randint(9, real.shape), real, torch.randint(2, real.shape))


@settings(max_examples=25)
@given(st.lists(st.integers(1, 6), min_size=1, max_size=4), st.booleans(), st.integers(0, 4))
def test_states_and_gradients_equal_the_plain_ones(lengths, causal, count):
    torch.manual_seed(count)
    bert, batch = network(causal=causal), batch_of(lengths)
    places = batch.real.flatten().nonzero()[:, 0]
    read = places[torch.randint(len(places), (count,))] if count else places
    packed = top_layer(bert, batch, read if count else None)
    assert not packed[~batch.real].any(), "it took the plain way"
    plain = bert(batch, Request(attention=True)).states[-1]
    found = [each.flatten(0, 1)[read] for each in (packed, plain)]
    assert_close(*found)
    wanted = torch.randn_like(found[0])
    assert_close(*(torch.autograd.grad(each, [*bert.parameters()], wanted) for each in found))


@pytest.mark.parametrize("part", ["", "input_norm", "blocks.1", "blocks.0.attention.key"])
def test_a_users_hook_sees_the_plain_form(part):
    bert, seen = network(), []
    bert.get_submodule(part).register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    top_layer(bert, batch_of([2, 4]), torch.tensor([0]))
    assert [getattr(each, "ids", each).shape[:2] for each in seen] == [(2, 5)]
