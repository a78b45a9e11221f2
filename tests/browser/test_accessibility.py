"""Every screen of every app, on the minis: axe finds nothing serious, and it fits a tablet."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from apps.catalogue import APPS
from tests import hosts

pytestmark = pytest.mark.slow
TABLET = {"width": 820, "height": 1180}


@pytest.fixture(scope="module")
def minis_only(lab_home, tmp_path_factory):
    """Shared, as nothing is then trained unasked."""
    with hosts.shared_server(
        "--offline", HF_HUB_CACHE=str(tmp_path_factory.mktemp("no models"))
    ) as home:
        yield home


def faults(page, screen):
    found = []
    for theme, size in (("light", hosts.PROJECTOR), ("dark", TABLET)):
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size(size)
        page.wait_for_timeout(300)
        if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
            found.append(f"{screen} is wider than {size['width']}")
        found += [
            f"{screen}, {theme}: {each['id']} at {node['target']}: {node['failureSummary']}"
            for each in Axe().run(page).response["violations"]
            if each["impact"] in ("serious", "critical")
            for node in each["nodes"][:3]
        ]
    return found


@pytest.mark.parametrize("app", APPS)
def test_an_app(page, minis_only, app):
    page.goto(hosts.app_address(minis_only, app))
    view = hosts.settle(page.locator(".lab-view"))
    found = faults(page, "opening")
    for tab in view.get_by_role("group", name="Screen").get_by_role("button").all()[1:]:
        tab.click()
        hosts.settle(view)
        found += faults(page, tab.text_content())
    assert not found, "\n".join(found)


@pytest.mark.parametrize("path", ["", "join", "tours/representations", "tours/absent"])
def test_another_page(page, minis_only, path):
    page.goto(hosts.app_address(minis_only, path))
    page.locator(".lab-view h1").first.wait_for()
    assert not (found := faults(page, path)), "\n".join(found)
