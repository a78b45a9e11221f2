"""The screens on masking itself: one draw with the model's guesses, and every strategy."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from lab.tasks.collocations import corpus_collocations
from lab.tasks.masked_text import MaskedText, many_draws, mask_aligned
from lab.tasks.masked_words import cannot_guess, guess_masked, mean_loss, readable
from lab.text.masking import STRATEGIES, MaskingError, Recipe
from lab.text.pieces import describe_vocabulary
from lab.text.pmi import SHARE_OF_LIST, Collocations
from lab.trace import Alignment
from widgets.frame.view import Data
from widgets.masking.context import ScreenContext

_DRAWS = 500  # behind the running shares
_SIZE_DRAWS = 200  # behind each strategy's unit sizes
_LARGEST_SIZE = 8  # larger units are counted with these
_LISTED = 40  # collocations of each length


def draw_screen(context: ScreenContext) -> Data:
    if refusal := _without_mask(context):
        return refusal
    settings, model = context.settings, context.model
    text, counted = model.align(settings.passage), None
    if settings.strategy == "pmi":
        counted = corpus_collocations(model, context.corpus, progress=context.progress).found
    recipe = _recipe(context, settings.strategy, counted)
    masked = mask_aligned(model, text, recipe, settings.seed)
    seeds = range(settings.seed, settings.seed + _DRAWS)
    draws, reason = many_draws(model, text, recipe, seeds, context.progress), _no_guesses(context)
    context.progress("Guessing", None)
    return {
        **_text(context, text),
        **_draw(context, masked),
        "shares": recipe.shares,
        "running": draws.running_shares().T,
        "chosenShare": draws.fate_counts[:, 1:].sum() / draws.fate_counts.sum(),
        "guesses": [] if reason else [asdict(guess) for guess in guess_masked(model, masked)],
        "noGuesses": reason,
    }


def strategies_screen(context: ScreenContext) -> Data:
    if refusal := _without_mask(context):
        return refusal
    settings, model = context.settings, context.model
    text, reason = model.align(settings.passage), _no_guesses(context)
    counted = corpus_collocations(model, context.corpus, progress=context.progress)
    rows = []
    for strategy in [*STRATEGIES, *["own"] * bool(settings.own)]:
        recipe = _recipe(context, strategy, counted.found if strategy == "pmi" else None)
        key = settings.model, settings.passage, recipe
        drawing = partial(many_draws, model, text, recipe, range(_SIZE_DRAWS), context.progress)
        sizes, loss = context.remembered(("sizes", *key), drawing).unit_sizes, None
        if settings.trials and not reason:
            work = partial(mean_loss, model, text, recipe, range(settings.trials), context.progress)
            loss = context.remembered(("loss", settings.trials, model.fingerprint, *key), work)
        counts = np.bincount(sizes.clip(max=_LARGEST_SIZE), minlength=_LARGEST_SIZE + 1)[1:]
        rows.append(
            {
                "strategy": strategy,
                **_draw(context, mask_aligned(model, text, recipe, settings.seed)),
                "sizes": (counts / max(1, len(sizes))).tolist(),
                "meanSize": sizes.mean() if len(sizes) else None,
                "loss": loss,
            }
        )
    starts, ends = describe_vocabulary(model.tokenizer).words(text.ids)
    matches = counted.found.find(text.ids, starts, ends)
    return {
        **_text(context, text),
        "rows": rows,
        "sizeDraws": _SIZE_DRAWS,
        "trials": settings.trials,
        "noGuesses": reason,
        "matches": [[starts[first], ends[after - 1]] for first, after in matches],
        "collocations": {
            "corpus": counted.corpus,
            "count": len(counted.found),
            "words": counted.found.corpus_words,
            "least": counted.found.min_count,
            "best": [[length, counted.best(model, length, _LISTED)] for length in SHARE_OF_LIST],
        },
    }


def _recipe(context: ScreenContext, strategy: str, counted: Collocations | None) -> Recipe:
    to_mask, to_random = context.settings.mask_share, context.settings.random_share
    if (kept := round(1 - to_mask - to_random, 9)) < 0:
        raise MaskingError("The [MASK] and random shares add up to more than 1: lower one.")
    chooser = context.registry.plugin(context.settings.own) if strategy == "own" else strategy
    return Recipe(chooser, context.settings.rate, (to_mask, to_random, abs(kept)), None, counted)


def _without_mask(context: ScreenContext) -> Data | None:
    return (
        None if "mask" in context.model.tokenizer.roles else {"explanation": _no_guesses(context)}
    )


def _no_guesses(context: ScreenContext) -> str | None:
    reason = cannot_guess(context.model)
    return reason and f"{context.label} {reason}"


def _text(context: ScreenContext, text: Alignment) -> dict[str, Any]:
    vocabulary = describe_vocabulary(context.model.tokenizer)
    special, opens_word = vocabulary.is_special[text.ids], np.zeros(len(text.ids), dtype=bool)
    opens_word[vocabulary.words(text.ids)[0]] = True
    return {
        "labels": np.where(special, text.tokens, text.labels).tolist(),
        "special": special.tolist(),
        "joined": (~opens_word & ~special).tolist(),
    }


def _draw(context: ScreenContext, masked: MaskedText) -> dict[str, Any]:
    return {
        "fates": masked.fates,
        "inputs": [readable(context.model, each) for each in masked.draw.ids.tolist()],
        "spans": masked.draw.spans.tolist(),
    }
