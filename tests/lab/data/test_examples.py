import json
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.data.examples import read_examples
from lab.data.preview import preview
from lab.errors import DataError

RECORDS = [
    {"text": "A café to remember", "label": "007"},
    {"text": "NA", "label": "1"},
    {"text": "Two\nlines", "label": "1"},
]
PASSAGE = "The ferry leaves at noon. The last ferry leaves at six."


def same_rows(source, **choices):
    return [row.as_dict() for row in read_examples(source, **choices)] == RECORDS


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps({"version": 1, "data": RECORDS}),
        json.dumps({f"r{n}": record for n, record in enumerate(RECORDS)}),
        json.dumps({key: [record[key] for record in RECORDS] for key in ("text", "label")}),
        "\r\n\r\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS).replace('"1"', "1").replace('"text"', '"Text"', 1),
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_in_its_usual_shapes(write, name, text):
    assert same_rows(write(name, text))


def test_a_broken_json_line_is_reported(write):
    lines = [json.dumps(RECORDS[0]), '{"text": "cut', *map(json.dumps, RECORDS[1:])]
    examples = read_examples(write("a.jsonl", "\n".join(lines)))
    assert examples.notices == ("Left out 1 row that could not be read as JSON: line 2.",)


def test_json_lines_may_follow_many_blank_lines(write):
    assert same_rows(write("a.jsonl", "\n" * 300 + "\n".join(map(json.dumps, RECORDS))))


def test_broken_json_names_its_line(write):
    with pytest.raises(DataError, match="not valid JSON at line 3"):
        read_examples(write("a.json", '[\n{"text": "a"},\n{"text" "b"}\n]'))


def test_half_an_emoji_can_be_encoded(write):
    assert read_examples(write("a.jsonl", '{"text": "cut \\ud83d"}'))[0].text == "cut \ufffd"


def test_pandas_and_what_it_writes(tmp_path):
    import pandas

    frame = pandas.DataFrame(RECORDS)
    assert same_rows(frame)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx")
    frame.to_csv(tmp_path / "a.csv.gz")
    frame.to_csv(tmp_path / "a.csv.zip")
    for orient in ("columns", "records", "index", "split", "table"):
        frame.to_json(tmp_path / f"{orient}.json", orient=orient)
    assert [path.name for path in tmp_path.iterdir() if not same_rows(path)] == []


def test_a_gap_in_a_frame_keeps_whole_labels_whole():
    import pandas

    examples = read_examples(pandas.DataFrame({"text": list("abc"), "label": [1, None, 0]}))
    assert examples.labels == ("0", "1")
    assert examples.notices == ("Left out 1 row with no label: row 1.",)


def test_datasets_objects_and_their_class_names(tmp_path):
    from datasets import ClassLabel, Dataset, DatasetDict, Sequence

    data = Dataset.from_dict({"sentence": ["a", "b", "c"], "label": [1, 0, -1]})
    data = data.cast_column("label", ClassLabel(names=["no", "yes"]))
    data.to_parquet(tmp_path / "a.parquet")
    for source in (data, tmp_path / "a.parquet"):
        assert [row.label for row in read_examples(source)] == ["yes", "no"]
    splits = DatasetDict(train=data, validation=data.select([1]))
    assert [row.text for row in read_examples(splits, split="dev")] == ["b"]
    tagged = Dataset.from_dict({"tokens": [["In", "Oslo"]], "ner_tags": [[0, 1]]})
    tagged = tagged.cast_column("ner_tags", Sequence(ClassLabel(names=["O", "B-LOC"])))
    assert read_examples(tagged)[0].tags == ("O", "B-LOC")


def test_a_workbook_with_a_cover_sheet_a_title_and_padded_numbers(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["Notes on the survey"])
    sheet = book.create_sheet("Answers")
    for row in [["Survey"], [], [None, "Text", "Label"], [None, RECORDS[0]["text"], 7]]:
        sheet.append(row)
    sheet["C4"].number_format = "000"
    sheet.append([None, "NA", 1])
    sheet.append([None, "Two\nlines", 1.0])
    book.save(tmp_path / "a.xlsx")
    assert same_rows(tmp_path / "a.xlsx")
    assert "Left out 1 row above the header: row 1." in read_examples(tmp_path / "a.xlsx").notices
    with pytest.raises(DataError, match="“Sheet” and “Answers”"):
        read_examples(tmp_path / "a.xlsx", sheet="other")


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.zip", "a.tar.gz"])
def test_a_damaged_file_says_so(write, name):
    with pytest.raises(DataError, match="damaged"):
        read_examples(write(name, b"not what the name says"))


