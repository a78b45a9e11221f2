"""From the Polysemy view's settings to its data, the quickest parts first."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from lab.analysis.occurrences import backdrop, fits, nobody, use_vectors
from lab.data.corpora.uses import Use
from lab.errors import TextError, quoted
from lab.model import Model
from lab.progress import Progress
from lab.text.words import word_spans
from lab.trace import Floats
from widgets.frame.latest import remember
from widgets.frame.registry import Registry, version_of
from widgets.frame.view import Data
from widgets.polysemy import sources
from widgets.polysemy.indexes import Index
from widgets.polysemy.lineup import members
from widgets.polysemy.settings import PolysemySettings
from widgets.polysemy.study import Study
from widgets.polysemy.typed import TypedVectors

_REMEMBERED = 8  # of each kind
# With this many other dots for each typed one, a new fit would show little more, so the map stays.
_DOTS_FOR_EACH_PLACED = 10


class Painter:
    """It remembers its last few results, so that a typed sentence costs one reading."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.sources: dict[Hashable, sources.Source] = {}
        self.readable: dict[Hashable, sources.Source] = {}
        self.studies: dict[Hashable, Study] = {}
        self.indexes: dict[Hashable, Index] = {}
        self.typed: dict[str, TypedVectors] = {}
        self.marks: WeakKeyDictionary[Model, str] = WeakKeyDictionary()
        self.last: PolysemySettings | None = None

    def _mark(self, model: Model) -> str:
        """Its fingerprint. Only a model that was passed in can have changed since the last time."""
        if model not in self.marks or model in self.registry.given.values():
            self.marks[model] = model.fingerprint
        return self.marks[model]

    def pictures(self, settings: PolysemySettings, progress: Progress) -> Iterator[Data]:
        corpus = self.registry.source(settings.corpus)
        place = version_of(settings.corpus)
        asked = place, settings.word, settings.sentences
        source = remember(
            self.sources,
            asked,
            lambda: sources.find_source(settings, corpus, progress),
            _REMEMBERED,
        )
        if settings.corpus and not source.uses and not sources.typed_uses(settings, source.word):
            source = sources.with_another_word(source, corpus, progress)
        typed = sources.typed_uses(settings, source.word)
        names = [settings.model, settings.compare] if settings.compare else [settings.model]
        ideas = members(settings.lineup) if settings.lineup else {}
        models = [self.registry.get(name, progress) for name in ideas or names]
        for model in models:
            for text in settings.typed:
                model.align(text)  # refuse what is too long before any slow work
        if not source.uses and not typed:  # the word is kept, for the sentences that are to come
            sides = [self.registry.describe(model) for model in models]
            yield {**_texts(source, {}, settings), "models": sides, "lineup": bool(settings.lineup)}
            return
        marks = tuple(map(self._mark, models))
        shorten = partial(_without_overlong, source, models)
        source = remember(self.readable, (asked, source.word, marks), shorten, _REMEMBERED)
        points = {**{str(index): use for index, use in enumerate(source.uses)}, **typed}
        if not points:
            raise TextError(
                f"No sentence here that the model can read has {quoted(source.word)}: type one and "
                "click the word in it, or paste some under Sentences."
            )

        uses = list(points.values())
        are_few = len(typed) * _DOTS_FOR_EACH_PLACED <= len(source.uses)
        fixed = len(source.uses) if are_few else len(uses)

        def index_of(model: Model, mark: str) -> Index:
            def new() -> Index:
                texts = sources.sentences_to_index(corpus, progress) if settings.corpus else None
                return Index(model, texts)

            return remember(self.indexes, (mark, place), new, _REMEMBERED)

        def study_of(
            model: Model, mark: str, index: Index | None, read: dict[Use, Floats]
        ) -> Study:
            def new() -> Study:
                onlooker = index.add if index else nobody
                around = backdrop(model, progress, onlooker)
                parts = [use_vectors(model, source.uses, progress, onlooker)] if source.uses else []
                parts += [read[use] for use in uses[len(source.uses) : fixed]]
                vectors = np.concatenate(parts, axis=1) if parts[1:] else parts[0]
                return Study(model, source.word, uses[:fixed], vectors, around, settings.centre)

            key = mark, source.word, tuple(uses[:fixed]), settings.centre
            return remember(self.studies, key, new, _REMEMBERED)

        def picture(*, words_follow: bool = False) -> Data:
            sides = [
                self.registry.describe(study.model)
                | {"idea": ideas.get(study.model.name, "")}
                | study.data(
                    uses[fixed:],
                    read,
                    settings.projection,
                    index.words if index and not words_follow else None,
                )
                | ({"wordsFollow": True} if words_follow else {})
                for study, index, read in zip(studies, indexes, readings, strict=True)
            ]
            return {**common, "models": sides, "lineup": bool(settings.lineup)}

        readings = [
            remember(self.typed, mark, TypedVectors, _REMEMBERED).of(
                model, list(typed.values()), progress
            )
            for model, mark in zip(models, marks, strict=True)
        ]
        # The map does not wait for a corpus to be sampled.
        indexes = [
            None if settings.corpus and (mark, place) not in self.indexes else index_of(model, mark)
            for model, mark in zip(models, marks, strict=True)
        ]
        studies = list(map(study_of, models, marks, indexes, readings))
        common = _texts(source, points, settings)
        before, self.last = self.last or replace(settings, typed=()), settings
        if None in indexes:
            yield picture()
            indexes = list(map(index_of, models, marks))
        elif typed and not settings.lineup and _is_typed_into(before, settings):
            yield picture(words_follow=True)
        for index in filter(None, indexes):
            index.begin(progress, in_part=not settings.lineup)
        yield picture()

        for index in filter(None, indexes):
            if index.finish(progress):
                yield picture()
        for study in studies:
            if settings.projection not in study.maps:
                study.lay_out_umap(progress)
                yield picture()


