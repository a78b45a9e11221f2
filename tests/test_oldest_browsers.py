"""Our JavaScript and CSS use only what the browsers that the manual names have."""

import json
import shutil
import subprocess

import pytest

from tests.hosts import ROOT

TOO_NEW = {
    "new.js": {
        "checkVisibility": "export const seen = (node) => node.checkVisibility();",
        "groupBy": "Map.groupBy([], String);",
        "size": "new URLSearchParams().size;",
        "map": "new Map().keys().map(String);",
        "Highlight": "new Highlight();",
    },
    "new.css": {
        "light-dark()": "a { color: light-dark(red, blue); }",
        "user-select": "a { user-select: none; }",
        "align-content: safe": "a { align-content: safe center; }",
        "nesting": "a { & b { color: red; } }",
        "@starting-style": "@starting-style { a { color: red; } }",
        ":popover-open": ":popover-open { color: red; }",
    },
}


def test_only_what_is_too_new_is_found(tmp_path):
    if not (shutil.which("node") and (ROOT / "node_modules" / "css-tree").is_dir()):
        pytest.skip("it needs Node.js, and `make lint-js` to have run")
    for name, lines in TOO_NEW.items():
        (tmp_path / name).write_text("\n".join(lines.values()))
    ours = ["widgets/static/*/*.js", "widgets/static/*/*.css", "apps/templates/*.html*"]
    files = [*tmp_path.iterdir(), *(file for pattern in ours for file in ROOT.glob(pattern))]
    command = ["node", ROOT / "tests" / "oldest_browsers.js", *files]
    found = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert [line for line in found.splitlines() if tmp_path.name not in line] == []
    for lines in TOO_NEW.values():
        assert [name for name in lines if f": {name} is not in " not in found] == []


def test_the_manual_names_those_browsers():
    oldest = json.loads((ROOT / "package.json").read_text())["oldestBrowsers"]
    manual = (ROOT / "docs" / "views.md").read_text()
    assert [name for name, since in oldest.items() if f"{name.title()} {since}" not in manual] == []
