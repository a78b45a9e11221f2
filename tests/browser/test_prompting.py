import csv
import math
import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import lab
from lab.tasks.generation import Decoding, generate
from lab.tasks.prompts import few_shot_task
from lab.tasks.scoring import score
from tests import hosts

SMALL = "distilbert/distilgpt2"
HOSTILE = "</script><img src=x> 한국어 😀"


@pytest.fixture
def small(published):
    return published(SMALL)


def press(view, name):
    view.get_by_role("button", name=name, exact=True).click()
    return hosts.settle(view)


def enter(view, name, text, state="ready"):
    box = view.get_by_role("textbox", name=name, exact=True)
    box.fill(text)
    box.press("Enter")
    hosts.settle(view, state)


def saved_rows(view):
    with hosts.saved(view, "Numbers (CSV)").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_each_screen_opens_finished_and_is_saved(open_app, page, tmp_path, published):
    published("gpt2")
    view = open_app("prompting")
    for tab, word in [
        ("Probability", "conductor"),
        ("Generate", "lecture"),
        ("Few-shot", "chance"),
    ]:
        press(view, tab)
        expect(view.locator(".picture:visible")).to_contain_text(word)
        assert page.evaluate("document.documentElement.scrollHeight") == 720
        assert word in "".join(ElementTree.parse(hosts.saved(view, "SVG")).getroot().itertext())
        assert len(saved_rows(view)) > 10

    file = tmp_path / "saved.html"
    file.write_bytes(hosts.saved(view, "HTML").read_bytes())
    page.goto(file.as_uri())
    hosts.settle(view)
    expect(view.get_by_role("button", name="Run", exact=True)).to_be_disabled()
    expect(view.locator(".curve .lab-legend text")).to_contain_text(
        ["GPT-2", "SmolLM2-135M", "chance"]
    )
    hosts.explored(view.locator(".curve"))
    assert view.locator(".curve .nsewdrag").bounding_box()["width"] > 300
    press(view, "0")
    expect(view.locator(".exact .example")).to_have_count(0)
    press(view, "8")
    expect(view.locator(".exact .example")).to_have_count(8)
    press(view, "Probability")
    press(view, "▶ Play")
    expect(view.locator(".chip.unread").first).to_be_visible()
    expect(view.locator(".product .factor")).to_have_count(3)


def test_a_sentence_is_scored_and_a_prompt_is_continued(open_app, small):
    view = open_app("prompting", model=SMALL, tokens=6, method="greedy", given="")
    enter(view, "Sentence S₁", "The cat sat on the mat.")
    expected = score(small, "The cat sat on the mat.")
    expect(view.locator(".total")).to_contain_text(f"perplexity {expected.perplexity:,.0f}")
    assert math.prod(float(row["probability"]) for row in saved_rows(view)) == pytest.approx(
        math.exp(expected.log_probability), rel=1e-3, abs=0
    )
    view.get_by_role("group", name="Tokens: use").press("ArrowRight")
    best = expected.tokens[2].candidates[0].text
    expect(view.locator(".probability .bar .word").first).to_have_text(best.strip())
    view.locator(".probability .bar").first.click()
    expect(view.get_by_label("Sentence S₁")).to_have_value(f"The cat{best}")
    enter(view, "Sentence S₁", "", "error")
    expect(view.locator(".chip b").first).to_have_text("The")
    enter(view, "Sentence S₁", HOSTILE)
    expect(view.locator(".chips")).to_contain_text("img")

    press(view, "Generate")
    enter(view, "Prompt", HOSTILE)
    expect(view.locator(".written .prompt")).to_have_text(HOSTILE)
    expect(view.locator("img")).to_have_count(0)
    enter(view, "Prompt", "The cat")
    press(view, "Beam")
    *_, last = generate(small, "The cat", Decoding("beam", tokens=6))
    assert view.locator(".written").text_content().replace("↵", "") == f"The cat{last.text}"
    expect(view.locator(".lattice .node.taken")).to_have_count(6)

    view.get_by_role("slider", name="Tokens").fill("200")
    expect(view.locator(".written .token").nth(8)).to_be_attached()
    press(view, "Stop")
    expect(view.locator(".story .lab-aside")).to_contain_text("stopped")
    assert 8 < view.locator(".written .token").count() < 200


