import csv
import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import lab
from lab.tasks.masked_words import fill_blanks, guess_masked, next_sentence
from tests.hosts import TINY, saved, settle

SMALL = {"model": TINY, "compare": "distilbert/distilgpt2"}
TEXT = "We ate strawberries and ice cream at the railway station in New York."
SCREENS = ["Input", "Vocabulary", "Masking", "Strategies", "Blanks", "Seeing itself"]
SCREENS += ["Next sentence"]


def press(view, name):
    view.get_by_role("button", name=name, exact=True).first.click()
    settle(view)


def type_in(view, label, text, state="ready"):
    view.get_by_label(label, exact=True).fill(text)
    view.get_by_label(label, exact=True).press("Enter")
    settle(view, state)


def slide(view, label, value):
    view.get_by_role("slider", name=label, exact=True).fill(value)
    settle(view)


def fates(host):
    names = ["mask", "random", "kept"]
    classes = host.locator(".token").evaluate_all("all => all.map(t => [...t.classList])")
    return [next((name for name in names if name in own), "untouched") for own in classes]


def test_drawing_masks_and_comparing_strategies(open_app, tiny):
    view = open_app("masking", **SMALL, passage=TEXT, seed=1)
    slide(view, "Rate", "0.4")
    press(view, "New draw")
    masked = lab.mask(tiny, TEXT, rate=0.4, seed=2)
    assert fates(view) == masked.fates
    losses = [float(text) for text in view.locator(".measure b").all_text_contents()]
    assert losses == pytest.approx([each.loss for each in guess_masked(tiny, masked)], abs=0.011)

    slide(view, "random", "1")  # the [MASK] share has to give way
    assert set(fates(view)) == {"untouched", "random"}
    expect(view.locator(".share-panel")).to_contain_text("100.0% random")
    type_in(view, "Text", " ", "error")
    assert "random" in fates(view)

    type_in(view, "Text", TEXT)
    press(view, "Strategies")
    for strategy in ["token", "word", "span", "pmi"]:
        expected = lab.mask(tiny, TEXT, strategy, 0.4, 2, shares=(0, 1, 0)).fates
        assert fates(view.locator(f"[data-strategy={strategy}]")) == expected
    assert "cream" in view.locator(".match").all_text_contents()
    press(view, "Compare losses")
    assert view.locator(".loss b").count() == 4
    slide(view, "Rate", "0.2")
    assert view.locator(".loss b").count() == 0


@pytest.mark.slow
def test_blanks_paths_and_next_sentence(open_app, tiny):
    view = open_app("masking", **SMALL, tab="blanks", sentence=TEXT, blanks=[])
    press(view, "cream")
    layers = fill_blanks(tiny, TEXT, [5])[0].layers
    best = view.locator(".reader.masked li span").first
    assert best.text_content() == layers[-1].top[0][0]
    assert view.locator(".reader.causal .context").text_content().endswith("and ice ?")
    press(view, "Layer 0")
    assert best.text_content() == layers[0].top[0][0]
    press(view, "cream")
    assert view.locator(".reader li").count() == 0
    type_in(view, "Text", "</script><img src=x> 김치 😀 is [MASK].")
    assert view.locator(".opened").text_content() == "[MASK]" and not view.locator("img").count()
    type_in(view, "Text", "The capital of France is ___")
    assert view.locator(".opened").text_content() == "___"
    expect(view.locator(".lab-notice")).to_contain_text("Add a full stop")

    press(view, "Seeing itself")
    type_in(view, "Text", "The cat ate my fish.")
    leaks = [view.locator(".path").nth(index).locator(".leak").count() for index in range(3)]
    cells = [view.locator(".path").nth(index).locator(".allowed").count() for index in range(3)]
    assert (leaks, cells) == ([0, 12, 0], [36, 57, 64])
    press(view, "1 layer")
    assert view.locator(".leak").count() == 0

    press(view, "Next sentence")
    type_in(view, "Sentence A", "It rained.")
    type_in(view, "Sentence B", "Jupiter has moons.")
    shown = float(view.locator(".answer b").first.text_content().strip("<>%")) / 100
    expected = next_sentence(tiny, "It rained.", "Jupiter has moons.").probability
    assert shown == pytest.approx(expected, abs=0.006)
    expect(view.locator(".lab-notice")).to_contain_text("the model has missed it")


