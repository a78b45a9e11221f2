"""`serve` on a computer with empty caches. The mirror's "BERT-base" is BERT-tiny, to be quick."""

import pytest
from playwright.sync_api import expect

from tests import hosts

TYPED = "My aunt wrote a play about a lighthouse."
PATIENTLY = {"timeout": 90_000}


def open_polysemy(page, home):
    page.goto(hosts.app_address(home, "polysemy"))
    view = hosts.settle(page.locator(".lab-view"))
    expect(view.locator(".lab-source")).to_contain_text("Recorded")
    expect(view.get_by_label("Model", exact=True)).to_have_value("google-bert/bert-base-uncased")
    return view


def enter(view, sentence):
    view.get_by_label("Your sentence").fill(sentence)
    view.get_by_label("Your sentence").press("Enter")


def type_sentence(view):
    enter(view, TYPED)
    expect(view.get_by_role("alert")).to_contain_text("waits for BERT-base", **PATIENTLY)


def test_the_download_is_shown_stopped_and_resumed_and_then_the_page_goes_live(page, mirror):
    mirror.flowing.clear()
    with hosts.apps_server() as home:
        page.goto(home)
        line = page.locator(".lab-download")
        expect(line).to_contain_text("BERT-tiny and GPT-2 · 21% of 1,006 MB", **PATIENTLY)
        view = open_polysemy(page, home)
        type_sentence(view)
        view.get_by_role("button", name="Stop download").click()
        view.get_by_role("button", name="Resume download").click()
        expect(line).to_contain_text("Downloading")
        mirror.flowing.set()
        expect(view.locator(".strip")).to_contain_text("lighthouse", **PATIENTLY)
        expect(hosts.settle(view).locator(".lab-source")).to_contain_text("Measured now")
        expect(line).to_be_hidden()
    assert mirror.starts_of("model.safetensors").count(0) == 3  # once for each model


@pytest.mark.slow
def test_a_refused_download_is_named_and_can_be_tried_again(page, mirror):
    mirror.refusal = 503
    with hosts.apps_server() as home:
        view = open_polysemy(page, home)
        line = view.locator(".lab-download")
        expect(line).to_contain_text("Could not download BERT-base", **PATIENTLY)
        assert mirror.url in line.locator("span").get_attribute("title")
        mirror.refusal = None
        line.get_by_role("button", name="Try again").click()
        expect(view.locator(".lab-source")).to_contain_text("Measured now", **PATIENTLY)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["option", "variable"])
def test_offline_the_recordings_work_and_the_mini_is_offered(page, no_models, how):
    options, variables = (["--offline"], {}) if how == "option" else ([], {"HF_HUB_OFFLINE": "1"})
    with (
        hosts.hanging_network() as (env, callers),
        hosts.apps_server(*options, **env | variables) as home,
    ):
        view = open_polysemy(page, home)
        expect(view.locator(".lab-download")).to_have_text("Offline, without BERT-base")
        view.get_by_label("Word", exact=True).select_option("fan")
        expect(view.locator(".strip")).to_contain_text("fan", **PATIENTLY)
        view.get_by_role("button", name="Reset").click()
        enter(view, "We play at dawn.")
        expect(view.get_by_role("alert")).to_be_visible()
        expect(view.locator(".lab-body")).to_have_css("opacity", "0.3")
        type_sentence(view)
        view.get_by_role("button", name="Use bert-mini for now (weak)").click()
        expect(view.locator(".strip")).to_contain_text("lighthouse", **PATIENTLY)
        expect(view.locator(".lab-body")).to_have_css("opacity", "1")
        expect(view.locator(".lab-weak")).to_have_text("bert-mini is small and weak")
        assert "We play at dawn." in hosts.saved(hosts.settle(view), "Numbers (CSV)").read_text()
        view.get_by_role("button", name="Reset").click()
        expect(view.get_by_label("Your sentence")).to_have_value("")
        assert callers() == 0


@pytest.mark.slow
def test_a_visitor_watches_the_download_but_cannot_steer_it(page, mirror):
    mirror.flowing.clear()
    with hosts.shared_server() as home:
        page.goto(home)
        line = page.locator(".lab-download")
        expect(line).to_contain_text("Downloading", **PATIENTLY)
        expect(line.locator("button")).to_be_hidden()
        ask = "fetch('/api/download/stop', { method: 'POST' }).then(({ status }) => status)"
        assert page.evaluate(ask) == 403
