import ast

import nbformat
import pytest

import lab
from tests.hosts import ROOT
from widgets.lessons import bars, grid, source, table


@pytest.mark.parametrize(
    "asked",
    [
        ("lab.training.schedules.cosine",),
        ("lab.models.scalar_mix.ScalarMix.shares",),
        ("lab.tasks.masked_words.next_sentence", "batch ="),
        ("lab.models.blocks.SelfAttention.forward", "scores = queries", "softmax(dim"),
    ],
)
def test_an_excerpt_is_the_lines_that_it_names(asked):
    excerpt = source(*asked)
    shown = [line.strip() for line in excerpt.code.splitlines()]
    stored = (ROOT / excerpt.file).read_text(encoding="utf-8").splitlines()
    assert shown == [line.strip() for line in stored[excerpt.first_line - 1 :][: len(shown)]]
    assert all(
        marker in line for marker, line in zip(asked[1:], (shown[0], shown[-1]), strict=False)
    )


@pytest.mark.parametrize("name", ["lab.no_such.thing", "len"])
def test_source_that_has_gone_is_an_error(name):
    with pytest.raises(lab.LabError, match="no source"):
        source(name)


@pytest.mark.parametrize("markers", [("tangent",), ("def", "tangent")])
def test_a_line_that_has_gone_shows_the_whole_function(markers):
    assert source("lab.training.schedules.cosine", *markers) == source(
        "lab.training.schedules.cosine"
    )


def test_the_lessons_quote_lines_that_are_there():
    lessons = (nbformat.read(file, 4) for file in (ROOT / "notebooks").glob("*.ipynb"))
    cells = [
        cell.source for each in lessons for cell in each.cells if cell.source.startswith("source(")
    ]
    assert len(cells) > 10
    for cell in cells:
        name, *markers = (each.value for each in ast.parse(cell).body[0].value.args)
        lines = source(name, *markers).code.splitlines()
        ends = zip(markers, (lines[0], lines[-1]), strict=False)
        assert all(marker.strip() in line for marker, line in ends), cell


def test_a_table_writes_each_kind_of_number_readably():
    row = {"count": 109482240, "share": 0.5, "large": 12345.6, "huge": 3.1e23, "flag": True}
    assert repr(table([row])).endswith("109,482,240 | 0.500 | 12,346 | 3.10e+23 | True")


def test_bars_are_in_proportion():
    html = bars({"whole": 0.8, "half": 0.4, "none": 0})._repr_html_()
    assert all(f"width: {em}em" in html for em in ("22.00", "11.00", "0.00"))


def test_text_is_drawn_as_text():
    tag = "<img>"
    for figure in (table([{tag: tag}], tag), bars({tag: 0}, tag), grid([[0]], [tag], [tag], tag)):
        assert tag not in figure._repr_html_() and "&lt;img&gt;" in figure._repr_html_()


def test_zero_has_no_sign_and_an_empty_cell_no_text():
    assert repr(grid([[-1e-9, -0.5]], ["a"], ["b", "c"])).endswith("a | 0.00 | -0.50")
    assert "None" not in table([{"text": "Why?", "label": None}])._repr_html_()
