import json
import os
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "apps", "data"]


def run(*arguments, **environment):
    command = [*COMMAND, *map(str, arguments)]
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"} | environment
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)


@pytest.fixture
def reviews(tmp_path):
    path = tmp_path / "reviews.csv"
    path.write_text("Review;Topic;Stars\ncafé \x1b[31mred;food;007\n;food;1\nNA;rooms;1\n", "utf-8")
    return path


def test_json_is_one_row_a_line_with_notices_apart(reviews):
    result = run("show", reviews, "--json", "--label", "stars")
    assert list(map(json.loads, result.stdout.splitlines())) == [
        {"text": "café \x1b[31mred", "label": "007"},
        {"text": "NA", "label": "1"},
    ]
    assert result.stderr == "Left out 1 row with no text: line 3.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_the_preview_has_rows_balance_and_lengths(reviews, encoding):
    output = run("show", f"{reviews}::label=topic", PYTHONIOENCODING=encoding).stdout
    for part in ["classification, 2 rows", "[rooms] NA", "50.0%", "words: 1 to 2", "line 3"]:
        assert part in output
    assert "\x1b" not in output


def test_an_ambiguous_file_is_one_line_of_advice(reviews):
    result = run("show", reviews)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "“Topic” and “Stars”" in result.stderr


@pytest.mark.parametrize("name", ["demo-corpus", "demo-tagging", "demo-endings", "demo-similarity"])
def test_every_kind_can_be_shown(name):
    assert run("show", name).stdout.startswith(f"{name}: ")
    assert {"text", "label"} <= json.loads(run("show", name, "--json").stdout.split("\n")[0]).keys()


def test_the_list_says_what_needs_no_network():
    lines = {line.split()[0]: line for line in run("list").stdout.splitlines()}
    assert "built in" in lines["demo-sentiment"]
    assert "not here" in lines["yelp-full"]


def test_a_reader_that_stops_early_is_no_error():
    command = [*COMMAND, "show", "demo-corpus", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0


@pytest.mark.parametrize("choice", ["--label=lacking", "--split=lacking"])
def test_no_escape_character_reaches_the_terminal_in_an_error(tmp_path, choice):
    rows = "text,\x1b[2Jlabel,split\n" + "a fine day,good,\x1b[31mred\n" * 3
    (tmp_path / "a.csv").write_text(rows)
    said = run("show", tmp_path / "a.csv", choice).stderr
    assert "\x1b" not in said and "\ufffd[" in said


def test_columns_are_joined_and_labels_dropped_and_merged(tmp_path):
    path = tmp_path / "news.csv"
    path.write_text("Title,Body,Topic\nA,b c,x\nD,e f,?\nG,h i,y\n", "utf-8")
    choices = ["--text", "Title", "--join", "Body", "--drop", "?", "--merge", "y", "x"]
    result = run("show", path, "--json", *choices)
    assert list(map(json.loads, result.stdout.splitlines())) == [
        {"text": "A b c", "label": "x"},
        {"text": "G h i", "label": "x"},
    ]
    assert "to drop it, add ::drop=? to the source" in run("show", path).stdout
