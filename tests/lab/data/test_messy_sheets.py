"""Joined columns, dropped and merged labels, and labels that may be mistakes."""

import random
import string

import pytest

from lab.data.choices import parse_source, with_choices
from lab.data.corpus import open_corpus
from lab.data.examples import read_examples
from lab.data.labelled.suspects import is_slip
from lab.data.notices import for_apps
from lab.data.preview import preview
from lab.errors import DataError

TOPICS = ["Business"] * 8 + ["Sport"] * 8 + ["Buisness", "?", " n/a", "N/A"]


@pytest.fixture
def news(write):
    rows = [f"Head {n},Story number {n},{topic}" for n, topic in enumerate(TOPICS)]
    rows += [",Only a story,Sport", "Only a head,,Sport", ",,Sport"]
    return write("news.csv", "\n".join(["Title,Body,Topic", *rows]))


def labelled(labels):
    return [(f"text number {n}", label) for n, label in enumerate(labels)]


def test_columns_are_joined_in_order_and_one_may_be_empty(news):
    rows = read_examples(f"{news}::text=Title::join=body")
    assert [row.text for row in (rows[0], *rows[-2:])] == [
        "Head 0 Story number 0",
        "Only a story",
        "Only a head",
    ]
    assert [(row.place, row.reason) for row in rows.left_out] == [(24, "with no text")]
    assert rows == read_examples(news, text=1, join=2)
    three = read_examples(news, text="Body", join=["Topic", "Title"])
    assert (three[0].text, three.task) == ("Story number 0 Business Head 0", "text")
    corpus = open_corpus(f"{news}::text=Title::join=Body")
    assert next(corpus.documents()) == ["Head 0 Story number 0"]


def test_labels_are_dropped_and_merged_whatever_their_case(news):
    rows = read_examples(f"{news}::drop=?::drop=N/a::merge=buisness::into=BUSINESS")
    assert rows.label_counts == {"Business": 9, "Sport": 9}
    assert "Left out 1 row with the dropped label “?”: line 19." in rows.notices
    assert "The label “Buisness” was read as “Business”: 1 row." in rows.notices
    assert rows == read_examples(news, drop=["?", "n/a"], merge={"Buisness": "Business"})
    new = read_examples(f"{news}::merge=?::merge=n/a::merge=Buisness::into=Other")
    assert new.label_counts == {"Business": 8, "Other": 4, "Sport": 9}


def test_labels_change_all_at_once():
    rows = read_examples(labelled("aab"), merge={"a": "b", "b": "a"})
    assert [row.label for row in rows] == ["b", "b", "a"]


def test_the_task_is_guessed_from_the_labels_that_remain():
    rows = labelled([f"{n}.5" for n in range(10)] + ["ask Sam"] * 10)
    assert read_examples(rows).task == "classification"
    assert [row.value for row in read_examples(rows, drop="ask sam")] == [
        n + 0.5 for n in range(10)
    ]


def test_tags_are_merged_and_a_dropped_tag_takes_its_sentence(write):
    text = "Ann B-PERSON\nran O\n\nBo B-PERSN\nsat O\n\nIt ?\nfell O\n"
    table = "word,tag\n" + text.replace(" ", ",")
    for file in (write("a.conll", text), write("a.csv", table)):
        rows = read_examples(f"{file}::task=tagging::drop=?::merge=b-persn::into=B-PERSON")
        assert [row.tags for row in rows] == [("B-PERSON", "O")] * 2
        assert len(rows.left_out) == 1


def test_a_named_set_takes_the_choices_too():
    whole = read_examples("demo-sentiment")
    first, second = whole.labels
    assert read_examples("demo-sentiment", drop=first).label_counts == {
        second: whole.label_counts[second]
    }


def test_a_label_may_be_missing_from_one_split(write):
    file = write("a.csv", "text,label,split\na b,x,train\nc d,y,train\ne f,?,test\ng h,x,test")
    assert len(read_examples(f"{file}::drop=?::train")) == 2
    assert len(read_examples(f"{file}::drop=?::test")) == 1


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ("drop=Sprot", "no label “Sprot” to drop or merge; the nearest is “Sport”"),
        ("merge=zzz::into=Sport", "no label “zzz” to drop or merge; it has .*“Business”"),
        ("drop=?::drop=n/a::drop=sport::drop=business::drop=buisness", "Every label .* dropped"),
        ("drop=?::merge=?::into=Sport", "dropped or merged twice"),
        ("merge=Sport", "merged into nothing"),
        ("into=Sport", "Name a label to merge"),
        ("label=none::drop=?", "no classes or tags"),
        ("join=Bdy", "no column “Bdy”.*::join=NAME"),
        ("text=Body::join=Body", "chosen twice"),
    ],
)
def test_a_choice_that_cannot_be_followed_is_refused(news, choices, message):
    with pytest.raises(DataError, match=message):
        read_examples(f"{news}::{choices}")


