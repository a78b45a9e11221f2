"""Predictions are the user's table, row for row."""

import csv
from datetime import date, datetime
from functools import cache

import openpyxl
import pandas
import pytest

from lab.downstream import answers
from lab.finetuning.predictions import read_sheet
from lab.finetuning.spreadsheets import write_table
from tests.lab.finetuning.toys import finetune, toy

IS, WAS = "01", "=two"


@cache
def model(task="classification"):
    return finetune("bert", toy(task), steps=60, rate=3e-3)


def sheet_of(source, task="classification"):
    return read_sheet(model(task).heads["task"].shape, source)


def predicted(tmp_path, text, task="classification", name="a.csv", probabilities=False):
    (tmp_path / name).write_text(text)
    return sheet_of(tmp_path / name, task).predicted([model(task)], probabilities=probabilities)


def test_titles_empty_rows_and_broken_rows_keep_their_places(tmp_path):
    text = "Spring term\n\nid,text\n1,the is a\n\n,\n2,of, is a\n3,\n4,the was a\n\n"
    table = predicted(tmp_path, text)
    assert [row[-1] for row in table] == [None, None, "prediction", IS, *[None] * 4, WAS]
    typed = [[cell for cell in row if cell] for row in csv.reader(text.splitlines()[:-1])]
    assert [[cell for cell in row[:-1] if cell] for row in table] == typed
    sheet = sheet_of(tmp_path / "a.csv")
    assert sheet.examples.notices == (
        "Rows with more than 2 fields get no prediction: 1 row (line 7).",
        "Rows with no text get no prediction: 1 row (line 8).",
    )
    assert sheet.first(2).records([model()], probabilities=False) == [
        ["id", "text", "prediction"],
        ["1", "the is a", IS],
        [None] * 3,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "id;text;\n1;the is a;\n",
        "id,text\n1,the is a,\n",
        "id,text,,\n1,the is a\n",
        "sep=;\nid;text\n1;the is a",
    ],
)
def test_a_final_separator_adds_no_column(tmp_path, text):
    table = predicted(tmp_path, f"{text.strip()}\n{text.splitlines()[-1]}")
    assert table == [["id", "text", "prediction"], *[["1", "the is a", IS]] * 2]


def test_a_table_without_a_header_gets_none(tmp_path):
    table = predicted(tmp_path, "the is a,x\nthe was a,x\n")
    assert table == [["the is a", "x", IS], ["the was a", "x", WAS]]


def test_every_split_and_any_label_is_predicted(tmp_path):
    rows = ["the is a;train;1,234", "the was a;test;2,500", "the is a;dev;"]
    table = predicted(tmp_path, "\n".join(["text;split;score", *rows]))
    assert [row[-1] for row in table[1:]] == [IS, WAS, IS]
    assert len(sheet_of(f"{tmp_path / 'a.csv'}::test")) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "the is a\n\nthe was a\n"),
        ("a.jsonl", '{"text": "the is a"}\n{\n{"text": "the was a"}'),
    ],
)
def test_lines_keep_their_numbers(tmp_path, name, text):
    assert [row[-1] for row in predicted(tmp_path, text, name=name)[1:]] == [IS, None, WAS]


def test_other_tasks_keep_their_tables_too(tmp_path):
    quiz = (
        "id,question,A,B,answer\n1,and,the is a,of the,\n\n2,and,to a,,A\n3,and,of the,the was a,Z"
    )
    assert [(row[0], row[-1]) for row in predicted(tmp_path, quiz, "choice")[1:]] == [
        ("1", "the is a"),
        (None, None),
        ("2", None),
        ("3", "the was a"),
    ]
    asked = "id,question,context,answer\n\n1,the,of was a,lacking"
    assert predicted(tmp_path, asked, "questions")[2] == ["1", "the", "of was a", "lacking", "was"]
    words = "word,tag\nthe,O\nis,B-is\na,O\n\nof,O\nwas,B-was\nthe,O\n"
    table = predicted(tmp_path, words, "tagging")
    assert [row[-1] for row in table[1:]] == [row[1] for row in table[1:]] and len(table) == 8


