import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.finetuning.changes import linear_cka, measure_changes
from lab.finetuning.forgetting import GeneralText, drift
from lab.finetuning.parents import check_is_parent, likely_parent
from lab.weights.copies import private_copy
from tests.lab.finetuning.toys import backbone, finetune, toy

TEXTS = ["The old dog slept by the fire.", "Who is it?", "She was in the garden, and he was not."]


def measured(parent, model):
    return measure_changes(parent, model, [parent.align(text) for text in TEXTS])


@given(st.integers(3, 20), st.integers(1, 6), st.integers(0, 999))
def test_cka_is_the_papers_hsic_form_and_ignores_turning_scaling_and_shifting(items, width, seed):
    x, y = np.random.default_rng(seed).normal(size=(2, items, width))
    centring = np.eye(items) - 1 / items

    def hsic(a, b):
        return np.trace(a @ a.T @ centring @ b @ b.T @ centring)

    assert linear_cka(x, y) == pytest.approx(hsic(x, y) / np.sqrt(hsic(x, x) * hsic(y, y)))
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(width, width)))[0]
    assert linear_cka(x, 3 * x @ turn + 5) == pytest.approx(1)


def test_a_change_planted_in_one_head_shows_there_and_above_and_nowhere_below():
    parent = lab.load("bert-mini")
    model, size = private_copy(parent), parent.backbone.settings.width // parent.backbone.heads
    with torch.no_grad():
        model.backbone.blocks[2].attention.query.weight[size : 2 * size] *= -1
    changes = measured(parent, model)
    heads = changes.heads.mean(axis=0)
    assert np.unravel_index(heads.argmax(), heads.shape) == (2, 1)
    assert not heads[:2].any() and np.flatnonzero(heads[2]).tolist() == [1]
    moved = [1 - each > 1e-9 for each in changes.similarities()]
    assert moved == [layer > 2 for layer in range(len(moved))]
    assert np.flatnonzero(drift(parent, model)[::-1]).tolist() == [3]


@pytest.mark.parametrize("family", ["word2vec", "elmo", "ulmfit", "gpt", "bert"])
def test_only_a_model_whose_layers_learn_moves(family):
    parent = backbone(family)
    for strategy in ("frozen", "lora", "full"):
        model = finetune(parent, toy("classification"), strategy=strategy, rate=0.01)
        check_is_parent(parent, model)
        assert likely_parent(model) == parent.name
        has_moved = min(measured(parent, model).similarities()) < 1 - 1e-9
        assert has_moved == any(drift(parent, model)) == (strategy != "frozen")


@pytest.mark.parametrize(
    ("other", "cause"),
    [("gpt-mini", "networks differ"), ("scratch", "weights are unrelated")],
)
def test_a_stranger_is_not_taken_for_the_parent(other, cause):
    parent = lab.load("bert-mini")
    is_fresh = other == "scratch"
    model = finetune(parent, toy("classification"), strategy=other) if is_fresh else lab.load(other)
    with pytest.raises(lab.LabError, match=cause):
        check_is_parent(parent, model)


@pytest.mark.slow
def test_a_published_classifier_beside_its_parent_agrees_with_transformers(published):
    model = published("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    parent = published(likely_parent(model))
    check_is_parent(parent, model)
    changes = measured(parent, model)
    inputs = transformers.AutoTokenizer.from_pretrained(parent.name)(TEXTS[0], return_tensors="pt")
    load = transformers.AutoModel.from_pretrained
    with torch.no_grad():
        before, after = (
            load(each.name, attn_implementation="eager")(**inputs, output_attentions=True)
            for each in (parent, model)
        )
    moved = (torch.cat(after.attentions) - torch.cat(before.attentions)).abs().sum(-1).mean(-1) / 2
    np.testing.assert_allclose(changes.heads[0], moved, atol=1e-4)
    np.testing.assert_allclose(changes.words[1, -1, 0], after.last_hidden_state[0, 1], atol=1e-4)
    general = GeneralText(parent)
    assert general.loss(model) > general.loss(parent) > 0
