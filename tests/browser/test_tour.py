import shutil
from pathlib import Path
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests import hosts
from widgets.frame.tour_file import read_tour
from widgets.frame.tour_library import SHIPPED, tours_in

STORED = Path(__file__).parents[1] / "fixtures" / "tour-1.toml"


def stop(page, number):
    return page.locator(f'.tour-stop[data-stop="{number}"] > .lab-view')


def step(page, key, number):
    page.keyboard.press(key)
    expect(page.locator(".tour-stop:not([inert])")).to_have_attribute("data-stop", str(number))
    return hosts.settle(stop(page, number))


@pytest.fixture
def own_tours(lab_home):
    (folder := lab_home / "data" / "tours").mkdir(parents=True, exist_ok=True)
    shutil.copy(STORED, folder / "fans.toml")
    yield folder
    shutil.rmtree(folder)


def test_giving_a_tour_adding_to_it_and_taking_it_home(page, home, own_tours, tmp_path):
    page.goto(home)
    page.get_by_role("link", name="Fans & <b>layers</b>").click()
    expect(page.locator(".tour-cover li")).to_have_count(3)
    hosts.settle(stop(page, 1))  # before it is asked for
    kernel, caption = hosts.kernel_of(page), page.locator(".lab-tour > header h1")

    first = step(page, "ArrowRight", 1)
    expect(caption).to_have_text("Two <i>directions</i>")
    box = first.get_by_label("Sentence", exact=True)
    box.fill("A fan cheered.")
    box.press("ArrowLeft")  # this is the box's, but a clicker's key is always the tour's
    expect(page.locator(".tour-place")).to_have_text("1 / 3")
    second = step(page, "PageDown", 2)
    second.get_by_role("button", name="Dark").click()
    expect(hosts.settle(stop(page, 3))).to_have_attribute("data-theme", "dark")
    step(page, "ArrowDown", 3)
    assert page.evaluate("document.documentElement.scrollHeight") == 720
    step(page, "ArrowLeft", 2)
    expect(step(page, "PageUp", 1)).to_contain_text("cheered")
    first.get_by_role("button", name="Reset").click()
    expect(hosts.settle(first)).to_contain_text("cooled")
    assert hosts.kernel_of(page) == kernel

    page.keyboard.press("f")
    page.wait_for_function("document.fullscreenElement")
    first.get_by_text("Save", exact=True).click()
    first.get_by_role("button", name="Add this to my tour").click()
    first.get_by_label("Caption").fill("Again, f b .")
    expect(first.get_by_label("Tour", exact=True)).to_have_value("Fans & <b>layers</b>")
    page.keyboard.press("Enter")
    expect(first.get_by_role("dialog")).to_contain_text("This is now stop 4")
    stops = read_tour(own_tours / "fans.toml").stops
    assert (stops[3].caption, stops[3].settings) == ("Again, f b .", stops[0].settings)
    first.get_by_role("button", name="Close").click()

    page.keyboard.press("Home")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as one page").click()
    download.value.save_as(file := tmp_path / "tour.html")
    page.goto(file.as_uri())
    page.get_by_role("button", name="Layer by layer").click()
    last = hosts.settle(stop(page, 3))
    last.get_by_label("Layer", exact=True).fill("0")
    expect(last).to_contain_text("layer 0 · PCA")
    last.locator(".use").nth(30).hover(force=True)
    expect(last.locator(".lab-tip")).to_be_visible()
    expect(last.get_by_label("Your sentence")).to_be_disabled()
    expect(hosts.explored(last.locator(".curves")).locator(".trace")).to_have_count(2)
    expect(step(page, "PageUp", 2)).to_contain_text("GLUE")


@pytest.mark.slow
def test_bertviz_passes_the_clickers_keys_on_and_its_choices_into_a_stop(page, home, own_tours):
    table = '[[stop]]\nview = "attention"\nmodel = "bert-mini"\ntab = "bertviz"\n'
    table += 'pair = "It was late."\n'
    (own_tours / "viz.toml").write_text(f'format = 1\n{table}[[stop]]\nview = "evidence"\n')
    page.goto(hosts.app_address(home, "tours/viz"))
    hosts.settle(stop(page, 1))
    first = step(page, "PageDown", 1)
    inside = first.frame_locator("iframe")
    inside.locator("#layer").select_option("2")
    inside.locator("#filter").select_option(label="Sentence B -> Sentence A")
    inside.locator("svg > g:last-child > rect").nth(1).click()

    tour = page.locator(".lab-tour")
    page.keyboard.press("B")
    expect(tour).to_contain_class("tour-blank")
    page.keyboard.press("b")
    expect(tour).not_to_contain_class("tour-blank")
    page.keyboard.press("F")
    page.wait_for_function("document.fullscreenElement")
    inside.locator("#layer").focus()
    step(page, "PageDown", 2)
    step(page, "PageUp", 1)

    first.get_by_text("Save", exact=True).click()
    first.get_by_role("button", name="Add this to my tour").click()
    first.get_by_label("Tour", exact=True).fill("Week 3: BERT")
    page.keyboard.press("Enter")
    page.goto(urljoin(home, first.get_by_role("link", name="Open the tour").get_attribute("href")))
    expect(page.locator(".lab-tour > header h1")).to_have_text("Week 3: BERT")
    hosts.settle(stop(page, 1))
    inside = step(page, "PageDown", 1).frame_locator("iframe")
    expect(inside.locator("#layer")).to_have_value("2")
    expect(inside.locator("#left text").first).to_have_text("It")
    expect(inside.locator(".headAttention:has(line:not([stroke-opacity='0']))")).to_have_count(2)


def test_a_mistake_is_shown_with_its_line(page, home, own_tours):
    (own_tours / "wrong.toml").write_text('format = 1\n[[stop]]\nview = "<b>"\n')
    page.goto(home)
    page.get_by_role("link", name="wrong (has a mistake)").click()
    expect(page.locator("main")).to_contain_text("wrong.toml, line 3: There is no view “<b>”")


@pytest.mark.slow
def test_a_tour_in_a_notebook(run_in_jupyterlab, page):
    tour = run_in_jupyterlab(f"import widgets\nwidgets.Tour({str(STORED)!r})").first
    tour.get_by_role("button", name="Begin").click()
    expect(hosts.settle(stop(page, 1))).to_contain_text("cooled")
    expect(step(page, "ArrowRight", 2)).to_contain_text("GLUE")


@pytest.mark.slow
@pytest.mark.parametrize("name", tours_in(SHIPPED))
def test_a_shipped_tour_fits_the_screen_and_asks_no_network(page, name, tmp_path):
    with (
        hosts.hanging_network() as (env, callers),
        hosts.apps_server("--offline", **env, HF_HUB_CACHE=str(tmp_path)) as home,
    ):
        page.goto(hosts.app_address(home, f"tours/{name}"))
        hosts.settle(stop(page, 1))
        for number in range(1, len(read_tour(SHIPPED / f"{name}.toml").stops) + 1):
            step(page, "PageDown", number)
            assert page.evaluate("document.documentElement.scrollHeight") == 720
        assert callers() == 0
