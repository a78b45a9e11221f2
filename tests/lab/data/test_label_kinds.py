"""The task is judged rightly, or the doubt is named."""

import openpyxl
import pytest

from lab.data.choices import Doubt
from lab.data.examples import read_examples
from lab.errors import DataError


@pytest.fixture
def read(write):
    def read(labels, column="label", **choices):
        lines = [f"text number {n};{label}" for n, label in enumerate(labels)]
        return read_examples(write("a.csv", "\n".join([f"text;{column}", *lines])), **choices)

    return read


@pytest.mark.parametrize("column", ["label", "score", "Note"])
@pytest.mark.parametrize("gap", ["n/a", "-", "#DIV/0!", "keine Angabe"])
def test_scores_with_many_gaps_are_scores(read, column, gap):
    scores = [f"{1 + n % 4},{n % 9}" for n in range(70)]
    rows = read([*scores, *[gap] * 30], column)
    assert (rows.task, len(rows), rows[1].value) == ("regression", 70, 2.1)
    assert "30 rows whose label is not a number" in rows.notices[0]


@pytest.mark.parametrize(
    ("form", "value"), [("{}%", 0.45), ("{},5 %", 0.455), ("${}.50", 45.5), ("{},25 €", 45.25)]
)
def test_scores_with_a_sign_are_scores(read, form, value):
    rows = read(map(form.format, range(100)))
    assert (rows.task, len(rows), rows[45].value) == ("regression", 100, value)


def test_percentages_are_those_of_the_workbook_that_they_were_saved_from(read, tmp_path):
    book = openpyxl.Workbook()
    for row in [["text", "label"], *([f"text number {n}", n / 100] for n in range(100))]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    values = [row.value for row in read_examples(tmp_path / "a.xlsx")]
    assert [row.value for row in read(f"{n}%" for n in range(100))] == values
    with pytest.raises(DataError, match="in one way"):
        read(["45%", "50%", "55"])


@pytest.mark.parametrize(
    ("labels", "column", "cause"),
    [
        ([*"01" * 50, "0.5"], "label", "unlike “0.5”"),
        ([*"01" * 4, "0,5"], "score", "unlike “0,5”"),
        (["1.1", "1.10", "1.2"] * 10, "label", "two codes"),
        (["1.1", "2.1", "1.2"] * 10, "category", "like codes"),
    ],
)
def test_some_fractions_are_classes(read, labels, column, cause):
    rows = read(labels, column)
    assert (rows.task, set(rows.labels)) == ("classification", set(labels))
    assert cause in rows.notices[0] and "::task=regression" in rows.notices[0]
    assert read(labels, column, task="regression").task == "regression"


def test_half_stars_are_scores_and_few_values_are_remarked_on(read):
    stars = ["1", "2.5", "2.50", "4", "4.5"] * 10
    assert (read(stars, "stars").task, read(stars, "stars").notices) == ("regression", ())
    assert "::task=classification" in read(stars).notices[0]


def test_spellings_of_two_classes_are_not_texts_to_generate(read):
    labels = ["Positive", "positive ", "POSITIVE", "positivE", "Negative", "negative"]
    rows = read([*labels, "NEGATIVE", " NeGative"], "sentiment")
    assert (rows.task, list(rows.label_counts.values())) == ("classification", [4, 4])


@pytest.mark.parametrize("form", ["{} {}", "{}, {}", "{}|{}", "['{}', '{}']"])
def test_several_labels_a_row_are_refused_unless_wanted(read, form):
    labels = [form.format("sport", "politics"), form.format("politics", "sport"), "art"] * 5
    with pytest.raises(Doubt, match="several labels"):
        read(labels)
    assert len(read(labels, task="classification").labels) == 3


def test_labels_of_several_words_are_remarked_on_only_if_each_is_a_label(read):
    assert read(["good", "very good", "not good", "Sci/Tech"] * 3).notices == ()
    assert "several labels" in read(["sport", "art", "sport art"] * 3).notices[0]


def test_a_folder_of_unlabelled_text_is_no_class(write, tmp_path):
    for name in ("pos", "neg", "unsup"):
        write(f"reviews/{name}/1.txt", f"a {name} film")
    rows = read_examples(tmp_path / "reviews")
    assert (rows.labels, rows.unlabelled) == (("neg", "pos"), ("a unsup film",))
    assert "“unsup” was read as unlabelled text" in rows.notices[0]


@pytest.mark.parametrize("form", ["{}/10", "{} out of 10", "{} Stars"])
def test_a_score_may_name_its_scale(read, form):
    rows = read([form.format(n / 10) for n in range(11, 71)])
    assert (rows.task, rows[0].value) == ("regression", 1.1)


def test_scores_on_two_scales_are_refused(read):
    with pytest.raises(DataError, match="several scales"):
        read([f"{n / 10}/{(5, 10)[n % 2]}" for n in range(11, 50)])


def test_a_spreadsheets_error_is_no_class_and_other_doubts_are_named(read):
    assert read(["pos", "neg", "#N/A"] * 9).labels == ("neg", "pos")
    assert "“n/a” was read as a class" in " ".join(read(["pos", "neg", "n/a"] * 9).notices)
    assert "::task=regression" in " ".join(read([n % 60 for n in range(200)]).notices)
