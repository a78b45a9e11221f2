"""Views in an imitation of Colab and VS Code: a real kernel, and `strict_host.js` in a sandbox."""

import base64
import json
import os
import subprocess
import sys
from html import escape
from pathlib import Path

import platformdirs
import pytest
from jupyter_client import KernelManager
from playwright.sync_api import expect

import widgets
from apps.kernels import ThisPython
from tests import hosts
from tests.browser.test_every_app import enter
from widgets.frame.runners import ManualRunner

pytestmark = pytest.mark.slow

WIDGET = "application/vnd.jupyter.widget-view+json"
# No eval and no network. anywidget itself needs blobs.
POLICY = "default-src 'unsafe-inline' blob: data:"
# The part of Colab's package that anywidget uses, and a kernel whose threads are not heard.
COLAB = """
import sys, threading, types
sys.modules["google.colab.output"] = types.SimpleNamespace(
    enable_custom_widget_manager=lambda: None,
    _widgets=types.SimpleNamespace(_installed_url="manager")
)
session = get_ipython().kernel.session
def send(stream, kind, *others, usual=session.send, **options):
    if threading.current_thread() is threading.main_thread() or not str(kind).startswith("comm_"):
        return usual(stream, kind, *others, **options)
session.send = send
import ipywidgets, widgets
assert ipywidgets.__version__.startswith("7.")
"""


@pytest.fixture(scope="module")
def colabs_ipywidgets():
    folder = platformdirs.user_cache_path("transfer-lab-tests") / "ipywidgets-7.7.1"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder]
    packages = ["ipywidgets==7.7.1", "ipython-genutils==0.2.0"]
    if not folder.exists() and subprocess.run([*install, *packages]).returncode:
        pytest.skip("ipywidgets 7 could not be installed")
    return folder


@pytest.fixture(scope="module")
def kernel(colabs_ipywidgets, lab_home, tmp_path_factory):
    manager = KernelManager(kernel_spec_manager=ThisPython())
    env = {"PYTHONPATH": os.pathsep.join([str(colabs_ipywidgets), str(hosts.ROOT)])}
    env |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path_factory.mktemp("hub"))}
    manager.start_kernel(env=os.environ | env | {"TRANSFER_LAB_STILLS": "1"})
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(120)
        # Colab has no Chrome, with which to draw a view's still picture.
        no_chrome = "from widgets.frame import stills; stills._QUIET_SECONDS = 3600"
        assert client.execute_interactive(COLAB + no_chrome)["content"]["status"] == "ok"
        yield client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture
def run_cell(page, kernel):
    """Gives the view that ends the cell. `page.asked` lists the types of the messages it sends."""
    page.asked, failures = [], []

    def exchange(messages):
        for each in json.loads(messages):
            page.asked.append(each["data"]["content"]["type"])
            message = kernel.session.msg("comm_msg", {"comm_id": each["id"], "data": each["data"]})
            buffers = [base64.b64decode(text) for text in each["buffers"]]
            kernel.session.send(kernel.shell_channel.socket, message, buffers=buffers)
        heard = []
        while kernel.iopub_channel.msg_ready():
            heard.append(for_the_frame(kernel.iopub_channel.get_msg()))
        return json.dumps([each for each in heard if each])

    def for_the_frame(message):
        kind, content = message["msg_type"], message["content"]
        if kind == "error":
            failures.append("\n".join(content["traceback"]))
        elif kind in ("comm_open", "comm_msg"):
            buffers = [base64.b64encode(raw).decode() for raw in message["buffers"]]
            return {
                "kind": kind,
                "id": content["comm_id"],
                "data": content["data"],
                "buffers": buffers,
            }
        elif kind == "display_data" and (shown := content["data"].get(WIDGET)):
            return {
                "kind": kind,
                "id": shown["model_id"],
                "data": content["metadata"].get(WIDGET, {}),
            }
        return None

    def run_cell(code):
        inside = f"""<!doctype html><meta http-equiv="Content-Security-Policy" content="{POLICY}">
        <body style="margin: 0"><script type="module">
        {Path(__file__).with_name("strict_host.js").read_text()}</script>"""
        page.expose_function("exchange", exchange)
        page.set_content(framed(inside, "allow-scripts allow-same-origin allow-forms", 5000))
        kernel.execute(code, allow_stdin=True)
        return hosts.settle(page.frames[1].locator(".lab-view").first)

    yield run_cell
    assert failures == [] and page.crashes == []


