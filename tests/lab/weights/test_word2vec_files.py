import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import lab
from lab.model import Model, Origin
from lab.models.static import Static
from lab.text.tokenizer import WordTokenizer
from lab.weights.word2vec import save_vectors, word_vectors
from tests import references

WORDS = ["the", "Café", "1984", ",", "New_York", "猫", "😀", "%s"]


def static(words, vectors=None):
    vectors = torch.rand(len(words), 4) if vectors is None else torch.from_numpy(vectors)
    table = torch.cat([vectors, torch.zeros(1, vectors.shape[1])])
    return Model(Static(table), WordTokenizer(words), {}, Origin("words", "1"))


@settings(max_examples=40)
@given(
    words=st.permutations(WORDS),
    vectors=arrays("f4", (len(WORDS), 5), elements=st.floats(-1e6, 1e6, width=32)),
    name=st.sampled_from(["vectors.txt", "vectors.bin"]),
)
def test_gensim_and_load_read_back_the_same_bits(tmp_path_factory, words, vectors, name):
    path = save_vectors(static(words, vectors), tmp_path_factory.mktemp("out") / name)
    theirs = references.gensim().KeyedVectors.load_word2vec_format(
        path, binary=name.endswith(".bin")
    )
    for found, table in [(theirs.index_to_key, theirs.vectors), word_vectors(lab.load(path))]:
        assert found == words
        np.testing.assert_array_equal(table, vectors)


def test_only_whole_words_of_a_wordpiece_model_are_written(tiny, tmp_path):
    path = save_vectors(tiny, tmp_path / "bert.bin")
    theirs = references.gensim().KeyedVectors.load_word2vec_format(path, binary=True)
    assert not {"[CLS]", "[unused0]", "##ing"} & set(theirs.index_to_key)
    np.testing.assert_array_equal(theirs["play"], tiny.static().read("play").vector("play")[0])


def test_spaces_in_a_word_are_replaced_aloud(tmp_path):
    with pytest.warns(UserWarning, match="ice cream"):
        path = save_vectors(static(["ice cream", "tea"]), tmp_path / "vectors.txt")
    assert references.gensim().KeyedVectors.load_word2vec_format(path).index_to_key == [
        "ice_cream",
        "tea",
    ]


def test_nothing_is_overwritten(tmp_path):
    model, path = static(WORDS), tmp_path / "vectors.txt"
    path.write_text("mine")
    for target, message in [(path, "exists"), (tmp_path, "folder"), (path / "x", "be written")]:
        with pytest.raises(lab.LabError, match=message):
            save_vectors(model, target)
    assert path.read_text() == "mine"
    assert [each.name for each in tmp_path.iterdir()] == ["vectors.txt"]


def test_a_tilde_that_names_no_user_is_part_of_the_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab.export(static(WORDS), "~draft.vec")
    assert word_vectors(lab.load("~draft.vec"))[0] == WORDS
