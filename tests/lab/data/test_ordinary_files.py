"""Files as people really make them, which are easily taken for something else."""

import re
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest
import tokenizers

from lab.data.examples import read_examples
from lab.data.preview import preview
from lab.progress import silent
from widgets.frame.picker import picker_answers
from widgets.frame.registry import Registry


def pairs(examples):
    return [(row.text, row.label) for row in examples]


@pytest.mark.parametrize(
    "name", ["correct_answer", "Right option", "answer_index", "Key", "answer"]
)
@pytest.mark.parametrize("options", ["option_a,option_b", "A,B", "opt1,opt2"])
def test_the_right_choice_wins_over_a_category(write, name, options):
    text = f"question,{options},{name},category\nSky?,red,blue,B,nature\nIce?,cold,hot,A,nature\n"
    rows = read_examples(write("quiz.csv", text))
    assert rows.task == "choice"
    assert [row.choices[row.choice] for row in rows] == ["blue", "cold"]


def test_letters_beside_answers_that_are_numbers(write):
    rows = read_examples(write("a.csv", "question,A,B,C,key\n2+1?,4,3,2,B\n1+1?,2,3,1,2\n"))
    assert [row.choices[row.choice] for row in rows] == ["3", "2"]


TAGGED = {
    "empty rows.csv": "word,tag\nAda,B-PER\nsings,O\n\nWe,O\nclap,O\n",
    "empty cells.csv": "Token;Label\nAda;B-PER\nsings;O\n;\nWe;O\nclap;O\n",
    "header.tsv": "word\ttag\nAda\tB-PER\nsings\tO\n\nWe\tO\nclap\tO\n",
    "no header.csv": "Ada,B-PER\nsings,O\n\nWe,O\nclap,O\n",
    "first rows.csv": "Sentence #,Word,POS,Tag\nSentence: 1,Ada,NNP,B-PER\n,sings,VBZ,O\n"
    "Sentence: 2,We,PRP,O\n,clap,VBP,O\n",
    "ids.csv": "sentence_id,words,labels\n0,Ada,B-PER\n0,sings,O\n1,We,O\n1,clap,O\n",
}


@pytest.mark.parametrize("task", [None, "tagging"])
@pytest.mark.parametrize("name", TAGGED)
def test_a_word_a_row_is_tagging(write, name, task):
    rows = read_examples(
        write(name, TAGGED[name]), task=task, header=("no" in name and "no") or None
    )
    assert rows.task == "tagging"
    assert [(row.text, row.tags) for row in rows] == [
        ("Ada sings", ("B-PER", "O")),
        ("We clap", ("O", "O")),
    ]


def test_other_tags_full_stops_and_word_lists(write):
    chosen = read_examples(write("a.csv", TAGGED["first rows.csv"]), label="POS")
    assert chosen[0].tags == ("NNP", "VBZ")
    stops = read_examples(write("b.csv", "word,pos\nGo,VERB\n.,PUNCT\nRun,VERB\n!,PUNCT\n"))
    assert [row.text for row in stops] == ["Go .", "Run !"]
    lexicon = write("c.csv", "word,label\ngood,pos\nfine,pos\n\nbad,neg\npoor,neg\n")
    assert read_examples(lexicon).task == "classification"


@pytest.mark.parametrize("encoding", ["cp1251", "mac_cyrillic", "koi8_r"])
def test_cyrillic_code_pages(write, encoding):
    rows = [("Очень добрая история, советую посмотреть", "pos"), ("Скучная и долгая книга", "neg")]
    text = "text;label\n" + "".join(f"{text};{label}\n" for text, label in rows * 9)
    assert pairs(read_examples(write("a.csv", text, encoding))) == rows * 9


def test_a_whole_number_is_one_label_however_it_is_written(write):
    rows = read_examples(write("a.csv", "text,label\na,1\nb,1\nc,1.0\nd,007\ne,7\n"))
    assert rows.label_counts == {"1": 3, "007": 1, "7": 1}
    assert rows.notices == ("The labels “1”, “1.0” were read as one, “1”.",)
    quiz = read_examples(write("b.csv", "question,A,B,answer\nSky?,red,blue,1.0\nIce?,wet,hot,0.0"))
    assert [row.choice for row in quiz] == [1, 0]


