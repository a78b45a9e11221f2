"""A view, or one panel of it, as a picture or as numbers. `static/frame/figure.js` draws it."""

import base64
import io
import json
import subprocess
import sys
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from lab.errors import LabError, quoted
from widgets.frame.export import FIGURE_MARK, saved_page

Panel = dict[str, Any]
_LONGEST_SECONDS = 180


@cache
def screens_of(view: str) -> dict[str, dict[str, Panel]]:
    listed = Path(__file__).with_name("panels.toml").read_text(encoding="utf-8")
    screens: dict[str, dict[str, Panel]] = tomllib.loads(listed).get(view, {})
    return screens


def find_panel(view: str, screen: str, name: str) -> Panel:
    screens = screens_of(view)
    here = screens.get(screen, {})
    if isinstance(name, str) and name in here:
        return here[name]
    advice = f"choose from {', '.join(here)}" if here else "it has none, so name no panel"
    others = [f"“{other}”" for other, panels in screens.items() if name in list(panels)]
    elsewhere = f" That one is on the screen {' or '.join(others)}." if others else ""
    raise LabError(f"This screen has no panel {quoted(name)}: {advice}.{elsewhere}")


def draw(
    traits: dict[str, Any],
    libraries: Callable[[], dict[str, bytes]],
    kind: str,
    panel: Panel | None = None,
) -> bytes:
    """A file's content. `libraries` may need the model, so they wait until the page lacks one."""
    traits = traits | {"spec": traits["spec"] | {"figure": {"kind": kind, "panel": panel}}}
    found = _in_browser(saved_page(traits, {}))
    if found.get("lacksLibrary"):
        found = _in_browser(saved_page(traits, libraries()))
    if "error" in found:
        raise LabError(found["error"])
    content = base64.b64decode(found["content"])
    return _marked_png(content) if kind == "png" else content


def _in_browser(page: str) -> dict[str, Any]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("browser.py"))]
    try:
        done = subprocess.run(
            command, input=page.encode(), capture_output=True, timeout=_LONGEST_SECONDS, check=True
        )
    except subprocess.TimeoutExpired as error:
        raise LabError("The browser took too long to draw this: try one panel of it.") from error
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise LabError(
            f"The browser stopped ({cause[:150]}): set TRANSFER_LAB_CHROMIUM to the path of a "
            "Chrome, Chromium or Edge that works."
        ) from error
    found: dict[str, Any] = json.loads(done.stdout)
    return found


def _marked_png(content: bytes) -> bytes:
    from PIL import Image, PngImagePlugin

    (about := PngImagePlugin.PngInfo()).add_text("Title", FIGURE_MARK)
    picture = Image.open(io.BytesIO(content)).convert("RGB")
    picture.save(file := io.BytesIO(), "PNG", pnginfo=about, dpi=(192, 192))
    return file.getvalue()