@pytest.mark.slow
def test_a_typed_text_goes_to_the_screens_that_have_none_of_their_own(open_app):
    view = open_app("masking", **SMALL, phrase="Keep this one.")
    for text in ["We sang.", TEXT]:
        type_in(view, "Text", text)
    type_in(view, "Text", " ", "error")
    for screen, text in [("Vocabulary", TEXT), ("Seeing itself", "Keep this one.")]:
        press(view, screen)
        expect(view.get_by_label("Text", exact=True)).to_have_value(text)
    press(view, "Next sentence")
    expect(view.get_by_label("Sentence A")).to_have_value(TEXT)
    expect(view.get_by_label("Sentence B")).to_have_value("")


@pytest.mark.slow
def test_no_typed_text_is_replaced_from_another_screen(open_app, page):
    view = open_app("masking", **SMALL)
    typed = [
        ("Masking", "Text", "We sang."),
        ("Input", "Sentence A", "It rained."),
        ("Input", "Sentence B", "We ran."),
        ("Next sentence", "Sentence A", "She knocked."),
        ("Next sentence", "Sentence B", "He opened."),
        ("Blanks", "Text", "They left."),
    ]
    for screen, label, text in typed:
        press(view, screen)
        type_in(view, label, text)
    page.wait_for_url(re.compile("They"))
    page.reload()
    for screen, label, text in [*typed, ("Seeing itself", "Text", "They left.")]:
        press(settle(view), screen)
        expect(view.get_by_label(label, exact=True)).to_have_value(text)
    press(view, "Next sentence")
    press(view, "Swap")
    expect(view.locator(".others .yours td[title]")).to_have_text(["He opened.", "She knocked."])


@pytest.mark.slow
def test_pieces_merges_and_the_saved_page(open_app, page, tiny, tmp_path):
    view = open_app("masking", **SMALL, tab="input", first="Strawberries", second="")
    assert view.locator(".cuts .masked .chip").all_text_contents() == [
        "[CLS]101",
        "straw13137",
        "##berries20968",
        "[SEP]102",
    ]
    press(view, "Straw")
    shown = view.locator(".numbers .input span").all_text_contents()
    expected = tiny.read("Strawberries").states[0, 1, :3]
    assert [float(each.replace("−", "-")) for each in shown] == pytest.approx(expected, abs=1e-3)

    press(view, "Vocabulary")
    type_in(view, "Text", "the")
    file = tmp_path / "masking.html"
    file.write_bytes(saved(view, "Interactive page (HTML)").read_bytes())
    page.goto(file.as_uri())
    settle(view)
    expect(view.get_by_label("Text", exact=True)).to_be_disabled()
    pieces = view.locator(".cut.causal .chip")
    assert pieces.all_text_contents() == ["␣the"]
    slide(view, "Merges", "0")
    assert pieces.all_text_contents() == ["␣", "t", "h", "e"]
    press(view, "▶ Play")
    expect(pieces).to_have_text(["␣the"], timeout=30_000)


@pytest.mark.slow
def test_every_screen_fits_the_projector_and_can_be_saved(open_app, page):
    view = open_app("masking", **SMALL)
    for screen in SCREENS:
        press(view, screen)
        assert view.bounding_box() == {"x": 0, "y": 0, "width": 1280, "height": 720}
        with saved(view, "Numbers (CSV)").open(encoding="utf-8-sig") as stream:
            rows = list(csv.reader(stream))
        assert len(rows) > 5 and {len(row) for row in rows} == {len(rows[0])}
        words = "".join(ElementTree.parse(saved(view, "Picture (SVG)")).getroot().itertext())
        assert view.locator(".lab-body h2").first.text_content() in words
        assert saved(view, "Picture (PNG)").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_pasted_corpus_and_a_model_without_a_mask(open_app):
    view = open_app("masking", **SMALL, tab="strategies")
    press(view, "Corpus: demo-corpus")
    view.get_by_role("button", name="Paste").click()
    view.get_by_label("Pasted text").fill("He bought strawberries.\n" * 6)
    press(view, "Use this")
    assert "bought strawberries" in view.locator(".collocations li span").all_text_contents()
    view.get_by_label("Model", exact=True).select_option(SMALL["compare"])
    assert "not trained to fill a [MASK]" in settle(view).locator(".lab-body").text_content()


@pytest.mark.slow
def test_in_a_notebook(run_in_jupyterlab, tiny):
    view = settle(run_in_jupyterlab(f"import widgets; widgets.Masking({TINY!r}, {TEXT!r}, seed=4)"))
    press(view, "New draw")
    assert fates(view) == lab.mask(tiny, TEXT, seed=5).fates