@pytest.mark.slow
def test_pasted_pairs_get_a_curve_and_the_exact_prompt(open_app, small):
    sizes = {"items": 3, "draws": 2, "most_shots": 2, "tokens": 1}
    view = open_app("prompting", model=SMALL, compare="", tab="few-shot", **sizes)
    pairs = [(word, f"{word}s") for word in ["cat", "dog", "<b>", "car", "tree", "hat", "pen"]]
    view.get_by_role("button", name="Data:").click()
    view.get_by_role("button", name="Paste").click()
    view.get_by_label("Pasted text").fill("\n".join(map("\t".join, [("text", "label"), *pairs])))
    assert view.get_by_label("Pasted text").bounding_box()["height"] > 200
    press(view, "Use this")
    enter(view, "Description", "Plurals:")
    enter(view, "Format", r"One {text}\nTwo {answer}")
    task = few_shot_task(lab.read_examples(pairs), "Plurals:", "One {text}\nTwo {answer}", items=3)
    assert view.locator(".exact").text_content() == task.prompt(task.items[0], 2).rstrip(" ")

    press(view, "Run")
    expect(view.get_by_role("button", name="Measured")).to_be_disabled()
    expect(view.locator(".lab-notice")).to_contain_text("with no examples")
    rows = saved_rows(view)
    assert len(rows) == 5 * 3
    right = sum(row["right"] == "1" for row in rows if (row["k"], row["draw"]) == ("2", "1"))
    expect(view.locator(".item.head")).to_contain_text(f"{right} of 3")
    expect(view.locator(".item .right")).to_have_count(right)
    points = hosts.explored(view.locator(".curve")).locator(".point")
    expect(points).to_have_count(3 + 5)  # the means, and each trial

    view.get_by_role("combobox", name="Task").select_option("cloze")
    view.get_by_label("Largest k").select_option("64")
    expect(view.locator(".lab-notice")).to_have_text(re.compile(r"1,024: \d+ examples fit\."))
    view.get_by_label("Model", exact=True).select_option(hosts.TINY)
    hosts.settle(view)
    expect(view.locator(".problem")).to_contain_text("both directions")


@pytest.mark.slow
def test_it_works_in_a_notebook(run_in_jupyterlab, page, small):
    page.set_viewport_size({"width": 1080, "height": 1000})
    view = run_in_jupyterlab(f"import widgets\nwidgets.Prompting({SMALL!r}, 'They play chess.')")
    hosts.settle(view)
    expect(view.locator(".chip b")).to_have_text(["They", "play", "chess", ".", "…"])
    for tab in ["Generate", "Few-shot", "Probability"]:
        press(view, tab)
        assert view.evaluate("view => view.scrollWidth <= view.clientWidth")


@pytest.mark.slow
def test_with_no_network_and_no_cache_every_screen_works_on_the_mini(page, tmp_path):
    with hosts.apps_server(HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path)) as home:
        page.goto(hosts.app_address(home, "prompting"))
        view = hosts.settle(page.locator(".lab-view"))
        expect(view.locator(".lab-download")).to_have_text("Offline, without GPT-2")
        view.get_by_label("Sentence S₁").fill("He opened the door.")
        view.get_by_label("Sentence S₁").press("Enter")
        view.get_by_role("button", name="Use gpt-mini for now").click()
        expect(view.locator(".picture:visible")).to_contain_text("door", timeout=90_000)
        press(hosts.settle(view), "Few-shot")
        press(view, "Run")
        expect(hosts.settle(view).get_by_role("button", name="Measured").first).to_be_visible()
