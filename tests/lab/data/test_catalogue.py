import json
from collections import Counter
from pathlib import Path

import pytest

from lab.data import names
from lab.data.choices import TASKS, Choices
from lab.data.corpus import open_corpus
from lab.data.examples import read_examples
from lab.data.fetching import catalogue
from lab.data.labelled import published
from lab.data.preview import preview
from lab.data.search import find_uses, tagged_uses
from lab.errors import DataError
from lab.text.sentences import sentence_spans

SETS = catalogue.data_sets()

# The row counts that come with the copies, in the order of each set's splits.
COUNTS = {
    "analogies": [19544],
    "wordsim353": [353],
    "simlex999": [999],
    "trec": [5452, 500],
    "sentence-polarity": [10662],
    "movie-reviews": [2000],
    "sst2": [6920, 872, 1821],
    "sst5": [8544, 1101, 2210],
    "imdb": [25000, 5000],
    "ag-news-test": [7600],
    "cola": [8551, 527, 516],
    "mrpc": [3576, 500, 1725],
    "rte": [2490, 277],
    "stsb": [5749, 1500, 1379],
    "snli-sample": [1666, 200, 400],
    "snli-revised": [8330, 1000, 2000],
    "ud-ewt": [12544, 2001, 2077],
    "wnut17": [3394, 1009, 1287],
    "gap": [2000, 454, 2000],
    "xquad-en": [1190],
    "squad2-dev-half": [6078],
    "squadshifts-wiki": [7938],
    "codah": [2776],
    "copa": [500, 500],
    "lambada": [5153],
    "en-fr-words": [4698],
}


@pytest.fixture
def public(shared_data, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_DATA", str(shared_data))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return shared_data


def test_every_entry_is_complete():
    spellings = Counter(names.key(name) for e in SETS.values() for name in {e.name, *e.aliases})
    assert max(spellings.values()) == 1
    for entry in SETS.values():
        assert entry.task in (*TASKS, *catalogue.CORPUS_TASKS)
        assert entry.builtin or entry.instead in SETS or all(map(entry.urls, entry.splits))
        assert entry.reader in (None, "semcor", "wordnet", *published.READERS)
        assert not entry.rows or list(entry.rows) == entry.splits
        assert Choices().updated(**entry.choices).given() == entry.choices


@pytest.mark.parametrize(
    "name", ["SST-2", "sst-5", "WikiText-103", "TREC-6", "AG News", "SQuAD 2.0"]
)
def test_names_as_the_papers_write_them(name):
    assert catalogue.lookup(name)


def test_a_fresh_install_has_the_built_in_sets_only(home):
    here = [entry for entry in json.loads(json.dumps(catalogue.listing())) if entry["available"]]
    assert len(here) == 10
    assert all(entry["name"].startswith("demo-") for entry in here)


@pytest.mark.parametrize("name", [name for name, entry in SETS.items() if entry.builtin])
def test_built_in_sets_read_cleanly_and_say_who_wrote_them(name):
    described = preview(name)
    assert described["task"] == SETS[name].task
    assert described["count"] >= (500 if name in ("demo-sentiment", "demo-question-types") else 50)
    assert described["notices"] == [
        f"{name} is model-written and model-labelled, for demonstration."
    ]
    assert next(open_corpus(name).sentences())


def test_a_partial_copy_gets_a_name_of_its_own(write, monkeypatch):
    path = write("data/trec/test.txt", "HUM:ind Who built the café ?\n", "latin-1")
    monkeypatch.setenv("TRANSFER_LAB_DATA", str(path.parents[1]))
    examples = read_examples("trec::test")
    assert (examples[0].text, examples[0].label) == ("Who built the café ?", "HUM")
    assert examples.name == "trec-1::test"
    assert "not the published 500" in examples.notices[0]


def test_a_set_with_no_download_points_to_its_relative():
    with pytest.raises(DataError, match="use glue-mrpc"):
        read_examples("mrpc")


@pytest.mark.slow
@pytest.mark.parametrize("name", COUNTS)
def test_public_sets_have_their_published_rows(public, name):
    splits = [read_examples(name, split=split) for split in SETS[name].splits]
    assert list(map(len, splits)) == COUNTS[name]
    for examples in splits:
        assert (examples.task, examples.left_out) == (SETS[name].task, ())
        assert examples.name.startswith("imdb-5000") == (len(examples) == 5000)


@pytest.mark.slow
def test_every_public_archive_has_a_name(public):
    folders = {path.name.partition(".")[0] for path in public.glob("*.tar.xz")}
    assert folders - {entry.folder for entry in SETS.values()} == {"elmo-fixture"}
    assert (catalogue.local_folder("elmo-fixture") / "options.json").is_file()
    assert read_examples(public / "trec.tar.xz") == read_examples("trec")


@pytest.mark.slow
def test_public_structure(public):
    for row in read_examples("gap"):
        pronoun, *people = (row.text[start:end] for start, end in row.spans)
        assert pronoun.lower() in ("he", "him", "his", "she", "her", "hers")
        assert tuple(people) == row.choices
    assert all(row.heads.count(0) == 1 for row in read_examples("ud-ewt::dev"))
    roles = read_examples("propbank-ewt::test")
    assert sum(row.tags[row.predicate] == "V" for row in roles) > 0.99 * len(roles)
    assert 0.4 < sum(not row.answers for row in read_examples("squad2-dev-half")) / 6078 < 0.6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "documents", "words"),
    [
        ("litbank", 100, 11e6),
        ("wikipedia", 11569, 31.5e6),
        ("wikitext2-test", 62, 241e3),
        ("wordnet", 117659, None),
    ],
)
def test_public_corpora(public, name, documents, words):
    sizes = [len(" ".join(document).split()) for document in open_corpus(name).documents()]
    assert len(sizes) == documents
    assert words is None or sum(sizes) == pytest.approx(words, rel=0.05)


@pytest.mark.slow
def test_semcor(public):
    corpus = open_corpus("semcor")
    # Two of the 302 uses of "play" have two senses at once.
    assert [find_uses(corpus, word).total for word in ("play", "bank", "fan")] == [300, 40, 16]
    assert sum(1 for _ in tagged_uses(corpus)) == 224_692


@pytest.mark.slow
def test_sentence_boundaries_agree_with_semcor(public):
    marked = found = both = 0
    for document in open_corpus("semcor").documents():
        ends, end = set(), -1
        for sentence in document:
            ends.add(end := end + len(sentence) + 1)
        ours = {end for _, end in sentence_spans(" ".join(document))}
        marked, found, both = marked + len(ends), found + len(ours), both + len(ends & ours)
    print(f"precision {both / found:.1%}, recall {both / marked:.1%}")
    assert both / found > 0.99
    assert both / marked > 0.98


def test_the_docs_credit_every_set():
    page = (Path(__file__).parents[3] / "docs" / "data-sets.md").read_text(encoding="utf-8")
    for entry in SETS.values():
        row = next(line for line in page.split("\n") if line.startswith(f"| `{entry.name}` |"))
        assert entry.builtin or f"| {entry.credit} | {entry.licence} |" in row
