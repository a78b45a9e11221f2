"""The Recurrent view."""

from collections.abc import Callable
from typing import Any

from lab.data.gallery import gallery_words
from widgets.frame.registry import ModelSource, Registry, best_at_hand
from widgets.frame.runners import Runner
from widgets.frame.view import View
from widgets.recurrent.settings import (
    MINI,
    MOST_WEIGHT,
    SENTENCE,
    SPELLINGS,
    RecurrentSettings,
    Tab,
)


class Recurrent(View[RecurrentSettings]):
    """An LSTM's gates and memory, and ELMo's two directions, character CNN and scalar mix.

    `model` is a Model, or anything that `lab.load` takes. The mix takes any model with layers, and
    the other screens an ELMo or a ULMFiT. `spelling` is the word that the character CNN reads, and
    `word` the gallery's word whose senses are mixed.
    Without `tab`, the view opens on the screen that the arguments are about.

    `tab` is "gates", "fading", "directions", "spelling" or "mix".

    `cell` is your own version of `lab.models.lstm.lstm_step`. The Gates screen then shows what it
    computes with the weights of a ULMFiT, which is the mini unless you give a model.
    """

    NAME = "recurrent"
    TITLE = "Recurrent"
    QUESTION = "What does a network keep as it reads word by word?"
    _YIELDS_ONCE = True

    def __init__(
        self,
        model: "ModelSource | None" = None,
        text: str = SENTENCE,
        *,
        spelling: str | None = None,
        word: str | None = None,
        cell: Callable[..., Any] | None = None,
        tab: Tab | None = None,
        runner: Runner | None = None,
    ) -> None:
        registry = Registry()
        usual = best_at_hand(MINI) if cell is None else "ulmfit-mini"
        settings = {"model": registry.name(usual if model is None else model), "text": text}
        if cell is not None:
            settings["own"] = registry.plugin_name("cell", cell)
        if word is not None:
            settings |= {"tab": "mix", "word": word}
        if spelling is not None:
            settings |= {"tab": "spelling", "spelling": spelling}
        if tab is not None:
            settings["tab"] = tab
        super().__init__(RecurrentSettings().updated(settings), registry, runner)

    def update(self, **changes: Any) -> None:
        """Change settings by name. `cell` may be a function, or the row of the cell to show."""
        if callable(changes.get("cell")):
            changes["own"] = self._registry.plugin_name("cell", changes.pop("cell"))
        super().update(**changes)

    def _typed(self, settings: RecurrentSettings) -> list[str]:
        return [settings.text]

    def _extras(self) -> dict[str, Any]:
        return {"gallery": gallery_words(), "spellings": SPELLINGS, "mostWeight": MOST_WEIGHT}
