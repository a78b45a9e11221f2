"""Figures from a script, and the still pictures of a notebook."""

import asyncio
import base64
import csv
import io
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from xml.etree import ElementTree

import nbformat
import numpy as np
import pytest
from PIL import Image

import lab
import widgets
from apps.catalogue import APPS
from apps.cli import main
from lab import visitors
from tests import hosts
from widgets.frame import figures, stills
from widgets.frame.runners import InlineRunner

TEXT = "The cat = <b>sat</b> & purred"
WIDGET = "application/vnd.jupyter.widget-view+json"
PLAIN = {
    "svg",
    "desc",
    "g",
    "clipPath",
    "rect",
    "circle",
    "line",
    "path",
    "polygon",
    "text",
    "tspan",
}


@pytest.fixture(autouse=True)
def own_browser(browser, monkeypatch):
    monkeypatch.setenv(
        "TRANSFER_LAB_CHROMIUM", hosts.chromium_path() or browser.browser_type.executable_path
    )


@pytest.fixture
def in_open_browser(browser, monkeypatch):
    """Draw in the tests' browser, which is quicker than starting one for each figure."""

    def draw(html):
        with hosts.offline_page(browser, reduced_motion="reduce") as page:
            page.evaluate("void (figure = new Promise((resolve) => { deliverFigure = resolve; }))")
            page.set_content(html)
            found = page.evaluate("figure")
            assert page.outside == page.crashes == []
            return found

    monkeypatch.setattr(figures, "_in_browser", draw)


def texts_of(file):
    """It must also be SVG that an office program reads."""
    root = ElementTree.parse(file).getroot()
    assert {each.tag.split("}")[1] for each in root.iter()} <= PLAIN
    values = " ".join(f"{k}={v}" for each in root.iter() for k, v in each.attrib.items())
    assert not re.search(r"rgba?\(|var\(|color\(|NaN|paint-order|\bstyle=(?!normal|italic)", values)
    assert root.get("width") == "1280"
    return ["".join(each.itertext()) for each in root.iterfind(".//{*}text")]


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_command_draws_one_panel_with_its_legend_and_no_controls(tmp_path):
    out = tmp_path / "claim.SVG"
    command = ["export", "evidence", "--set", "claim=elmo-helps", "--panel", "paper"]
    assert main([*command, "--out", str(out)]) == 0
    texts = texts_of(out)
    assert {"Baseline", "+ ELMo", "SQuAD", "85.8"} <= set(texts)
    assert not {"Save", "Claims", "Questions"} & set(texts)


def test_a_refused_export_names_the_cause_and_leaves_the_file_alone(tmp_path, monkeypatch):
    view = widgets.Evidence(runner=InlineRunner())
    assert view.panels == ["claim", "paper", "ours", "differences"]
    (ours := tmp_path / "ours.svg").write_text("<desc>Transfer Lab figure</desc>")
    for name in ("rows.csv", "photo.png", "paper.pdf", "logo.svg"):
        (tmp_path / name).write_text("\ufefftext,label\r\n", encoding="utf-8")
        with pytest.raises(lab.LabError, match="choose a new name"):
            view.export(tmp_path / name)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(lab.LabError, match=r"claim, paper, ours, differences.*screen “tables”"):
        view.export(ours, "chart")
    with pytest.raises(lab.LabError, match="holds the whole view"):
        view.export(tmp_path / "page.html", "paper")
    monkeypatch.setenv("TRANSFER_LAB_CHROMIUM", str(tmp_path / "absent"))
    with pytest.raises(lab.LabError, match="install Chrome, Chromium or Edge"):
        view.export(ours)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.slow
