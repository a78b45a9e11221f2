import json
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

import lab
from lab.analysis.occurrences import cut_to_fit
from lab.data.corpora.uses import Use
from lab.minis.scores import word_scores
from lab.minis.ship import ship
from lab.minis.text import Overlap, without
from lab.training.events import Finished
from lab.training.log import read_events
from lab.weights.shipped import FOLDER, shipped_names
from tests.lab.pretraining.small import pretrain
from widgets import Attention, Masking, Polysemy
from widgets.attention.settings import MINI_HEAD, SENTENCE
from widgets.frame.runners import InlineRunner

EVALUATED = "One two three, four five six seven eight nine ten."


@pytest.mark.parametrize(
    ("sentence", "is_shared"),
    [
        ("So: TWO three four-five six seven eight nine, he said", True),
        ("So two three four five six seven eight, he said", False),
        ("three four five six seven!", True),
        ("three four five six", False),
        ("", False),
    ],
)
def test_evaluation_text_is_found_in_any_case_and_punctuation(sentence, is_shared):
    assert (sentence in Overlap([EVALUATED])) == is_shared


@given(st.lists(st.booleans(), max_size=12))
def test_leaving_sentences_out_makes_no_false_neighbours(shared):
    document = [EVALUATED if each else str(number) for number, each in enumerate(shared)]
    parts = [list(map(int, part)) for part in without(document, Overlap([EVALUATED]))]
    assert [n for part in parts for n in part] == [n for n, each in enumerate(shared) if not each]
    assert all(set(np.diff(part)) <= {1} for part in parts)


@pytest.mark.parametrize("name", shipped_names())
def test_a_mini_loads_by_name_with_its_card_and_log(name):
    model, folder = lab.load(name), FOLDER / name
    assert model.name == name and np.isfinite(model.read("They play.").states).all()
    assert {t.dtype.name for t in load_file(folder / "model.safetensors").values()} == {"float16"}
    *_, last = read_events(folder / "events.jsonl")
    assert isinstance(last, Finished)
    assert f"{last.tokens:,} tokens" in (folder / "README.md").read_text(encoding="utf-8")
    assert model.rare(["Play", "laptop", "zzz"]) == ["laptop", "zzz"]


@pytest.mark.parametrize(("before", "after"), [(0, 200), (200, 0), (90, 90), (3, 3)])
def test_an_overlong_sentence_is_cut_around_its_word(before, after):
    model = lab.load("bert-mini")
    use = cut_to_fit(model, Use("a " * before + "play" + " a" * after, 2 * before, 2 * before + 4))
    assert use.word == "play"
    assert len(model.align(use.text).tokens) == min(before + after + 3, model.backbone.context)


@pytest.mark.parametrize("name", [name for name in shipped_names() if name != "word2vec-mini"])
def test_a_contextual_minis_card_is_ahead_of_its_baselines(name):
    for score in json.loads((FOLDER / name / "scores.json").read_bytes()):
        if score["name"] == "Perplexity":
            assert score["value"] < 0.85 * score["beside"]["Kneser-Ney trigram"]
        elif score["name"] == "TREC":
            assert score["value"] >= score["beside"]["random weights"] + 0.08
        else:
            assert score["value"] > max(score["beside"].values()), score["name"]


def test_the_minis_are_small():
    assert sum(file.stat().st_size for file in FOLDER.rglob("*")) < 30e6


def test_polysemy_offers_a_mini_and_says_that_a_word_is_rare():
    view = Polysemy("word2vec-mini", runner=InlineRunner())
    assert "word2vec-mini" in dict(view.spec["models"])
    view.update(word="oboe", typed=["The oboe led the band."])
    assert set(view.data["models"][0]["notes"]) == {"rare in this model's training text"}


def test_attention_opens_on_the_minis_previous_token_head():
    weights = lab.load("bert-mini").read(SENTENCE).attention[MINI_HEAD[0] - 1, MINI_HEAD[1] - 1]
    assert weights.diagonal(-1).mean() > 0.5


@pytest.mark.parametrize("view", [Attention, Masking])
def test_unknown_and_rare_words_are_named(view):
    data = view("bert-mini", "The laptop is 😀.", runner=InlineRunner()).data
    assert data["wordNote"] == "Unknown to bert-mini: 😀 · Rare for bert-mini: laptop"


@pytest.mark.parametrize("blank", ["___", "[MASK]", "<mask>"])
def test_a_blank_is_not_named_as_a_rare_word(blank):
    view = Masking("bert-mini", runner=InlineRunner())
    view.update(tab="blanks", sentence=f"The laptop is {blank}.")
    assert view.data["wordNote"] == "Rare for bert-mini: laptop"


@pytest.mark.slow
def test_word2vec_mini_has_the_scores_on_its_card(shared_data, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_DATA", os.fspath(shared_data))
    found = {score.name: score.value for score in word_scores(lab.load("word2vec-mini"))}
    recorded = json.loads((FOLDER / "word2vec-mini/scores.json").read_bytes())
    assert found == pytest.approx({each["name"]: each["value"] for each in recorded}, abs=1e-3)
    assert found["WordSim-353"] >= 0.55 and found["Analogies"] >= 0.30


@pytest.mark.slow
def test_a_run_is_shipped_with_scores_beside_their_baselines(shared_data, monkeypatch, tmp_path):
    monkeypatch.setenv("TRANSFER_LAB_DATA", os.fspath(shared_data))
    model = pretrain("gpt", context=512, out=tmp_path / "run")
    folder = ship(tmp_path / "run", home=tmp_path)
    states = [each.read("They play.").states for each in (model, lab.load(folder))]
    np.testing.assert_allclose(*states, atol=0.02)
    scores = {each["name"]: each for each in json.loads((folder / "scores.json").read_bytes())}
    assert scores["SemCor “play”"]["beside"]["majority"] == pytest.approx(0.41, abs=0.005)
    assert scores["TREC"]["beside"]["random weights"] > 0.28  # the commonest class
    assert scores["Perplexity"]["value"] > scores["Perplexity"]["beside"]["Kneser-Ney trigram"]
    assert "pretrain gpt --corpus demo-corpus" in (folder / "README.md").read_text(encoding="utf-8")
