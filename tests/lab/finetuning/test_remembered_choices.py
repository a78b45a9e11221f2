"""A model reads other files with the joins, drops and merges of its training data."""

import pytest

import lab
from lab.downstream.answers import head_of
from lab.errors import DataError
from lab.finetuning.evaluation import evaluate
from lab.finetuning.predictions import read_sheet
from lab.finetuning.run import Finetuning
from tests.lab.finetuning.toys import backbone, finetune

CHOICES = "::text=Title::join=Body::drop=?::merge=Buisness::into=Business"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("messy")
    topics = ["Business", "Sport"] * 4 + ["Buisness", "?"]
    rows = [f"the {n},is a {n},{topic}" for n, topic in enumerate(topics)]
    (folder / "train.csv").write_text("\n".join(["Title,Body,Topic", *rows]))
    (folder / "new.csv").write_text("Topic,body,title\nBUISNESS,b c,a\n?,e f,d\nSport,,g\n")
    finetune("bert", f"{folder / 'train.csv'}{CHOICES}", hold_out=0, steps=2, out=folder / "run")
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return lab.load(folder / "run")


def test_evaluate_joins_drops_and_merges_as_training_did(folder, model):
    result = evaluate(model, folder / "new.csv")
    assert result.rows == 2
    assert result.columns == {"text": "title", "join 1": "body", "label": "Topic"}
    said = " ".join(result.notices)
    assert "as in the model's training data" in said and "never saw" not in said
    assert evaluate(model, lab.read_examples(folder / "new.csv", text="title")).rows == 2
    assert evaluate(model, f"{folder / 'train.csv'}{CHOICES}").seen.rows == 9


def test_held_out_rows_are_read_in_the_same_way(folder):
    data = f"{folder / 'train.csv'}{CHOICES}"
    run = Finetuning(backbone("bert"), data, held_out=folder / "new.csv")
    assert [(row.text, row.label) for row in run.held] == [("a b c", "Business"), ("g", "Sport")]


@pytest.mark.parametrize("choices", ["", "::text=Title", CHOICES])
def test_every_row_is_predicted_from_the_joined_text(folder, model, choices):
    sheet = read_sheet(head_of(model).shape, f"{folder / 'new.csv'}{choices}")
    assert [row.text for row in sheet.examples] == ["a b c", "d e f", "g"]
    assert all(row[3] in ("Business", "Sport") for row in sheet.predicted([model])[1:])


def test_a_missing_column_is_named(model, tmp_path):
    shape, file = head_of(model).shape, tmp_path / "a.csv"
    file.write_text("Body,Topic\nb c,Sport\n")
    with pytest.raises(DataError, match=r"“Title” and “Body” joined, but “a\.csv” lacks “Title”"):
        read_sheet(shape, file)
    for source in (f"{file}::text=Body", ["b c"]):
        read = read_sheet(shape, source).examples
        assert read[0].text == "b c" and "is one column" in " ".join(read.notices)