def test_a_program_that_is_no_browser_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSFER_LAB_CHROMIUM", sys.executable)
    with pytest.raises(lab.LabError, match="The browser stopped"):
        widgets.Evidence(runner=InlineRunner()).export(tmp_path / "a.svg")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_heatmap_holds_the_models_weights_in_every_format_even_in_an_event_loop(tmp_path):
    model = lab.load("bert-mini")
    view = widgets.Attention(model, TEXT, layer=2, head=3, runner=InlineRunner())
    trace = model.read(TEXT)

    async def export_twice():
        for kind in ("svg", "png", "pdf", "csv") * 2:
            view.export(tmp_path / f"head.{kind}", panel="heatmap")

    with ThreadPoolExecutor() as pool:  # Playwright has this thread's loop
        pool.submit(asyncio.run, export_twice()).result()
    rows = rows_of(tmp_path / "head.csv")
    weights = np.asarray(trace.attention[1][2]).ravel()
    np.testing.assert_allclose([float(row["weight"]) for row in rows], weights, atol=1e-4)
    assert "'=" in {row["query"] for row in rows}
    assert {"bert-mini · Head 2-3", "<", "&", "cat"} <= set(texts_of(tmp_path / "head.svg"))
    assert Image.open(tmp_path / "head.png").size == (2560, 1440)
    pdf = (tmp_path / "head.pdf").read_bytes()
    assert re.findall(rb"/MediaBox \[(.*?)\]", pdf) == [b"0 0 960 540"]
    assert b"/ToUnicode" in pdf and b"/Subtype /Image" not in pdf


@pytest.mark.slow
def test_polysemy_lays_layers_side_by_side(tmp_path, in_open_browser):
    view = widgets.Polysemy("bert-mini", layers=[0, 2, 99], runner=InlineRunner())
    for kind in ("svg", "csv"):
        view.export(tmp_path / f"play.{kind}", "map")
    texts = texts_of(tmp_path / "play.svg")
    assert [text for text in texts if text.startswith("Layer")] == ["Layer 0", "Layer 2", "Layer 4"]
    assert "theatre" in texts
    drawn = [[float(row["x"]), float(row["y"])] for row in rows_of(tmp_path / "play.csv")]
    positions = view.data["models"][0]["positions"][[0, 2, 4]].reshape(-1, 2)
    np.testing.assert_allclose(drawn, positions, atol=1e-4)
    assert (tmp_path / "play.svg").read_text("utf-8").count("<circle") == len(positions)


@pytest.mark.slow
def test_several_layers_open_in_the_live_view(open_app):
    view = open_app("polysemy", model="bert-mini")
    view.get_by_role("button", name="Several layers").click()
    assert view.locator(".maps h2").all_inner_texts() == [f"Layer {n}" for n in (0, 1, 3, 4)]
    view.locator(".maps .use").last.click(force=True)
    assert view.locator(".maps .ring").count() == 4
    view.get_by_role("button", name="Several layers").click()
    assert view.locator(".ranks-panel").first.is_visible()


POLYSEMY = {
    "one": {},
    "compare": {"model": "bert-mini", "compare": "gpt-mini"},
    "layers": {"layers": [0, 4]},
    "lineup": {"lineup": "minis"},
}


@pytest.mark.slow
@pytest.mark.parametrize("app", APPS)
def test_every_panel_gives_vectors_and_numbers(app, tmp_path, no_models, in_open_browser):
    view = APPS[app].view()
    assert figures.screens_of(app)
    for screen, panels in figures.screens_of(app).items():
        tab = {"tab": screen} if "tab" in view.settings else {}
        view.update(**POLYSEMY[screen] if app == "polysemy" else tab)
        assert view.panels == list(panels)
        for panel in panels:
            if (app, panel) == ("transfer", "labels"):  # it needs two races
                with pytest.raises(lab.LabError, match="empty with these settings"):
                    view.export(tmp_path / "a.svg", panel)
                continue
            for name in ("a.svg", "a.csv"):
                view.export(tmp_path / name, panel)
            texts, rows = texts_of(tmp_path / "a.svg"), rows_of(tmp_path / "a.csv")
            assert texts and rows and None not in rows[0], (screen, panel)
            assert not re.search(r"(?i)\bclick\b|▶", " ".join(texts)), (screen, panel)
            assert not re.search(r"undefined|NaN|\[object", str(rows)), (screen, panel)


