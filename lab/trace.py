"""One text seen through one model: the only place where pieces are aligned to words."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from lab.errors import TextError, quoted
from lab.text.tokenizer import Encoding
from lab.text.words import Span, find_runs, fold, word_spans

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Alignment:
    """A text's tokens and its words, joined by the characters that they share."""

    text: str
    pair: str | None
    encoding: Encoding
    unknown_id: int | None

    @property
    def tokens(self) -> list[str]:
        """As the model's vocabulary spells them, its special tokens included."""
        return self.encoding.tokens

    @cached_property
    def ids(self) -> NDArray[np.int64]:
        """The number of each token in the model's vocabulary."""
        return np.array(self.encoding.ids, dtype=np.int64)

    @cached_property
    def words(self) -> list[str]:
        """The words as typed, the pair's after the text's. They are the same for every model.

        A run of letters and digits is a word. So is a punctuation mark, a whole emoji, a Chinese
        character, and an ending such as 's.
        """
        return [self._texts[part][start:end] for part, (start, end) in self.word_places]

    @cached_property
    def word_places(self) -> list[tuple[int, Span]]:
        """For each word, 0 for the text or 1 for the pair, and its characters there."""
        return [(part, span) for part, text in enumerate(self._texts) for span in word_spans(text)]

    @cached_property
    def pieces(self) -> list[list[int]]:
        """For each word, the positions of the tokens that share characters with it."""
        ends = [(part, end) for part, (_, end) in self.word_places]
        pieces: list[list[int]] = [[] for _ in ends]
        places = zip(self.encoding.parts, self.encoding.offsets, strict=True)
        for token, (part, (start, end)) in enumerate(places):
            if part < 0 or start == end:
                continue
            for word in range(bisect_right(ends, (part, start)), len(ends)):
                word_part, (word_start, _) = self.word_places[word]
                if word_part != part or word_start >= end:
                    break
                pieces[word].append(token)
        return pieces

    @cached_property
    def labels(self) -> list[str]:
        """The tokens as people read them: the typed characters, not byte codes such as "Ġ".

        Where several tokens make up one character, they are numbered: "😀 1/2", "😀 2/2".
        """
        labels = []
        places = zip(self.tokens, self.encoding.parts, self.encoding.offsets, strict=True)
        for (part, end), run in groupby(places, key=lambda place: (place[1], place[2][1])):
            sharing = list(run)
            for number, (token, _, (start, _)) in enumerate(sharing, 1):
                if part < 0:
                    labels.append(token)
                    continue
                typed = self._texts[part][start:end]
                label = typed.strip() or ("↵" if "\n" in typed else "␣")
                if len(sharing) > 1 and typed.strip():
                    label += f" {number}/{len(sharing)}"
                elif token.startswith("##") and not typed.startswith("#"):
                    label = "##" + label
                labels.append(label)
        return labels

    @cached_property
    def unknown(self) -> list[bool]:
        """For each word, whether any of it is missing from the model's vocabulary."""
        return [self.unknown_id in self.ids[tokens].tolist() for tokens in self.pieces]

    def find(self, word: str, occurrence: int = 0) -> range:
        """The word positions of a word or phrase, in any letter case."""
        runs = find_runs([fold(each) for each in self.words], word)
        if not runs:
            raise TextError(
                f"{quoted(word)} is not in {quoted(' '.join(self._texts))}: "
                "choose one of its words."
            )
        if not -len(runs) <= occurrence < len(runs):
            raise TextError(
                f"{quoted(word)} has no occurrence {occurrence} here: "
                f"they are numbered from 0 to {len(runs) - 1}."
            )
        return runs[occurrence]

    def words_at(self, start: int, end: int) -> list[int]:
        """The positions of the words that overlap `text[start:end]`."""
        return [
            position
            for position, (part, span) in enumerate(self.word_places)
            if part == 0 and span[0] < end and start < span[1]
        ]

    @property
    def _texts(self) -> list[str]:
        return [self.text] if self.pair is None else [self.text, self.pair]


@dataclass(frozen=True, eq=False, repr=False)
class Trace(Alignment):
    """All that one model computed for one text, as `Model.read` gives it.

    `states` is (layer, token, width), where layer 0 is the input layer. The layers are those of
    transformers' `hidden_states`, so GPT-2's top layer has passed its final norm.
    `attention` is (layer, head, query, key), or None. Its layer 0 is the first block.
    """

    states: Floats
    attention: Floats | None

    def vector(self, word: str | int, occurrence: int = 0) -> Floats:
        """(layer, width): the mean of a word's pieces. `word` is its text or its position."""
        if isinstance(word, str):
            return self.vector_of(list(self.find(word, occurrence)))
        if not -len(self.words) <= word < len(self.words):
            raise TextError(
                f"There is no word {word}: they are numbered from 0 to {len(self.words) - 1}."
            )
        return self.vector_of([word])

    def vector_of(self, positions: list[int]) -> Floats:
        """(layer, width): the mean of the pieces of the words at these positions."""
        tokens = sorted({token for position in positions for token in self.pieces[position]})
        if not tokens:
            word = " ".join(self.words[position] for position in positions)
            raise TextError(f"This model's tokenizer drops {quoted(word)}: choose another word.")
        mean: Floats = self.states[:, tokens].mean(axis=1)
        return mean

    def __repr__(self) -> str:
        layers, tokens, width = self.states.shape
        return f"<Trace of {quoted(self.text)}: {layers} layers, {tokens} tokens, width {width}>"