def test_a_workbook_damaged_anywhere_is_read_or_refused(tmp_path, write):
    import pandas

    pandas.DataFrame(RECORDS).to_excel(tmp_path / "a.xlsx")
    whole = (tmp_path / "a.xlsx").read_bytes()
    for place in range(0, len(whole), 17):
        with suppress(DataError):
            assert same_rows(write("b.xlsx", whole[:place] + b"!" + whole[place + 1 :]))


def test_pickles_are_never_read(write):
    with pytest.raises(DataError, match="format that is not read"):
        read_examples(write("a.pkl", b"\x80\x04."))


def test_a_folder_for_each_class(write, tmp_path):
    for name in ["train/good/1.txt", "train/bad/1.txt", "test/good/2.txt", "test/bad/2.txt"]:
        write(f"set/{name}", f"The café owner’s {name}\r\n", "cp1252")
    for name in ["train/.DS_Store", "train/good/photo.png", "train/good/empty.txt", "README.md"]:
        write(f"set/{name}", b"")
    train = read_examples(tmp_path / "set")
    assert [(row.text, row.label) for row in train] == [
        ("The café owner’s train/bad/1.txt", "bad"),
        ("The café owner’s train/good/1.txt", "good"),
    ]
    assert (train.name, set(train.splits)) == ("set::train", {"train", "test"})
    assert {row.place for row in train.left_out} == {"“photo.png”", "“good/empty.txt”"}
    assert read_examples(tmp_path / "set", split="test")[0].text.endswith("test/bad/2.txt")


def test_splits_in_file_names_and_in_a_column(write, tmp_path):
    write("set/reviews_train.csv", "text,label\na,x\n")
    write("set/reviews_valid.csv", "text,label\nb,x\n")
    assert read_examples(f"{tmp_path / 'set'}::dev")[0].text == "b"
    path = write("one.csv", "text,label,split\na,x,train\nb,x,Test\n")
    assert [row.text for row in read_examples(path, split="test")] == ["b"]
    assert len(read_examples(path)) == 2
    with pytest.raises(DataError, match="no split “dev”; it has train and test"):
        read_examples(path, split="dev")


def test_several_files_are_joined_and_places_name_the_file(write, tmp_path):
    write("set/a.csv", "text,label\na,x\n")
    write("set/b.csv", "Label,Text\ny,b\n,c\n")
    examples = read_examples(tmp_path / "set")
    assert [row.label for row in examples] == ["x", "y"]
    assert examples.notices == ("Left out 1 row with no label: b.csv line 3.",)


def test_fasttext_lines(write):
    examples = read_examples(write("a.txt", "__label__hot the sun\n__label__cold the sea\n"))
    assert (examples[1].text, examples[1].label) == ("the sea", "cold")


@pytest.mark.parametrize("labels", [("0", "1"), ("1", "2"), ("A", "b"), ("up", "out")])
def test_the_right_choice_by_number_letter_or_text(write, labels):
    text = "question,option 1,option 2,answer\nWhere?,up,down,{}\nAnd now?,in,out,{}\n"
    examples = read_examples(write("a.csv", text.format(*labels)))
    assert [row.choices[row.choice] for row in examples] == ["up", "out"]
    assert (examples.task, examples[0].label) == ("choice", labels[0])


def test_a_label_that_is_no_choice_is_reported():
    rows = [{"text": "t", "endings": ["a a", "b b"], "label": label} for label in (0, 5)]
    assert read_examples(rows).left_out[0].reason == "whose label is none of the choices"


def test_squad(write):
    def question(text, *answers):
        listed = [{"text": answer, "answer_start": start} for answer, start in answers]
        return {"question": text, "answers": listed, "is_impossible": not answers}

    qas = [
        question("What leaves at six?", ("ferry", 35), ("last ferry", 29)),
        question("Who steers?"),
        question("When?", ("dawn", 3)),
    ]
    article = {"title": "Ferry", "paragraphs": [{"context": PASSAGE, "qas": qas}]}
    answered, impossible = examples = read_examples(
        write("a.json", json.dumps({"data": [article]}))
    )
    assert (answered.pair, answered.label, answered.group) == (PASSAGE, "ferry", "Ferry")
    assert answered.spans == ((35, 40), (30, 40))
    assert (impossible.answers, impossible.label) == ((), None)
    assert examples.notices == ("Left out 1 row whose answer is not in the passage: record 3.",)


