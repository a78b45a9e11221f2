import csv
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import widgets
from lab.analysis.ablation import Blank, without
from tests.hosts import TINY, saved, settle
from tests.treebanks import write_treebank
from widgets.frame.runners import InlineRunner

TEXT = "The chef washed the strawberries."


def press(view, name):
    view.get_by_role("button", name=name, exact=True).click()
    return settle(view)


def enter(view, label, text, state="ready"):
    view.get_by_label(label, exact=True).fill(text)
    view.get_by_label(label, exact=True).press("Enter")
    return settle(view, state)


def numbers(view):
    with saved(view, "Numbers (CSV)").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def weights(view):
    return [float(row["weight"]) for row in numbers(view)]


def saved_page(page, folder, *arguments, **settings):
    widgets.Attention(*arguments, **settings, runner=InlineRunner()).export(folder / "saved.html")
    page.goto((folder / "saved.html").as_uri())
    return settle(page.locator(".lab-view"))


def test_heads_are_drawn_found_filtered_and_compared(open_app, tiny):
    view = open_app("attention", model=TINY, text=TEXT)
    attention = tiny.read(TEXT).attention
    press(view, "Head 1-2").page.keyboard.press("ArrowDown")
    view.page.mouse.move(0, 0)
    expect(view.locator(".heads-tab .arcs-panel h2")).to_have_text("Head 2-2")
    drawn = view.locator(".heads-tab .link").evaluate_all("all => all.map(a => a.dataset.link)")
    assert set(drawn) == {
        f"{q}>{k}" for q, k in zip(*(attention[1, 1] >= 0.05).nonzero(), strict=True)
    }
    view.locator(".heads-tab .word", has_text="washed").hover()
    assert f"{attention[1, 1, 3].max():.0%}" in view.locator(".note").all_text_contents()

    view.get_by_label("Find heads").select_option("previous")
    previous = attention.diagonal(-1, 2, 3)[..., :-1].mean(-1)
    layer, head = divmod(previous.argmax(), 2)
    best = view.locator(".ranking button").first
    expect(best).to_have_text(f"{layer + 1}-{head + 1}{previous.max():.0%}")

    enter(view, "B", "We ate </script><img src=x>")
    for option in ("Words", "Hide special", "Causal mask"):
        view.get_by_label(option, exact=True).check()
        settle(view)
    assert view.locator(".heads-tab .masked").get_attribute("d")
    view.get_by_label("Show").select_option("BA")
    rows = numbers(view)
    assert [row["key"] for row in rows[:6]] == ["The", "chef", "washed", "the", "strawberries", "."]
    assert rows[0]["query"] == "We" and view.locator("img").count() == 0

    enter(press(view, "Compare"), "Other sentence", "안녕 😀 dog")
    expect(view.locator(".half").last.locator(".word")).to_have_text(["안녕", "😀", "dog"])
    assert "empty" in enter(view, "Sentence", " ", "error").locator(".lab-error").text_content()


@pytest.mark.slow
def test_a_query_and_a_block_open_and_heads_switch_off(open_app, tiny, tmp_path):
    view = open_app("attention", model=TINY, text=TEXT, tab="query", layer=1, head=1)
    press(view, "washed")
    assert weights(view) == pytest.approx(tiny.read(TEXT).attention[0, 0, 3], abs=1e-5)
    bars = view.locator(".keys .measure:not(.weight) i")
    widths = bars.evaluate_all("all => all.map(bar => parseFloat(bar.style.width))")
    assert list(np.argsort(widths)) == list(np.argsort(weights(view)))
    view.get_by_label("Causal mask").check()
    expect(view.get_by_text("−∞", exact=True)).to_have_count(5)
    expect(press(view, "Block").locator(".step")).to_have_count(8)

    press(press(press(view, "Switch off"), "chef"), "Head 2-1")
    expected = Blank(tiny, tiny.align(TEXT), 2).predict(without([(1, 0)]), count=6).guesses
    expect(view.locator(".after li > span[title]")).to_have_text([token for token, _ in expected])
    expect(press(view, "Try each head alone").get_by_text("the 2 most needed")).to_be_visible()
    expect(press(view, "Why heads").locator(".window .note")).to_have_text(["0", "−1"])

    press(view, "Syntax").get_by_role("button", name="Treebank").click()
    view.get_by_role("button", name="Upload").click()
    view.get_by_label("File to upload").set_input_files(write_treebank(tmp_path))
    expect(press(view, "Use this").locator(".lab-notice")).to_contain_text("of 8 det links")
    assert view.page.evaluate("document.documentElement.scrollHeight") <= 720


