import gzip
import json
import re
import subprocess
import sys

import numpy as np
import pytest

import lab
import widgets
from lab.progress import silent
from tests.hosts import ROOT
from tests.treebanks import write_treebank
from widgets.attention import saved_details, treebank
from widgets.attention.settings import AttentionSettings
from widgets.frame import openings
from widgets.frame.packing import from_json
from widgets.frame.runners import InlineRunner

LONG = "The chef washed the dishes. " * 85  # 512 tokens


def attention(*arguments, **settings):
    return widgets.Attention(*arguments, **settings, runner=InlineRunner())


def detail(view, *question):
    return from_json(gzip.decompress(view._answers()["detail"](question, silent)))


def test_a_short_text_sends_every_head(tiny):
    side = attention(tiny, "A cat sat.", "It slept.").data["sides"][0]
    expected = tiny.read("A cat sat.", "It slept.").attention
    assert side["whole"]
    np.testing.assert_allclose(side["maps"][:, :2] / 65535, expected, atol=1e-5)
    np.testing.assert_allclose(side["maps"][:, 2] / 65535, expected.mean(axis=1), atol=1e-5)


def test_512_tokens_send_thumbnails_and_a_head_when_asked(tiny):
    view = attention(tiny, LONG)
    expected = tiny.read(LONG).attention
    assert view.data["sides"][0]["maps"].shape == (2, 4, 32, 32)
    np.testing.assert_allclose(detail(view, "map", 0, 1, 0) / 65535, expected[1, 0], atol=1e-5)
    np.testing.assert_allclose(detail(view, "link", 7, 2), expected[:, :, 7, 2], atol=1e-6)
    with pytest.raises(lab.LabError, match="up to 40 tokens"):
        detail(view, "bertviz", "head")


def test_version_1_settings_still_load(tiny):
    stored = json.loads((ROOT / "tests/fixtures/settings/attention-1.json").read_text())
    view = attention(tiny)
    view.update(**stored | {"model": tiny})
    assert view.settings.items() >= (stored | {"model": tiny.name}).items()
    first, second = view.data["sides"]
    assert [unit[0] for unit in first["units"]][:5] == ["She", "picked", "strawberries", ".", "He"]
    assert second["units"][0][0] == "They"
    assert not np.triu(first["maps"], 1).any()


@pytest.mark.parametrize("text", ["", "   ", "word " * 600])
def test_a_text_that_cannot_be_read_is_refused(tiny, text):
    with pytest.raises(lab.LabError, match=r"empty|at most 512"):
        attention(tiny, text)


def test_a_static_model_is_no_error(tiny, tmp_path):
    view = attention(tiny.static(), compare=tiny)
    assert view.data["sides"][0] is None and view.data["sides"][1]["heads"] == 2
    view.export(tmp_path / "static.html")


@pytest.mark.parametrize("name", ["head", "model", "neuron"])
def test_bertviz_gets_our_weights_and_labels_and_no_address_to_load(tiny, name):
    texts = "A <cat> sat.", "It slept."
    page = detail(attention(tiny, *texts), "bertviz", name)
    start = re.search(r'params = \{"attention": ', page).end()
    given = json.JSONDecoder().raw_decode(page, start)[0]
    everything = given["all"] if name == "neuron" else given[0]
    trace = tiny.read(*texts)
    assert everything["left_text"] == trace.labels
    np.testing.assert_allclose(everything["attn"], trace.attention, atol=1e-4)
    assert '"\\u003c", "cat"' in page and "<script src" not in page


def test_a_users_treebank_is_scored(tiny, tmp_path):
    view = attention(tiny, treebank=write_treebank(tmp_path))
    first = view.data["syntax"]["findings"][0]
    assert view.settings["tab"] == "syntax"
    assert (first["relation"], first["count"], first["accuracies"].shape) == ("det", 8, (2, 2))
    assert "published" not in first and attention(tiny).data["syntax"] is None


def test_the_manual_shows_the_recorded_table():
    assert treebank.recorded()["version"] == treebank.FORMAT_VERSION
    assert treebank.table(treebank.recorded()) in (ROOT / "docs/attention.md").read_text()


def test_the_opening_is_recorded_and_needs_no_torch():
    assert openings.recorded("attention", AttentionSettings())["sides"][0]["heads"] == 12
    code = "import sys, widgets; assert widgets.Attention().data and 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_a_saved_long_text_holds_both_heads_that_compare_shows_of_a_small_model():
    side = {"whole": False, "layers": 4, "heads": 4, "units": range(512), "tokens": range(512)}
    data = {"sides": [side], "models": [{"offers": ["attention"]}]}
    asked = saved_details.questions(AttentionSettings(), data)  # heads 8-11 and 8-10
    assert asked == [("map", 0, 3, 3), ("map", 0, 3, 2)]
