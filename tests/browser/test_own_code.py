"""A user's own code, as the views of a notebook show it."""

import re

import pytest
from playwright.sync_api import expect

from tests import hosts

pytestmark = pytest.mark.slow


def test_each_view_shows_the_users_code_and_its_controls_reach_it(run_in_jupyterlab):
    views = run_in_jupyterlab(
        f"import sys; sys.path.insert(0, {str(hosts.ROOT)!r})\n"
        "import lab, widgets\nfrom tests.students import *",
        "widgets.Masking('bert-mini', strategy=choose)",
        "widgets.Schedules('bert-mini', schedule=[share, 'cosine'], steps=10)",
        "widgets.Recurrent(cell=cell)",
        "widgets.Attention(lab.load('gpt-mini', attention=Even), compare='gpt-mini')",
    )
    masking, schedules, recurrent, attention = (hosts.settle(views.nth(n)) for n in range(4))

    expect(masking.get_by_label("Strategy").locator("option:checked")).to_have_text("your choose")
    expect(masking.get_by_label("Rate", exact=True)).to_be_hidden()
    masking.get_by_role("button", name="Strategies").click()
    names = ["Token", "Whole word", "Span", "PMI", "your choose"]
    expect(masking.locator(".strategy h2")).to_have_text(names)

    expect(schedules.locator(".legend .key b")).to_have_text(["–", "–"])
    for curve, name in (("Constant", "No LM|constant"), ("Yours", "your share")):
        schedules.get_by_role("button", name=curve).click()
        expect(schedules.locator(".legend .key").last).to_contain_text(re.compile(name))
    schedules.get_by_role("button", name="Train").click()
    expect(schedules.locator(".legend .key b")).to_have_text([re.compile("%")] * 2, timeout=60_000)

    expect(recurrent.locator(".lab-notice")).to_contain_text("They agree with the lab's cell")
    expect(attention.locator(".lab-body")).to_contain_text("gpt-mini with Even")
