"""The JavaScript and CSS of a view: standard modules, with no build step."""

import gzip
import posixpath
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import tree_sitter_javascript
from tree_sitter import Language, Parser

STATIC = Path(__file__).parents[1] / "static"


def read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def modules(view: str) -> dict[str, list[str]]:
    """The modules that draw a view, by name, each as `cut_at_imports` gives it."""
    found: dict[str, list[str]] = {}
    names = ["frame/page.js", f"{view}/view.js"]
    for name in names:
        if name not in found:
            found[name] = cut_at_imports(name, read(name))
            names += found[name][1::2]
    return found


@cache
def cut_at_imports(name: str, text: str) -> list[str]:
    """A module's text in pieces, of which every second is the name of a module that it imports.

    A notebook or a saved page has no server against which to resolve "./dom.js", so `boot.js` puts
    an address in each such place. An import map cannot do that: it does not apply to the relative
    imports of a blob, and Firefox ignores a map that comes after the page's first module.
    """
    source, pieces, done = text.encode(), [], 0
    tree = Parser(Language(tree_sitter_javascript.language())).parse(source)
    for statement in tree.root_node.children:
        if quoted := statement.child_by_field_name("source"):
            start, end = quoted.start_byte + 1, quoted.end_byte - 1
            path = posixpath.join(posixpath.dirname(name), source[start:end].decode())
            pieces += [source[done:start].decode(), posixpath.normpath(path)]
            done = end
    return [*pieces, source[done:].decode()]


def styles(*views: str) -> str:
    files = [file for name in ("frame", *views) for file in sorted((STATIC / name).glob("*.css"))]
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def plotly_file() -> Path:
    spec = find_spec("plotly")  # finding it is instant; importing it is not
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


@cache
def plotly_bundle() -> bytes:
    """plotly.js from the installed plotly package, gzipped. A page asks for it once."""
    return gzip.compress(plotly_file().read_bytes(), compresslevel=1, mtime=0)
