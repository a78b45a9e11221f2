import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lab


@pytest.fixture(scope="module", params=["bert-tiny", "gpt2"])
def model(request, published):
    return published(request.param)


def test_a_repeated_word_is_found_in_any_case(model):
    trace = model.read("Play the play, then display it")
    offset = trace.tokens.count("[CLS]")
    np.testing.assert_array_equal(trace.vector("play"), trace.states[:, offset])
    np.testing.assert_array_equal(trace.vector("PLAY", occurrence=1), trace.states[:, offset + 2])
    with pytest.raises(lab.LabError, match="from 0 to 1"):
        trace.vector("play", occurrence=2)


def test_a_word_in_pieces_is_their_mean(tiny):
    trace = tiny.read("ripe strawberries", pair="ice cream")
    assert trace.words == ["ripe", "strawberries", "ice", "cream"]
    np.testing.assert_allclose(trace.vector("strawberries"), trace.states[:, 2:4].mean(axis=1))
    np.testing.assert_allclose(trace.vector("ice cream"), trace.states[:, 5:7].mean(axis=1))


@pytest.mark.parametrize("word", ["café", "cafe\u0301", "한국어", "😀", "👩‍👩‍👧", "🇰🇷", "Ångström"])
def test_any_script_selects_and_displays(published, word):
    aligned = published("gpt2").align(f"Say {word} now")
    assert aligned.words == ["Say", word, "now"]
    assert published("gpt2").tokenizer.decode(aligned.ids[aligned.pieces[1]]).strip() == word
    assert set("".join(aligned.labels)) <= set(f"Say {word} now␣/0123456789")


def test_an_accent_is_found_however_it_was_typed(model):
    assert model.align("Un cafe\u0301 noir").find("CAFÉ") == range(1, 2)


@settings(max_examples=150)
@given(st.text(st.characters(codec="utf-8"), max_size=20))
def test_every_word_has_pieces_that_spell_it(published, text):
    gpt2 = published("gpt2")
    aligned = gpt2.align("a " + text)
    assert len(aligned.labels) == len(aligned.tokens)
    for word, pieces in zip(aligned.words, aligned.pieces, strict=True):
        assert word.replace("\u00ad", "") in gpt2.tokenizer.decode(aligned.ids[pieces])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (" \n\u200b", "empty"),
        ("word " * 2000, r"has 2,00\d tokens and .* reads at most"),
        ("x" * 10**6, "1,000,000 characters"),
        ("half \ud83d", "damaged"),
        (None, "must be a string"),
    ],
    ids=range(6),
)
def test_bad_text_is_refused_and_never_cut(model, text, message):
    with pytest.raises(lab.LabError, match=message):
        model.read(text)


def test_a_missing_word_is_named(model):
    with pytest.raises(lab.LabError, match="“fan” is not in “They play”"):
        model.read("They play").vector("fan")


def test_the_embedding_table_is_a_static_model(model):
    static = model.static()
    first, second = static.read("We play chess"), static.read("It was a dull play")
    assert first.states.shape[0] == 1 and first.attention is None
    np.testing.assert_array_equal(first.vector("play"), second.vector("play"))


def test_reading_many_equals_reading_each(tiny):
    texts = ["a " * length + "play" for length in (300, 1, 40, 7, 300)]
    traces = dict(tiny.read_many(texts))
    for index, text in enumerate(texts):
        np.testing.assert_allclose(traces[index].states, tiny.read(text).states, atol=1e-4)