def test_questions_as_the_hub_has_them():
    answers = {"text": ["ferry"], "answer_start": [37]}
    (row,) = read_examples([{"question": "What?", "context": "  " + PASSAGE, "answers": answers}])
    assert row.spans == ((35, 40),)


@pytest.mark.parametrize("gap", [" ", "\t"])
@pytest.mark.parametrize("name", ["a.conll", "train.txt"])
def test_conll_columns(write, name, gap):
    text = '-DOCSTART- -X- O\n\n#go NN O\n" PUNCT O\n\n\nOslo NNP B-LOC\n\nlost\nword NN O'
    path = write(name, text.replace(" ", gap))
    examples = read_examples(path)
    assert [(row.words, row.tags) for row in examples] == [
        (("#go", '"'), ("O", "O")),
        (("Oslo",), ("B-LOC",)),
    ]
    assert [row.place for row in examples.left_out] == [9]
    assert read_examples(path, label=2).labels == ("NN", "NNP", "PUNCT")


def test_conllu_keeps_the_tree_and_skips_ranges(write):
    lines = [
        "1-2 Don't _ _ _ _ _ _ _ _",
        "1 Do do AUX VB _ 3 aux _ _",
        "2 n't not PART RB _ 3 advmod _ _",
        "3 go go VERB VB _ 0 root _ _",
        "3.1 go go VERB VB _ _ _ _ _",
    ]
    path = write("a.conllu", "# text = Don't go\n" + "\n".join(lines).replace(" ", "\t"))
    (row,) = read_examples(path)
    assert (row.text, row.words, row.heads) == ("Don't go", ("Do", "n't", "go"), (3, 3, 0))
    assert (row.tags, row.relations) == (("AUX", "PART", "VERB"), ("aux", "advmod", "root"))
    assert read_examples(path, label="xpos")[0].tags == ("VB", "RB", "VB")


def test_roles_give_a_row_for_each_predicate(write):
    lines = [
        "1 We we PRON _ _ 2 nsubj _ _ _ ARG0 ARG0",
        "2 like like VERB _ _ 0 root _ _ like.01 V _",
        "3 rowing row VERB _ _ 2 xcomp _ _ row.01 ARG1 V",
    ]
    examples = read_examples(write("a.conllu", "\n".join(lines).replace(" ", "\t")))
    assert [(row.predicate, row.tags) for row in examples] == [
        (1, ("ARG0", "V", "ARG1")),
        (2, ("ARG0", "O", "V")),
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.csv", "no file, folder or data set"),
        ("folder/missing.csv", "no file, folder or data set"),
        ("demo-sentimnet", "similar names are demo-sentiment"),
        ("x" * 5000, "no file"),
        ("a\0b", "no file"),
        ("", "no file"),
        ("demo-sentiment::colour=red", "no choice “colour”"),
        ("demo-sentiment::task=guess", "cannot be “guess”"),
        ("demo-corpus", "is a corpus"),
        (7, "not a source"),
        ([], "no usable rows"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_sources_that_are_not_there(source, message):
    with pytest.raises(DataError, match=message):
        read_examples(source)


PIECES = ["text", "label", "a b.", "1", "0,5", "O", "B-X", "choices", *',;\t\n\n" [{}]:#é\0']
FIELDS = st.from_regex(
    "text|label|data|paragraphs|qas|context|question|answers|choices", fullmatch=True
)
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1.5, "", "a", "a b"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=4),
)


@pytest.mark.parametrize("suffix", [".csv", ".json", ".conll", ".txt"])
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | VALUES.map(json.dumps))
def test_any_file_gives_rows_or_a_clear_error(tmp_path_factory, suffix, text):
    path = tmp_path_factory.getbasetemp() / f"anything{suffix}"
    path.write_bytes(text.encode())
    with suppress(DataError):
        assert all(row["text"] for row in json.loads(json.dumps(preview(path)))["rows"])


def test_the_built_in_sets_need_only_the_standard_library_and_numpy():
    script = (
        "import sys; from lab.data import search, token_cache, preview;"
        "import lab.data.formats.vectors;"
        "preview.preview('demo-sentiment'); preview.preview('demo-corpus'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = {"torch", "pandas", "pyarrow", "openpyxl", "huggingface_hub"}
    assert not heavy.intersection(loaded)