def test_a_workbook_keeps_its_rows_and_its_types(tmp_path):
    when = datetime(2020, 5, 17)
    rows = [[None, "Title"], [], ["text", "price", "day", "paid", "code", "note"]]
    rows += [["the is a", 4.5, when, True, 7, "007"], [], ["the was a", -3, when, False, 8, "12"]]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["E4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    write_table(tmp_path / "b.xlsx", sheet_of(tmp_path / "a.xlsx").predicted([model()]))
    written = openpyxl.load_workbook(tmp_path / "b.xlsx").active
    given = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    for before, after in zip(given.rows, written.rows, strict=True):
        described = [[(c.value, c.data_type, c.number_format) for c in r] for r in (before, after)]
        assert described[0] == described[1][:-4]
    assert [cell.value for cell in written["G"]] == [None, None, "prediction", IS, None, WAS]
    assert (written["H4"].data_type, written["J3"].data_type) == ("n", "s")


def test_numbers_and_dates_from_other_sources_stay_so_in_a_workbook(tmp_path):
    frame = pandas.DataFrame({"text": ["the is a"], "id": [4.5], "day": [date(2020, 5, 17)]})
    frame.to_parquet(tmp_path / "a.parquet")
    frame[["text", "id"]].to_json(tmp_path / "a.json", orient="records")
    for name, values in [("a.parquet", [4.5, datetime(2020, 5, 17)]), ("a.json", [4.5])]:
        write_table(tmp_path / "b.xlsx", sheet_of(tmp_path / name).predicted([model()]))
        row = openpyxl.load_workbook(tmp_path / "b.xlsx").active[2]
        assert [cell.value for cell in row[:-3]] == ["the is a", *values, IS]


def test_probabilities_follow_the_prediction_from_one_reading(tmp_path, monkeypatch):
    expected, readings, read = model().probabilities("the was a"), [], answers.scores_of
    monkeypatch.setattr(answers, "scores_of", lambda *a: readings.append(a) or read(*a))
    text = "Spring term\n\nid,text\n1,\n2,the was a\n"
    *_, header, empty, row = predicted(tmp_path, text, probabilities=True)
    added = ["prediction", "probability", "probability of 01", "probability of =two"]
    assert header[2:] == added and empty[2:] == [None] * 4 and len(readings) == 1
    assert row[2:] == pytest.approx([WAS, expected[WAS], expected[IS], expected[WAS]], abs=1e-6)
    sheet = sheet_of(tmp_path / "a.csv")
    assert sheet.records([model()]) == [header, empty, row]
    assert sheet.dicts([model()]) == [
        {"id": "1", "text": None, "prediction": None, "probabilities": None},
        {"id": "2", "text": "the was a", "prediction": WAS, "probabilities": expected},
    ]


def test_no_column_of_the_users_is_named_twice_or_lost(tmp_path):
    mine = ["text", "prediction", "new prediction", "probability of 01", "probabilities"]
    header, _ = predicted(tmp_path, ",".join(mine) + "\nthe is a,p,q,r,s", probabilities=True)
    assert header[:5] == mine and len(set(header)) == len(header) == 9
    [record] = sheet_of(tmp_path / "a.csv").dicts([model()])
    assert record["probabilities"] == "s" and record["new probabilities"].keys() == {IS, WAS}


def test_labels_get_no_columns_where_they_are_many_or_cannot_be_named(tmp_path):
    assert len(predicted(tmp_path, "the is a,x\nthe was a,x\n", probabilities=True)[0]) == 4
    many = finetune("bert", [(f"the is {n}", f"class {n % 30}") for n in range(90)], hold_out=0)
    (tmp_path / "a.csv").write_text("text\nthe is a")
    sheet = read_sheet(many.heads["task"].shape, tmp_path / "a.csv")
    assert sheet.predicted([many])[0] == ["text", "prediction", "probability"]
    assert len(sheet.dicts([many])[0]["probabilities"]) == 30


def test_each_tagged_word_has_its_probabilities_and_an_answer_to_a_question_none(tmp_path):
    header, *rows = predicted(tmp_path, "text\nthe is a\nof was", "tagging", probabilities=True)
    expected = model("tagging").probabilities(["the is a", "of was"])
    assert [row[:2] for row in rows][2:4] == [[1, "a"], [2, "of"]]
    assert [row[header.index("probability of O")] for row in rows] == pytest.approx(
        [chances["O"] for own in expected for _, chances in own], abs=1e-6
    )
    asked = "question,context,answer\nthe,of was a,was"
    assert predicted(tmp_path, asked, "questions", probabilities=True)[0][-1] == "prediction"
