import pytest
from playwright.sync_api import expect

from lab.experiments.claims import claims
from lab.experiments.quoted import tables
from lab.experiments.verdicts import recorded_finding
from tests.hosts import saved, settle


def press(view, name):
    view.get_by_role("button", name=name).click()


@pytest.mark.slow
def test_every_card_and_table_is_drawn_in_a_saved_page_with_this_machines_time(
    open_app, page, tmp_path
):
    view = open_app("evidence", tab="costs")
    press(view, "Time this machine")
    expect(settle(view).locator(".lab-notice")).to_contain_text("would pretrain GPT-3 in")

    page.goto(saved(view, "Interactive page (HTML)").rename(tmp_path / "saved.html").as_uri())
    expect(settle(view).locator("tr").last).to_contain_text("108M")
    view.get_by_label("Layers", exact=True).press("ArrowRight")
    expect(view.locator("tr").last).to_contain_text("193M")
    press(view, "The papers' tables")
    for name, table in tables().items():
        view.get_by_label("Table", exact=True).select_option(name)
        cells = [cell for row in table.rows.values() for cell in row if cell is not None]
        expect(view.locator(".bar")).to_have_count(len(cells))
    press(view, "Claims")
    expect(view.get_by_role("button", name="Rerun quickly")).to_be_disabled()
    for name, claim in claims().items():
        view.locator(f".list [data-key={name}]").click()
        test, finding = recorded_finding(claim)
        expect(view.locator(".verdict")).to_contain_text(finding.verdict)
        expect(view.locator(".explanation")).to_contain_text(test.compared)
        expect(view.locator(".interval")).to_have_count(
            0 if finding.reason else len(finding.comparisons)
        )
        expect(view.locator(".scales code")).to_have_count(1 if finding.reason else 0)
    view.locator(".list [data-key=both-directions]").click()
    view.get_by_label("Study").select_option("1")
    expect(view.locator(".explanation")).to_contain_text("twins this small")
    assert page.crashes == []


@pytest.mark.slow
def test_a_rerun_is_a_demonstration_and_leaves_the_recorded_verdicts(open_app):
    view = open_app("evidence", claim="few-shot")
    marks = view.locator(".list .mark").all_text_contents()
    press(view, "Rerun quickly")
    expect(view.locator(".verdict")).to_contain_text("demonstration", timeout=240_000)
    assert settle(view).locator(".list .mark").all_text_contents() == marks
