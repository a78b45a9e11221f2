"""The Polysemy view."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from importlib import import_module
from typing import Any, Literal

from lab.data.gallery import gallery_words
from widgets.frame.questions import Answer
from widgets.frame.registry import BERT, ModelSource, Registry
from widgets.frame.runners import Runner, is_in_an_app
from widgets.frame.view import Data, View
from widgets.polysemy.lineup import Lineup, members
from widgets.polysemy.pasted import preview_lines
from widgets.polysemy.settings import PolysemySettings


def _import_the_painter() -> None:
    """An app's page takes a second or so to reach its kernel, which PyTorch needs too."""
    import_module("widgets.polysemy.picture")


class Polysemy(View[PolysemySettings]):
    """A word's uses and neighbours, layer by layer.

    `model` and `compare` are Models or anything that `lab.load` takes. The map shows the gallery's
    sentences for `word`, or else your `sentences` (each may start with "its sense | "), or else
    the uses found in `corpus`. `sentence` joins the map and is selected. `lineup` shows the five
    families side by side: "minis", or "larger" for GPT-2 and BERT-base in place of theirs.
    `layers` shows the maps of those layers side by side.
    """

    NAME = "polysemy"
    TITLE = "Polysemy"
    QUESTION = "Does a word mean the same thing in every sentence?"
    _DOWNLOADS = {"model": BERT}  # noqa: RUF012 (never changed)
    _USES_PLOTLY = True
    _AMENDS = True

    def __init__(
        self,
        model: "ModelSource | None" = None,
        word: str = "play",
        *,
        compare: "ModelSource | None" = None,
        sentence: str | None = None,
        sentences: Iterable[str] = (),
        corpus: str | os.PathLike[str] | None = None,
        projection: Literal["pca", "umap"] = "pca",
        centre: bool = True,
        layer: int = PolysemySettings.layer,
        layers: Iterable[int] = (),
        lineup: Lineup = "",
        runner: Runner | None = None,
    ) -> None:
        registry = Registry()
        settings = {
            **registry.opening(self._DOWNLOADS, model=model),
            "compare": "" if compare is None else registry.name(compare),
            "word": word,
            "typed": [] if sentence is None else [sentence],
            "selected": "" if sentence is None else "t0",
            "sentences": sentences.splitlines() if isinstance(sentences, str) else list(sentences),
            "corpus": "" if corpus is None else registry.source_name(corpus),
            "projection": projection,
            "centre": centre,
            "layer": layer,
            "layers": list(layers) if isinstance(layers, Iterable) else layers,
            "lineup": lineup,
        }
        super().__init__(PolysemySettings().updated(settings), registry, runner)
        if is_in_an_app() and self._measures_unasked and not (self._job or self.status["absent"]):
            self._runner.submit(_import_the_painter, "picture")

    def _needs(self, settings: PolysemySettings) -> list[str]:
        return (
            [*members(settings.lineup)] if settings.lineup else [settings.model, settings.compare]
        )

    def _stand_ins(self, settings: PolysemySettings, names: Collection[str]) -> dict[str, Any]:
        has_lineup = settings.lineup and "lineup" in names
        return {"lineup": "minis"} if has_lineup else super()._stand_ins(settings, names)

    def _highest(self, settings: PolysemySettings, data: Data) -> dict[str, int]:
        layers = [model["layers"] for model in data["models"] if "layers" in model]
        return {"layer": max(layers) - 1} if layers else {}

    def _screen(self) -> str:
        return next(
            (name for name in ("lineup", "layers", "compare") if self.settings[name]), "one"
        )

    def _extras(self) -> dict[str, Any]:
        return {"gallery": list(gallery_words())}

    def _answers(self) -> dict[str, Answer]:
        return super()._answers() | {"pasted": preview_lines}

    def _publish(self, data: Data | None = None, **news: Any) -> None:
        with self._lock:
            if self._is_drawn(self._wanted):
                self._drawn = self._wanted  # so that it holds the selection on the screen
            super()._publish(data, **news)

    def _settle(self, error: str | None = None, **news: Any) -> None:
        """A selection in a picture that never came gives way to the one on the screen."""
        self._wanted = replace(self._wanted, selected=self._drawn.selected)
        super()._settle(error, **news)
