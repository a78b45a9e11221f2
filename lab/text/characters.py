"""Words as ELMo sees them: a row of character ids each, so that no word is unknown.

A character is a byte of UTF-8, and its id is the byte plus one, as in the released models.
Id 0 fills the rows that pad a batch.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lab.text.tokenizer import Encoding, PieceTokenizer
from lab.text.words import Span, word_spans

SENTENCE_START, SENTENCE_END, WORD_START, WORD_END, FILLER = range(257, 262)
CHARACTERS = 262
SLOTS = 50
LONGEST_WORD = SLOTS - 2  # in bytes; the two markers take the rest

START, END = "<s>", "</s>"  # no text has such a word, since "<" is a word by itself
_MARKERS = {START: [SENTENCE_START], END: [SENTENCE_END]}


def spell(word: str) -> list[int]:
    """A word's bytes between two markers, filled up to SLOTS."""
    inside = _MARKERS.get(word) or [byte + 1 for byte in word.encode()[:LONGEST_WORD]]
    return [WORD_START, *inside, WORD_END] + [FILLER] * (LONGEST_WORD - len(inside))


def spell_all(words: Sequence[str]) -> NDArray[np.int16]:
    """(word, slot)"""
    spellings = np.empty((len(words), SLOTS), dtype=np.int16)
    for row, word in enumerate(words):
        spellings[row] = spell(word)
    return spellings


class CharacterTokenizer(PieceTokenizer):
    """One token for each word, between sentence markers, and each token's characters.

    The model reads the characters. An id only says which word a prediction means, so a word
    outside the vocabulary has the unknown id, and is still read.
    """

    def _encode(self, text: str, pair: str | None, special: bool) -> Encoding:
        normaliser = self.backend.normalizer
        found: list[tuple[str, Span, int]] = []  # each word, its offsets and its part
        segments: list[int] = []
        for part, source in enumerate([text] if pair is None else [text, pair]):
            found += [(START, (0, 0), -1)] * special
            for start, end in word_spans(source):
                typed = source[start:end]
                word = normaliser.normalize_str(typed) if normaliser else typed
                found.append((word, (start, end), part))
            found += [(END, (0, 0), -1)] * special
            segments += [part] * (len(found) - len(segments))
        words = [word for word, _, _ in found]
        offsets, parts = [span for _, span, _ in found], [part for _, _, part in found]
        known = (self.backend.token_to_id(word) for word in words)
        ids = [self.roles["unk"] if number is None else number for number in known]
        tokens, characters = list(map(_as_read, words)), list(map(spell, words))
        return Encoding(ids, tokens, offsets, parts, segments, characters)


def _as_read(word: str) -> str:
    """An over-long word's token shows how much of it the model sees."""
    read = word.encode()[:LONGEST_WORD].decode(errors="ignore")
    return word if read == word else read + "…"
