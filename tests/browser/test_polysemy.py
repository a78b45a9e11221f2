import csv
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from apps.cli import main
from lab.weights.shipped import shipped_names
from tests import hosts
from tests.hosts import TINY, settle

MARKUP = "=A play </script><img src=x onerror=alert(1)> 한국어 😀"


def positions(view):
    script = "dots => dots.map(dot => [+dot.getAttribute('cx'), +dot.getAttribute('cy')])"
    return [tuple(each) for each in view.locator(".use").evaluate_all(script)]


def words(view):
    return view.locator(".pill .word").all_text_contents()


def scrub(view, layer):
    view.get_by_label("Layer", exact=True).fill(str(layer))
    expect(view.locator(".sides")).to_have_attribute("data-layer", str(layer))


def type_in(view, sentence, state="ready"):
    view.get_by_label("Your sentence").fill(sentence)
    view.get_by_label("Your sentence").press("Enter")
    settle(view, state)


def check_browsing(view, count=120):
    """What works with no kernel: scrubbing, hovering and selecting."""
    scrub(view, 0)
    bottom = positions(view)
    scrub(view, 2)
    assert len(set(positions(view))) == count and positions(view) != bottom
    sentence, first_words = view.locator(".strip").text_content(), words(view)
    view.locator(".use").nth(30).hover(force=True)
    expect(view.locator(".lab-tip")).to_be_visible()
    previewed = view.locator(".strip").text_content()
    view.locator("h1").hover()
    expect(view.locator(".strip")).to_have_text(sentence)
    view.locator(".use").nth(30).click(force=True)
    view.locator("h1").hover()
    assert view.locator(".strip").text_content() == previewed != sentence
    assert len(words(view)) == 8 and words(view) != first_words
    expect(hosts.explored(view.locator(".curves")).locator(".trace")).to_have_count(2)


@pytest.mark.slow
def test_the_home_page_leads_to_the_opening_example(page, home, published):
    published("bert-base-uncased")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(home)
    page.get_by_role("link", name="Polysemy").click()
    view = page.locator(".lab-view.lab-polysemy")
    expect(view.locator(".use")).to_have_count(120, timeout=60_000)
    assert "drama" in words(view) and "on CPU" in view.locator(".lab-source").text_content()
    check_browsing(view)
    assert page.evaluate("document.documentElement.scrollHeight") == 720
    assert len([url for url in requests if "plotly" in url]) == 1


def test_typing_clicking_links_and_reset(open_app, page):
    view = open_app("polysemy", model=TINY)
    view.locator(".use").nth(30).hover(force=True)
    previewed = view.locator(".strip").text_content()
    for _ in range(2):  # new data for the same uses leaves a preview alone
        view.get_by_label("Centre").press("Space")
        expect(settle(view).locator(".strip")).to_have_text(previewed)
    view.locator("h1").hover()
    expect(view.locator(".strip")).not_to_have_text(previewed)

    before = positions(view)
    type_in(view, "The play closed after a zebra escaped.")
    assert positions(view)[:120] == before and len(positions(view)) == 121
    expect(view.locator(".strip [aria-pressed=true]")).to_have_text("play")

    view.locator(".strip").get_by_role("button", name="zebra").click()
    settle(view)
    assert len(positions(view)) == 1 and len(words(view)) == 8

    type_in(view, "I am a big fan of jazz.")
    expect(view.locator(".lab-notice")).to_contain_text("“zebra” is not in this sentence")
    view.locator(".strip").get_by_role("button", name="fan").click()
    view.get_by_label("Beside", exact=True).select_option(f"static:{TINY}")
    settle(view)
    scrub(view, 1)
    assert len(set(positions(view.locator(".side").nth(1)))) == 1
    shown = words(view)

    page.wait_for_function("decodeURIComponent(location.hash).includes('\"layer\":1')")
    page.reload()
    assert words(settle(view)) == shown and len(shown) == 16
    expect(view.locator(".strip")).to_have_text("I am a big fan of jazz.")
    view.get_by_role("button", name="Reset").click()
    expect(view.get_by_label("Word", exact=True)).to_have_value("play")
    expect(view.locator(".use:visible")).to_have_count(120, timeout=60_000)


@pytest.mark.slow
def test_the_screen_the_link_and_the_saved_page_select_one_sentence(open_app, page, tmp_path):
    view = open_app("polysemy", model=TINY)
    strip = view.locator(".strip")
    view.locator(".legend button").nth(1).click()
    chosen = strip.text_content()
    page.wait_for_timeout(1000)  # a selection reaches Python after a pause
    type_in(view, "play " * 600, "error")
    expect(strip).to_have_text(chosen)

    view.get_by_label("Word", exact=True).select_option("fan")
    shown = settle(view).locator(".strip").text_content()
    file = shutil.copy(hosts.saved(view, "HTML"), tmp_path / "saved.html")
    page.reload()
    assert settle(view).locator(".strip").text_content() == shown
    page.goto(file.as_uri())
    assert settle(view).locator(".strip").text_content() == shown


