"""How an example is laid out for a backbone.

    BERT      [CLS] text [SEP] pair [SEP], or whatever else the model's tokenizer adds
    GPT       Start text Delim pair Extract
    choices   one row for each choice, which stands as the pair
    question  the question, then a window of the passage as the pair

A row that is too long is cut where that loses least. Tagged words and passages are windowed.
"""

from dataclasses import replace

import numpy as np

from lab.data.rows import Example
from lab.downstream.rows import ADDED, Numbers, Row
from lab.downstream.shape import TaskShape
from lab.text.tokenizer import Tokenizer
from lab.text.words import Span, fold, join_words
from lab.trace import Alignment

_LONGEST_QUESTION, _STRIDE = 64, 128  # BERT's


class Former:
    """Lays an example out as the rows of tokens that a model reads for this task."""

    def __init__(self, tokenizer: Tokenizer, shape: TaskShape) -> None:
        self.tokenizer, self.shape = tokenizer, shape
        self.word_rows = {word: row for row, word in enumerate(shape.words, 1)}

    def groups(self, example: Example) -> list[list[Row]]:
        """One group, or one for each window. Empty if there is nothing in it to read."""
        kind, text, pair = self.shape.kind, example.text, example.pair
        if kind == "questions":
            groups = [[row] for row in self._passage_windows(text, pair or "")]
        elif kind == "tagging":
            groups = [[row] for row in self._word_windows(example)]
        elif kind == "roles":
            assert example.predicate is not None
            text, spans = join_words(example.words)
            groups = [[self._placed(self._around(text, (spans[example.predicate],)), spans)]]
        elif kind == "coreference":
            groups = [[self._around(text, example.spans)]]
        elif kind == "choice":
            context = f"{text} {pair}" if pair else text
            groups = [[self._cut(context, choice) for choice in example.choices]]
        elif self.shape.both_orders and pair:
            groups = [[self._cut(text, pair), self._cut(pair, text)]]
        else:
            groups = [[self._cut(text, pair)]]
        return groups if all(len(row.of_part(0)) for group in groups for row in group) else []

    def _whole(self, text: str, pair: str | None = None) -> Row:
        markers = self.shape.markers
        found = self.tokenizer.encode(text, pair, special=not markers)
        words = np.zeros(len(found.ids), np.int32)
        if self.word_rows:
            aligned = Alignment(text, pair, found, None)
            for word, pieces in zip(aligned.words, aligned.pieces, strict=True):
                words[pieces] = self.word_rows.get(fold(word), 0)
        ids, parts, segments = (
            np.array(each, np.int32) for each in (found.ids, found.parts, found.segments)
        )
        offsets = np.array(found.offsets, np.int32).reshape(-1, 2)
        if not markers:
            spelled = np.array(found.characters, np.int16) if found.characters else None
            return Row(ids, parts, segments, offsets, words, spelled)
        start, delim, extract = markers
        places = [0, *[found.parts.count(0)] * (pair is not None), len(ids)]
        ids = np.insert(ids, places, [start, *[delim] * (pair is not None), extract])
        segments, offsets, words = (
            np.insert(each, places, 0, axis=0) for each in (segments, offsets, words)
        )
        return Row(ids, np.insert(parts, places, ADDED), segments, offsets, words)

    def _room(self, row: Row) -> int:
        return self.shape.length - len(row.of_part(ADDED))

    def _cut(self, text: str, pair: str | None) -> Row:
        """The longer of two texts loses its end. ULMFiT, which reads up to the last word and
        then decides, loses the start."""
        row = self._whole(text, pair)
        if len(row) <= self.shape.length:
            return row
        first, second, room = row.of_part(0), row.of_part(1), self._room(row)
        share = min(len(first), max(room // 2, room - len(second)))
        first = first[-share:] if self.shape.pooling == "concat" else first[:share]
        return row.keeping(first, second[: room - share])

    def _around(self, text: str, anchors: tuple[Span, ...]) -> Row:
        """The tokens nearest to the anchors are kept."""
        row = replace(self._whole(text), anchors=anchors)
        if len(row) <= self.shape.length:
            return row
        tokens = row.of_part(0)
        marked = np.concatenate([row.within(span) for span in anchors])
        distances = np.abs(tokens[:, None] - marked).min(axis=1, initial=len(row))
        return row.keeping(tokens[np.argsort(distances, kind="stable")[: self._room(row)]])

    def _word_windows(self, example: Example) -> list[Row]:
        text, spans = join_words(example.words)
        row = self._whole(text)
        tokens = row.of_part(0)
        count = max(1, -(-len(tokens) // self._room(row)))
        return [self._placed(row.keeping(part), spans) for part in np.array_split(tokens, count)]

    def _placed(self, row: Row, spans: list[Span]) -> Row:
        piece = -1 if self.shape.last_piece else 0
        pieces = enumerate(map(row.within, spans))
        return replace(row, places={word: int(own[piece]) for word, own in pieces if len(own)})

    def _passage_windows(self, question: str, passage: str) -> list[Row]:
        row = self._whole(question, passage)
        asked, tokens = row.of_part(0), row.of_part(1)
        if len(row) > self.shape.length:
            asked = asked[: min(_LONGEST_QUESTION, self._room(row) // 2)]
        room = self._room(row) - len(asked)
        return [row.keeping(asked, window) for window in _sliding(tokens, room)]


def _sliding(tokens: Numbers, room: int) -> list[Numbers]:
    stride = min(_STRIDE, max(1, room // 2))
    last = max(0, len(tokens) - room)
    starts = range(0, last + stride, stride) if len(tokens) else ()
    return [tokens[start : start + room] for start in starts]
