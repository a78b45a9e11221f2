"""Blanks as people type them: "___", or any model's mask token in any letter case."""

import re
from dataclasses import dataclass

from lab.text.tokenizer import Tokenizer
from lab.text.words import Span, word_spans

_BLANK = r"\[ ?mask ?\]|<mask>|(?<!\w)_+(?!\w)"


@dataclass(frozen=True)
class Place:
    """A word of the typed text, or a whole blank. Positions count words."""

    span: Span
    position: int
    read_at: int  # its position in the text that the model reads
    is_blank: bool


def without_blanks(text: str) -> str:
    return re.sub(_BLANK, " ", text, flags=re.IGNORECASE)


def with_mask_tokens(text: str, tokenizer: Tokenizer) -> tuple[str, list[Place]]:
    """The text with this model's own mask token for each blank, and where its words went."""
    mask = tokenizer.token(tokenizer.roles["mask"]) if "mask" in tokenizer.roles else "[MASK]"
    pattern = re.compile(f"{_BLANK}|{re.escape(mask)}", re.IGNORECASE)
    blanks = {match.start(): match.end() for match in pattern.finditer(text)}
    places: list[Place] = []
    read_at = 0
    for position, (start, end) in enumerate(word_spans(text)):
        if not places or start >= places[-1].span[1]:
            is_blank = start in blanks
            places.append(Place((start, blanks.get(start, end)), position, read_at, is_blank))
            read_at += len(word_spans(mask)) if is_blank else 1
    return pattern.sub(lambda _: mask, text), places