def framed(html, sandbox, height):
    size = f'width="1200" height="{height}"'
    return f'<iframe {size} sandbox="{sandbox}" srcdoc="{escape(html)}"></iframe>'


def test_work_on_threads_arrives_and_then_the_asking_stops(run_cell, page):
    view = run_cell("view = widgets.Polysemy('bert-mini', word='bank'); view")
    before = view.locator(".use").count()
    enter(view, "Your sentence", "The bank of the stream was muddy.")
    expect(view.locator(".use")).to_have_count(before + 1)
    expect(hosts.explored(view.locator(".curves")).locator(".trace")).to_have_count(
        2, timeout=60_000
    )

    view.get_by_text("Save", exact=True).click()
    view.get_by_role("button", name="Interactive page").click()
    expect(view.locator(".lab-menu summary")).to_have_text("Save", timeout=60_000)
    page.wait_for_timeout(2000)
    assert "stream was muddy" in view.evaluate("() => saved")
    page.asked.clear()
    page.wait_for_timeout(1000)
    assert page.asked == []


def test_a_change_from_another_cell_and_an_upload_arrive(run_cell, kernel, tmp_path):
    view = run_cell("view = widgets.Vectors(); view.update(tab='neighbours'); view")
    kernel.execute("view.update(word='river')")
    expect(view.locator(".lab-notice")).to_contain_text("river", timeout=60_000)
    (file := tmp_path / "own.vec").write_text("3 2\nheron 1 0\negret 1 0.2\nkettle 0 1\n")
    view.get_by_label("File of vectors").set_input_files(file)
    enter(hosts.settle(view), "Word", "heron")
    expect(view.locator(".spot[data-word=egret]")).to_be_visible(timeout=60_000)


def test_a_tours_stops_open_and_its_keys_stay_in_it(run_cell, page):
    tour = run_cell("widgets.Tour('representations')")
    tour.get_by_role("button", name="Begin").click()
    hosts.settle(tour.locator("[data-stop='1'] .lab-view"))
    for key in ("b", "b", "ArrowRight", "Escape"):
        page.keyboard.press(key)
    hosts.settle(tour.locator("[data-stop='2']:not([inert]) .lab-view"))
    assert tour.evaluate("() => commands") == ["Escape"]


def test_a_view_follows_the_theme_and_opens_its_boxes_over_itself(run_cell):
    view = run_cell("widgets.Evidence()")
    for change, theme in [
        ("body.className = 'vscode-dark'", "dark"),
        ("body.className = 'vscode-light'", "light"),
        ("documentElement.setAttribute('theme', 'dark')", "dark"),
    ]:
        view.evaluate(f"() => document.{change}")
        expect(view).to_have_attribute("data-theme", theme)
    view.get_by_role("button", name="Method").click()
    box, around = view.get_by_role("dialog").bounding_box(), view.bounding_box()
    assert around["y"] <= box["y"] < box["y"] + box["height"] <= around["y"] + around["height"]


def test_a_saved_page_works_in_a_frame_that_allows_only_scripts(page):
    html = widgets.Evidence(runner=ManualRunner(interactive=True))._as_html(lambda *_: None)
    page.set_content(framed(html, "allow-scripts", 700))
    view = hosts.settle(page.frames[1].locator(".lab-view"))
    view.get_by_role("button", name="Dark").click()
    expect(view).to_have_attribute("data-theme", "dark")
    page.wait_for_timeout(500)  # it tries to keep the theme in its address
    assert page.crashes == []
