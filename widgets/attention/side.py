"""One text in one model: the maps that the first picture holds, and those that are asked for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lab.analysis.attention import merge, read_attention, rollout, shrink, units
from lab.analysis.block_steps import OpenReading
from lab.analysis.heads import head_scores
from lab.model import Model
from lab.models.own_modules import own_module
from lab.plugins import PluginError
from lab.progress import Progress
from lab.trace import Floats

MOST_WEIGHTS_SENT = 700_000  # all of BERT-base at 64 tokens; beyond that, thumbnails
THUMBNAIL = 32


def quantised(weights: Floats) -> NDArray[np.uint16]:
    """Two bytes a weight, exact to 0.00001."""
    return np.rint(np.clip(weights, 0, 1) * 65535).astype(np.uint16)


def _check_can_be_drawn(model: Model, attention: Floats) -> None:
    """A user's module may return its scores by mistake, and clipping would hide that."""
    low, high = attention.min(), attention.max()
    if (module := own_module(model.backbone)) and not -1e-4 < low <= high < 1 + 1e-4:
        raise PluginError(
            f"{module.title} returned weights from {low:.3g} to {high:.3g}, and this view draws "
            "those from 0 to 1: return them as they are after the softmax."
        )


class Side:
    """`maps` is (layer, column, query, key). Its columns are the heads, their mean, and the
    rollout."""

    def __init__(
        self, model: Model, text: str, pair: str, causal: bool | None, progress: Progress
    ) -> None:
        self.model, self.text, self.causal = model, model.align(text, pair or None), causal
        self.is_causal = "causal" in model.offers if causal is None else causal
        attention = read_attention(model, self.text, causal=causal, progress=progress)
        _check_can_be_drawn(model, attention)
        progress("Reading the text", 1.0)
        self.scores = head_scores(self.text, attention, causal=self.is_causal)
        summaries = np.stack([attention.mean(axis=1), rollout(attention)], axis=1)
        self.maps = np.concatenate([attention, summaries], axis=1)
        self._opened: OpenReading | None = None

    @property
    def attention(self) -> Floats:
        return self.maps[:, :-2]

    def opened(self, progress: Progress) -> OpenReading:
        if self._opened is None:
            self._opened = OpenReading(self.model, self.text, causal=self.causal, progress=progress)
        return self._opened


class Shown:
    """A side with its pieces merged and its special tokens hidden, or not."""

    def __init__(self, side: Side, words: bool, hide_special: bool) -> None:
        self.side = side
        self.units = units(side.text, words=words, special=not hide_special)
        self._groups = [unit.tokens for unit in self.units]

    def map(self, layer: int, column: int) -> NDArray[np.uint16]:
        return quantised(merge(self.side.maps[layer, column], self._groups))

    def link(self, source: int, target: int) -> Floats:
        """(layer, head): the weight from one unit to another."""
        return merge(self.side.attention, [self._groups[source], self._groups[target]])[..., 0, 1]

    def data(self, progress: Progress) -> dict[str, Any]:
        side, count = self.side, len(self.units)
        whole = side.maps.shape[0] * side.maps.shape[1] * count**2 <= MOST_WEIGHTS_SENT
        layers = []
        for index, maps in enumerate(side.maps):
            progress("Drawing the heads", (index + 1) / len(side.maps))
            merged = maps if count == len(side.text.tokens) else merge(maps, self._groups)
            layers.append(quantised(merged if whole else shrink(merged, THUMBNAIL)))
        unknown = self._unknown_words()
        return {
            **({"unknown": unknown} if unknown else {}),
            "layers": len(layers),
            "heads": side.attention.shape[1],
            "causal": side.is_causal,
            "tokens": [unit.label for unit in units(side.text)],
            "special": [part < 0 for part in side.text.encoding.parts],
            "units": [
                [unit.label, unit.tokens.start, unit.tokens.stop, unit.special, unit.sentence]
                for unit in self.units
            ],
            "whole": whole,
            "maps": np.stack(layers),
            "scores": side.scores,
        }

    def _unknown_words(self) -> list[str]:
        text = self.side.text
        words = (word for word, unknown in zip(text.words, text.unknown, strict=True) if unknown)
        return list(dict.fromkeys(words))
