"""The Polysemy page against usual_polysemy.py, both with BERT-base and PCA.

Both servers are running, and neither runs a page's notebook ahead of the visit. Each side is opened
once beforehand, so that its files are cached, and then in turn with an empty browser cache.

`recorded_picture`: from asking for the page to a picture that follows the pointer and the slider.
Ours is a recording, and the peer's is computed.
`first_answer`: from asking for the page to the answer to a sentence that is typed as soon as it can
be. An answer is the sentence's dot and its nearest sentences, painted.
`next_answer`: from Enter to the answer for each later sentence, by the page's own clock.
"everything" is the time until our other words and curves have followed.
"""

import os
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from tests import hosts
from widgets.frame.registry import BERT

NAMES = ["recorded_picture", "first_answer", "next_answer"]
SENTENCES = [
    "The critic thought the play was far too long.",
    "Our children play in the garden after school.",
    "She can play the violin rather well now.",
    "They will play against Spain in the final.",
    "A new play opens at the theatre tonight.",
    "Please play that song for me once more.",
    "Luck seems to play a part in it.",
    "He wrote a play about his own father.",
]
ROUNDS = 3
_PAUSE_MS = 500  # between two sentences, so that each finds its page at rest
_PLACES = "[...document.querySelectorAll('.point')].map((p) => p.getAttribute('transform')).join()"

# Our page does this for itself, in patches.js. Without it, a FigureWidget often never starts.
_GIVE_ANYWIDGET_TIME = """{
  const usual = AbortSignal.timeout.bind(AbortSignal);
  AbortSignal.timeout = (ms) => usual(ms === 2000 ? 300_000 : ms);
}"""
# Each check is tried before every frame, and its clock stops when that frame has been painted.
_WATCH = """([text, number]) => {
  const one = (selector) => document.querySelector(selector);
  const checks = (%s)(one, text, number);
  window.answered = new Promise((done, fail) => addEventListener("keydown", async (enter) => {
    setTimeout(fail, 90_000, new Error("No answer came."));
    const painted = (check) => new Promise((stop) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => stop((performance.now() - enter.timeStamp) / 1000);
      const look = () => (check() ? port2.postMessage(0) : requestAnimationFrame(look));
      requestAnimationFrame(look);
    });
    done(await Promise.all(checks.map(painted)));
  }, { once: true, capture: true }));
}"""
_OUR_CHECKS = """(one, text, number) => {
  const [sentences, curve] = [() => one(".nearest").textContent, () => one(".curves .lab-chart")];
  const words = () => [...document.querySelectorAll(".pill")].map((p) => p.textContent).join();
  const before = { sentences: sentences(), words: words(), curve: curve() };
  const answer = () => one(`.use[data-id^="t${number}:"][cx="${one(".ring").getAttribute("cx")}"]`)
    && one(".nearest button") && sentences() !== before.sentences;
  const everything = () => answer() && words() && words() !== before.words
    && one("[data-lab-state=ready]") && curve() !== before.curve;
  return [answer, everything];
}"""
_USUAL_CHECKS = """(one, text) => {
  const place = () => one(".scatterlayer .trace:nth-child(2) .point")?.getAttribute("transform");
  const labels = () => [...document.querySelectorAll(".widget-label")];
  const before = place();
  const isNamed = () => labels().some((label) => label.textContent.includes(text));
  return [() => place() && place() !== before && isNamed()];
}"""


def our_picture(page):
    view = hosts.settle(page.locator(".lab-view"))
    view.locator(".use").nth(30).hover(force=True)
    view.locator(".lab-tip").wait_for()
    before = view.locator(".use").first.get_attribute("cx")
    view.get_by_label("Layer", exact=True).press("ArrowLeft")
    view.locator(f".use[data-id='0']:not([cx='{before}'])").wait_for()
    page.mouse.move(0, 0)
    return view.get_by_label("Your sentence"), _OUR_CHECKS


def usual_picture(page):
    point = page.locator(".scatterlayer .point").first
    while not page.locator(".hovertext").count():  # plotly misses a pointer that came too early
        page.mouse.move(0, 0)
        point.hover(force=True)
        page.wait_for_timeout(100)
    before = page.evaluate(_PLACES)
    page.locator(".noUi-handle").press("ArrowLeft")
    page.wait_for_function(f"before => {_PLACES} !== before", arg=before, timeout=10_000)
    page.mouse.move(0, 0)
    return page.get_by_placeholder("Your sentence"), _USUAL_CHECKS


def answer(box, checks, number):
    """The seconds from Enter until each check holds."""
    box.fill(SENTENCES[number])
    box.page.evaluate(_WATCH % checks, [SENTENCES[number], number])
    box.page.keyboard.press("Enter")
    return box.page.evaluate("answered")


def visit(browser, picture, address, sentences, tries=3):
    """A visit in which the FigureWidget fails to start is not counted."""
    try:
        return _timed_visit(browser, picture, address, sentences)
    except PlaywrightTimeout:
        if picture is our_picture or tries == 1:
            raise
        return visit(browser, picture, address, sentences, tries - 1)


def _timed_visit(browser, picture, address, sentences):
    with hosts.offline_page(browser) as page:
        page.add_init_script(_GIVE_ANYWIDGET_TIME)
        start = time.perf_counter()
        page.goto(address, wait_until="commit")
        box, checks = picture(page)
        shown = time.perf_counter() - start
        first = answer(box, checks, 0)
        answered = time.perf_counter() - start - (first[-1] - first[0])
        later = []
        for number in range(1, sentences):
            if picture is our_picture:
                hosts.settle(page.locator(".lab-view"))
            page.wait_for_timeout(_PAUSE_MS)
            later.append(answer(box, checks, number))
    time.sleep(1)
    following = [statistics.median(each[check] for each in later) for check in (0, -1)]
    return dict(zip([*NAMES, "everything"], [shown, answered, *following], strict=True))


@contextmanager
def usual_server(model=BERT, typed="", **env):
    with tempfile.TemporaryDirectory() as folder:
        code = f"from usual_polysemy import page\npage({model!r}, {typed!r})"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, Path(folder, "usual.ipynb"))
        voila = [sys.executable, "-m", "voila", "usual.ipynb", "--no-browser"]
        voila += ["--Voila.ip=127.0.0.1", f"--port={hosts.free_port()}"]
        env["PYTHONPATH"] = os.pathsep.join(map(str, [Path(__file__).parent, hosts.ROOT]))
        with hosts.server(voila, cwd=folder, env=env) as address:
            yield address


def measure(toy=False):
    model, settings = (hosts.TINY, {"model": hosts.TINY}) if toy else (BERT, {})
    with usual_server(model) as plain, hosts.apps_server() as home, hosts.chromium() as browser:
        sides = (
            (our_picture, hosts.app_address(home, "polysemy", **settings)),
            (usual_picture, plain),
        )
        rounds = [[visit(browser, *side, sentences=2) for side in sides]]
        if not toy:
            rounds = [
                [visit(browser, *side, len(SENTENCES)) for side in sides] for _ in range(ROUNDS)
            ]

    def median(side, name):
        return statistics.median(each[side][name] for each in rounds)

    results = {}
    for name in NAMES:
        ours, theirs = median(0, name), median(1, name)
        results[name] = {"ratio": theirs / ours, "ours": ours, "baseline": theirs, "unit": "s"}
    results["next_answer"]["everything"] = median(0, "everything")
    return results
