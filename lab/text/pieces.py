"""What masking must know of a vocabulary in order to find words in token ids alone."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from lab.text.tokenizer import PieceTokenizer, Tokenizer

Ids = NDArray[np.integer[Any]]
Positions = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Each array of flags has one entry for each token id."""

    mask_id: int | None
    pad_id: int | None
    is_special: Flags  # [CLS], [SEP], [PAD], [UNK], [MASK]: never chosen, never part of a word
    joins_left: Flags  # it goes on with the word before it, as "##ing" does
    joins_right: Flags  # the next piece may go on with it, which is untrue of a comma
    ordinary_ids: Positions  # what a random replacement is drawn from
    tokens: Sequence[str] = ()  # as they are spelled
    blank_ids: frozenset[int] = frozenset()  # [UNK] and [MASK], which may stand for any word

    def words(self, ids: Ids, breaks: Ids | None = None) -> tuple[Positions, Positions]:
        """Where each word starts and where it ends. No word runs over a position in `breaks`."""
        joined = np.zeros(len(ids) + 1, dtype=bool)  # to the piece before
        joined[1:-1] = self.joins_left[ids[1:]] & self.joins_right[ids[:-1]]
        if breaks is not None:
            joined[breaks] = False
        ordinary = ~self.is_special[ids]
        return np.flatnonzero(ordinary & ~joined[:-1]), np.flatnonzero(ordinary & ~joined[1:]) + 1


_described: WeakKeyDictionary[Tokenizer, Vocabulary] = WeakKeyDictionary()


def describe_vocabulary(tokenizer: Tokenizer) -> Vocabulary:
    """What masking needs to know of a tokenizer: its special ids, and the pieces that continue a
    word. It is worked out once for each tokenizer."""
    if tokenizer not in _described:
        special = np.zeros(len(tokenizer), dtype=bool)
        special[list(tokenizer.special_ids)] = True
        tokens, roles = [tokenizer.token(each) for each in range(len(tokenizer))], tokenizer.roles
        left, right = (np.array(each, dtype=bool) & ~special for each in _joins(tokenizer, tokens))
        ordinary = np.flatnonzero(~special)
        blanks = frozenset(roles[role] for role in ("unk", "mask") if role in roles)
        _described[tokenizer] = Vocabulary(
            roles.get("mask"), roles.get("pad"), special, left, right, ordinary, tokens, blanks
        )
    return _described[tokenizer]


def _joins(tokenizer: Tokenizer, tokens: list[str]) -> tuple[list[bool], list[bool]]:
    size = len(tokenizer)
    if not isinstance(tokenizer, PieceTokenizer):  # every token is a whole word
        return [False] * size, [False] * size
    model = tokenizer.backend.model
    if prefix := getattr(model, "continuing_subword_prefix", None):  # WordPiece's "##"
        return [token.startswith(prefix) for token in tokens], [True] * size
    if suffix := getattr(model, "end_of_word_suffix", None):  # GPT-1's "</w>"
        return [True] * size, [not token.endswith(suffix) for token in tokens]
    # The others keep the space in the piece, and do not mark where punctuation cuts a word.
    texts = tokenizer.backend.decode_batch([[number] for number in range(size)])
    left = [
        not token.startswith("▁") and _is_letter(text[:1])
        for token, text in zip(tokens, texts, strict=True)
    ]
    right = [token == "▁" or _is_letter(t[-1:]) for token, t in zip(tokens, texts, strict=True)]
    return left, right


def _is_letter(character: str) -> bool:
    """A byte that is only part of a character decodes as U+FFFD, and counts as a letter."""
    return character == "\ufffd" or (
        bool(character) and unicodedata.category(character)[0] in "LNM"
    )
