"""The manual's screenshots: `python -m tests.record_screenshots [APP ...]`, with BERT-base,
BERT-tiny and GPT-2 downloaded."""

import io
import sys

from PIL import Image

from apps.catalogue import APPS
from tests import hosts

FOLDER = hosts.ROOT / "docs" / "screenshots"
QUALITY = 62  # small text stays sharp, and all ten fit in 600 kB


def opening(browser, home, app):
    with hosts.offline_page(browser, reduced_motion="reduce") as page:
        page.goto(hosts.app_address(home, app))
        hosts.settle(page.locator(".lab-view"))
        page.wait_for_timeout(1000)  # plotly paints after the view is ready
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    # A shared server loads no model until something changes, so each picture is the recorded one.
    with hosts.shared_server() as home, hosts.chromium() as browser:
        for app in sys.argv[1:] or APPS:
            target = FOLDER / f"{app}.webp"
            opening(browser, home, app).save(target, quality=QUALITY, method=6)
            print(f"{target.name}: {target.stat().st_size / 1000:,.0f} kB")
