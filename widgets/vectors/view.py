"""The Word vectors view."""

from collections.abc import Sequence
from typing import Any

from lab.data.gallery import gallery_words
from lab.errors import TextError
from widgets.frame.registry import ModelSource, Registry, best_at_hand
from widgets.frame.runners import Runner
from widgets.frame.view import View
from widgets.vectors.presets import ANALOGIES, MINI, TEXT, WORDS
from widgets.vectors.settings import Architecture, Loss, Tab, VectorsSettings


class Vectors(View[VectorsSettings]):
    """word2vec step by step, then a trained table's neighbours, analogies and one vector a word.

    `model` is a Model or anything that `lab.load` takes; of a contextual one, the embedding table
    is used. `word` is whose neighbours are shown. `analogy` is (a, b, c) for "a is to b as c is
    to ?", and may end with the expected answer. `text` is the small corpus of the first screen.
    Without `tab`, the view opens on the screen that the arguments are about.

    `tab` is "training", "neighbours", "analogies" or "senses". `architecture` is "skip-gram" or
    "cbow", and `loss` is "sampled" or "softmax".
    """

    NAME = "vectors"
    TITLE = "Word vectors"
    QUESTION = "What can one vector for each word know?"
    _CHOSEN = tuple({"tab": "analogies", "a": a, "b": b, "c": c} for a, b, c, _ in ANALOGIES[:-1])
    _YIELDS_ONCE = True

    def __init__(
        self,
        model: "ModelSource | None" = None,
        word: str | None = None,
        *,
        analogy: Sequence[str] | None = None,
        text: str | None = None,
        architecture: Architecture = "skip-gram",
        loss: Loss = "sampled",
        tab: Tab | None = None,
        runner: Runner | None = None,
    ) -> None:
        registry = Registry()
        settings: dict[str, Any] = {
            "model": registry.name(best_at_hand(MINI) if model is None else model),
            "architecture": architecture,
            "loss": loss,
        }
        if model is not None:
            settings["tab"] = "neighbours"
        if text is not None:
            settings |= {"tab": "training", "text": text}
        if word is not None:
            settings |= {"tab": "neighbours", "word": word}
        if analogy is not None:
            settings |= {"tab": "analogies", **_analogy_settings(analogy)}
        if tab is not None:
            settings["tab"] = tab
        super().__init__(VectorsSettings().updated(settings), registry, runner)

    def _extras(self) -> dict[str, Any]:
        return {"text": TEXT, "words": WORDS, "analogies": ANALOGIES, "gallery": gallery_words()}


def _analogy_settings(analogy: Sequence[str]) -> dict[str, str]:
    words = analogy.split() if isinstance(analogy, str) else list(analogy)
    if len(words) not in (3, 4):
        raise TextError(
            "An analogy is three words, and perhaps its answer: give, say, “man king woman”."
        )
    return dict(zip(["a", "b", "c", "expected"], [*words, ""], strict=False))
