"""From text to token ids, with the characters that each token came from."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import tokenizers

from lab.text.words import SOFT_HYPHEN, Span, word_spans


@dataclass(frozen=True)
class Encoding:
    """One text, or a pair, as a model takes it. Every list has one entry for each token."""

    ids: list[int]
    tokens: list[str]
    offsets: list[Span]  # into the text that the token came from
    parts: list[int]  # 0 for the text, 1 for its pair, -1 for a token that the model adds
    segments: list[int]  # BERT's sentence A or B
    characters: list[list[int]] | None = None  # for a model that reads words by their spelling


class Tokenizer(ABC):
    """`roles` gives the ids of the special tokens: "pad", "unk", "mask", "cls", "sep", "bos"
    and "eos", as far as the model has them. "capital" and "capitals" mark the case of the word
    that follows, and belong to no word."""

    roles: Mapping[str, int]

    def encode(self, text: str, pair: str | None = None, *, special: bool = True) -> Encoding:
        """Soft hyphens are passed over. The offsets are into the texts as they were given."""
        texts = text, pair or ""
        if not any(SOFT_HYPHEN in each for each in texts):
            return self._encode(text, pair, special)
        plain, plain_pair = (each.replace(SOFT_HYPHEN, "") for each in texts)
        found = self._encode(plain, pair and plain_pair, special)
        places = [
            [*(at for at, letter in enumerate(each) if letter != SOFT_HYPHEN), len(each)]
            for each in texts
        ]
        offsets = [
            (start, end) if part < 0 else (places[part][start], places[part][end])
            for part, (start, end) in zip(found.parts, found.offsets, strict=True)
        ]
        return replace(found, offsets=offsets)

    @abstractmethod
    def _encode(self, text: str, pair: str | None, special: bool) -> Encoding: ...

    @abstractmethod
    def decode(self, ids: Sequence[int]) -> str: ...

    @abstractmethod
    def token(self, token_id: int) -> str: ...

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    def special_ids(self) -> frozenset[int]:
        return frozenset(self.roles.values())


class PieceTokenizer(Tokenizer):
    """WordPiece, BPE and their kin, run by the `tokenizers` library."""

    def __init__(self, backend: tokenizers.Tokenizer, roles: Mapping[str, str]) -> None:
        # A published file may ask for truncation, which would cut a text without a word.
        backend.no_truncation()
        backend.no_padding()
        self.backend = backend
        found = {role: backend.token_to_id(token) for role, token in roles.items()}
        self.roles = {role: number for role, number in found.items() if number is not None}

    def _encode(self, text: str, pair: str | None, special: bool) -> Encoding:
        found = self.backend.encode(text, pair, add_special_tokens=special)
        marks = self.roles.get("capital"), self.roles.get("capitals")
        parts = [
            -1 if part is None or token_id in marks else part
            for part, token_id in zip(found.sequence_ids, found.ids, strict=True)
        ]
        tokens = [self.token(token_id) for token_id in found.ids]
        return Encoding(found.ids, tokens, found.offsets, parts, found.type_ids)

    def decode(self, ids: Sequence[int]) -> str:
        return str(self.backend.decode(list(ids), skip_special_tokens=False))

    def token(self, token_id: int) -> str:
        return str(self.backend.id_to_token(token_id) or "")

    def __len__(self) -> int:
        return int(self.backend.get_vocab_size())

    @cached_property
    def special_ids(self) -> frozenset[int]:
        added = self.backend.get_added_tokens_decoder()
        return frozenset([*self.roles.values(), *(i for i in added if added[i].special)])


class WordTokenizer(Tokenizer):
    """One token for each word, for tables of word vectors. The last id is the unknown word."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = [*words, "<unk>"]
        self.ids = {word: number for number, word in reversed(list(enumerate(words)))}
        self.roles = {"unk": len(words)}

    def _encode(self, text: str, pair: str | None, special: bool) -> Encoding:
        ids, offsets, parts = [], [], []
        for part, source in enumerate([text, pair or ""]):
            for start, end in word_spans(source):
                word = source[start:end]
                ids.append(self.ids.get(word, self.ids.get(word.lower(), self.roles["unk"])))
                offsets.append((start, end))
                parts.append(part)
        return Encoding(ids, [self.words[number] for number in ids], offsets, parts, parts)

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self.words[number] for number in ids)

    def token(self, token_id: int) -> str:
        return self.words[token_id]

    def __len__(self) -> int:
        return len(self.words)
