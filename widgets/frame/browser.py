"""Draws a figure's page in an installed browser, with no window.

It is a program of its own, which reads the page and prints JSON. The library's event loop, logging
and reading of `sys.argv` then stay out of the user's script or kernel.
"""

import asyncio
import json
import os
import shutil
import sys
from collections.abc import Sequence
from typing import Any

from choreographer import Browser
from choreographer.browsers import Chromium

VARIABLE = "TRANSFER_LAB_CHROMIUM"
PROJECTOR = {"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": False}
LIGHT_AND_STILL = [
    {"name": "prefers-color-scheme", "value": "light"},
    {"name": "prefers-reduced-motion", "value": "reduce"},
]
_FIGURE = "new Promise((resolve) => { globalThis.deliverFigure = resolve; })"


class OfflineChromium(Chromium):
    def get_cli(self) -> Sequence[str]:
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        return [*super().get_cli(), *offline]


async def drawn(program: str, page: str) -> dict[str, Any]:
    """What `figure.js` delivers. For a PDF, it leaves the picture on the page to be printed."""
    async with Browser(program, browser_cls=OfflineChromium, enable_extensions=False) as browser:
        tab = await browser.create_tab("about:blank")

        async def call(command: str, **parameters: Any) -> Any:
            return (await tab.send_command(command, parameters))["result"]

        await call("Emulation.setEmulatedMedia", features=LIGHT_AND_STILL)
        await call("Emulation.setDeviceMetricsOverride", **PROJECTOR)
        promise = (await call("Runtime.evaluate", expression=_FIGURE))["result"]["objectId"]
        await call("Page.setDocumentContent", frameId=tab.target_id, html=page)
        answer = await call("Runtime.awaitPromise", promiseObjectId=promise, returnByValue=True)
        figure: dict[str, Any] = answer["result"]["value"]
        if figure.get("print"):
            return {"content": (await call("Page.printToPDF", preferCSSPageSize=True))["data"]}
        return figure


def main() -> dict[str, Any]:
    page, named = sys.stdin.buffer.read().decode(), os.environ.get(VARIABLE)
    if program := shutil.which(named) if named else Chromium.find_browser(skip_local=False):
        return asyncio.run(drawn(program, page))
    cause = (
        f"{VARIABLE} names {named}, which is no program" if named else "A figure needs a browser"
    )
    return {"error": f"{cause}: install Chrome, Chromium or Edge, or set {VARIABLE} to its path."}


if __name__ == "__main__":
    print(json.dumps(main()))
