"""Explanations find a planted word, add up, agree with Captum, and leave the model alone."""

import copy
import math
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import torch
from captum.attr import LayerIntegratedGradients
from hypothesis import given, settings
from hypothesis import strategies as st

import lab
from lab.downstream.explanation import GRADIENTS, LEAVING_OUT, METHODS
from lab.downstream.fading import Fading
from lab.downstream.integration import integrated_gradients
from lab.finetuning.settings import COMBINATIONS
from lab.progress import Stopped, silent
from lab.text.words import split_words
from tests.lab.finetuning.test_probabilities import SST2
from tests.lab.finetuning.test_published import SHAPES, saved
from tests.lab.finetuning.toys import finetune, toy
from tests.lab.pretraining.small import FAMILIES, pretrain

TEXT = "of the was a to and in"
ULMFIT = {"strategy": "ulmfit", "lm_epochs": 0, "rate": 0.03, "steps": 40, "batch": 64}
BILSTM = {"strategy": "frozen", "head": "bilstm", "lstm_width": 8}
LEARNERS = {
    "bert": ("bert", {}),
    "gpt": ("gpt", {"auxiliary": 0}),
    "elmo": ("elmo", BILSTM | {"vectors": None}),
    "ulmfit": ("ulmfit", ULMFIT),
    "backward": ("backward", {}),
    "word2vec": ("word2vec-mini", {"strategy": "frozen"}),
    "static vectors": ("bert", BILSTM | {"layers": "none"}),
}


@cache
def learned(name="bert", task="classification"):
    parent, options = LEARNERS[name]
    if parent not in FAMILIES:
        parent = pretrain("ulmfit", backward=True) if name == "backward" else lab.load(parent)
    usual = {"steps": 60, "rate": 0.01, "dropout": 0.0, "batch": 16, "hold_out": 0}
    return finetune(parent, toy(task), **usual | options)


def log_odds(model, given, label):
    chances = model.probabilities([given])[0]
    return math.log(chances.pop(label) / sum(chances.values()))


def top(found):
    return found.words[np.argmax(found.scores)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", LEARNERS)
def test_the_planted_word_gets_the_top_score(name, method):
    model = learned(name)
    found = [model.explain(text, method=method) for text in (TEXT, "to in of is the")]
    assert [each.label for each in found] == ["=two", "01"]
    # A baseline may lean so far to one label that its cue has nothing to add.
    cue, strongest = max(zip(["was", "is"], found, strict=True), key=lambda c: max(c[1].scores))
    assert top(strongest) == cue
    assert method == LEAVING_OUT or strongest.gap < 0.05 * abs(strongest.change)


@pytest.mark.parametrize("strategy", COMBINATIONS)
@pytest.mark.parametrize("family", FAMILIES)
def test_the_scores_add_up_for_every_family_and_strategy(family, strategy):
    model = finetune(family, toy("classification", 12), strategy=strategy, steps=2)
    found = model.explain("The fox wasn't here!", steps=64)
    assert found.gap < 0.05 * np.abs(found.scores).sum() + 1e-6 and any(found.scores)
    assert found.probability == pytest.approx(model.probabilities(found.texts[0])[found.label])


def test_the_gradient_is_not_cut_into_chunks():
    found = finetune("ulmfit", toy("regression"), chunk=2).explain(TEXT, "the a", steps=64)
    assert found.gap < 0.01 * np.abs(found.scores).sum()


def test_random_weights_give_another_picture():
    before, model = learned().explain(TEXT), copy.deepcopy(learned())
    torch.manual_seed(0)
    for weight in model.backbone.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    after = model.explain(TEXT, label=before.label)
    assert np.corrcoef(before.scores, after.scores)[0, 1] < 0.7


@pytest.mark.parametrize("kind", SHAPES)
def test_it_agrees_with_captum_on_transformers_own_model(kind, tmp_path):
    theirs, model = saved(kind, "SequenceClassification", tmp_path), lab.load(tmp_path)
    aligned = model.align("the zebra was in a river")
    ids = torch.tensor([aligned.ids.tolist()])
    blank = ids.clone()
    blank[:, 1:-1] = model.tokenizer.roles["mask"]

    def odds_of_b(ids):
        chance = theirs(ids).logits.double().softmax(dim=1)[:, 1]
        return chance.logit()

    captum = LayerIntegratedGradients(odds_of_b, theirs.get_input_embeddings())
    by_token = captum.attribute(ids, blank, n_steps=500)[0].sum(dim=-1)
    expected = [by_token[pieces].sum().item() for pieces in aligned.pieces]
    found = model.explain(aligned.text, label="B", steps=300)
    assert max(map(len, aligned.pieces)) > 1 and found.label == "b"
    assert found.scores == pytest.approx(expected, abs=0.01 * np.abs(expected).max())
    assert found.change == pytest.approx((odds_of_b(ids) - odds_of_b(blank)).item(), abs=1e-3)


def test_the_steps_go_where_the_function_turns():
    weights = torch.tensor([3.0, -1.0])
    scores, change = integrated_gradients(
        lambda x: torch.tanh(20 * (x @ weights - 0.7)), 2, 20, 4, silent
    )
    assert [*scores, change] == pytest.approx([3, -1, 2], rel=0.03)


@pytest.mark.slow
def test_a_published_classifier_is_explained(published):
    found = published(SST2).explain(
        "The film that we saw on Sunday was dreadful from start to end."
    )
    assert (found.label, top(found)) == ("NEGATIVE", "dreadful")
    assert found.gap < 0.05 * abs(found.change)


@pytest.mark.parametrize("name", LEARNERS)
def test_leaving_out_is_deleting_the_word(name):
    model = learned(name)
    found = model.explain("The was, a", method=LEAVING_OUT)
    whole, *left = (
        log_odds(model, text, found.label)
        for text in ("The was, a", "was, a", "The , a", "The was a", "The was,")
    )
    assert found.scores == pytest.approx([whole - each for each in left], abs=1e-3)


@pytest.mark.parametrize("name", ["bert", "gpt", "elmo", "backward", "word2vec"])
@settings(max_examples=8)
@given(st.text("aZ é😀中?!'\n\u00ad", max_size=12), st.sampled_from(METHODS))
def test_the_words_are_those_that_were_typed(name, more, method):
    found = learned(name).explain(text := f"qzx{more}", method=method)
    assert found.words == split_words(text) == [text[start:end] for start, end in found.spans]
    assert len(found.scores) == len(found.words) and np.abs(found.scores).max() < 100


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["bert", "gpt"])
def test_a_number_is_explained_in_its_own_unit_over_both_texts(name, method):
    model = learned(name, "regression")
    high, low = (model.explain(f"of {cue} a", "the a", method=method) for cue in ("was", "is"))
    assert (high.parts, high.spans[3], high.label) == ([0, 0, 0, 1, 1], (0, 3), None)
    assert high.change - low.change == pytest.approx(high.prediction - low.prediction, abs=1e-3)
    assert high.scores[1] - low.scores[1] > 5
    if model.heads["task"].shape.both_orders:
        turned = model.explain("the a", "of was a", method=method)
        assert turned.scores[2:] + turned.scores[:2] == pytest.approx(high.scores, abs=1e-2)
    assert len(model.explain("was", "a", method=method).scores) == 2


