"""A user's masking strategy, `choose(tokens, rng)`, and the checks on what it returns."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
from numpy.random import Generator

from lab.errors import quoted
from lab.plugins import Plugin
from lab.text.pieces import Ids, Positions, Vocabulary

Choose = Callable[[list[str], Generator], Iterable[Any]]


def chosen_by(plugin: Plugin, ids: Ids, vocabulary: Vocabulary, rng: Generator) -> Positions:
    """In order. An [UNK], or a [MASK] in the text itself, has no answer and is passed over."""
    tokens = [vocabulary.tokens[each] for each in ids.tolist()]
    when = f"for the {len(tokens)} tokens {quoted(' '.join(tokens[:20]))}"

    def ask() -> object:
        found = plugin.code(list(tokens), rng)
        return list(islice(found, len(tokens) + 1)) if isinstance(found, Iterator) else found

    returned = plugin.attempt(ask, when)
    positions = _whole_numbers(returned)
    if positions is None:
        raise plugin.fault(returned, when, _advice_on(returned))
    for at, count in Counter(positions).items():
        if not 0 <= at < len(tokens):
            raise plugin.fault(returned, when, f"{at} is outside 0 to {len(tokens) - 1}")
        if count > 1:
            raise plugin.fault(returned, when, f"{at} is repeated, so give each position once")
        if vocabulary.is_special[ids[at]] and ids[at] not in vocabulary.blank_ids:
            advice = f"{at} is the special token {tokens[at]}, so leave it out"
            raise plugin.fault(returned, when, advice)
    chosen = np.array(sorted(positions), dtype=np.intp)
    return chosen[~vocabulary.is_special[ids[chosen]]]


def runs_of(positions: Positions) -> Positions:
    """(run, 2): where each run of neighbouring positions starts and ends."""
    starts, ends = np.setdiff1d(positions, positions + 1), np.setdiff1d(positions + 1, positions)
    return np.stack([starts, ends], axis=1)


def _advice_on(returned: Any) -> str:
    values = returned.tolist() if hasattr(returned, "tolist") else returned
    match values:
        case [bool(), *_]:
            return "return the positions that are True, as np.flatnonzero gives them"
        case (np.ndarray(),):
            return "return that array itself, as in np.where(...)[0]"
    return "return a list of positions, which are whole numbers"


def _whole_numbers(returned: Any) -> list[int] | None:
    values = returned.tolist() if hasattr(returned, "tolist") else returned
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        return None
    try:
        is_flags = any(isinstance(each, bool) for each in values)
        return None if is_flags else [operator.index(each) for each in values]
    except TypeError:
        return None
