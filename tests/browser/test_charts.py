"""The one chart function and the one way to write a probability, apart from any view."""

import random
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from widgets.frame import assets

DRAW = """async (explore) => {
  const [{ chart }, { line }] = [await import("/frame/chart.js"), await import("/frame/marks.js")];
  globalThis.transferLabPlotly = Promise.resolve(globalThis.Plotly);
  const host = document.createElement("div");
  host.style = "position: fixed; left: 0; top: 0; width: 600px; height: 400px";
  document.body.replaceChildren(host);
  const view = { em: 20, colour: () => "#123456", until: (drawing) => drawing, tip() {} };
  const style = { name: "<s>a", radius: 0.3, tip: () => "<b>b", onPick: (n) => window.picked = n };
  chart(view, host, {
    label: "A chart", explore, legend: "inside", margins: { left: 5, right: 5, top: 1 },
    across: { low: 1, high: 100, log: true, ticks: [1, 100] }, up: { low: 0, high: 1 },
    marks: [false, [line([[1, 0], [10, 1], [100, 0.5]], style)]],
  });
}"""


@pytest.fixture
def scripts(page):
    """A page from which the front end's modules can be imported."""
    handler = partial(SimpleHTTPRequestHandler, directory=assets.STATIC)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        yield page
        server.shutdown()


def percents(page, shares, **options):
    return page.evaluate(
        """async ([shares, options]) => {
          const { percent } = await import("/frame/numbers.js");
          return shares.map((share) => percent(share, options));
        }""",
        [shares, options],
    )


def test_a_probability_reads_as_none_or_all_only_if_it_is(scripts):
    known = {0: "0%", 1: "100%", 0.42: "42%", 0.05: "5%", 0.0042: "0.42%", 0.998: "99.8%"}
    known |= {1e-9: "<0.01%", 1 - 1e-9: ">99.99%", 2.5: "250%"}
    assert percents(scripts, list(known)) == list(known.values())

    generator = random.Random(0)
    small = [10 ** generator.uniform(-9, 0) for _ in range(300)]
    shares = small + [1 - each for each in small]
    for options in ({}, {"finest": 0}, {"finest": 3}, {"digits": 1}):
        for share, text in zip(shares, percents(scripts, shares, **options), strict=True):
            value = float(text.strip("<>%")) / 100
            assert 0 < value < 1
            holds = {"<": share < value, ">": share > value}
            assert holds.get(text[0], abs(value - share) <= 0.005), (share, text)


@pytest.mark.parametrize("explore", [False, True])
def test_a_point_is_in_the_same_place_whoever_draws_it(scripts, explore):
    scripts.add_style_tag(content=".lab-fill {position: absolute; width: 100%; height: 100%}")
    if explore:
        scripts.add_script_tag(path=assets.plotly_file())
    scripts.evaluate(DRAW, explore)
    if explore:
        assert scripts.locator(".lab-dot").count() == 3 and not scripts.locator(".point").count()
        scripts.mouse.move(100, 100)
    box = scripts.locator(".point" if explore else ".lab-dot").nth(1).bounding_box()
    centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    assert centre == pytest.approx((300, 20), abs=0.5)  # halfway on a log scale, and at the top
    expect(scripts.locator(".lab-legend text")).to_have_text("<s>a")
    if explore:
        scripts.mouse.move(*centre, steps=5)
        expect(scripts.locator(".hovertext")).to_have_text("<b>b")
        scripts.mouse.click(*centre)
        scripts.wait_for_function("window.picked === 1")
