import pytest

from lab.data.corpus import open_corpus
from lab.data.examples import read_examples
from lab.data.notices import for_apps
from lab.errors import DataError


@pytest.mark.parametrize(
    ("table", "menu"),
    [
        ("A fine film.,up\nA dull film.,down\n", "first row"),
        ("text,label,split\na,x,train\nb,y,test\n", "split"),
        ('text,score\na,"1,234"\nb,"2,345"\n', "decimal"),
        ("text,class,topic\na,x,y\n", "label"),
        ("review,comment,label\na,b,x\n", "text"),
        ("text,label\na,sport art\nb,art sport\n", "task"),
    ],
)
def test_an_app_names_a_menu_where_python_adds_to_the_source(write, table, menu):
    try:
        said = " ".join(read_examples(write("a.csv", table)).notices)
    except DataError as error:
        said = str(error)
    assert "::" in said and "::" not in for_apps(said) and "Python" not in for_apps(said)
    assert f"use the menu “{menu}” in the data's preview" in for_apps(said)


def test_an_app_names_the_layout_only_in_words(write, home):
    corpus = open_corpus(write("a.txt", "One sentence.\nAnd another.\n"))
    list(corpus.documents())
    assert list(map(for_apps, corpus.notices)) == [
        "Text was read as a sentence a line, with a blank line between documents."
    ]