def _is_typed_into(before: PolysemySettings, now: PolysemySettings) -> bool:
    """Whether a sentence more is all that has changed."""
    is_same_map = replace(before, typed=now.typed).computed() == now.computed()
    return is_same_map and len(before.typed) < len(now.typed)


def _without_overlong(source: sources.Source, models: list[Model]) -> sources.Source:
    kept = [use for use in source.uses if all(fits(model, use.text) for model in models)]
    if len(kept) == len(source.uses):
        return source
    long = sorted({use.text for use in source.uses} - {use.text for use in kept})
    notice = f"Left out as too long for the model: {len(long)}, such as {quoted(long[0], 40)}."
    return replace(source, uses=kept, notices=[*source.notices, notice])


def _texts(source: sources.Source, points: dict[str, Use], settings: PolysemySettings) -> Data:
    senses = source.senses
    return {
        "word": source.word,
        "source": source.name,
        "credit": source.credit if source.uses else "Your own sentences",
        "notices": source.notices,
        "senses": [{"name": name, "gloss": source.glosses.get(name, "")} for name in senses],
        "points": [
            _point(name, use, -1 if use.sense is None else senses.index(use.sense))
            for name, use in points.items()
        ],
        "typed": [_parts(text) for text in settings.typed],
    }


@lru_cache(maxsize=4096)
def _point(name: str, use: Use, sense: int) -> dict[str, Any]:
    spans = word_spans(use.text)
    inside = [
        index for index, span in enumerate(spans) if span[0] < use.end and use.start < span[1]
    ]
    return {"id": name, "parts": _parts(use.text), "at": [inside[0], inside[-1]], "sense": sense}


def _parts(text: str) -> list[str]:
    """Gaps and words in turn. JavaScript counts characters differently, so it gets no offsets."""
    edges = [0, *(edge for span in word_spans(text) for edge in span), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]
