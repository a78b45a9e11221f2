import pytest

import lab
from lab.data.corpus import open_corpus
from lab.data.formats.readers import starts_with_data

PAIRS = [("France", "Paris"), ("well, then", "eh bien, alors"), ("cat", "chat"), ("dog", "chien")]


def pairs_in(source):
    return [(row.text, row.label) for row in lab.read_examples(source)]


@pytest.mark.parametrize("name", ["pasted.csv", "pairs.txt"])
@pytest.mark.parametrize("arrow", [" => ", "=>", " -> ", " → "])
@pytest.mark.parametrize("above", ["", "Translate this:\n", "English => French\n"])
def test_pairs_as_a_prompt_shows_them(write, name, arrow, above):
    path = write(name, above + "\n\n".join(map(arrow.join, PAIRS)))
    assert pairs_in(path) == PAIRS


def test_arrows_in_a_table_or_a_corpus_stay_text(write):
    table = write("a.csv", "text,label\n" + "a => b,yes\nc => d,no\n" * 4)
    assert pairs_in(table)[0] == ("a => b", "yes")
    assert "a => b" in " ".join(open_corpus(write("a.txt", "a => b\nc => d\n")).sentences())


@pytest.mark.parametrize("header", ["english,french", "singular,plural", "source,target"])
def test_a_header_that_names_two_sides_is_no_pair(write, header):
    path = write("pasted.csv", f"{header}\ncat,chat\ndog,chien\nhouse,maison\n")
    assert not starts_with_data(path)
    assert pairs_in(path) == [("cat", "chat"), ("dog", "chien"), ("house", "maison")]
    assert starts_with_data(write("pasted.csv", "french,français\ncat,chat\ndog,chien\n"))