@pytest.mark.parametrize("method", METHODS)
def test_a_choice_is_explained_against_the_others(method):
    model, asked = learned("bert", "choice"), {"text": "and", "choices": ["to a", "the is a"]}
    found = model.explain(asked, method=method)
    assert (found.words, found.parts) == (["and", "the", "is", "a"], [0, 1, 1, 1])
    assert found.label == model.predict(asked) and any(found.scores[1:])
    assert model.explain(asked, label="TO A", method=method).texts == ("and", "to a")


def test_the_other_of_two_labels_has_the_opposite_scores():
    found, other = learned().explain(TEXT), learned().explain(TEXT, label="01")
    assert other.scores == pytest.approx([-score for score in found.scores], abs=1e-5)
    assert (other.label, other.prediction) == ("01", "=two")
    assert f"{found.scores[2]:+.3f}  was" in repr(found) and GRADIENTS in repr(found)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("family", "options"), [("bert", {}), ("ulmfit", ULMFIT)])
def test_words_that_are_cut_off_score_nothing(family, options, method):
    model = finetune(family, toy("classification"), length=8, **options)
    found = model.explain("the a of " * 20, method=method)
    unread = found.scores[8:] if family == "bert" else found.scores[:-8]
    assert found.is_cut and any(found.scores) and not any(unread) and "cut" in repr(found)
    assert not model.explain("the a").is_cut


def test_a_long_text_is_taken_a_few_steps_at_a_time(monkeypatch):
    sizes, scores = [], Fading.scores
    monkeypatch.setattr(Fading, "scores", lambda *a: sizes.append(a[-1].numel()) or scores(*a))
    learned("word2vec").explain("the a " * 100)
    assert len(sizes) >= 10 and max(sizes) <= 512


@pytest.mark.parametrize("name", ["bert", "elmo", "ulmfit"])
def test_the_model_stays_as_it_was_even_when_stopped(name):
    model, expected = copy.deepcopy(learned(name)), learned(name).explain(TEXT)
    both = torch.nn.ModuleList([model.backbone, model.heads]).train()
    both.zero_grad()
    before, flags = copy.deepcopy(both.state_dict()), [p.requires_grad for p in both.parameters()]

    def stop(doing, share):
        if share:
            raise Stopped

    with pytest.raises(Stopped):
        model.explain(TEXT, progress=stop)
    assert model.explain(TEXT) == expected
    torch.testing.assert_close(both.state_dict(), before, rtol=0, atol=0)
    assert [(p.requires_grad, p.grad) for p in both.parameters()] == [(f, None) for f in flags]
    assert all(part.training and not part._forward_hooks for part in both.modules())


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_it_works_where_gradients_are_off(mode, tmp_path):
    expected = finetune("bert", toy("classification"), out=tmp_path).explain(TEXT)
    with mode():
        assert lab.load(tmp_path).explain(TEXT).scores == pytest.approx(expected.scores)
        assert not torch.is_grad_enabled()


def test_other_threads_predict_and_explain_meanwhile():
    model = learned()
    work = [model.explain, model.probabilities]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda each: each(TEXT), work * 12))
    assert found == [each(TEXT) for each in work] * 12


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"label": "two"}, "no label “two”.*“01” and “=two”"),
        ({"text": " "}, "empty"),
        ({"text": [TEXT]}, "must be a string"),
        ({"pair": "a"}, "one text"),
        ({"method": "lime"}, "no method “lime”"),
        ({"steps": 1}, "from 2"),
        ({"steps": 9, "method": LEAVING_OUT}, "take steps"),
    ],
)
def test_bad_input_is_named(asked, said):
    with pytest.raises(lab.LabError, match=said):
        learned().explain(**{"text": TEXT} | asked)


@pytest.mark.parametrize("task", ["tagging", "roles", "coreference", "questions"])
def test_other_tasks_are_refused(task):
    with pytest.raises(lab.LabError, match=f"{task}, which cannot be explained"):
        finetune("bert", toy(task), steps=1).explain(TEXT)
