"""The Attention view's work: the picture, and the details that each tab asks for."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from lab.analysis.ablation import blank_choices
from lab.model import Model
from lab.progress import Progress
from lab.storage import fingerprint
from widgets.attention import treebank
from widgets.attention.bertviz_pages import MOST_TOKENS
from widgets.attention.details import Details
from widgets.attention.settings import AttentionSettings
from widgets.attention.side import Shown, Side
from widgets.frame.latest import remember
from widgets.frame.registry import BERT, Registry
from widgets.frame.view import Data

SENTENCES_SCORED = 300  # of each part of a treebank, so that a laptop needs well under a minute
_MOST_SIDES = 3


class Painter:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._sides: dict[object, Side] = {}
        self._syntax: dict[object, dict[str, Any]] = {}
        self._turn = threading.Lock()

    def pictures(self, settings: AttentionSettings, progress: Progress) -> Iterator[Data]:
        with self._one_at_a_time(progress):
            models = self._models(settings, progress)
            sides = self._shown(settings, models, progress)
            data = {
                "id": fingerprint(settings.computed(), [model.fingerprint for model in models]),
                "models": [self._registry.describe(model) for model in models],
                "sides": [side and side.data(progress) for side in sides],
                "blanks": blank_choices(models[0], sides[0].side.text) if sides[0] else [],
                "bertvizTokens": MOST_TOKENS,
                "syntax": None,
            }
        model = models[0]
        if not settings.treebank or not sides[0]:
            is_recorded = model.name == BERT and settings.model not in self._registry.given
            yield {**data, "syntax": treebank.recorded() if is_recorded else None}
            return
        key = model.fingerprint, settings.treebank
        if key not in self._syntax:
            source = self._registry.source(settings.treebank)
            self._syntax = {key: treebank.measure(model, source, SENTENCES_SCORED, progress)}
        yield {**data, "syntax": self._syntax[key]}

    def answers(
        self, settings: AttentionSettings, questions: Sequence[Sequence[Any]], progress: Progress
    ) -> list[Any]:
        with self._one_at_a_time(progress):
            sides = self._shown(settings, self._models(settings, progress), progress)
        details = Details(sides, progress)
        return [details.answer(*question) for question in questions]

    def _shown(
        self, settings: AttentionSettings, models: list[Model], progress: Progress
    ) -> list[Shown | None]:
        """A side for each model, or None for one without attention."""
        shown: list[Shown | None] = []
        for index, model in enumerate(models):
            if "attention" not in model.offers:
                shown.append(None)
                continue
            is_other = index and settings.other.strip()
            texts = (settings.other, "") if is_other else (settings.text, settings.pair.strip())
            own = settings.mask == "own" or "internals" not in model.offers
            side = self._side(model, texts, None if own else settings.mask == "on", progress)
            shown.append(Shown(side, settings.words, settings.hide_special))
        return shown

    def _side(
        self, model: Model, texts: tuple[str, str], causal: bool | None, progress: Progress
    ) -> Side:
        key = id(model), model.fingerprint, texts, causal
        return remember(
            self._sides, key, lambda: Side(model, *texts, causal, progress), _MOST_SIDES
        )

    def _models(self, settings: AttentionSettings, progress: Progress) -> list[Model]:
        names = [settings.model]
        if settings.compare or settings.other.strip():
            names.append(settings.compare or settings.model)
        return [self._registry.get(name, progress) for name in names]

    @contextmanager
    def _one_at_a_time(self, progress: Progress) -> Iterator[None]:
        while not self._turn.acquire(timeout=0.05):
            progress("Waiting for the model", None)
        try:
            yield
        finally:
            self._turn.release()
