"""The apps behind nginx and under JupyterHub, started by the commands in docs/sharing.md."""

import re
import shlex
import sys
import time

import pytest
from playwright.sync_api import expect

from tests import hosts, proxies
from tests.browser.test_every_app import enter

pytestmark = pytest.mark.slow


def served(holding, port, origin, tmp_path):
    line = proxies.from_manual(holding).replace("${JUPYTERHUB_SERVICE_PREFIX}", "/user/ada/")
    line = re.sub(r"https://[\w.]+", origin, line.replace("8866", str(port)))
    command = [sys.executable, "-m", "apps", *shlex.split(line)[1:], "--offline"]
    return hosts.server(command, env={"HF_HUB_CACHE": str(tmp_path / "no models")})


def check_a_visit(page, link, tmp_path):
    """From the link to an app, an upload, a download, and the end of its kernel."""
    page.goto(link)
    page.locator("a[href*=vectors]").click()
    view = hosts.settle(page.locator(".lab-vectors"))
    view.get_by_role("button", name="Neighbours").click()
    (file := tmp_path / "own.vec").write_text("3 2\nheron 1 0\negret 1 0.2\nkettle 0 1\n")
    view.get_by_label("File of vectors").set_input_files(file)
    enter(hosts.settle(view), "Word", "heron")
    expect(view.locator(".spot[data-word=egret]")).to_be_visible(timeout=90_000)
    assert "egret" in hosts.saved(hosts.settle(view), "Interactive page").read_text()

    kernel = hosts.kernel_process(hosts.kernel_of(page))
    page.get_by_role("link", name="All apps").click()
    expect(page.locator("a[href*=polysemy]")).to_be_visible()
    deadline = time.monotonic() + 60
    while kernel.is_running():
        assert time.monotonic() < deadline
        page.wait_for_timeout(200)
    assert page.outside == [] and page.crashes == []


def test_a_class_behind_nginx(browser, lab_home, tmp_path):
    port = hosts.free_port()
    with (
        proxies.nginx(tmp_path, port) as origin,
        served("https://example.edu/nlp/", port, origin, tmp_path) as link,
        hosts.offline_page(browser, ignore_https_errors=True) as page,
    ):
        assert page.goto(f"{origin}/nlp/vectors").status == 403
        check_a_visit(page, link, tmp_path)
        assert all(cookie["secure"] for cookie in page.context.cookies() if cookie["httpOnly"])
        page.get_by_role("link", name="QR code").click()
        expect(page.locator("main p")).to_have_text(link)


@pytest.fixture(scope="module")
def hub(browser, lab_home, tmp_path_factory):
    port, service, folder = hosts.free_port(), hosts.free_port(), tmp_path_factory.mktemp("hub")
    origin = f"http://127.0.0.1:{port}"
    with (
        served("/services/nlp/", service, origin, folder) as link,
        proxies.jupyterhub(folder, port, service) as password,
        hosts.offline_page(browser) as page,
    ):
        deadline = time.monotonic() + 60
        while not page.request.get(link).ok:  # its routes come a little after its ports
            assert time.monotonic() < deadline
            time.sleep(0.5)
        yield origin, password, link


def test_a_class_at_a_service_of_jupyterhub(page, hub, tmp_path):
    origin, _, link = hub
    assert page.goto(f"{origin}/services/nlp/vectors").status == 403
    check_a_visit(page, link, tmp_path)


def test_a_students_own_server_under_jupyterhub(page, hub, tmp_path):
    origin, password, _ = hub
    page.goto(f"{origin}/hub/login")
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill(password)
    page.get_by_label("Password").press("Enter")
    page.wait_for_url(f"{origin}/user/ada/**")
    with served("proxy/absolute", hosts.free_port(), origin, tmp_path) as link:
        check_a_visit(page, link, tmp_path)