def test_any_name_survives_the_source_string():
    generator = random.Random(0)
    pieces = [":", "::", "=", ",", "+", " ", "%", "%3A", "%25", "3A", "into=", "é", "\n"]

    def name():
        signs = generator.choices(pieces, k=generator.randrange(4))
        signs.insert(generator.randint(0, len(signs)), "x")
        return "".join(signs).strip()

    for _ in range(500):
        given = {"join": (name(), name()), "drop": (name(),), "merge": ((name(), name()),) * 2}
        source = with_choices("a.csv::test", **given)
        assert parse_source(source)[1].given() == {"split": "test", **given}
        assert with_choices(source) == source


def test_columns_with_colons_and_signs_can_be_chosen(write):
    file = write("a.csv", 'Title:,a::b,"c+d, e=f",a%3Ab,label\n1,2,3,4,x\n')
    source = with_choices(file, text="Title:", join=["a::b", "c+d, e=f"], label="label")
    assert read_examples(source)[0].text == "1 2 3"
    assert read_examples(f"{file}::text=a%3Ab")[0].text == "4"


def test_suspects_are_pointed_out_with_a_choice_that_works(news):
    rows = read_examples(news)
    assert "Buisness" in rows.labels
    said = [notice for notice in rows.notices if "to the source" in notice]
    assert said[1] == (
        "The label “Buisness” (1 row) may be a slip for “Business” (8); "
        "to merge them, add ::merge=Buisness::into=Business to the source."
    )
    assert not any("::" in for_apps(notice) for notice in said)
    choices = "".join(each.split(", add ")[1].removesuffix(" to the source.") for each in said)
    mended = preview(f"{news}{choices}")
    assert (mended["labels"], mended["suspects"]) == ({"Business": 9, "Sport": 9}, [])


@pytest.mark.parametrize(
    "pair",
    [
        "10000|10001",
        "B-PER|I-PER",
        "B-PERSON|I-PERSON",
        "type A|type B",
        "classA|classB",
        "1 star|2 star",
        "grade1|grade2",
        "spam|scam",
        "no|na1",
        "typical|atypical",
        "stage VIII|stage VII",
        "rating A+|rating A-",
        "+|-",
        "非常满意的人|非常不满意的人",
    ],
)
def test_labels_that_differ_on_purpose_raise_no_alarm(pair):
    common, rare = pair.split("|")
    assert preview(labelled([common] * 20 + [rare]))["suspects"] == []


def test_a_slip_is_much_rarer():
    assert preview(labelled(["Gambia"] * 9 + ["Zambia"] * 5))["suspects"] == []


def test_slips_are_the_words_one_edit_away():
    generator = random.Random(0)

    def edits(word):
        cuts = [(word[:n], word[n:]) for n in range(len(word) + 1)]
        swaps = {a + b[1::-1] + b[2:] for a, b in cuts}
        letters = ["", *string.ascii_lowercase[1:4]]
        return swaps | {a + c + b[n:] for a, b in cuts for c in letters for n in (0, 1)}

    for _ in range(40):
        word = "".join(generator.choices("bcd", k=6))
        near = edits(word) - {word}
        two_away = edits(generator.choice(sorted(near)))
        assert {each for each in near | two_away if is_slip(each, word)} == near


def test_the_task_menu_offers_what_the_labels_can_be():
    def tasks(source):
        return preview(source)["settled"]["task"]["options"]

    assert tasks(labelled("abab")) == ("classification", "generation")
    assert tasks(labelled("1212")) == ("classification", "regression", "generation")
    assert tasks("demo-sentiment") == ("classification",)


@pytest.mark.parametrize("mark", ",;|")
def test_numbered_rows_of_long_texts_with_an_empty_line_are_no_treebank(write, mark):
    rows = [f"{n},one two three four five six seven eight nine ten {n},{n % 2}" for n in range(6)]
    text = "\n".join(["id,text,label", rows[0], "", *rows[1:]]).replace(",", mark)
    assert read_examples(write("a.csv", text)).label_counts == {"0": 3, "1": 3}
