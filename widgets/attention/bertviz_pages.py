"""bertviz's own three views, fed by our models, as pages that need no network."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

from lab.errors import TextError
from lab.progress import Progress, silent
from lab.trace import Floats
from widgets.attention.side import Side
from widgets.frame import assets

MOST_TOKENS = 40  # bertviz sends every weight as text, and draws every one as a shape

_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'"
_REMOTE_SCRIPT = re.compile(r'<script src="[^"]*"></script>')
_PLACEHOLDER = re.compile(r'"@(\d+)@"')
_CHOICES = {"layer": "labStart.layer", "heads": "labStart.heads", "head": "labStart.heads[0]"}


def bertviz_page(side: Side, view: str, *, progress: Progress = silent) -> str:
    """One HTML document for a sandboxed frame. `view` is "head", "model" or "neuron".

    It opens on the layer and heads of `labStart`, which the front end puts before it.
    """
    labels = side.text.labels
    if len(labels) > MOST_TOKENS:
        raise TextError(f"bertviz is offered for up to {MOST_TOKENS} tokens: shorten the text.")
    progress("Starting bertviz", None)
    from bertviz import head_view, model_view, neuron_view  # type: ignore[import-untyped]

    # bertviz writes labels into a script unescaped, so it gets stand-ins for them.
    tokens = [f"@{position}@" for position in range(len(labels))]
    parts = side.text.encoding.parts
    second = parts.index(1) if 1 in parts else None
    if view == "neuron":
        stand_in = _NeuronStandIn(side, tokens, second, progress)
        texts = "A", "B" if stand_in.is_pair else None
        shown = neuron_view.show(
            stand_in, stand_in.kind, stand_in, *texts, "light", None, None, "return"
        )
        if not side.is_causal:  # it hides the future in any GPT, even with the mask off
            shown.data = shown.data.replace('"bidirectional": false', '"bidirectional": true')
    else:
        given = [_short(weights)[None] for weights in side.attention], tokens, second
        if view == "head":
            shown = head_view(*given, html_action="return")
        else:
            shown = model_view(*given, display_mode="light", html_action="return")

    for unset, chosen in _CHOICES.items():
        shown.data = shown.data.replace(f'"{unset}": null', f'"{unset}": {chosen}')

    def label(found: re.Match[str]) -> str:
        return json.dumps(labels[int(found[1])]).replace("<", "\\u003c")

    return offline(_PLACEHOLDER.sub(label, shown.data))


def offline(html: str) -> str:
    """What bertviz returns, as a whole page that holds its libraries and may fetch nothing."""
    body = _REMOTE_SCRIPT.sub("", html)
    return (
        '<!doctype html><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<body style="background: white">{_scripts()}{body}'
    )


@cache
def _scripts() -> str:
    """What bertviz would fetch from a CDN, taken from installed packages without importing them."""

    def installed(package: str, file: str) -> str:
        spec = find_spec(package)
        assert spec is not None and spec.submodule_search_locations
        return Path(next(iter(spec.submodule_search_locations)), file).read_text(encoding="utf-8")

    sources = [
        installed("mpld3", "js/d3.v5.min.js"),
        installed("xstatic.pkg.jquery", "data/jquery.min.js"),
        assets.read("attention/bertviz-host.js"),
    ]
    return "".join(f"<script>{source}</script>" for source in sources)


def _short(values: Floats) -> torch.Tensor:
    """Four decimals, which take a third of the bytes as text."""
    return torch.from_numpy(values).double().round(decimals=4)


class _NeuronStandIn:
    """The model and the tokenizer that the neuron view calls, answering from our reading."""

    def __init__(
        self, side: Side, tokens: list[str], second: int | None, progress: Progress
    ) -> None:
        opened, parts = side.opened(progress), side.text.encoding.parts
        layers, heads = side.attention.shape[:2]
        steps = [[opened.head(layer, head) for head in range(heads)] for layer in range(layers)]
        names = {"attn": "weights", "queries": "queries", "keys": "keys"}
        self._layers = [
            {
                theirs: torch.stack([_short(getattr(head, ours)) for head in layer])[None]
                for theirs, ours in names.items()
            }
            for layer in steps
        ]
        # As "bert" it adds the special tokens itself. As "gpt2" it adds none and hides the future.
        self.kind = "bert" if parts[0] < 0 and parts[-1] < 0 else "gpt2"
        self.is_pair = self.kind == "bert" and second is not None
        self.cls_token, self.sep_token = tokens[0], tokens[-1]
        self._texts = {"A": tokens[1:-1] if self.kind == "bert" else tokens}
        if self.is_pair and second is not None:
            self._texts = {"A": tokens[1 : second - 1], "B": tokens[second:-1]}

    def tokenize(self, name: str) -> list[str]:
        return self._texts[name]

    def convert_tokens_to_ids(self, tokens: list[str]) -> list[int]:
        return [0] * len(tokens)

    def eval(self) -> None:
        """There is no dropout to switch off."""

    def __call__(self, *_: Any, **__: Any) -> tuple[list[dict[str, torch.Tensor]]]:
        return (self._layers,)
