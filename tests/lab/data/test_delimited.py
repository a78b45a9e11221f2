import csv
import gzip
import io
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.data.examples import read_examples
from lab.data.labelled.columns import ColumnError
from lab.errors import DataError

ROWS = [
    ("A café with warm, crusty bread.", "good"),
    ("NA", "bad"),
    ("null", "007"),
    ('She said "never"; twice – it’s true.', "bad"),
    ("Two\nlines", "good"),
]


def as_csv(rows=ROWS, header=("text", "label"), **dialect):
    output = io.StringIO()
    csv.writer(output, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return output.getvalue()


def pairs(examples):
    return [(row.text, row.label) for row in examples]


SAVED = {
    "byte-order mark": as_csv().encode("utf-8-sig"),
    "UTF-16": as_csv(delimiter="\t").encode("utf-16"),
    "UTF-16 without a mark": as_csv().encode("utf-16-be"),
    "Windows-1252": as_csv().encode("cp1252"),
    "Mac Roman": as_csv().encode("mac_roman"),
    "CRLF": as_csv().replace("\n", "\r\n"),
    "CR": as_csv().replace("\n", "\r"),
    "semicolons": as_csv(delimiter=";"),
    "declared delimiter": "sep=;\n" + as_csv(delimiter=";"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "header case and spaces": as_csv(header=(" Text", "LABEL ")),
    "other usual names": as_csv(header=("Review text", "Sentiment")),
    "title": "Reviews, spring term\n\n" + as_csv(),
    "padded title": "Reviews;\n;\n" + as_csv(delimiter=";"),
    "empty rows": as_csv([(), *ROWS[:2], ("", ""), *ROWS[2:], ()]),
    "index column": as_csv([(n, *row) for n, row in enumerate(ROWS)], ("", "text", "label")),
    "R's row numbers": as_csv([(n, *row) for n, row in enumerate(ROWS, 1)]),
    "label first": as_csv([row[::-1] for row in ROWS], ("label", "text")),
    "no header": as_csv(ROWS[1:], ROWS[0]),
    "header again": as_csv(ROWS[:2]) + as_csv(ROWS[2:]),
    "gzip": gzip.compress(as_csv().encode()),
    "xz": lzma.compress(as_csv().encode()),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", ["reviews.csv", "reviews.TSV"])
def test_an_ordinary_file_gives_the_rows_of_a_clean_one(write, way, name):
    examples = read_examples(write(name, SAVED[way]))
    assert pairs(examples) == ROWS
    assert examples.fingerprint == read_examples(ROWS).fingerprint


def test_a_table_saved_as_txt_is_a_table(write):
    assert pairs(read_examples(write("export.txt", SAVED["UTF-16"]))) == ROWS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Это очень хороший фильм, и я советую его всем своим друзьям."),
        ("cp1254", "Film çok yavaştı, ama oyuncuları beğendim."),
        ("cp1250", "Ten příběh byl příliš dlouhý a trochu nudný."),
        ("cp1250", "A történet gyönyörű volt, de a szereplők unalmasak."),
        ("cp1257", "Šis filmas buvo labai įdomus ir gražus."),
        ("shift_jis", "この映画はとても面白かったので、友達にも勧めました。"),
    ],
)
def test_other_scripts_in_their_old_encodings(write, encoding, text):
    examples = read_examples(write("a.csv", as_csv([(text, "a")] * 4), encoding))
    assert examples[0].text == text
    assert "::encoding=" in examples.notices[0]


def test_a_control_character_in_plain_english_is_no_sign_of_a_code_page(write):
    path = write("a.csv", as_csv([("a plain row of words " * 40 + "\x08.", "a")]))
    assert read_examples(path).notices == ()


def test_an_encoding_can_be_named(write):
    path = write("a.csv", "text,label\nçok hoş,a\n", "cp1254")
    assert read_examples(f"{path}::encoding=cp1254")[0].text == "çok hoş"


def test_bytes_that_the_named_encoding_lacks_are_marked_and_reported(write):
    path = write("a.csv", "text,label\ndéjà vu,a\n".encode() + "café,b\n".encode("cp1252"))
    examples = read_examples(path, encoding="utf-8")
    assert pairs(examples) == [("déjà vu", "a"), ("caf\ufffd", "b")]
    assert "Bytes that are not utf-8" in examples.notices[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_accent_that_comes_late(write, encoding):
    rows = [("plain words " * 50 + "end", "a")] * 600 + [("The café’s crème was good.", "b")]
    assert pairs(read_examples(write("a.csv", as_csv(rows), encoding)))[-1] == rows[-1]


@pytest.mark.parametrize("layout", ["{0},{1}", "{1},{0}", "{2},{0},{1}", "{0};{3}", "{0}|{1}"])
@pytest.mark.parametrize(("opening", "closing"), [(20, 165), (0, 199), (7, 8), (7, 10)])
@pytest.mark.parametrize("filler", ["so", "so; so"])
def test_two_stray_quotes_join_no_rows(write, layout, opening, closing, filler):
    texts = [f"it was {filler if ';' not in layout else 'so'} {n} times" for n in range(200)]
    texts[opening], texts[closing] = f'"{texts[opening]}', f'{texts[closing]}"'
    lines = [layout.format(text, "ab"[n % 2], n, n % 7 / 2) for n, text in enumerate(texts)]
    header = layout.format("text", "label", "id", "score")
    examples = read_examples(write("a.csv", "\n".join([header, *lines])))
    assert [row.text for row in examples] == texts
    assert f"lines {opening + 2} and {closing + 2}" in examples.notices[0]


def test_letters_and_poems_in_quotes_stay_one_text(write):
    texts = ["Hello, you\nGoodbye", "Thanks, Ann\nYours, Ann\nBye", "roses fade,\n" * 12 + "end"]
    rows = [(text, "ab"[n % 2]) for n, text in enumerate([*texts, "short", "brief"] * 3)]
    assert pairs(read_examples(write("a.csv", as_csv(rows)))) == rows


@pytest.mark.parametrize(
    "texts",
    [
        ['"Never again', "fine", 'the end"', "more"],
        ['"Yes," he said', '"All of it."', 'a 5" disk'],
        ['"', "fine", '"'],
    ],
)
def test_stray_quotes_in_a_tsv_are_text(write, texts):
    path = write("a.tsv", "text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts))
    assert [row.text for row in read_examples(path)] == texts


def test_an_unclosed_quote_in_a_csv_swallows_nothing(write):
    path = write("a.csv", 'text,label\n"open,a\nnext,b\n"quoted, well",c\n')
    assert pairs(read_examples(path)) == [('"open', "a"), ("next", "b"), ("quoted, well", "c")]


def test_rows_left_out_are_reported_by_line(write):
    path = write("a.csv", 'text,label\n"a\nb",x\n,x\nno label,\n\nbare, comma,y\nalso none\nc,y\n')
    examples = read_examples(path)
    assert pairs(examples) == [("a\nb", "x"), ("c", "y")]
    assert examples.notices == (
        "Left out 1 row with no text: line 4.",
        "Left out 2 rows with no label: lines 5 and 8.",
        "Left out 1 row with more than 2 fields: line 7.",
    )
    assert [row.place for row in examples.left_out] == [4, 5, 7, 8]


def test_labels_that_differ_in_case_or_spaces_are_one(write):
    examples = read_examples(write("a.csv", "text,label\na,Good\nb,good\nc, good \nd,good\ne,bad"))
    assert examples.label_counts == {"bad": 1, "good": 4}
    assert "“Good”" in examples.notices[0]


@pytest.mark.parametrize(
    "scores", [("4,5", "0,25", "3"), ("4.5", "0.25", "3"), ("４.５", ",25", "3")]
)
def test_numeric_targets(write, scores):
    lines = [f"one {n};two {n};{score}\n" for n, score in enumerate(scores)]
    examples = read_examples(write("a.csv", "Sentence 1;Sentence 2;Score\n" + "".join(lines)))
    assert examples.task == "regression"
    assert [row.value for row in examples] == [4.5, 0.25, 3]
    assert (examples[0].label, examples[0].pair) == ("4.5", "two 0")


def test_a_comma_that_could_be_either_is_not_guessed(write):
    path = write("a.csv", "text;score\na;1,234\nb;2,500\n")
    with pytest.raises(DataError, match="::decimal=comma"):
        read_examples(path)
    assert read_examples(path, decimal="comma")[0].value == 1.234
    assert read_examples(path, decimal="point")[0].value == 1234


def test_a_total_and_a_word_among_numbers_are_left_out(write):
    examples = read_examples(write("a.csv", "text,score\na,1.5\nb,n/a\nc,2\nd,1\nTotal,4.5\n"))
    assert [row.place for row in examples.left_out] == [3, 6]


def test_whole_numbers_are_classes_unless_told(write):
    path = write("a.csv", "text,stars\na,10\nb,2\nc,1\n")
    assert read_examples(path).labels == ("1", "2", "10")
    assert read_examples(path, task="regression")[0].value == 10


@pytest.mark.parametrize(
    ("header", "role"),
    [("review,comment,label", "text"), ("review,topic,sentiment", "label"), ("p,q,r", "text")],
)
def test_ambiguous_columns_are_listed(write, header, role):
    path = write("a.csv", f"{header}\nwe liked it,it was fine,x\nit was slow,not for us,y\n")
    columns = tuple(header.split(","))
    with pytest.raises(ColumnError, match=f"::{role}=NAME") as caught:
        read_examples(path)
    assert (caught.value.columns, caught.value.role) == (columns, role)
    assert all(column in str(caught.value) for column in columns)
    chosen = read_examples(path, text=columns[1].upper(), label=3)
    assert pairs(chosen) == [("it was fine", "x"), ("not for us", "y")]
    assert read_examples(f"{path}::text=2::label={columns[2]}") == chosen


def test_two_columns_with_unknown_names_are_told_apart(write):
    examples = read_examples(write("a.csv", "Urteil;Meinung\ngut;sehr schön\nschlecht;zu laut\n"))
    assert pairs(examples) == [("sehr schön", "gut"), ("zu laut", "schlecht")]
    assert "The column “Meinung” was taken as the text." in examples.notices


def test_texts_without_labels(write):
    examples = read_examples(write("a.csv", "text\nyes, we did\nno, we did not\n"))
    assert (examples.task, examples[0].text, examples[0].label) == ("text", "yes, we did", None)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "is empty"),
        (b"text,label\n", "no usable rows"),
        (bytes(range(256)) * 4, "not a text file"),
        (gzip.compress(as_csv().encode())[:-20], "damaged"),
    ],
)
def test_unusable_files(write, contents, message):
    with pytest.raises(DataError, match=message):
        read_examples(write("a.csv", contents))


TEXTS = st.text("ab é,;\"'\n|\\", min_size=1, max_size=12).map(str.strip).filter(bool)


@given(st.lists(TEXTS, min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_whatever_csv_writes_is_read_back(tmp_path_factory, texts, delimiter):
    rows = [(text, f"class {n % 2}") for n, text in enumerate(texts)]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(as_csv(rows, delimiter=delimiter).encode())
    assert pairs(read_examples(path)) == rows


@pytest.mark.parametrize("count", [20, 200])
@pytest.mark.parametrize(
    "text",
    [
        "Nice café.",
        "José was kind.",
        "A naïve plot.",
        "Mr Müller left.",
        "It was 30° inside.",
        "It’s £5.",
    ],
)
def test_english_with_one_accent_as_excel_saves_it(write, count, text):
    rows = [(row.text, row.label) for row in read_examples("demo-sentiment")[:count]]
    assert read_examples(write("a.csv", as_csv([*rows, (text, "a")]), "cp1252"))[-1].text == text
