"""Servers and a browser, for the browser tests and the benchmarks."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import psutil
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
PROJECTOR = {"width": 1280, "height": 720}
TINY = "google/bert_uncased_L-2_H-128_A-2"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
_END_KERNEL = """async () => {
  const config = document.getElementById("jupyter-config-data");
  const { kernelId, baseUrl } = JSON.parse(config?.text ?? "{}");
  const address = `${baseUrl}voila/api/shutdown/${kernelId}`;
  if (kernelId) await fetch(address, { method: "POST" }).catch(() => {});
}"""


def chromium_path():
    """From TRANSFER_LAB_CHROMIUM or PATH. None means Playwright's own."""
    names = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"]
    found = (shutil.which(name) for name in names)
    return os.environ.get("TRANSFER_LAB_CHROMIUM") or next(filter(None, found), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=_QUIET)
        yield browser
        browser.close()


@contextmanager
def offline_page(browser, **options):
    """A page that cannot leave this machine. `page.outside` lists its attempts to, and
    `page.crashes` its uncaught errors."""
    context = browser.new_context(**{"viewport": PROJECTOR, **options})
    context.set_default_timeout(90_000)
    page = context.new_page()
    page.outside, page.crashes = [], []

    def refuse(route):
        page.outside.append(route.request.url)
        route.abort()

    context.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), refuse)
    page.on("pageerror", lambda error: page.crashes.append(error.stack or str(error)))
    try:
        yield page
    finally:
        page.evaluate(_END_KERNEL)  # a page's own goodbye is lost when its browser closes at once
        page.goto("about:blank")
        context.close()


@contextmanager
def server(command, *, env=None, cwd=None):
    """Start a server, yield the first address that it prints, and end it with its kernels."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        process = psutil.Popen(
            command, stdout=log, stderr=subprocess.STDOUT, cwd=cwd, env=os.environ | (env or {})
        )
        try:
            deadline = time.monotonic() + 120
            pattern = re.compile(r"https?://127\.0\.0\.1:[1-9]\S*(?=\s)")
            while not (found := pattern.search(output := Path(log.name).read_text())):
                assert process.poll() is None and time.monotonic() < deadline, output
                time.sleep(0.1)
            yield found[0]
        finally:
            end_with_children(process)
            print(Path(log.name).read_text()[-4000:], file=sys.stderr)


def end_with_children(process):
    if process.poll() is None:
        family = [process, *process.children(recursive=True)]
        process.terminate()
        for survivor in psutil.wait_procs(family, timeout=10)[1]:
            survivor.kill()


def apps_server(*options, **env):
    command = [sys.executable, "-m", "apps", "serve", "--port=0", "--no-browser", *options]
    return server(command, env=env)


def shared_server(*options, **env):
    """As for a class, but on loopback."""
    return apps_server("--share", "--host=127.0.0.1", *options, **env)


def kernel_of(page):
    return json.loads(page.locator("#jupyter-config-data").text_content())["kernelId"]


def our_kernels():
    """The kernels of the servers that this process started."""
    found = []
    for each in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [each] * bool(re.search(r"kernel-[\w-]+\.json", " ".join(each.cmdline())))
    return found


def kernel_process(kernel):
    return next(each for each in our_kernels() if kernel in " ".join(each.cmdline()))


def app_address(home, app, **settings):
    stored = urlencode({app: json.dumps({"version": 1, **settings})}) if settings else ""
    parts = urlsplit(home)
    return parts._replace(path=f"{parts.path}{app}", fragment=stored).geturl()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def saved(view, choice):
    """Use the Save menu, and give the path of the file."""
    view.get_by_text("Save", exact=True).click()
    with view.page.expect_download() as download:
        view.get_by_role("button", name=choice).click()
    return Path(download.value.path())


def explored(panel):
    """Point at the chart in this panel, so that plotly takes it over."""
    panel.locator(".lab-chart").hover(force=True)
    panel.locator(".scatterlayer").wait_for(state="attached")
    return panel


def settle(view, state="ready"):
    """Wait until a view (a locator of `.lab-view`) is no longer busy, and check how it ended."""
    try:
        view.locator("xpath=self::*[not(@data-lab-state='busy')]").wait_for()
    except PlaywrightTimeout:
        view.page.screenshot(path=ROOT / "build" / "stuck.png")
        raise AssertionError("The view is busy or absent: see build/stuck.png.") from None
    found = view.get_attribute("data-lab-state")
    assert found == state, view.locator(".lab-error").text_content()
    return view


@contextmanager
def hanging_network():
    """Variables that send all downloads to a port here that never answers, and a count of calls."""
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as calls:
        listener.setblocking(False)

        def callers():
            try:
                calls.enter_context(listener.accept()[0])
            except BlockingIOError:
                return 0
            return 1 + callers()

        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        proxies = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"]
        env = dict.fromkeys(["HF_ENDPOINT", *proxies], address)
        yield env | {"NO_PROXY": "", "no_proxy": "", "HF_HUB_OFFLINE": "0"}, callers
