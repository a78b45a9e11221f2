"""One model's part of the Polysemy picture. All the numbers come from `lab.analysis`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lab.analysis.joining import Directions, nearest_after_joining
from lab.analysis.lexicon import Lexicon
from lab.analysis.neighbours import Neighbours, nearest_among, unit
from lab.analysis.occurrences import Backdrop, are_private
from lab.analysis.projection import NeighbourMap, PcaMap, pca_map
from lab.analysis.senses import majority_share, separation
from lab.analysis.umap_layout import umap_map
from lab.data.corpora.uses import Use
from lab.model import Model
from lab.progress import Progress
from lab.text.forms import own_forms
from lab.text.words import split_words
from lab.trace import Floats

NEAREST = 8


class Study:
    """The uses that make the map are gone through once. A few typed ones are placed on it later."""

    def __init__(
        self,
        model: Model,
        word: str,
        uses: Sequence[Use],
        vectors: Floats,
        backdrop: Backdrop,
        centred: bool,
    ) -> None:
        self.model, self.word, self.uses, self.centred = model, word, uses, centred
        self.vectors, self.backdrop = vectors, backdrop
        self.units = self._units(self.vectors)
        self.maps: dict[str, PcaMap | NeighbourMap] = {"pca": pca_map(self.units)}
        self.curves = self._curves()
        self._sentences = nearest_among(self.units, NEAREST)
        self._directions = Directions.of(self.vectors)
        self._notes = [self._note(use) for use in uses]
        self._words: _OtherWords | None = None

    def lay_out_umap(self, progress: Progress) -> None:
        self.maps["umap"] = umap_map(
            self.units, progress, private=are_private(self.model, self.uses)
        )

    def data(
        self,
        typed: Sequence[Use],
        read: Mapping[Use, Floats],
        projection: str,
        words: Lexicon | None,
    ) -> dict[str, Any]:
        """`read` has the typed uses' vectors. Arrays are (layer, point, ...), the typed last."""
        further = np.concatenate([self.vectors[:, :0], *(read[use] for use in typed)], axis=1)
        projection = projection if projection in self.maps else "pca"
        flat, units = self.maps[projection], self._units(further)
        sentences = nearest_after_joining(self._sentences, self.units, units, NEAREST)
        curves, every = dict(self.curves), self._directions + Directions.of(further)
        if every.count > 1:
            curves["selfSimilarity"] = every.self_similarity(self.backdrop.anisotropy)
        if words and (self._words is None or self._words.index is not words):
            self._words = _OtherWords(self, words)
        return {
            "layers": len(self.vectors),
            "projection": projection,
            "fixed": len(self.uses),
            "positions": np.concatenate([flat.points, flat.place(units)], axis=1),
            "notes": [*self._notes, *map(self._note, typed)],
            "sentences": {
                "indices": sentences.indices.astype(np.uint16),
                "cosines": sentences.cosines,
            },
            "words": words and self._words and self._words.data(typed, further),
            **curves,
        }

    def _units(self, vectors: Floats) -> Floats:
        return unit(vectors, self.backdrop.mean if self.centred else None)

    def _note(self, use: Use) -> str:
        """What a viewer should know about how the model takes this use of the word."""
        aligned = self.model.align(use.text)
        positions = aligned.words_at(use.start, use.end)
        tokens = sorted({token for word in positions for token in aligned.pieces[word]})
        if any(aligned.unknown[word] for word in positions):
            return "not in this model's vocabulary"
        if self.model.rare(aligned.words[word] for word in positions):
            return "rare in this model's training text"
        if tokens[0] == 0 and "causal" in self.model.offers:
            return "first word: this model sees no context"
        if len(tokens) > 1:
            return "mean of " + " + ".join(aligned.labels[token] for token in tokens)
        return ""

    def _curves(self) -> dict[str, Any]:
        labelled = [index for index, use in enumerate(self.uses) if use.sense is not None]
        senses = [str(self.uses[index].sense) for index in labelled]
        curves: dict[str, Any] = {"anisotropy": self.backdrop.anisotropy.tolist()}
        if 1 < len(set(senses)) < len(senses):
            curves["separation"] = separation(self.units[:, labelled], senses)
            curves["majority"] = majority_share(senses)
        return curves


class _OtherWords:
    """The nearest words of one index to each use of a study. No use is looked up twice."""

    def __init__(self, study: Study, index: Lexicon) -> None:
        self.index, self._centred = index, study.centred
        own = {form for part in split_words(study.word) for form in own_forms(part)}
        rare = set(study.model.rare(index.words))  # a mini puts these almost anywhere
        self._left_out, self._among = own | rare, len(index.words) - len(rare)
        self._fixed = self._nearest(study.uses, study.vectors)
        self._count, self._used = len(study.uses), np.unique(self._fixed.indices).tolist()
        self._typed: dict[Use, Neighbours] = {}

    def _nearest(self, uses: Sequence[Use], vectors: Floats) -> Neighbours:
        texts = [use.text for use in uses]
        return self.index.nearest(
            vectors, NEAREST, centred=self._centred, leave_out=self._left_out, sentences=texts
        )

    def data(self, typed: Sequence[Use], further: Floats) -> dict[str, Any]:
        self._typed = {
            use: self._typed.get(use) or self._nearest([use], further[:, [place]])
            for place, use in enumerate(typed)
        }
        found = [self._fixed, *(self._typed[use] for use in typed)]
        count = min(each.indices.shape[2] for each in found)  # fewer only in a tiny corpus
        indices = np.concatenate([each.indices[..., :count] for each in found], axis=1)
        # The typed uses' words come last, so the other uses' numbers need not be sent again.
        used = list(dict.fromkeys([*self._used, *indices[:, self._count :].ravel().tolist()]))
        numbers = np.zeros(len(self.index.words), np.uint16)
        numbers[used] = np.arange(len(used))
        return {
            "among": self._among,
            "names": [self.index.words[each] for each in used],
            "examples": [self.index.examples[each] for each in used],
            "indices": numbers[indices],
            "cosines": np.concatenate([each.cosines[..., :count] for each in found], axis=1),
            **({} if self.index.is_whole else {"soFar": True}),
        }
