"""Each app is worked once in Firefox and in WebKit, saved, and opened again as a saved page.

Screenshots of both are left in build/browsers.
"""

import base64
import io

import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from apps.catalogue import APPS
from tests import hosts, webdrivers
from tests.browser.test_every_app import TEXT, VISITS

pytestmark = pytest.mark.slow

# It notes uncaught errors, and keeps what the page saves, in place of the browser's own dialog.
LISTEN = """
window.crashes = [];
addEventListener("error", ({ error }) => error && crashes.push(`${error} ${error.stack}`));
addEventListener("unhandledrejection", ({ reason }) => crashes.push(`${reason} ${reason.stack}`));
HTMLAnchorElement.prototype.click = async function () {
  const reader = new FileReader();
  reader.onload = () => { window.saved = reader.result; };
  reader.readAsDataURL(await (await fetch(this.href)).blob());
};"""
LABELLED = """return [...document.querySelectorAll("input, textarea")].find((box) => box.offsetWidth
  && [box.getAttribute("aria-label"), box.labels[0]?.firstChild.textContent].includes(arguments[0]))
"""
NAMED = r"""return [...document.querySelectorAll("button, summary")].find((each) => each.offsetWidth
  && each.textContent.replace(/^[^\w]+/, "") === arguments[0])"""


class Tab:
    def __init__(self, browser, name):
        self.browser, self.name = browser, name

    def until(self, script, *arguments):
        waiting = WebDriverWait(self.browser, 90, 0.2)
        message = f"{script} {arguments}"
        return waiting.until(lambda _: self.browser.execute_script(script, *arguments), message)

    def open(self, address):
        self.browser.get(address)
        self.browser.execute_script(LISTEN)
        self.settle()

    def settle(self):
        view = self.until("""const view = document.querySelector(".lab-view");
          if (view?.querySelector("footer").innerText.includes("Starting Python")) return null;
          return view?.dataset.labState !== "busy" && view""")
        assert view.get_attribute("data-lab-state") == "ready", self.text(".lab-error")
        assert self.browser.execute_script("return crashes") == []

    def text(self, selector):
        return self.until("return document.querySelector(arguments[0])?.textContent", selector)

    def shows(self, selector, text):
        script = "return [...document.querySelectorAll(arguments[0])]"
        self.until(
            f"{script}.some((each) => each.textContent.includes(arguments[1]))", selector, text
        )
        self.settle()

    def enter(self, label, text):
        box = self.until(LABELLED, label)
        box.click()
        self.browser.execute_script("arguments[0].select()", box)
        box.send_keys(text, Keys.ENTER)

    def press(self, name):
        self.until(NAMED, name).click()

    def save(self, choice):
        self.browser.execute_script("window.saved = null")
        self.press("Save")
        self.press(choice)
        return base64.b64decode(self.until("return window.saved").partition(";base64,")[2])

    def photograph(self, name):
        (folder := hosts.ROOT / "build" / "browsers").mkdir(parents=True, exist_ok=True)
        self.browser.save_screenshot(folder / f"{self.name}-{name}.png")
        spill = "const page = document.documentElement; return page.scrollWidth - page.clientWidth"
        assert self.browser.execute_script(spill) == 0


def train_another_schedule(tab):
    tab.until(LABELLED, "Ratio").send_keys(Keys.LEFT)
    tab.shows(".lab-notice", "Press Train")
    tab.press("Train")


def typing(label, text):
    return lambda tab: tab.enter(label, text)


# For each app: what to do in it, and where what words then appear.
WORK = {
    "vectors": (typing("Word", "river"), ".lab-notice", "river"),
    "polysemy": (typing("Your sentence", "The play closed after a week."), ".strip", "closed"),
    "recurrent": (typing("Sentence", TEXT), ".lab-body", "river"),
    "attention": (typing("Sentence", TEXT), ".heads-tab .word", "river"),
    "masking": (typing("Text", "The dog sat by the ___ ."), ".causal .context", "sat by the"),
    "prompting": (typing("Sentence S₁", TEXT), ".chips", "river"),
    "pretraining": (lambda tab: tab.press("Start"), "[data-run=finished] h2", "Batch 10"),
    "schedules": (train_another_schedule, ".lab-notice", "After 5 steps"),
    "transfer": (typing("Text", "Who painted the ceiling?"), ".tuned", "ceiling"),
    "evidence": (lambda tab: tab.press("Time this machine"), ".lab-notice", "would pretrain GPT-3"),
}


@pytest.fixture(scope="module", params=["firefox", "webkit"])
def tab(request):
    with getattr(webdrivers, request.param)() as browser:
        yield Tab(browser, request.param)


@pytest.mark.parametrize("app", APPS)
def test_an_app_works_and_its_saved_page_opens(tab, minis_only, app, tmp_path):
    work, where, words = WORK[app]
    tab.open(hosts.app_address(minis_only, app, **VISITS[app][1]))
    work(tab)
    tab.shows(where, words)
    tab.photograph(app)
    picture = Image.open(io.BytesIO(tab.save("Picture (PNG)")))
    assert picture.width > 2000 and picture.convert("L").getextrema()[0] < 80  # it has some ink

    (file := tmp_path / "saved.html").write_bytes(tab.save("Interactive page (HTML)"))
    tab.open(file.as_uri())
    tab.shows(where, words)
    tab.press("Dark")
    tab.until("return document.querySelector('.lab-view[data-theme=dark]')")
    tab.settle()
    tab.photograph(f"{app}-saved")


def test_a_tour_is_stepped_through_and_plotly_answers_the_pointer(tab, minis_only):
    tab.open(hosts.app_address(minis_only, "tours/representations"))
    ActionChains(tab.browser).send_keys(Keys.RIGHT).perform()
    tab.until("return document.querySelector('[data-stop=\"1\"] [data-lab-state=ready]')")
    tab.photograph("tour")

    tab.open(hosts.app_address(minis_only, "polysemy"))
    chart = tab.browser.find_element(By.CSS_SELECTOR, ".curves .lab-chart")
    ActionChains(tab.browser).move_to_element(chart).perform()
    tab.until("return document.querySelector('.curves .scatterlayer .point')")
    tab.settle()
    tab.browser.get("about:blank")
