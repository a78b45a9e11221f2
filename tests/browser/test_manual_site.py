from pathlib import Path

from tests import hosts
from tests.test_manual import PAGES, run


def test_the_site_builds_strictly_and_searches_with_no_network(browser, tmp_path):
    run(["-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path], hosts.ROOT)
    with hosts.offline_page(browser) as page:
        page.goto((tmp_path / "index.html").as_uri())
        menu = page.locator(".md-nav--primary a").evaluate_all("all => all.map((a) => a.href)")
        assert {each.stem for each in PAGES[1:]} <= {Path(address).stem for address in menu}
        page.get_by_role("textbox", name="Search").press_sequentially("clicker")
        page.locator(".md-search-result a[href*='teaching.html']").first.wait_for()
        page.goto((tmp_path / "api.html").as_uri())
        assert "Teach a copy of" in page.locator("article").inner_text()
        assert page.outside == page.crashes == []
