"""Masking a typed text with the functions that pretraining uses. No network is run here."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from lab.data.fetching.sources import Source
from lab.errors import ModelError, quoted
from lab.model import Model
from lab.plugins import Plugin
from lab.progress import Progress, silent
from lab.tasks.collocations import DEMO_CORPUS, corpus_collocations
from lab.text.masking import FATES, Masked, MaskingError, Recipe, mask_ids
from lab.text.own_masking import Choose
from lab.text.pieces import describe_vocabulary
from lab.trace import Alignment


@dataclass(frozen=True, eq=False, repr=False)
class MaskedText:
    """One draw. `tokens`, `fates` and `inputs` have one entry for each position."""

    alignment: Alignment
    draw: Masked
    inputs: list[str]  # the tokens after masking

    @property
    def tokens(self) -> list[str]:
        """Before masking."""
        return self.alignment.tokens

    @property
    def fates(self) -> list[str]:
        """Each is "untouched", "mask", "random" or "kept"."""
        return [FATES[fate] for fate in self.draw.fates]

    def __repr__(self) -> str:
        return f"<MaskedText {quoted(' '.join(self.inputs), 200)}>"


def mask(
    model: Model,
    text: str,
    strategy: str | Choose = "token",
    rate: float = 0.15,
    seed: int = 0,
    *,
    pair: str | None = None,
    shares: tuple[float, float, float] = (0.8, 0.1, 0.1),
    corpus: Source = DEMO_CORPUS,
) -> MaskedText:
    """Choose `rate` of a text's tokens by "token", "word", "span" or "pmi", and hide them.

    `shares` of the chosen become [MASK], become a random token, and are kept. PMI counts its
    collocations in `corpus`.

    `strategy` may be your own function `choose(tokens, rng)`, which returns the positions to hide.
    It decides how many, so `rate` is then not used.

    >>> lab.mask(model, "They play chess.", seed=1).fates
    """
    if not isinstance(model, Model):
        raise ModelError(f"{quoted(model)} is not a model: pass what lab.load returns.")
    counted = corpus_collocations(model, corpus).found if strategy == "pmi" else None
    chooser = Plugin("masking", strategy) if callable(strategy) else strategy
    recipe = Recipe(chooser, rate, shares, collocations=counted)
    return mask_aligned(model, model.align(text, pair), recipe, seed)


def mask_aligned(model: Model, text: Alignment, recipe: Recipe, seed: int) -> MaskedText:
    """`mask`, for a text that is already tokenized."""
    draw = _draw(model, text, recipe, seed)
    return MaskedText(text, draw, [model.tokenizer.token(each) for each in draw.ids.tolist()])


@dataclass(frozen=True, eq=False)
class Draws:
    fate_counts: NDArray[np.intp]  # (draw, fate), in the order of FATES
    unit_sizes: NDArray[np.intp]  # in tokens, of every unit of every draw

    def running_shares(self) -> NDArray[np.float64]:
        """(draw, 3): of the tokens chosen so far, the share of [MASK], random and kept."""
        so_far = self.fate_counts[:, 1:].cumsum(axis=0)
        shares: NDArray[np.float64] = so_far / np.maximum(1, so_far.sum(axis=1, keepdims=True))
        return shares


def many_draws(
    model: Model, text: Alignment, recipe: Recipe, seeds: range, progress: Progress = silent
) -> Draws:
    """What `mask` does to one text with each of these seeds."""
    counts, sizes = [], []
    for done, seed in enumerate(seeds):
        progress("Drawing masks", done / len(seeds))
        draw = _draw(model, text, recipe, seed)
        counts.append(np.bincount(draw.fates, minlength=len(FATES)))
        sizes.append(draw.spans[:, 1] - draw.spans[:, 0])
    return Draws(np.array(counts), np.concatenate(sizes))


def _draw(model: Model, text: Alignment, recipe: Recipe, seed: int) -> Masked:
    if not isinstance(seed, Integral) or seed < 0:
        raise MaskingError(f"The seed is {quoted(seed)}: give a whole number, 0 or more.")
    vocabulary = describe_vocabulary(model.tokenizer)
    return mask_ids(text.ids, vocabulary, np.random.default_rng(seed), recipe)