@pytest.mark.slow
@pytest.mark.parametrize("key", ["Enter", "Tab"])
def test_another_word_is_chosen_once_and_waits_for_its_sentences(open_app, key):
    view = open_app("polysemy", model=TINY)
    menu = view.get_by_label("Word", exact=True)
    for typed, leaving, chosen in [("zebra", "Escape", "play"), ("mole", key, "mole")]:
        menu.select_option("other")
        view.page.keyboard.type(typed)
        view.page.keyboard.press(leaving)
        expect(menu).to_have_value(chosen)
    expect(settle(view).locator(".invitation")).to_contain_text("No sentence here has “mole”")
    assert len(hosts.saved(view, "CSV").read_text("utf-8-sig").splitlines()) == 1
    type_in(view, "A mole dug up the lawn.")
    expect(view.locator(".strip [aria-pressed=true]")).to_have_text("mole")
    assert len(positions(view)) == 1 and len(words(view)) == 8
    view.get_by_role("button", name="Clear").click()
    expect(settle(view).locator(".invitation")).to_be_visible()
    expect(menu).to_have_value("mole")


@pytest.mark.slow
@pytest.mark.parametrize("models", [{"model": TINY}, {"lineup": "minis"}], ids=["one", "five"])
def test_a_sentence_without_the_word_has_no_dot_and_no_neighbours(open_app, models):
    view = open_app("polysemy", **models)
    type_in(view, "I am a big fan of jazz.")
    its_own = view.locator(".ring, .use:not(.faint), .pill, .nearest button, .column li span")
    expect(its_own.filter(visible=True)).to_have_count(0)
    expect(view.locator(".sides")).to_contain_text("This sentence has no “play”.")
    view.locator(".use:visible").nth(30).click(force=True)
    view.locator("h1").hover()
    expect(view.locator(".strip [aria-pressed=true]")).to_have_text("play", ignore_case=True)
    expect(view.locator(".ring:visible").first).to_be_visible()


@pytest.mark.slow
def test_scrubbing_and_playing_need_no_kernel(open_app, page):
    view = open_app("polysemy", model=TINY)
    page.evaluate("WebSocket.prototype.send = () => {}")
    check_browsing(view)
    view.get_by_role("button", name="▶ Play").click()
    page.wait_for_function("document.querySelector('.sides').dataset.layer % 1 > 0")
    expect(view.locator(".sides")).to_have_attribute("data-layer", "2", timeout=20_000)
    assert view.locator(".trails path").count() == 5


@pytest.mark.slow
def test_bad_input_and_saving(open_app, page, tmp_path):
    view = open_app("polysemy", model=TINY)
    before = positions(view)
    for text, message in [
        (" ", "empty"),
        ("play " * 600, "602 tokens"),
        ("x" * 10**6, "1,000,000"),
    ]:
        type_in(view, text, "error")
        expect(view.get_by_role("alert")).to_contain_text(message)
        assert positions(view) == before
    view.get_by_label("Model", exact=True).select_option("other")
    page.keyboard.type("no such model\n")
    expect(settle(view, "error").get_by_role("alert")).to_contain_text("no model called")

    type_in(view, MARKUP)
    expect(view.locator(".strip")).to_have_text(MARKUP)
    picture = ElementTree.parse(hosts.saved(view, "SVG")).getroot()
    dots = view.locator("circle[data-id]").evaluate_all(
        "all => all.map((dot) => dot.cx.baseVal.value)"
    )
    drawn = np.array([float(each.get("cx", 0)) for each in picture.findall(".//{*}circle")])
    assert len(dots) == 121 <= len(drawn) and all(abs(drawn - x).min() < 0.1 for x in dots)
    assert {*words(view), "한국어"} <= set(picture.itertext())
    assert hosts.saved(view, "PNG").read_bytes()[16:24] == bytes.fromhex("00000a00000005a0")
    with hosts.saved(view, "CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 3 * 121 and rows[-1]["sentence"] == "'" + MARKUP
    assert rows[-1]["nearest_words"].split() == words(view)

    page.goto(shutil.copy(hosts.saved(view, "HTML"), tmp_path / "saved.html").as_uri())
    expect(settle(view).locator(".strip")).to_have_text(MARKUP)
    expect(view.get_by_label("Your sentence")).to_be_disabled()
    assert page.locator("img").count() == 0
    check_browsing(view, 121)


@pytest.mark.slow
def test_the_picker_pastes_uploads_and_chooses(open_app):
    view = open_app("polysemy", model=TINY)

    def pick(tab, word):
        view.get_by_role("button", name="Sentences:").click()
        view.get_by_role("button", name=tab, exact=True).click()
        view.get_by_label("Word to follow").fill(word)

    def use():
        view.get_by_role("button", name="Use this").click()
        return len(positions(settle(view)))

    pick("Paste", "mole")
    view.get_by_label("Pasted text").fill(
        "spy | A mole talked.\nspy | Find the mole.\npest | Moles dig."
    )
    expect(view.locator(".lab-balance span")).to_have_text(["spy", "pest"], timeout=60_000)
    assert use() == 3
    expect(view.locator(".legend button")).to_have_text(["spy", "pest"])

    pick("Upload", "soup")
    content = "Text;Label\nThe soup was cold;bad\nCrème soup, lovely;good\nNice view;good\n"
    file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": content.encode("cp1252")}
    view.get_by_label("File to upload").set_input_files(file)
    expect(view.locator(".lab-preview table")).to_contain_text("Crème soup", timeout=60_000)
    expect(view.locator(".lab-balance span")).to_have_text(["good", "bad"])
    assert use() == 2

    pick("Choose", "ice cream")
    view.get_by_role("button", name="demo-corpus").click()
    assert use() >= 6
    expect(view.locator(".nearest mark").first).to_have_text("ice cream", ignore_case=True)


@pytest.mark.slow
def test_the_export_command_writes_a_page_that_works_alone(page, tiny, tmp_path):
    out = tmp_path / "fan.html"
    assert (
        main(["export", "polysemy", f"--out={out}", f"--set=model={TINY}", "--set=word=fan"]) == 0
    )
    page.goto(out.as_uri())
    check_browsing(settle(page.locator(".lab-view")), 108)


@pytest.mark.slow
def test_two_views_in_jupyterlab_are_independent_and_share_plotly(run_in_jupyterlab, page):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(len(f))))
    views = run_in_jupyterlab(
        "import lab, widgets\nmodel = lab.load('bert-tiny')\nwidgets.Polysemy(model)",
        "widgets.Polysemy(model, word='fan')",
    )
    play, fan = settle(views.nth(0)), settle(views.nth(1))
    untouched = positions(fan)
    check_browsing(play)
    type_in(play, "Did dad add a bad play?")  # a, b and d are also JupyterLab's commands
    assert len(positions(play)) == 121 and positions(fan) == untouched
    check_browsing(fan, 108)
    assert len([size for size in frames if size > 10**6]) == 1


