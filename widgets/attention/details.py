"""What is too large or too slow for the first picture, and is asked for when a tab needs it.

A question is a name and its arguments, such as ("head", 7, 10). Layers and heads count from 0.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from lab.analysis import ablation
from lab.analysis.ablation import Blank, Prediction
from lab.analysis.block_steps import Guess
from lab.errors import ModelError
from lab.progress import Progress
from widgets.attention.bertviz_pages import bertviz_page
from widgets.attention.side import Shown, Side, quantised

_GUESSES = 6
_RUN = 8


class Details:
    def __init__(self, sides: Sequence[Shown | None], progress: Progress) -> None:
        self._sides, self._progress = sides, progress
        self._runs: dict[tuple[int, int], list[list[Guess]]] = {}

    def answer(self, name: str, *arguments: Any) -> Any:
        answers: dict[str, Callable[..., Any]] = {
            "map": lambda side, layer, column: self._shown(side).map(layer, column),
            "link": lambda source, target: self._shown(0).link(source, target),
            "head": self._head,
            "block": self._block,
            "off": self._off,
            "each": lambda token: self._blank(token).each_head_off(self._progress),
            "mixing": self._mixing,
            "bertviz": lambda view: bertviz_page(self._side, view, progress=self._progress),
        }
        self._progress("Preparing the details", None)
        return answers[name](*arguments)

    def _shown(self, index: int) -> Shown:
        shown = self._sides[index]
        if shown is None:
            raise ModelError("This model has no attention: choose a Transformer such as BERT.")
        return shown

    @property
    def _side(self) -> Side:
        return self._shown(0).side

    def _head(self, layer: int, head: int) -> dict[str, Any]:
        steps = asdict(self._side.opened(self._progress).head(layer, head))
        del steps["products"], steps["masked"]  # the browser gets both back from "scaled"
        return steps

    def _block(self, layer: int, token: int) -> dict[str, Any]:
        opened, model = self._side.opened(self._progress), self._side.model
        steps = [
            {
                "name": name,
                "length": np.linalg.norm(rows[token]),
                "values": rows[token].astype(np.float16),  # three digits, which compress well
            }
            for name, rows in opened.block(layer).items()
        ]
        if "lm" not in model.offers:
            return {"steps": steps}
        here, top = (self._guesses(at, token) for at in (layer, model.backbone.layers - 1))
        return {"steps": steps, "here": here, "top": top}

    def _guesses(self, layer: int, token: int) -> list[Guess]:
        """A run of tokens costs little more than one, and a saved page asks for them all."""
        first = token - token % _RUN
        if (layer, first) not in self._runs:
            run = list(range(len(self._side.text.tokens)))[first : first + _RUN]
            self._runs[layer, first] = self._side.opened(self._progress).guesses(
                layer, run, _GUESSES
            )
        return self._runs[layer, first][token - first]

    def _blank(self, token: int) -> Blank:
        return Blank(self._side.model, self._side.text, None if token < 0 else token)

    def _predictions(self, token: int, **edits: ablation.Edit) -> dict[str, Any]:
        def data(prediction: Prediction) -> dict[str, Any]:
            return {**vars(prediction), "looks": quantised(prediction.looks)}

        blank = self._blank(token)
        found = {
            name: data(blank.predict(edit, count=_GUESSES, progress=self._progress))
            for name, edit in {"intact": ablation.unchanged, **edits}.items()
        }
        return {"token": blank.token, "position": blank.position, "answer": blank.answer, **found}

    def _off(self, token: int, *heads: str) -> dict[str, Any]:
        """`heads` are spelled as in the settings: "8-11"."""
        backbone = self._side.model.backbone
        off = [
            (layer, head)
            for layer in range(backbone.layers)
            for head in range(backbone.heads)
            if f"{layer + 1}-{head + 1}" in heads
        ]
        return self._predictions(token, **({"changed": ablation.without(off)} if off else {}))

    def _mixing(self, token: int, width: int) -> dict[str, Any]:
        window = ablation.window(width, causal="causal" in self._side.model.offers)
        return self._predictions(token, window=window, averaged=ablation.averaged)
