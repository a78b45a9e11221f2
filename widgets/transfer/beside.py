"""A head or a word of What changed, opened in Attention or Polysemy with both models."""

from collections.abc import Mapping
from typing import Any

from lab.errors import LabError
from widgets.attention.view import Attention
from widgets.frame.registry import ModelSource
from widgets.frame.runners import Runner
from widgets.frame.view import Data, View
from widgets.polysemy.view import Polysemy

_TOP_LAYER = 999


def open_beside(
    parent: ModelSource, model: ModelSource, changes: Data, click: Mapping[str, Any], runner: Runner
) -> View[Any]:
    """`click` has a "head", as (layer, head) from 0, or a "word", as its place in the list."""
    try:
        if "head" in click:
            layer, head = click["head"]
            text = changes["texts"][changes["heads"]["text"][layer][head]]
            chosen = {"layer": layer + 1, "head": head + 1}
            return Attention(parent, text, compare=model, runner=runner, **chosen)
        word = changes["words"][click["word"]]
    except (LookupError, TypeError, ValueError) as error:
        raise LabError("The picture has changed since that click: click again.") from error
    uses = [(sense, changes["texts"][row]) for row, sense in word["uses"]]
    lines = [" | ".join(each.replace("|", "/") for each in use if each) for use in uses]
    return Polysemy(
        parent, word["word"], compare=model, sentences=lines, layer=_TOP_LAYER, runner=runner
    )
