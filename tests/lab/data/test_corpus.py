import bz2
import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.data.corpora import layouts, streaming
from lab.data.corpus import open_corpus, sample_sentences
from lab.data.notices import Notices
from lab.errors import DataError

FIRST = [
    "The café by the harbour opened at six, and Mr. Holt was always the first to arrive there.",
    "He ordered coffee.",
    "Nobody knew where he lived or what he did for the rest of the day, and nobody asked.",
]
SECOND = ["Rain fell on the hills all through the night and well into the morning.", "We stayed."]


def documents(source, **choices):
    return list(open_corpus(source, **choices).documents())


def paragraphs(separator, width=1000):
    return separator.join(textwrap.fill(" ".join(each), width) for each in (FIRST, SECOND)) + "\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (paragraphs("\n\n", 60), [FIRST + SECOND]),
        (paragraphs("\n\n"), [FIRST + SECOND]),
        (paragraphs("\n"), [FIRST, SECOND]),
        ("\n".join([*FIRST, "", *SECOND]), [FIRST, SECOND]),
    ],
    ids=["wrapped", "file", "lines", "sentences"],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_layouts_are_recognised(write, text, expected, encoding):
    assert documents(write("a.txt", text.replace("\n", "\r\n"), encoding)) == expected
    assert documents(write("a.txt.bz2", bz2.compress(text.encode(encoding)))) == expected


def test_a_layout_can_be_named(write):
    assert documents(write("a.txt", paragraphs("\n\n")), layout="lines") == [FIRST, SECOND]


def test_a_folder_has_a_document_a_file(write, tmp_path):
    write("books/a.txt", textwrap.fill(" ".join(FIRST), 50))
    write("books/more/b.md", "\n".join(SECOND))
    write("books/cover.jpg", b"\xff\xd8")
    write("books/blob", bytes(range(256)))
    write("books/LICENSE", "Not a part of the text.")
    corpus = open_corpus(tmp_path / "books")
    assert list(corpus.documents()) == list(corpus.documents()) == [FIRST, SECOND]
    assert [row.place for row in corpus.told.left_out] == ["“cover.jpg”", "“blob”"]


def test_prose_with_commas_and_tabs_is_not_a_table(write):
    lines = ["First the question, answer, and more.", "Then silence.", "So\tit went."]
    assert documents(write("a.txt", "\n".join(lines))) == [[*lines[:2], "So it went."]]
    assert documents(write("b.txt", lines[2])) == [["So it went."]]


@pytest.mark.parametrize("streamed", [False, True])
def test_labelled_data_is_a_corpus_of_its_texts(write, monkeypatch, streamed):
    if streamed:
        monkeypatch.setattr(streaming, "_STREAMED_TABLE", 0)
    records = [{"text": " ".join(each), "topic": "a", "rating": None} for each in (FIRST, SECOND)]
    assert documents(write("a.jsonl", "\n".join(map(json.dumps, records)))) == [FIRST, SECOND]


def test_a_passage_comes_once_however_many_questions_it_has():
    rows = [{"context": "Rain fell.", "question": each, "answers": []} for each in ("Who?", "Why?")]
    assert documents(rows) == [["Rain fell.", "Who?"], ["Why?"]]


def test_one_endless_line_is_divided_and_nothing_is_lost(write, monkeypatch):
    monkeypatch.setattr(layouts, "DOCUMENT_CHARACTERS", 300_000)
    words = [f"w{n}" for n in range(150_000)]
    corpus = open_corpus(write("text8", " ".join(words)))
    found = list(corpus.documents())
    assert len(found) > 1
    assert " ".join(map(" ".join, found)).split() == words
    assert max(map(len, corpus.sentences())) <= layouts.SENTENCE_CHARACTERS
    assert sum("were divided" in notice for notice in corpus.notices) == 2


@given(st.text("aB.? \n\t=", max_size=80), st.sampled_from(list(layouts.DESCRIPTIONS)))
def test_no_layout_loses_a_word(text, layout):
    lines = layouts.lines_of([text[:30], text[30:]])
    found = list(layouts.documents_of(lines, layout, Notices()))
    assert " ".join(map(" ".join, found)).split() == text.split()
    assert all(document and all(document) for document in found)


def test_the_fingerprint_follows_the_contents_and_not_the_place(write):
    first = open_corpus(write("a.txt", "One. Two.")).fingerprint
    assert open_corpus(write("elsewhere/b.txt", "One. Two.")).fingerprint == first
    assert open_corpus(write("a.txt", "One. Three.")).fingerprint != first


def test_an_empty_corpus(write):
    with pytest.raises(DataError, match="no text in it"):
        documents(write("a.txt", " \n"))


def test_samples_are_seeded():
    corpus = open_corpus("demo-corpus")
    sample = sample_sentences(corpus, 20, 0)
    assert len(sample) == 20
    assert sample == sample_sentences(corpus, 20, 0) != sample_sentences(corpus, 20, 1)
    assert sample_sentences(corpus, 10**6, 0) == list(corpus.sentences())