def test_a_merged_cell_counts_for_every_row_that_it_covers(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Title"], ["text", "label"], ["a", "pos"], ["b"], ["c", "neg"], ["d"], ["e"]]:
        book.active.append(row)
    for cells in ["A1:B1", "B3:B4", "B5:B6"]:
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    rows = read_examples(tmp_path / "a.xlsx")
    assert pairs(rows) == [("a", "pos"), ("b", "pos"), ("c", "neg"), ("d", "neg")]
    assert [row.place for row in rows.left_out] == [1, 7]


def test_a_file_for_each_class(write, home):
    write("two/pos.txt", "good film\n\nnice one\n")
    folder = write("two/neg.txt", "bad film\n").parent
    for notices in (read_examples(folder).notices, preview(folder)["notices"]):
        assert any("without labels" in each and "::task=classification" in each for each in notices)
    rows = read_examples(f"{folder}::task=classification")
    assert pairs(rows) == [("bad film", "neg"), ("good film", "pos"), ("nice one", "pos")]


def test_the_corpus_example_of_the_manual_runs(write, home, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs" / "data.md").read_text(encoding="utf-8")
    code = next(c for c in re.findall(r"```python\n(.*?)```", manual, re.S) if "open_corpus" in c)
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?"))
    model = SimpleNamespace(tokenizer=SimpleNamespace(backend=backend))
    monkeypatch.setattr("lab.load", lambda name: model)
    monkeypatch.chdir(write("novel.txt", "We sat on the bank.\n").parent)
    exec(code, made := {})
    assert made["found"].total == 1 and len(made["cache"].ids)


def pasted(rows, **choices):
    answers = picker_answers(Registry())
    path = answers["upload"]({"name": "pasted.tsv", "bytes": rows.encode()}, silent)
    question = {"source": path, "choices": choices, "kind": "examples", "pasted": True}
    return answers["preview"](question, silent)


@pytest.mark.parametrize("row", ["{0}at\t{0}ats\n", "the {0} cat\tle chat {0}\n"])
@pytest.mark.parametrize("header", ["", "text\tlabel\n", "English\tFrench\n"])
def test_pasted_pairs_are_all_kept_and_are_not_classes(home, row, header):
    choices = {"text": "1", "label": "2"} if "English" in header else {}
    found = pasted(header + "".join(map(row.format, "bcfhmnoprstv")), **choices)
    assert (found["task"], found["count"]) == ("generation", 12)
    assert read_examples(found["source"])[0].text == row.format("b").split("\t")[0]


def test_the_picker_asks_for_a_column_in_its_own_terms(home):
    found = pasted("cat\tchat\ndog\tchien\n", header="yes")
    assert found["problem"] == "It is not clear which column is the text."
    assert found["columns"] == ["cat", "chat"]


def uploaded(name, contents, **choices):
    answers = picker_answers(Registry())
    path = answers["upload"]({"name": name, "bytes": contents}, silent)
    return answers["preview"]({"source": path, "choices": choices, "kind": "examples"}, silent)


def test_the_preview_names_the_encoding_and_takes_another(home):
    contents = "text,label\nFilm çok yavaştı ama beğendim,a\n".encode("cp1254")
    found = uploaded("a.csv", contents)
    encoding = found["settled"]["encoding"]
    assert encoding["value"] == "cp1254" and "::" not in found["notices"][0]
    assert set(encoding["options"]) == set(encoding["titles"])
    other = uploaded("a.csv", contents, encoding="cp1252")
    assert "yavaþtý" in other["rows"][0]["text"] == read_examples(other["source"])[0].text


@pytest.mark.parametrize(
    ("labels", "role"), [(["1,234", "2,500"], "decimal"), (["red blue", "blue red"], "task")]
)
def test_the_picker_offers_what_settles_a_doubt(home, labels, role):
    contents = "text;label\none;{}\ntwo;{}\n".format(*labels).encode()
    found = uploaded("a.csv", contents)
    assert f"menu “{role}”" in found["doubt"] and "::" not in found["doubt"]
    assert uploaded("a.csv", contents, **{role: found["options"][0]})["count"] == 2
