"""Each app is opened from the real server and worked once, through its kernel, on a mini."""

import re

import pytest
from playwright.sync_api import expect

import lab
from apps.catalogue import APPS
from lab.analysis.lstm_gates import lstm_gates
from lab.analysis.word_space import WordSpace
from tests import hosts

TEXT = "The old dog sat by the river bank."


def enter(view, label, text):
    box = view.get_by_label(label, exact=True)
    box.fill(text)
    box.press("Enter")
    hosts.settle(view)


def press(view, name):
    view.get_by_role("button", name=re.compile(rf"^\W*{name}\W*$")).first.click()


def vectors(view):
    enter(view, "Word", "river")
    nearest = WordSpace(lab.load("word2vec-mini"), skip_rare=True).neighbours("river", 1)[0]
    expect(view.locator(f".spot[data-word='{nearest.word}']")).to_be_visible()


def polysemy(view):
    before = view.locator(".use").count()
    enter(view, "Your sentence", "The play closed after a week.")
    expect(view.locator(".use")).to_have_count(before + 1)
    expect(view.locator(".strip")).to_contain_text("closed")


def recurrent(view):
    enter(view, "Sentence", TEXT)
    gates = view.locator(".unit .forget").evaluate_all("all => all.map(g => +g.dataset.value)")
    cell = int(view.locator(".one h2").text_content().split()[1])
    measured = [each.forget[:, cell] for each in lstm_gates(lab.load("elmo-mini"), TEXT)]
    assert any(gates == pytest.approx(each, abs=1e-4) for each in measured)


def attention(view):
    enter(view, "Sentence", TEXT)
    expect(view.locator(".heads-tab .word", has_text="river").first).to_be_visible()
    assert view.locator(".heads-tab .link").count() > 0


def masking(view):
    enter(view, "Text", "The dog sat by the ___ .")
    expect(view.locator(".opened")).to_have_text("___")
    expect(view.locator(".reader.causal .context")).to_contain_text("sat by the")
    assert view.locator(".reader.masked li").count() > 1


def prompting(view):
    enter(view, "Sentence S₁", TEXT)
    expect(view.locator(".chips").first).to_contain_text("river")
    expect(view.locator(".total").first).to_contain_text(re.compile(r"perplexity \d"))


def pretraining(view):
    press(view, "Start")
    view.and_(view.page.locator("[data-run=finished]")).wait_for()
    expect(view.locator(".batch-panel h2")).to_have_text("Batch 10")


def schedules(view):
    view.get_by_label("Ratio", exact=True).press("ArrowLeft")
    expect(hosts.settle(view).locator(".lab-notice")).to_contain_text("Press Train")
    press(view, "Train")
    expect(hosts.settle(view).locator(".lab-notice")).to_contain_text("After 5 steps")
    expect(view.locator(".accuracy .run")).to_have_count(1)


def transfer(view):
    chances = view.locator(".tuned .lab-ranking")
    before = chances.text_content()
    enter(view, "Text", "Who painted the ceiling?")
    expect(chances).not_to_have_text(before)
    expect(view.locator(".tuned .verdict > p")).to_have_text("person")


def evidence(view):
    press(view, "Time this machine")
    expect(hosts.settle(view).locator(".lab-notice")).to_contain_text("would pretrain GPT-3 in")


# For each app: what to do in it, and the settings of the link that opens it.
VISITS = {
    "vectors": (vectors, {"tab": "neighbours"}),
    "polysemy": (polysemy, {"model": "bert-mini"}),
    "recurrent": (recurrent, {}),
    "attention": (attention, {"model": "bert-mini"}),
    "masking": (masking, {"model": "bert-mini", "compare": "gpt-mini", "tab": "blanks"}),
    "prompting": (prompting, {"model": "gpt-mini"}),
    "pretraining": (pretraining, {"family": "bert", "steps": 10}),
    "schedules": (schedules, {"steps": 5, "lm": False, "pinned": []}),
    "transfer": (transfer, {"model": "word2vec-mini", "seeds": 1, "tab": "try"}),
    "evidence": (evidence, {"tab": "costs"}),
}


@pytest.mark.parametrize("app", APPS)
def test_an_app_works(page, minis_only, app):
    work, settings = VISITS[app]
    errors, asked = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto(hosts.app_address(minis_only, app, **settings))
    view = hosts.settle(page.locator(".lab-view"))
    expect(view.locator("footer")).not_to_contain_text("Starting Python", timeout=90_000)
    assert [address for address in asked if "plotly" in address] == []  # nobody has pointed yet
    work(hosts.settle(view))
    hosts.settle(view)
    assert errors == [] and page.crashes == []
