import time
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests import hosts
from widgets.frame import assets

MISHAPS = {
    "Jupyter's look for the model is late": """{
      const wait = setTimeout;
      window.setTimeout = (then, ms, ...rest) => wait(then, ms === 100 ? 3000 : ms, ...rest);
    }""",
    "anywidget stalls as it loads": """{
      const create = URL.createObjectURL;
      URL.createObjectURL = (blob) => {
        const until = Date.now() + (new Error().stack.includes("anywidget") ? 2500 : 0);
        while (Date.now() < until);
        return create(blob);
      };
    }""",
}


@pytest.fixture
def slow_network(page):
    """The requests for Voila's script, which wait until they are let through."""
    waiting = []
    page.route("**/voila/static/voila*.js", lambda route: waiting.append(route))
    return waiting


def open_unjoined(page, home):
    page.goto(hosts.app_address(home, "evidence"), wait_until="commit")
    page.locator("#lab-widget").wait_for(state="attached")
    expect(page.locator("footer .lab-work")).to_contain_text("Starting Python")
    return hosts.app_address(home, f"api/kernels/{hosts.kernel_of(page)}")


@pytest.mark.slow
def test_a_page_that_loads_slowly_holds_its_kernel_and_joins_it(page, home, slow_network):
    address = open_unjoined(page, home)
    heard = []
    for _ in range(2):
        with page.expect_response("**/hold/*"):
            pass
        heard.append(page.request.get(address).json()["last_activity"])
    assert heard[0] < heard[1]
    assert int(page.locator(".lab-clock").text_content().removesuffix(" s")) >= 4
    slow_network.pop().continue_()
    assert hosts.saved(hosts.settle(page.locator(".lab-view")), "Interactive page")
    expect(page.locator("footer .lab-work")).to_be_hidden()


@pytest.mark.slow
@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_page_joins_its_kernel_on_a_slow_device(page, home, mishap):
    page.add_init_script(MISHAPS[mishap])
    page.goto(hosts.app_address(home, "evidence"))
    assert hosts.saved(hosts.settle(page.locator(".lab-view")), "Interactive page")
    assert page.crashes == []


@pytest.mark.slow
def test_a_page_says_that_its_kernel_went_before_it_joined(page, home, slow_network):
    address = open_unjoined(page, home)
    page.request.post(address.replace("api/kernels", "voila/api/shutdown"))
    expect(page.get_by_role("alert")).to_contain_text("did not start", timeout=30_000)
    expect(page.get_by_role("button", name="Reload")).to_be_visible()
    expect(page.locator("footer .lab-work")).to_be_hidden()


@pytest.mark.slow
def test_a_page_says_that_its_cell_failed(page, lab_home, tmp_path):
    (startup := tmp_path / "profile_default" / "startup").mkdir(parents=True)
    (startup / "spoil.py").write_text("import sys; sys.modules['widgets'] = None")
    with hosts.apps_server(IPYTHONDIR=str(tmp_path)) as home:
        page.goto(hosts.app_address(home, "evidence"))
        expect(page.get_by_role("alert")).to_contain_text("did not start", timeout=30_000)


@pytest.mark.parametrize("path", ["api/kernels/gone/channels", "voila/static/absent.js", "absent"])
def test_what_is_absent_gets_a_plain_error(page, home, path):
    answer = page.request.get(hosts.app_address(home, path))
    assert answer.status in (403, 404) and f"{answer.status}: {answer.status_text}" in answer.text()


def test_the_modules_are_served_as_they_are_written_and_only_with_the_token(page, browser, home):
    page.goto(hosts.app_address(home, "evidence"))
    folder = urljoin(home, page.locator("body").get_attribute("data-lab-scripts"))
    answer = page.request.get(f"{folder}frame/page.js")
    assert answer.headers["content-type"].startswith("text/javascript")
    assert answer.text() == assets.read("frame/page.js")
    assert answer.headers["content-encoding"] == "gzip"
    assert page.request.get(f"{folder}frame/frame.css").status == 404
    with hosts.offline_page(browser) as stranger:
        assert stranger.request.get(f"{folder}frame/page.js").status == 403


@pytest.mark.parametrize("has_joined", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_leaving_an_app_ends_its_kernel(open_app, page, home, has_joined, request):
    if has_joined:
        open_app("vectors").get_by_text("Measured now").wait_for()
    else:
        request.getfixturevalue("slow_network")
        open_unjoined(page, home)
    address = hosts.app_address(home, f"api/kernels/{hosts.kernel_of(page)}")
    assert page.request.get(address).status == 200
    page.get_by_role("link", name="All apps").click()
    deadline = time.monotonic() + 30
    while page.request.get(address).status == 200:
        assert time.monotonic() < deadline
        page.wait_for_timeout(100)
    assert page.request.get(address).status == 404


@pytest.mark.slow
def test_a_dead_kernel_offers_a_reload_that_keeps_the_settings(open_app, page):
    view = open_app("evidence", tab="costs")
    view.get_by_text("Save", exact=True).click()
    with page.expect_download():  # so the kernel has joined the page
        view.get_by_role("button", name="Interactive page").click()
    name = hosts.kernel_of(page)
    hosts.kernel_process(name).kill()
    expect(view.get_by_role("alert")).to_contain_text("Python has stopped", timeout=30_000)
    with page.expect_navigation():
        view.get_by_role("button", name="Reload").click()
    expect(hosts.settle(view).get_by_role("button", name="Size and cost")).to_have_attribute(
        "aria-pressed", "true"
    )
    assert hosts.kernel_of(page) != name


JOIN_WHILE_LEAVING = """async (address) => {
  fetch(address.replace("api/kernels", "voila/api/shutdown"), { method: "POST" });
  await new Promise((resolve) => setTimeout(resolve, 20));
  const socket = new WebSocket(address.replace("http", "ws").replace("?", "/channels?"));
  return new Promise((resolve) => {
    socket.onopen = socket.onclose = () => resolve("answered");
    setTimeout(resolve, 20_000, "left waiting");
  });
}"""


@pytest.mark.slow
def test_a_page_that_is_closed_as_its_kernel_starts_leaves_no_traceback(page, slow_network, capsys):
    with hosts.apps_server() as home:
        address = open_unjoined(page, home)  # Jupyter would wait a minute for it, and then raise
        assert page.evaluate(JOIN_WHILE_LEAVING, address) == "answered"

        page.goto(hosts.app_address(home, "vectors"), wait_until="commit")
        process = hosts.kernel_process(hosts.kernel_of(page))  # its cell is still running
        page.goto("about:blank")
        process.wait(60)

        others = set(hosts.our_kernels())
        page.goto(hosts.app_address(home, "vectors"), wait_until="commit")
        (process,) = set(hosts.our_kernels()) - others  # the page does not know it yet
        page.goto("about:blank")
        process.wait(60)
    printed = capsys.readouterr().err
    assert "Traceback" not in printed and "ERROR" not in printed
