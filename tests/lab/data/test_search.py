from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.array_folders import read_arrays
from lab.data.corpora import word_index
from lab.data.corpora.uses import Use
from lab.data.corpus import open_corpus
from lab.data.search import find_uses, tagged_uses
from lab.errors import DataError
from lab.progress import Stopped, silent
from lab.text.words import find_word

WORDS = [
    "fan",
    "Fan",
    "fans",
    "ice",
    "cream",
    "'s",
    "’s",
    "café",
    "cafe\u0301",
    "STRASSE",
    "straße",
]
PHRASES = st.lists(st.sampled_from([*WORDS, *"    .-猫👍"]), min_size=1, max_size=12).map("".join)

SEMCOR = """<contextfile><context><p><s>
<wf lemma="person" wnsn="1" lexsn="1:03:00::" pn="person">Ann_Holt</wf><wf>'s</wf><wf>team</wf>
<wf lemma="play" wnsn="1" lexsn="2:33:00::">played</wf><punc>,</punc><wf>did</wf><wf>n't</wf>
<wf>it</wf><punc>?</punc></s><s>
<punc>``</punc><wf lemma="play" wnsn="1" lexsn="1:10:01::">Plays</wf>
<wf lemma="take_place" wnsn="1" lexsn="2:30:00::">take_place</wf><punc>''</punc><punc>(</punc>
<wf>play</wf><wf lemma="play" wnsn="1;2" lexsn="2:33:00::;2:41:12::">on</wf><punc>)</punc>
</s></p></context></contextfile>"""


@given(
    st.lists(PHRASES, max_size=5), st.sampled_from([*WORDS, "ice cream", "fan's", "猫", ".", " "])
)
def test_the_index_finds_what_find_word_finds(texts, word):
    corpus = open_corpus(["A fan's ice cream", *texts])
    expected = [Use(s, *span) for s in corpus.sentences() for span in find_word(s, word)]
    found = find_uses(corpus, word)
    assert (found.uses, found.total) == (expected, len(expected))


def test_a_phrase_does_not_cross_sentences_but_does_cross_scans(monkeypatch):
    monkeypatch.setattr(word_index, "_SCAN", 2)
    assert find_uses(open_corpus(["some ice cream", "ice", "cream ice"]), "ice cream").total == 1


def test_many_uses_give_a_seeded_sample():
    corpus = open_corpus("demo-corpus")
    everything = find_uses(corpus, "the", limit=10**6)
    sample = find_uses(corpus, "the", limit=10)
    assert (len(sample.uses), sample.total) == (10, len(everything.uses))
    assert (
        sample == find_uses(corpus, "the", limit=10) != find_uses(corpus, "the", limit=10, seed=1)
    )


def test_the_second_word_does_not_read_the_corpus(home):
    corpus = open_corpus(["a fan", "a bank"])
    find_uses(corpus, "fan")
    assert find_uses(replace(corpus, documents_with=None), "bank").total == 1


def test_stopping_leaves_no_index(home):
    def stop(doing, share):
        if share:
            raise Stopped

    with pytest.raises(Stopped):
        find_uses(open_corpus(["a fan"] * 2000), "fan", progress=stop)
    assert list((home / "cache" / "word-index").iterdir()) == []


def test_a_damaged_index_is_made_again(home):
    corpus = open_corpus(["a fan", "a bank"])
    find_uses(corpus, "fan")
    next(home.rglob("words.bin")).write_bytes(b"\1")
    assert find_uses(corpus, "a").total == 2


def test_senses_are_found_by_lemma_in_natural_text(write, monkeypatch, tmp_path):
    write("data/semcor/brown1/tagfiles/br-x01.xml", SEMCOR)
    monkeypatch.setenv("TRANSFER_LAB_DATA", str(tmp_path / "data"))
    corpus = open_corpus("semcor")
    assert list(corpus.sentences()) == [
        "Ann Holt's team played, didn't it?",
        '"Plays take place" (play on)',
    ]
    senses = [(use.word, use.sense) for use in find_uses(corpus, "Play").uses]
    assert senses == [("played", "play.v.01"), ("Plays", "play.n.01")]
    assert [find_uses(corpus, word).total for word in ("played", "take place", "team")] == [1, 1, 0]
    assert [lemma for lemma, _ in tagged_uses(corpus)] == ["play", "play", "take place"]
    with pytest.raises(DataError, match="no sense tags"):
        tagged_uses(open_corpus("demo-corpus"))


def test_the_stored_format_is_still_read():
    stored = read_arrays(Path(__file__).with_name("word-index-1"), word_index.FORMAT)
    index = word_index.WordIndex(stored.arrays)
    (position,) = index.runs(["the", "sea"], silent)
    assert (index.place(position), index.sentence(1)) == ((1, 1), "See the sea.")