@pytest.mark.slow
def test_umap_arrives_later_and_can_be_stopped(open_app):
    view = open_app("polysemy", model=TINY, word="bank")
    pca = positions(view)
    view.get_by_role("button", name="UMAP").click()
    expect(view.locator(".lab-work")).to_contain_text("UMAP", timeout=60_000)
    scrub(view, 1)
    view.get_by_role("button", name="Stop").click()
    scrub(settle(view), 2)
    assert positions(view) == pca
    view.get_by_role("button", name="UMAP").click()
    expect(view.locator(".map-panel .lab-aside").first).to_contain_text("UMAP", timeout=240_000)
    umap = positions(settle(view))
    type_in(view, "The bank of the stream was muddy.")
    assert umap != pca and positions(view)[:-1] == umap


@pytest.mark.slow
def test_the_families_read_one_sentence_side_by_side(open_app):
    view = open_app("polysemy", lineup="minis", typed=["They play the violin."], selected="t0")
    expect(view.locator(".column h2:visible")).to_have_text(list(shipped_names()))
    lists = view.locator(".column:visible ol")
    before = lists.all_text_contents()
    view.get_by_role("button", name="theatre").click()
    after = lists.all_text_contents()
    static, *others = (a == b for a, b in zip(before, after, strict=True))
    assert static and not any(others)
    view.get_by_role("button", name="Five models").click()
    expect(settle(view).locator(".column:visible")).to_have_count(0)


def test_a_typed_sentence_is_never_shown_with_anothers_words(open_app, page):
    view = open_app("polysemy", model="bert-mini")
    page.evaluate("""() => {
      const text = (selector) => document.querySelector(selector).textContent;
      const words = document.querySelector(".ranks-panel .lab-content");
      const isShown = () => getComputedStyle(words).opacity !== "0";
      window.seen = new Set();
      new MutationObserver(() => text(".strip").includes("Dogs") && isShown()
        && seen.add([...words.querySelectorAll(".pill .word")].map((w) => w.textContent).join()))
        .observe(document.querySelector(".lab-body"), { subtree: true, childList: true });
    }""")
    before = words(view)
    type_in(view, "Dogs play outside.")
    assert page.evaluate("[...seen]") == [",".join(words(view))] != [",".join(before)]


@pytest.mark.slow
def test_typed_sentences_arrive_in_steady_steps_and_end_in_pythons_picture(
    open_app, page, tmp_path
):
    view = open_app("polysemy", model=TINY)
    page.evaluate("""() => {
      const count = (selector) => document.querySelectorAll(selector).length;
      const parts = [".pill", ".side:not([hidden]) .waiting:not([hidden])"];
      window.seen = new Set();
      new MutationObserver(() => seen.add(parts.map(count).join()))
        .observe(document.querySelector(".sides"), { subtree: true, childList: true });
    }""")
    for sentence in ("They play a play.", "The play was dull.", "Dogs play outside."):
        type_in(view, sentence)
    assert page.evaluate("[...seen]") == ["8,0"]
    amended = hosts.saved(view, "CSV").read_bytes()
    page.goto(shutil.copy(hosts.saved(view, "HTML"), tmp_path / "saved.html").as_uri())
    assert hosts.saved(settle(view), "CSV").read_bytes() == amended
