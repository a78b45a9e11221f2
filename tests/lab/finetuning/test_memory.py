"""A score is honest: a model knows its training rows, its labels and its columns."""

import json
import random

import pytest

import lab
from apps.cli import main
from lab.data.rows import shared_texts
from lab.finetuning.run import Finetuning
from tests.lab.finetuning.toys import backbone, finetune, toy

ROWS = [
    (f"the {word} a {n}", label)
    for n in range(10)
    for word, label in [("is", "0"), ("was", "person")]
]


def table(path, header, rows):
    path.write_text("\n".join(map(",".join, [header.split(","), *rows])))
    return str(path)


@pytest.fixture(scope="module")
def news(tmp_path_factory):
    """A run that learned from Story, though Headline would be guessed."""
    folder = tmp_path_factory.mktemp("news")
    data = table(folder / "news.csv", "Headline,Story,Topic", [("of the", *row) for row in ROWS])
    options = {"hold_out": 0, "steps": 60, "rate": 3e-3, "out": folder / "run"}
    finetune("bert", f"{data}::text=Story", **options)
    return folder / "run"


def test_random_labels_on_repeated_texts_cannot_be_learned():
    dice = random.Random(0)
    rows = [(f"text {n}", dice.choice("ab")) for n in range(40)] * 4
    run = Finetuning(backbone("bert"), rows)
    assert len(run.held) == 16 and not shared_texts(run.train, run.held)


def test_given_rows_are_held_out_only_if_unseen_and_with_the_training_labels():
    held = [("THE IS A 0", "0"), ("new", "0.0"), ("newer", "PERSON")]
    run = Finetuning(backbone("bert"), ROWS, held_out=held)
    assert [(row.text, row.label) for row in run.held] == [("new", "0"), ("newer", "person")]
    assert any("1 of the 3 rows" in note for note in run.notes)


def test_seen_and_unseen_rows_are_scored_apart(news):
    model = lab.load(news)
    found = lab.evaluate(model, [*ROWS[:6], ("the is a 11", "person"), ("the was a 11", "0")])
    assert (found.rows, found.seen.rows, found.overall.rows) == (2, 6, 8)
    assert [part.scores["accuracy"] for part in (found, found.seen, found.overall)] == [0, 1, 0.75]
    all_seen = lab.evaluate(model, ROWS)
    assert all_seen.seen.rows == 20 and "memory" in all_seen.notices[0]
    assert lab.evaluate(model, [("the is a 11", "0")]).seen is None


def test_a_model_remembers_what_its_parent_learned_from(news):
    more = [("to", "0"), ("in", "person")]
    assert lab.evaluate(finetune(lab.load(news), more), ROWS + more).seen.rows == 22
    anew = finetune(lab.load(news), more, strategy="scratch")
    assert lab.evaluate(anew, ROWS + more).seen.rows == 2


def test_labels_match_between_files_as_within_one(news):
    rows = [(text, {"0": "0.0", "person": " PERSON"}[label]) for text, label in ROWS]
    assert lab.evaluate(lab.load(news), rows).scores["accuracy"] == 1


def test_tags_match_between_files_too():
    tagger = finetune("bert", tagged := toy("tagging"), steps=30, rate=3e-3)
    shouted = [{"tokens": row.words, "tags": [tag.upper() for tag in row.tags]} for row in tagged]
    assert lab.evaluate(tagger, shouted).overall == lab.evaluate(tagger, tagged).overall


def test_each_command_reads_the_columns_of_the_training_and_says_so(news, tmp_path, capsys):
    data = table(tmp_path / "a.csv", "topic,Headline,STORY", [(b, "of the", a) for a, b in ROWS])
    assert main(["evaluate", str(news), f"--data={data}"]) == 0
    said = capsys.readouterr().out
    assert "Columns: text = STORY, label = topic" in said and "accuracy: 1.0000" in said
    assert main(["predict", str(news), f"--data={data}", "--json"]) == 0
    out, err = capsys.readouterr()
    assert "Columns: text = STORY" in err
    assert [json.loads(line)["prediction"] for line in out.splitlines()] == [b for _, b in ROWS]
    named = lab.evaluate(lab.load(news), f"{data}::text=Headline")
    assert named.columns["text"] == "Headline" and "column “Story”" in named.notices[0]


def test_finetune_says_the_task_the_columns_and_the_classes(news, capsys):
    assert main(["finetune", "any", f"--out={news}", "--resume"]) == 0
    assert (
        "The task is classification. It reads “Story” as the text and “Topic” as the label. "
        "The 2 classes are “0” and “person”."
    ) in capsys.readouterr().err


def test_the_language_model_reads_a_folder_of_unlabelled_text(tmp_path):
    for name, text in [("pos", "the is"), ("neg", "the was"), ("unsup", "zyzzyva the " * 200)]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "1.txt").write_text(text)
    run = Finetuning(backbone("ulmfit"), tmp_path, strategy="ulmfit", lm_epochs=0)
    assert run.model.tokenizer.encode("zyzzyva", special=False).tokens == ["zyzzyva"]
