"""The Masking view."""

import os
from collections.abc import Iterable
from typing import Any

from lab.errors import TextError, quoted
from lab.text.checks import check_text
from lab.text.masking import Recipe
from lab.text.own_masking import Choose
from lab.text.words import find_runs, fold, split_words
from widgets.frame.registry import BERT, GPT_2, ModelSource, Registry
from widgets.frame.runners import Runner
from widgets.frame.view import View
from widgets.masking.settings import LONGEST_SAMPLE, MaskingSettings, Strategy, Tab


class Masking(View[MaskingSettings]):
    """How a text becomes BERT's input, how it is masked, and what the model makes of the blanks.

    `model` and `compare`, the left-to-right model, are Models or anything that `lab.load` takes.
    `text` replaces every screen's example, and `pair` is sentence B. `blanks` are the words of
    `text` to hide, as words or positions. `corpus` is what vocabularies and PMI are learned from.

    `tab` is "input", "vocabulary", "draw", "strategies", "blanks", "itself" or "next". `strategy`,
    `rate`, `shares` and `seed` are those of `lab.mask`. A function of your own, given as
    `strategy`, stands beside the four that are built in.
    """

    NAME = "masking"
    TITLE = "Masking"
    QUESTION = "How does BERT learn from text with no labels?"
    _DOWNLOADS = {"model": BERT, "compare": GPT_2}  # noqa: RUF012 (never changed)
    _CHOSEN = ({"sentence": MaskingSettings.sentence, "tab": "blanks"},)
    _YIELDS_ONCE = True
    _USES_PLOTLY = True

    def __init__(
        self,
        model: "ModelSource | None" = None,
        text: str | None = None,
        pair: str | None = None,
        *,
        tab: Tab = "draw",
        strategy: Strategy | Choose = "token",
        rate: float = 0.15,
        shares: tuple[float, float, float] = (0.8, 0.1, 0.1),
        seed: int = MaskingSettings.seed,
        blanks: Iterable[str | int] | None = None,
        compare: "ModelSource | None" = None,
        corpus: str | os.PathLike[str] | None = None,
        runner: Runner | None = None,
    ) -> None:
        registry = Registry()
        to_mask, to_random, _ = Recipe(shares=shares).shares
        settings: dict[str, Any] = {
            **registry.opening(self._DOWNLOADS, model=model, compare=compare),
            "tab": tab,
            **_strategy_settings(registry, strategy),
            "rate": rate,
            "mask_share": to_mask,
            "random_share": to_random,
            "seed": seed,
        }
        if text is not None:
            settings |= dict.fromkeys(["first", "passage", "sentence", "phrase"], check_text(text))
            settings["second"] = ""
            if len(text) <= LONGEST_SAMPLE:
                settings["sample"] = text
        if pair is not None:
            settings["second"] = pair
        if blanks is not None:
            chosen = [blanks] if isinstance(blanks, str | int) else blanks
            settings["blanks"] = _positions(text or MaskingSettings.sentence, chosen)
        if corpus is not None:
            settings["corpus"] = registry.source_name(corpus)
        super().__init__(MaskingSettings().updated(settings), registry, runner)

    def update(self, **changes: Any) -> None:
        """Change settings by name. `strategy` may be a function."""
        if "strategy" in changes:
            changes |= _strategy_settings(self._registry, changes["strategy"])
        super().update(**changes)

    def _needs(self, settings: MaskingSettings) -> list[str]:
        return [settings.model, *[settings.compare] * (settings.tab in ("input", "blanks"))]

    def _typed(self, settings: MaskingSettings) -> list[str]:
        from lab.tasks.typed_blanks import without_blanks

        screens = {
            "input": settings.pair,
            "vocabulary": [],
            "blanks": [without_blanks(settings.sentence)],
            "itself": [settings.phrase],
            "next": settings.pair,
        }
        return screens.get(settings.tab, [settings.passage])


def _strategy_settings(registry: Registry, strategy: object) -> dict[str, Any]:
    if callable(strategy):
        return {"strategy": "own", "own": registry.plugin_name("masking", strategy)}
    return {"strategy": strategy}


def _positions(text: str, blanks: Iterable[str | int]) -> list[int]:
    words, positions = [fold(word) for word in split_words(text)], []
    for blank in blanks:
        if not isinstance(blank, str):
            positions.append(blank)
        elif runs := find_runs(words, blank):
            positions += runs[0]
        else:
            raise TextError(f"{quoted(blank)} is not in {quoted(text)}: choose one of its words.")
    return positions
