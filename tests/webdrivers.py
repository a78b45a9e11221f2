"""Firefox and WebKit, through Selenium. Playwright drives only its own builds of them."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.webkitgtk.service import Service as WebKitService

from tests.hosts import PROJECTOR


def program(*names, advice):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(advice)


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox", advice="Firefox is not installed")
    driver = program("geckodriver", advice="Firefox needs geckodriver on the PATH")
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        yield _as_projector(browser)


@contextmanager
def webkit():
    driver = program("WebKitWebDriver", advice="WebKit needs Debian's webkit2gtk-driver")
    with _unseen_screen() as screen:
        env = os.environ | {"DISPLAY": screen}
        service = WebKitService(driver, env=env)
        with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as browser:
            yield _as_projector(browser)


@contextmanager
def _unseen_screen():
    """WebKitGTK has no headless mode."""
    xvfb = program("Xvfb", advice="WebKit needs Debian's xvfb")
    command = [xvfb, "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f":{process.stdout.readline().strip()}"
        finally:
            process.terminate()


def _as_projector(browser):
    browser.set_page_load_timeout(120)
    browser.set_script_timeout(120)
    edges = browser.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
    browser.set_window_size(PROJECTOR["width"] + edges[0], PROJECTOR["height"] + edges[1])
    return browser