def test_apps_and_visitors_get_no_still(monkeypatch, tmp_path):
    monkeypatch.setattr(stills, "get_ipython", lambda: SimpleNamespace(kernel=None))
    monkeypatch.delenv("TRANSFER_LAB_STILLS")
    assert stills.are_wanted()
    for name in ("VOILA_BASE_URL", visitors.VARIABLE):
        with monkeypatch.context() as changed:
            changed.setenv(name, str(tmp_path))
            assert not stills.are_wanted()


def stills_in(notebook):
    found = (out.get("data", {}).get("image/png") for c in notebook.cells for out in c.outputs)
    return [base64.b64decode(each) for each in found if each]


def difference(still, tab, folder):
    """The mean difference of its pixels from those of a screen of Evidence."""
    view = widgets.Evidence(runner=InlineRunner())
    view.update(tab=tab)
    view.export(file := folder / f"{tab}.png")
    pictures = (
        Image.open(each).convert("L").resize((320, 180)) for each in (io.BytesIO(still), file)
    )
    return np.abs(np.subtract(*(np.asarray(each, float) for each in pictures))).mean()


@pytest.mark.slow
def test_nbconvert_shows_the_view_as_the_notebook_left_it(tmp_path, monkeypatch):
    monkeypatch.delenv("TRANSFER_LAB_STILLS")
    cells = ["import widgets\nview = widgets.Evidence()\nview", "view.update(tab='tables')"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
    nbformat.write(notebook, file := tmp_path / "talk.ipynb")
    for options in (["--execute", "--inplace"], ["--to", "markdown"], ["--to", "html"]):
        subprocess.run([sys.executable, "-m", "nbconvert", *options, file], check=True)
    [still] = stills_in(nbformat.read(file, 4))
    assert len(still) < 100_000
    assert difference(still, "tables", tmp_path) < 3 < difference(still, "claims", tmp_path)
    assert "![png]" in file.with_suffix(".md").read_text("utf-8")
    assert base64.b64encode(still)[:60] in file.with_suffix(".html").read_bytes()


@pytest.mark.slow
def test_jupyterlab_saves_a_hidden_still_and_leaves_the_view_running(
    page, run_in_jupyterlab, jupyterlab, tmp_path, request
):
    view = hosts.settle(
        run_in_jupyterlab(
            "import os, widgets\ndel os.environ['TRANSFER_LAB_STILLS']\nwidgets.Evidence()",
        )
    )
    view.evaluate("view => { view.dataset.same = 'yes'; }")
    still = page.locator(".jp-OutputArea img")
    first = still.get_attribute("src")
    view.get_by_role("button", name="The papers' tables").click()
    page.wait_for_function(
        "old => (document.querySelector('.jp-OutputArea img')?.src ?? old) !== old", arg=first
    )
    assert not still.is_visible() and view.get_attribute("data-same") == "yes"
    page.evaluate("() => jupyterapp.shell.currentWidget.context.save()")
    saved = nbformat.read(jupyterlab[1] / f"{request.node.originalname}.ipynb", 4)
    assert WIDGET in saved.cells[0].outputs[0].data
    [picture] = stills_in(saved)
    assert difference(picture, "tables", tmp_path) < 3


@pytest.mark.slow
def test_a_tour_and_bertviz_are_drawn_too(tmp_path, in_open_browser):
    tour = widgets.Tour()
    tour.export(tmp_path / "cover.svg")
    assert tour.TITLE in texts_of(tmp_path / "cover.svg")
    widgets.Attention("bert-mini", tab="bertviz").export(tmp_path / "bertviz.png")
    middle = Image.open(tmp_path / "bertviz.png").convert("L").crop((200, 300, 2300, 1200))
    assert middle.getextrema()[0] < 100


@pytest.mark.slow
def test_the_peak_rate_has_its_tick(in_open_browser, tmp_path):
    view = widgets.Schedules("ulmfit-mini", schedule="slanted", peak=0.01, runner=InlineRunner())
    view.export(tmp_path / "rate.svg", panel="curve")
    assert "0.01" in texts_of(tmp_path / "rate.svg")
