from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import lab
from lab.data.token_cache import TokenCache
from lab.pretraining import bert as bert_tasks
from lab.pretraining.bert_pairs import IS_NEXT, Chunks
from lab.pretraining.recipes import bert, gpt
from lab.pretraining.run import Pretraining
from lab.tasks.prompt_tokens import start_token
from lab.text import masking
from tests.lab.pretraining.small import CORPUS, SMALL, pretrain

CLS, SEP = -1, -2


def ready(**options):
    return Pretraining("bert", CORPUS, **SMALL["bert"] | options)


def counting(documents):
    """A corpus whose ids count up, so that an id says where it came from."""
    starts = np.cumsum([0, *(length for document in documents for length in document)])
    return TokenCache(
        None, "", np.arange(starts[-1]), starts, np.cumsum([0, *map(len, documents)]), ()
    )


@pytest.mark.parametrize(
    ("recipe", "size", "count"),
    [
        (bert.RECIPE, "base", 110_106_428),
        (bert.RECIPE, "large", 336_226_108),
        (gpt.RECIPE, "base", 116_534_784),
        (gpt.RECIPE, "large", 354_823_168),
    ],
)
def test_the_presets_have_the_published_parameter_counts(recipe, size, count):
    with torch.device("meta"):
        backbone, heads = recipe.network(recipe.sizes[size], recipe.sizes[size].vocabulary)
    assert (
        sum(p.numel() for part in (backbone, *heads.values()) for p in part.parameters()) == count
    )


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.integers(1, 25), min_size=1, max_size=8), min_size=2, max_size=5),
    st.integers(5, 40),
)
def test_a_pair_fits_and_its_label_is_true(documents, length):
    tokens = counting(documents)
    chunks = Chunks(tokens, length, CLS, SEP, pairs=True, short=0.3)
    assert [n for first, after in chunks.chunks for n in range(first, after)] == [
        *range(tokens.sentence_count)
    ]
    document_of = np.repeat(range(len(documents)), list(map(sum, documents)))
    for number in range(len(chunks)):
        row = chunks.row(number, np.random.default_rng(number))
        a, b = row.ids[1 : row.second - 1], row.ids[row.second : -1]
        assert list(row.ids) == [CLS, *range(a[0], a[-1] + 1), SEP, *range(b[0], b[-1] + 1), SEP]
        assert len(row.ids) <= length
        assert (document_of[a[0]] == document_of[b[-1]]) == (row.label == IS_NEXT)
        if row.label == IS_NEXT:
            assert b[0] == a[-1] + 1 or (b[0] > a[-1] and len(row.ids) == length)


def test_half_of_the_pairs_follow_even_in_one_document_and_a_tenth_are_short():
    chunks = Chunks(counting([[4] * 16 * 2000]), 67, CLS, SEP, pairs=True, short=0.1)
    rows = [chunks.row(number, np.random.default_rng(number)) for number in range(len(chunks))]
    assert np.mean([row.label for row in rows]) == pytest.approx(0.5, abs=0.03)
    assert np.mean([len(row.ids) < 67 for row in rows]) == pytest.approx(0.1, abs=0.025)


@pytest.mark.parametrize("strategy", masking.STRATEGIES)
def test_the_batch_holds_what_the_views_masking_function_drew(strategy, monkeypatch):
    drawn, mask_ids = [], masking.mask_ids

    def watched(ids, vocabulary, rng, recipe):
        assert (recipe.strategy, recipe.rate) == (strategy, 0.3)
        drawn.append((ids, mask_ids(ids, vocabulary, rng, recipe)))
        return drawn[-1][1]

    assert bert_tasks.mask_ids is masking.mask_ids
    monkeypatch.setattr(bert_tasks, "mask_ids", watched)
    piece = ready(masking=strategy, mask_rate=0.3).objective.draw(0, range(4))
    read, truth = piece.tensors["ids"], piece.tensors["ids"].clone()
    truth.view(-1)[piece.tensors["places"]] = piece.tensors["targets"]
    assert read[piece.tensors["real"]].tolist() == [n for _, each in drawn for n in each.ids]
    assert truth[piece.tensors["real"]].tolist() == [n for ids, _ in drawn for n in ids]
    assert piece.counts["masked_word"] == sum(len(each.positions) for _, each in drawn) > 0


def test_the_boundary_loss_reads_the_two_visible_neighbours_of_each_span():
    run = ready(masking="span", span_boundary=True)
    tensors = run.objective.draw(0, range(4)).tensors
    hidden = set(tensors["places"].tolist())
    for place, before, after in zip(
        tensors["places"].tolist(), *tensors["edges"].tolist(), strict=True
    ):
        assert before < place < after
        assert hidden & set(range(before, after + 1)) == set(range(before + 1, after))
    assert list(run.objective(tensors, {})[0]) == ["masked_word", "span_boundary"]


@pytest.mark.parametrize(
    ("options", "offers"),
    [
        ({}, {"lm", "next_sentence"}),
        ({"next_sentence": False}, {"lm"}),
        ({"objective": "left-to-right"}, {"lm", "causal"}),
        ({"objective": "leaking"}, {"leaking_lm"}),
        ({"span_boundary": True, "next_sentence": True}, {"lm", "next_sentence", "span_boundary"}),
    ],
)
def test_a_saved_ablation_offers_only_what_it_learned(options, offers, tmp_path):
    pretrain("bert", out=tmp_path, **options)
    assert lab.load(tmp_path).offers - {"context", "attention", "internals"} == offers


def test_a_continued_model_gains_the_heads_that_it_lacks():
    parent = pretrain("bert", next_sentence=False)
    child = Pretraining("bert", CORPUS, start_from=parent).model
    assert child.backbone.settings == replace(parent.backbone.settings, pooler=True)
    assert "next_sentence" in child.offers
    assert np.array_equal(child.read("A cat.").states, parent.read("A cat.").states)
    with pytest.raises(lab.LabError, match="layers “1”, which cannot become “3”"):
        pretrain("bert", start_from=parent, layers=3)


@pytest.mark.slow
def test_the_leaking_models_loss_collapses_and_the_honest_ones_does_not():
    options = {"length": 16, "batch": 32, "vocabulary": 300, "steps": 600}
    runs = [
        Pretraining("bert", CORPUS, objective=o, **options) for o in ("leaking", "left-to-right")
    ]
    leaking, honest = (list(run.events())[-2].loss for run in runs)
    assert leaking < 1 < 3 < honest


@pytest.mark.parametrize("width", [64, 63])
def test_a_primed_model_starts_by_looking_near(width):
    def weight_on_neighbours(primed):
        shape = {"width": width, "heads": 1, "vocabulary": 300, "length": 24, "primed": primed}
        trace = Pretraining("bert", CORPUS, **shape).model.read("the " * 20)
        return trace.attention[0, 0].diagonal(1).mean()

    assert weight_on_neighbours(True) > 1.3 * weight_on_neighbours(False)


def test_a_left_to_right_model_scores_a_text_after_its_cls():
    model = pretrain("bert", objective="left-to-right")
    assert start_token(model.tokenizer) == [model.tokenizer.roles["cls"]]