@pytest.mark.slow
def test_query_and_switch_off_open_on_the_head_and_words_just_found(open_app, tiny):
    view = open_app("attention", model=TINY, text=TEXT)
    view.get_by_label("From").select_option("washed")
    view.get_by_label("to", exact=True).select_option("chef")
    view.locator(".ranking button", has_text="1-2").click()
    assert weights(press(view, "Query")) == pytest.approx(
        tiny.read(TEXT).attention[0, 1, 3], abs=1e-5
    )
    expect(view.locator(".sought .token")).to_have_text("chef")

    expected = Blank(tiny, tiny.align(TEXT), 3).predict(without([(0, 1)]), count=6).guesses
    guesses = press(view, "Switch off").locator(".after li > span[title]")
    expect(guesses).to_have_text([token for token, _ in expected])
    for name in ("Head 2-1", "Heads", "Head 1-1", "Switch off"):  # the user's own switches stay
        view.get_by_role("button", name=name, exact=True).click()
    expect(settle(view).locator(".after h2")).to_have_text("With 2 heads off")


@pytest.mark.slow
def test_switch_off_shows_its_last_layer(page, published, tmp_path):
    view = saved_page(page, tmp_path, published("bert-base-uncased"), tab="off")
    expect(view.get_by_role("button", name="Head 12-12")).to_be_in_viewport(ratio=1)


@pytest.mark.slow
def test_a_saved_page_opens_any_head_and_draws_bertviz(page, tiny, tmp_path):
    text = "A <b> chef"
    view = saved_page(page, tmp_path, tiny, text, tab="bertviz")
    for name in ("Neuron view", "Model view", "Head view"):
        inside = press(view, name).frame_locator("iframe")
        inside.locator("svg line").first.wait_for(state="attached")
    expect(inside.locator("#left text")).to_have_text(tiny.align(text).labels)
    expect(view.locator(".bertviz canvas")).not_to_have_attribute("width", "1")
    inside.locator("#layer").select_option("0")
    page.wait_for_url(re.compile("%22layer%22%3A1"))
    expect(press(view, "Neuron view").frame_locator("iframe").locator("#layer")).to_have_value("0")

    attention = tiny.read(text).attention
    press(press(view, "Heads"), "Head 1-1")
    assert weights(view) == pytest.approx(attention[0, 0].flatten(), abs=1e-4)
    press(press(view, "Query"), "chef")
    assert weights(view) == pytest.approx(attention[0, 0, 5], abs=1e-5)
    for name in ("Block", "Switch off", "Why heads"):
        expect(press(view, name).locator(".guesses:visible").first).to_be_visible()
        assert saved(view, "Picture (SVG)").read_text().count("<text") > 30
    expect(view.get_by_label("Sentence", exact=True)).to_be_disabled()


def test_a_model_without_attention_is_explained_on_every_tab(page, tiny, tmp_path):
    view = saved_page(page, tmp_path, tiny.static())
    for tab in view.get_by_role("group", name="Screen").get_by_role("button").all():
        tab.click()
        expect(settle(view).locator(".message")).to_contain_text("no attention")


def test_unknown_words_two_heads_and_small_chances_are_told_apart(page, tiny, tmp_path):
    view = saved_page(page, tmp_path, tiny, "😀 " * 50 + TEXT)
    expect(view).to_contain_text("reads “😀” as its unknown token")
    assert view.locator(".heads-tab .arcs-panel .scroller").evaluate("box => box.scrollLeft") > 0
    titles = press(view, "Compare").locator(".half .arcs-panel h2").all_text_contents()
    assert [title[-3:] for title in titles] == ["2-2", "2-1"]
    assert "<1%" not in press(view, "Why heads").locator(".lab-notice").text_content()


@pytest.mark.slow
def test_many_heads_leaves_out_the_first_token_of_a_causal_model(page, tmp_path):
    view = saved_page(page, tmp_path, "distilbert/distilgpt2", TEXT, tab="mixing")
    links = view.locator(".intact .link").evaluate_all("all => all.map(a => a.dataset.link)")
    assert links and not any(link.endswith(">0") for link in links)


@pytest.mark.slow
def test_512_tokens_live_and_saved(open_app, page, tiny, tmp_path):
    text = "The chef washed the dishes. " * 85
    expected = tiny.read(text).attention[0, 1].flatten()

    def check(view):
        expect(press(view, "Head 1-2").locator(".heads-tab .word")).to_have_count(512)
        assert weights(view)[::97] == pytest.approx(expected[::97], abs=1e-4)

    check(open_app("attention", model=TINY, text=text))
    check(saved_page(page, tmp_path, tiny, text))


@pytest.mark.slow
def test_an_adapted_model_shows_its_heads_and_explains_the_rest(open_app):
    view = open_app("attention", model="distilbert/distilbert-base-uncased")
    expect(view.locator(".heads-tab .grid button")).to_have_count(6 * 14)
    expect(press(view, "Query").locator(".message")).to_contain_text("cannot be opened")


@pytest.mark.slow
def test_it_works_in_jupyterlab(run_in_jupyterlab):
    view = settle(run_in_jupyterlab(f"import widgets; widgets.Attention({TINY!r}, 'A cat sat.')"))
    expect(view.locator(".heads-tab .word")).to_have_count(6)
    expect(press(view, "BertViz").frame_locator("iframe").locator("#left text")).to_have_count(6)
