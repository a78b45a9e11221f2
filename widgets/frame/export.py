"""A view as HTML that draws with no kernel: a whole saved page, or the start of an app's page."""

import os
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from lab.errors import LabError, quoted
from widgets.frame import assets
from widgets.frame.packing import to_json, with_each

FORMAT_VERSION = 1
FIGURE_MARK = "Transfer Lab figure"
# The kinds of file that `export` writes, each with what only its own files hold.
_OUR_MARKS = {
    "svg": FIGURE_MARK.encode(),
    "png": FIGURE_MARK.encode(),
    "pdf": FIGURE_MARK.encode(),
    "csv": rb'\A\xef\xbb\xbf"[^"]*"(,"|\r\n)',  # Excel quotes no plain heading
    "html": ' · Transfer Lab</title>\r?\n<link rel="icon" href="data:,">'.encode(),
}


def standalone_view(
    traits: dict[str, Any],
    libraries: dict[str, bytes] | None = None,
    also_styled: Sequence[str] = (),
) -> str:
    """`traits` are what the widget holds. `libraries` are what it would ask the kernel for; without
    them, it expects a kernel to join it."""
    stored = to_json({"version": FORMAT_VERSION, "traits": traits, "libraries": libraries})
    return f"""<style>{assets.styles(traits["spec"]["name"], *also_styled)}</style>
<main id="lab-host"></main>
<script type="application/json" id="lab-stored">{stored}</script>
<script type="module" async>
{assets.read("frame/boot.js")}
renderStored();
</script>"""


def saved_page(
    traits: dict[str, Any], libraries: dict[str, bytes], also_styled: Sequence[str] = ()
) -> str:
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(traits["spec"]["title"])} · Transfer Lab</title>
<link rel="icon" href="data:,">
</head>
<body data-lab-page>
{standalone_view(traits, libraries, also_styled)}
</body>
</html>
"""


def kind_of(file: Path) -> str:
    kind = "html" if file.suffix.lower() == ".htm" else file.suffix.lower()[1:]
    if kind not in _OUR_MARKS:
        raise LabError(f"{quoted(file.name)} must end in .svg, .png, .pdf, .csv or .html.")
    return kind


def check_may_write(file: Path) -> None:
    """Only an earlier export may be replaced, so that a script can be run again."""
    mark = _OUR_MARKS[kind_of(file)]
    try:
        with file.open("rb") as existing:
            start = existing.read(10_000)
    except FileNotFoundError:
        return
    except OSError as error:
        raise LabError(
            f"{file} could not be written ({error.strerror}): choose another place."
        ) from error
    if start and not re.search(mark, start):
        raise LabError(f"{file} exists, and was not saved by Transfer Lab: choose a new name.")


def without_folders(traits: dict[str, Any]) -> dict[str, Any]:
    """A page that is handed on names its author's files, but not where they are kept."""
    texts: list[str] = []
    with_each(str, texts.append, traits)
    paths = (text.partition("::")[0] for text in texts)
    folders = {
        os.path.dirname(path.rstrip(os.sep)) + os.sep  # noqa: PTH120 (it must keep the spelling)
        for path in paths
        if os.path.isabs(path) and path.count(os.sep) > 1 and os.path.exists(path)  # noqa: PTH110, PTH117
    }

    def bare(text: str) -> str:
        for folder in sorted(folders, key=len, reverse=True):
            text = text.replace(folder, "")
        return text

    modules = traits["spec"]["modules"]
    changed: dict[str, Any] = with_each(str, bare, traits) if folders else traits
    return changed | {"spec": changed["spec"] | {"modules": modules}}
