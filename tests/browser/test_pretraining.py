import csv
import re
import time
import uuid
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import lab
import widgets
from lab.pretraining.probe import read_probe
from lab.training.events import Finished
from lab.training.log import read_events
from lab.weights.saved import runs_folder, saved_runs
from tests.hosts import explored, saved, settle
from widgets.frame.runners import InlineRunner


def press(view, name, then=None):
    view.get_by_role("button", name=re.compile(rf"^\W*{name}\W*$")).first.click()
    if then:
        view.and_(view.page.locator(f"[data-run={then}]")).wait_for()


def type_probe(view, text, state="ready"):
    view.get_by_label("Probe", exact=True).fill(text)
    view.get_by_label("Probe", exact=True).press("Enter")
    settle(view, state)


def step_shown(view):
    return int(view.locator(".scrubber output").text_content().split()[0].replace(",", ""))


def test_a_run_is_started_stepped_probed_saved_and_kept_when_the_tab_closes(open_app, page):
    view = open_app("pretraining", family="bert", steps=100_000)
    assert view.get_attribute("data-run") == "recorded"
    press(view, "Start", "training")
    press(view, "Pause", "paused")
    step = step_shown(view)
    press(view, "Step")
    expect(view.locator(".batch-panel h2")).to_have_text(f"Batch {step + 1}", timeout=30_000)
    assert view.locator(".cell.mask").first.text_content().startswith("[MASK]\n")

    type_probe(view, "</script><img src=x> ice cream")
    model = lab.load(saved_runs()[0])
    probe = read_probe(model, "</script><img src=x> ice cream")
    assert view.locator(".strip .word").all_text_contents() == probe.tokens
    guesses = [model.tokenizer.token(each) for each in probe.guesses[-2].tolist()]
    assert view.locator(".guesses-panel li span").all_text_contents() == guesses
    assert view.locator(".heads canvas").count() == 8 and view.locator("img").count() == 0
    view.get_by_label("Snapshot").fill("0")
    expect(view.locator(".batch-panel h2")).to_have_text("The first batch")

    press(view, "Save run")
    box, name = view.get_by_label("Name this run"), f"run {uuid.uuid4().hex[:6]}"
    box.fill("../out")
    box.press("Enter")
    expect(view.locator(".lab-problem")).to_contain_text("cannot be called")
    box.fill(name)
    box.press("Enter")
    expect(view.locator(".lab-credit")).to_contain_text(name, timeout=30_000)
    press(view, "Resume", "training")
    expect(view.locator(".scrubber output")).not_to_contain_text(f"{step + 1} of", timeout=30_000)
    seen = step_shown(view)
    page.goto("about:blank")
    log, deadline = runs_folder() / name / "events.jsonl", time.monotonic() + 30
    while not isinstance(last := list(read_events(log))[-1], Finished):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    assert last.stopped and last.step >= seen


@pytest.mark.slow
def test_the_recorded_runs_and_a_saved_page(open_app, page, tmp_path):
    view = open_app("pretraining")
    expect(view.locator(".lab-notice")).to_contain_text("memorising")
    expect(view.locator(".lab-credit")).to_contain_text("recorded by")
    assert view.locator(".token.right").count() >= 4
    ElementTree.parse(saved(view, "Picture (SVG)"))
    rows = list(csv.reader(saved(view, "Numbers").read_text("utf-8-sig").splitlines()))
    assert {row[0] for row in rows} >= {"training loss", "held-out loss", "probability"}
    (file := tmp_path / "page.html").write_bytes(saved(view, "Interactive").read_bytes())

    page.goto(file.as_uri())
    view = settle(page.locator(".lab-view"))
    expect(view.get_by_role("button", name="Start")).to_be_disabled()
    view.get_by_label("Snapshot").fill("0")
    assert view.locator(".token.right").count() <= 2
    press(view, "Compare")
    expect(explored(view.locator(".fair-panel")).locator(".trace")).to_have_count(3, timeout=30_000)
    expect(view.locator(".lab-notice")).to_contain_text("leaking")
    expect(view.locator(".own-panel .caveat")).to_contain_text("Not comparable")
    press(view, "Masking rates")
    expect(view.locator(".own-panel .lab-legend")).to_contain_text("masked, 80%")


@pytest.mark.slow
def test_a_reload_resumes_and_runs_are_overlaid_and_deleted(open_app, page):
    view = open_app("pretraining", steps=100_000)
    press(view, "Step", "paused")
    first = saved_runs()[0].name
    press(view, "Stop", "stopped")
    press(view, "Start", "training")
    page.wait_for_url(re.compile("unnamed"))
    press(view, "Stop", "stopped")
    step = step_shown(view)
    page.reload()
    view.and_(page.locator("[data-run=paused]")).wait_for()
    assert step_shown(view) == step
    press(view, "Resume", "training")
    press(view, "Compare")
    view.get_by_label(first).check()
    expect(explored(view.locator(".own-panel")).locator(".trace")).to_have_count(10, timeout=30_000)
    press(view, "Stop", "stopped")
    press(view, "Runs")
    for name in ("Delete", "Sure"):
        press(row := view.locator(f"[data-name={first}]"), name)
    expect(row).to_have_count(0)
    assert not (runs_folder() / first).exists()


@pytest.mark.slow
def test_a_reopened_run_shows_its_own_settings_and_resumes(open_app, page, tmp_path):
    (corpus := tmp_path / "mine.txt").write_text("The cat sat on the mat all day.\n\n" * 200)
    maker = widgets.Pretraining("bert", corpus=corpus, masking="span", runner=InlineRunner())
    maker.step()
    view = open_app("pretraining")
    press(view, "Runs")
    press(view.locator(f"[data-name={maker.settings['run']}]"), "Open")
    expect(view.get_by_role("button", name="Corpus: mine.txt")).to_be_visible(timeout=60_000)
    expect(view.get_by_label("Family")).to_have_value("bert")
    expect(view.get_by_label("Masking strategy")).to_have_value("span")
    expect(view.locator(".transport .main")).to_have_text("▶ Resume")
    assert view.locator(".transport").bounding_box()["height"] < 50
    press(view, "Start anew", "training")
    expect(view.locator(".lab-credit")).not_to_contain_text(f"{maker.settings['run']}:")
    expect(view.locator(".lab-credit")).to_contain_text("on mine.txt")
    press(view, "Stop", "stopped")


@pytest.mark.slow
def test_in_jupyterlab(run_in_jupyterlab):
    view = settle(run_in_jupyterlab("import widgets\nwidgets.Pretraining('ulmfit', steps=30)"))
    press(view, "Start", "finished")
    assert step_shown(view) == 30
    expect(view.locator(".heads-panel")).to_contain_text("no attention")
