import numpy as np
import pytest

import lab
from lab.analysis.word_scores import Tally, analogy_score, similarity_score
from tests import references

ROYALS = "man 1 0 0\nwoman 1 1 0\nking 1 0 1\nqueen 1 1 1\napple -1 0 0\n"


def load(tmp_path, text):
    (tmp_path / "vectors.txt").write_text(text)
    return lab.load(tmp_path / "vectors.txt", device="cpu")


@pytest.fixture
def both(tmp_path, shared_data, monkeypatch):
    """Noisy vectors that get some analogies right, with words missing and in two letter cases."""
    monkeypatch.setenv("TRANSFER_LAB_DATA", str(shared_data))
    rng, vectors = np.random.default_rng(0), {}
    offsets = {}
    for row in lab.read_examples("analogies"):
        offset = offsets.setdefault(row.group, rng.normal(size=12))
        for first, second in (row.words[:2], (row.words[2], row.label)):
            base = vectors.setdefault(first, rng.normal(size=12))
            vectors.setdefault(second, base + offset + rng.normal(size=12) * 0.5)
    for name in ("wordsim353", "simlex999"):
        for row in lab.read_examples(name):
            base = vectors.setdefault(row.text, rng.normal(size=12))
            vectors.setdefault(row.pair, base * row.value / 5 + rng.normal(size=12))
    vectors |= {word.upper(): vectors[word] + rng.normal(size=12) for word in list(vectors)[::9]}
    words = rng.permutation(list(vectors))[:-200].tolist()
    theirs = references.gensim().KeyedVectors(12)
    theirs.add_vectors(words, [vectors[word] for word in words])
    theirs.save_word2vec_format(tmp_path / "vectors.bin", binary=True)
    return lab.load(tmp_path / "vectors.bin", device="cpu"), theirs


@pytest.mark.parametrize("vocabulary", [1200, pytest.param(30_000, marks=pytest.mark.slow)])
def test_analogies_agree_with_gensim_in_every_section(both, vocabulary):
    ours, theirs = both
    score = analogy_score(ours, vocabulary=vocabulary)
    accuracy, sections = theirs.evaluate_word_analogies(
        references.gensim("test.utils").datapath("questions-words.txt"), vocabulary
    )
    assert 0.1 < accuracy < 0.9
    assert score.accuracy == pytest.approx(accuracy)
    assert score.asked + score.skipped == 19_544
    assert {name: (each.right, each.asked) for name, each in score.sections.items()} == {
        each["section"]: (len(each["correct"]), len(each["correct"] + each["incorrect"]))
        for each in sections[:-1]
    }


@pytest.mark.parametrize(("name", "file"), [("wordsim", "wordsim353.tsv"), ("simlex999", None)])
def test_similarity_agrees_with_gensim(both, name, file):
    ours, theirs = both
    score = similarity_score(ours, name)
    pearson, spearman, unknown = theirs.evaluate_word_pairs(
        references.gensim("test.utils").datapath(file or f"{name}.txt")
    )
    assert score.spearman == pytest.approx(spearman.statistic, abs=1e-4)
    assert score.pearson == pytest.approx(pearson.statistic, abs=1e-5)
    assert 100 * score.skipped / (score.asked + score.skipped) == pytest.approx(unknown)
    assert score.skipped > 0


def test_own_questions_count_right_wrong_and_skipped(tmp_path):
    questions = [
        ("Man", "woman", "king", "QUEEN"),
        ("man", "woman", "king", "apple"),
        ("man", "woman", "duke", "queen"),
    ]
    score = analogy_score(load(tmp_path, ROYALS), questions)
    assert score.sections == {"all": Tally(right=1, asked=2, skipped=1)}
    assert score.accuracy == 0.5


def test_no_spelling_of_a_given_word_is_an_answer(tmp_path):
    model = load(tmp_path, ROYALS + "King 0.4 0.7 0.7\n")
    assert analogy_score(model, [("man", "woman", "king", "queen")]).right == 1


def test_own_pairs_may_have_whole_ratings(tmp_path):
    (tmp_path / "pairs.csv").write_text(
        "text,pair,label\nking,queen,3\nman,queen,2\nman,apple,1\nman,pear,1\n"
    )
    score = similarity_score(load(tmp_path, ROYALS), tmp_path / "pairs.csv")
    assert (score.spearman, score.asked, score.skipped) == (pytest.approx(1), 3, 1)


def test_a_contextual_model_is_scored_by_its_embedding_table(tiny):
    questions = [("he", "she", "his", "her"), ("he", "she", "unsplittable", "her")]
    score = analogy_score(tiny, questions)
    assert (score.right, score.asked, score.skipped) == (1, 1, 1)


def test_what_cannot_be_scored_is_refused(tmp_path):
    model = load(tmp_path, ROYALS)
    (tmp_path / "pairs.csv").write_text("text,pair,label\nking,queen,3.5\nfig,pear,1.5\n")
    (tmp_path / "texts.csv").write_text("text,label\nfine,good\nawful,bad\n")
    for score, source, message in [
        (analogy_score, [("a", "b", "c", "d")], "Every analogy has a word"),
        (analogy_score, [("man", "woman", "king")], "not analogies"),
        (analogy_score, [], "not analogies"),
        (analogy_score, tmp_path / "texts.csv", "not analogies"),
        (similarity_score, tmp_path / "texts.csv", "not a list of rated pairs"),
        (similarity_score, tmp_path / "pairs.csv", "1 of the 2 pairs"),
    ]:
        with pytest.raises(lab.LabError, match=message):
            score(model, source)
    with pytest.raises(lab.LabError, match="at least one word"):
        analogy_score(model, [("a", "b", "c", "d")], vocabulary=0)
