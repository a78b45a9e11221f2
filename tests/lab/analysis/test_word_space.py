import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.analysis.one_vector import sense_mix, vectors_in
from lab.analysis.word_layouts import analogy_plane, order_around
from lab.analysis.word_space import UnknownWordError, WordSpace
from lab.data.corpora.uses import Use
from tests import references

WORDS = [f"w{number}" for number in range(200)]


def loaded(folder, table):
    lines = [f"{word} {' '.join(map(str, vector))}" for word, vector in table.items()]
    header = f"{len(table)} {len(next(iter(table.values())))}"
    (folder / "vectors.txt").write_text("\n".join([header, *lines]), encoding="utf-8")
    return lab.load(folder / "vectors.txt")


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("vectors"), np.random.default_rng(0)
    vectors = chance.normal(size=(200, 12)) * chance.uniform(0.2, 5, (200, 1))
    space = WordSpace(loaded(folder, dict(zip(WORDS, vectors, strict=True))))
    return space, references.gensim().KeyedVectors.load_word2vec_format(str(folder / "vectors.txt"))


def agree(matches, theirs):
    assert [match.word for match in matches] == [word for word, _ in theirs]
    assert [m.cosine for m in matches] == pytest.approx([cosine for _, cosine in theirs], abs=1e-5)


@given(words=st.lists(st.sampled_from(WORDS), min_size=4, max_size=4, unique=True))
def test_neighbours_and_analogies_are_gensim_s(both, words):
    (space, gensim), (a, b, c, d) = both, words
    agree(space.neighbours(a), gensim.most_similar(a))
    found = space.analogy(a, b, c, expected=d)
    ranking = gensim.most_similar([b, c], [a], topn=200)
    agree(found.answers, ranking[:10])
    assert ranking[found.expected.rank - 1][0] == d
    everything = gensim.most_similar([b, c], [a], topn=None)
    assert found.nearest_of_all.word == WORDS[everything.argmax()]


@given(words=st.lists(st.sampled_from(WORDS[:6]), min_size=3, max_size=3))
def test_the_plane_keeps_the_given_words_distances_even_when_they_repeat(both, words):
    space, _ = both
    a, b, c = units = space.units(words)
    true, flat = np.stack([a, b, c, b - a + c]), analogy_plane(units, space.units(["w9"]))[:4]
    distances = [np.linalg.norm(each[:, None] - each, axis=-1) for each in (true, flat)]
    np.testing.assert_allclose(*distances, atol=1e-4)


def test_a_ring_keeps_like_words_together():
    units = np.float32([[1, 1, 0.1], [1, -1, 0.1], [1, 1, 0.2], [1, -1, 0.2], [1, 0, -1]])
    order = order_around(np.float32([1, 0, 0]), units)
    assert sorted(order) == [0, 1, 2, 3, 4]
    assert all(abs(order.index(a) - order.index(b)) in (1, 4) for a, b in [(0, 2), (1, 3)])


def test_spellings_phrases_and_unknown_words(tmp_path):
    table = {"King": [1, 0], "king": [1, 0.1], "New_York": [0, 1], "man": [1, 1], "nil": [0, 0]}
    space = WordSpace(loaded(tmp_path, table))
    typed = ["king", " KING ", "new york"]
    assert [space.spelled(word) for word in typed] == ["king", "King", "New_York"]
    assert [match.word for match in space.analogy("man", "king", "New York").answers] == ["nil"]
    assert [match.cosine for match in space.neighbours("nil")] == [0] * 4
    with pytest.raises(UnknownWordError, match="no vector for “kingg”: try “king”"):
        space.neighbours("kingg")
    with pytest.raises(UnknownWordError, match="try a commoner word"):
        space.neighbours("고양이")
    with pytest.raises(lab.LabError, match="The word is empty"):
        space.neighbours(" ")


def test_a_word_s_neighbours_are_traced_to_its_senses(tmp_path):
    table = {"bat": [1, 1, 0], "bats": [1, 1, 0.01], "a": [0, 0, 1], "cave": [1, 0, 0]}
    table |= {"owl": [1, 0.2, 0], "ball": [0, 1, 0], "racket": [0.3, 1, 0]}
    table |= {f"w{number}": [0, -0.01 * number, -1] for number in range(30)}
    model = loaded(tmp_path, table)
    uses = [Use("a bat cave", 2, 5, "animal"), Use("a bat ball", 2, 5, "sport")]
    mix = sense_mix(WordSpace(model), "bat", uses, neighbours=2)
    assert {sense: [m.word for m in each] for sense, each in mix.markers.items()} == {
        "animal": ["cave"],
        "sport": ["ball"],
    }
    assert mix.markers["animal"][0].cosine == pytest.approx(0.5**0.5)
    assert [match.word for match in mix.neighbours] == ["racket", "owl"]
    assert mix.leanings == ["sport", "animal"]
    assert vectors_in(model, "bat", [use.text for use in uses]).tolist() == [[1, 1, 0]] * 2
    with pytest.raises(lab.LabError, match="too few of the words"):
        sense_mix(WordSpace(model), "bat", uses[:1])
