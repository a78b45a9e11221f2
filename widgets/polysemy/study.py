"""One model's part of the Polysemy picture. All the numbers come from `lab.analysis`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lab.analysis.lexicon import Lexicon
from lab.analysis.neighbours import Neighbours, nearest_among, unit
from lab.analysis.occurrences import are_private, backdrop, use_vector, use_vectors
from lab.analysis.projection import NeighbourMap, PcaMap, pca_map
from lab.analysis.senses import majority_share, self_similarity, separation
from lab.analysis.umap_layout import umap_map
from lab.data.corpora.uses import Use
from lab.model import Model
from lab.progress import Progress
from lab.text.forms import own_forms
from lab.text.words import split_words
from lab.trace import Floats

NEAREST = 8


class Study:
    """The uses that make the map are read once. A few typed ones are placed on it afterwards."""

    def __init__(
        self, model: Model, word: str, uses: Sequence[Use], centred: bool, progress: Progress
    ) -> None:
        self.model, self.word, self.uses, self.centred = model, word, uses, centred
        self.backdrop = backdrop(model, progress)
        self.vectors = use_vectors(model, uses, progress)
        self.units = self._units(self.vectors)
        self.maps: dict[str, PcaMap | NeighbourMap] = {"pca": pca_map(self.units)}
        self.curves = self._curves()
        self._notes = [self._note(use) for use in uses]
        self._typed: dict[Use, Floats] = {}
        self._words: tuple[Lexicon, Neighbours] | None = None

    def lay_out_umap(self, progress: Progress) -> None:
        self.maps["umap"] = umap_map(
            self.units, progress, private=are_private(self.model, self.uses)
        )

    def data(self, typed: Sequence[Use], projection: str, words: Lexicon | None) -> dict[str, Any]:
        """Arrays are (layer, point, ...), the typed points last."""
        self._typed = {use: self._vector(use) for use in typed}
        further = self.vectors[:, :0]
        if typed:
            further = np.stack([self._typed[use] for use in typed], axis=1)
        projection = projection if projection in self.maps else "pca"
        flat, units = self.maps[projection], self._units(further)
        sentences = nearest_among(np.concatenate([self.units, units], axis=1), NEAREST)
        curves, every = dict(self.curves), np.concatenate([self.vectors, further], axis=1)
        if every.shape[1] > 1:
            curves["selfSimilarity"] = self_similarity(every, self.backdrop.anisotropy)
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
            "words": words and self._nearest_words(words, typed, further),
            **curves,
        }

    def _units(self, vectors: Floats) -> Floats:
        return unit(vectors, self.backdrop.mean if self.centred else None)

    def _vector(self, use: Use) -> Floats:
        if use in self._typed:
            return self._typed[use]
        return use_vector(self.model.read(use.text, attention=False), use)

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

    def _nearest_words(
        self, words: Lexicon, typed: Sequence[Use], further: Floats
    ) -> dict[str, Any]:
        own = {form for part in split_words(self.word) for form in own_forms(part)}
        rare = set(self.model.rare(words.words))  # a mini puts these almost anywhere

        def nearest(uses: Sequence[Use], vectors: Floats) -> Neighbours:
            texts = [use.text for use in uses]
            return words.nearest(
                vectors, NEAREST, centred=self.centred, leave_out=own | rare, sentences=texts
            )

        if self._words is None or self._words[0] is not words:
            self._words = words, nearest(self.uses, self.vectors)
        old, new = self._words[1], nearest(typed, further)
        count = min(old.indices.shape[2], new.indices.shape[2])  # fewer only in a tiny corpus
        indices = np.concatenate([old.indices[..., :count], new.indices[..., :count]], axis=1)
        used, renumbered = np.unique(indices, return_inverse=True)
        return {
            "among": len(words.words) - len(rare),
            "names": [words.words[index] for index in used],
            "examples": [words.examples[index] for index in used],
            "indices": renumbered.reshape(indices.shape).astype(np.uint16),
            "cosines": np.concatenate([old.cosines[..., :count], new.cosines[..., :count]], axis=1),
        }
