"""From a prompt to the tokens that a left-to-right model reads, and from tokens back to text."""

from collections.abc import Sequence
from dataclasses import dataclass

from lab.errors import TextError
from lab.model import Model
from lab.text.tokenizer import Tokenizer

_STARTS = ("bos", "cls", "eos")


def start_token(tokenizer: Tokenizer) -> list[int]:
    """What stands before a document, if anything: GPT-2 uses the end of the one before."""
    return [tokenizer.roles[role] for role in _STARTS if role in tokenizer.roles][:1]


def without_last_spaces(text: str) -> str:
    """A space belongs to the token after it ("Ġcat"). At the end of a text it would be a token by
    itself, which the model has hardly ever seen. A line break is a token of its own, and stays."""
    return text.rstrip(" \u00a0")


def prompt_ids(model: Model, text: str) -> list[int]:
    """A prompt's tokens, with those that the tokenizer puts before a text but none after it."""
    encoding = model.tokenizer.encode(without_last_spaces(text))
    typed = [position for position, part in enumerate(encoding.parts) if part >= 0]
    ids = encoding.ids[: typed[-1] + 1] if typed else start_token(model.tokenizer)
    if not ids:
        raise TextError(f"{model.name} cannot start from an empty prompt: type some words.")
    return ids


@dataclass(frozen=True)
class Split:
    """A context and its continuation as one row of tokens. The continuation is `ids[start:]`."""

    ids: tuple[int, ...]
    start: int


def split(model: Model, context: str, continuation: str) -> Split:
    """Tokenize the two together, and then divide them. A space between goes with the second."""
    before, ids = prompt_ids(model, context.rstrip()), prompt_ids(model, context + continuation)
    start = 0
    while start < min(len(before), len(ids)) and before[start] == ids[start]:
        start += 1
    if start == 0 and (opening := start_token(model.tokenizer)):
        ids, start = opening + ids, 1
    if not 0 < start < len(ids):
        raise TextError(
            f"{model.name} finds no tokens to score after the context: give some words for each."
        )
    return Split(tuple(ids), start)


def spell(tokenizer: Tokenizer, ids: Sequence[int], after: Sequence[int] = ()) -> str:
    """Tokens as they read in the middle of a text, or `after` others: with the space before
    them, if any."""
    anchor = tokenizer.encode("a", special=False).ids
    text = tokenizer.decode([*anchor, *ids])[len(tokenizer.decode(anchor)) :]
    # GPT-1's pieces mark the end of a word, so the space depends on the piece before.
    if after and text.startswith(" ") and spell(tokenizer, anchor) == " a":
        is_word_open = not tokenizer.decode([*anchor, after[-1], *anchor]).endswith(" a")
        return text[is_word_open:]
    return text


def spell_each(tokenizer: Tokenizer, ids: Sequence[int]) -> list[str]:
    """What each token adds to the text. A character of several bytes goes with its last token."""
    pieces: list[str] = []
    held: list[int] = []
    for position, token in enumerate(ids, 1):
        held.append(token)
        piece = spell(tokenizer, held, ids[: position - len(held)])
        if piece.endswith("\ufffd") and position < len(ids):
            piece = ""
        else:
            held = []
        pieces.append(piece)
    return pieces
