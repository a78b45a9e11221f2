import csv

import pytest
from playwright.sync_api import expect

import lab
from tests.hosts import saved, settle
from widgets.schedules.settings import Schedule


def test_draw_train_pin_and_scrub_in_a_saved_page(open_app, page, tmp_path):
    view = open_app("schedules", steps=10, lm=False, pinned=[])
    view.get_by_role("button", name="Pin", exact=True).click()
    settle(view).get_by_label("Ratio", exact=True).press("ArrowLeft")
    expect(settle(view).locator(".lab-notice")).to_contain_text("Press Train")
    view.get_by_role("button", name="Train", exact=True).click()
    expect(settle(view).locator(".lab-notice")).to_contain_text("After 10 steps")
    expect(view.locator(".accuracy .run")).to_have_count(2)
    with saved(view, "Numbers (CSV)").open(encoding="utf-8-sig") as file:
        rates = [float(row["rate of head"]) for row in list(csv.DictReader(file))[-10:]]
    wanted = [lab.slanted_triangular(step, 10, 0.01, ratio=16) for step in range(10)]
    assert rates == pytest.approx(wanted, rel=1e-4)

    page.goto(saved(view, "Interactive page (HTML)").rename(tmp_path / "saved.html").as_uri())
    settle(view).get_by_label("Step", exact=True).press("Home")
    expect(view.locator(".lab-notice")).to_contain_text("After 0 steps")
    expect(view.get_by_label("Peak", exact=True)).to_be_disabled()


@pytest.mark.slow
def test_a_preset_keeps_the_users_pins_and_replaces_the_last_presets(open_app):
    view = open_app("schedules", steps=3, lm=False, pinned=[])
    menu, names = view.get_by_label("Preset"), view.locator(".legend .key > span")
    view.get_by_role("button", name="Pin", exact=True).click()
    mine = settle(view).locator(".legend .key > span").text_content()
    for preset, beside in [("No warm-up", "With warm-up"), ("Rate too high", "BERT's recipe")]:
        menu.select_option(preset)
        expect(names).to_have_text([mine, beside, preset], timeout=60_000)
        expect(menu).to_have_value(preset)


@pytest.mark.slow
def test_a_preset_with_no_room_for_its_pins_changes_nothing(open_app):
    pins = [Schedule(steps=1, lm=False, seed=seed).as_pin() for seed in range(3)]
    view = open_app("schedules", trained=False, pinned=pins)
    view.get_by_label("Preset").select_option("Ablation: all four rows")
    expect(settle(view, "error").get_by_role("alert")).to_contain_text("unpin 1 first")
    expect(view.get_by_role("button", name="Unpin")).to_have_count(3)
    expect(view.get_by_label("Preset")).to_have_value("")
