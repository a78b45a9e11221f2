import pytest
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.pretraining.tokenizers import word_tokenizer
from lab.text.forms import own_forms
from lab.text.words import find_word, split_words, word_spans, words_to_tag


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The fan's blades, 'well-oiled'.", "The fan 's blades , ' well - oiled ' ."),
        ("नमस्ते 한국어 中文", "नमस्ते 한국어 中 文"),
        ("👍🏽❤️🇫🇷🇰🇷", "👍🏽 ❤️ 🇫🇷 🇰🇷"),
    ],
)
def test_words(text, words):
    assert split_words(text) == words.split()


@given(st.text())
def test_spans_are_in_order_and_cover_every_letter(text):
    covered = [index for start, end in word_spans(text) for index in range(start, end)]
    assert covered == sorted(set(covered))
    assert {index for index, letter in enumerate(text) if letter.isalnum()} <= set(covered)


def test_only_whole_words_match():
    assert find_word("Display, PLAY, playful play", "play") == [(9, 13), (23, 27)]
    assert find_word("New  York, new", "new york") == [(0, 9)]


@pytest.mark.parametrize(
    ("word", "own", "others"),
    [
        ("play", "plays played playing", "player display"),
        ("fans", "fan fanned fanning", "fancy fanatic"),
        ("star", "starred stars", "stared stare start"),
        ("rang", "ring rung rings", "range"),
        ("mouse", "mice", "moose"),
        ("dating", "date dated", "data"),
    ],
)
def test_own_forms(word, own, others):
    assert set(own.split()) <= own_forms(word)
    assert not set(others.split()) & own_forms(word)


def test_a_soft_hyphen_is_no_part_of_a_word():
    assert find_word("The thea\u00adtre.", "theatre") == [(4, 12)]
    assert find_word("The theatre.", "thea\u00adtre") == [(4, 11)]
    assert word_tokenizer(["theatre"]).backend.encode("thea\u00adtre").tokens == ["theatre"]


@pytest.mark.parametrize("name", ["word2vec-mini", "elmo-mini", "ulmfit-mini", "bert-mini", "gpt2"])
def test_every_model_reads_past_a_soft_hyphen(name, published):
    model = published(name) if name == "gpt2" else lab.load(name)
    typed = model.align("The thea\u00adtre is o\u00adpen.", "A win\u00addow")
    plain = model.align("The theatre is open.", "A window")
    assert (typed.encoding.ids, typed.pieces) == (plain.encoding.ids, plain.pieces)
    assert typed.encoding.characters == plain.encoding.characters
    assert typed.find("theatre") == range(1, 2)


def test_names_with_an_apostrophe_are_tagged_whole():
    text = "O'Neil's 'band' doesn’t play rock'n'roll, THEY'RE at D’Arcy’s"
    words = "O'Neil 's ' band ' doesn’t play rock'n'roll , THEY 'RE at D’Arcy ’s"
    assert words_to_tag(text) == words.split()
