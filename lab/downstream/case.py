"""An example to explain: its words, the tokens that they became, and the explained quantity."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from lab.data.rows import Example
from lab.downstream.answers import labels_for
from lab.downstream.fading import Fading
from lab.downstream.rows import Row
from lab.errors import TextError
from lab.text.words import Span, word_spans

NO_TOKENS = "This model's tokenizer drops all of the text: type some words."


class Case:
    def __init__(
        self, model: Fading, example: Example, group: Sequence[Row], label: str | None
    ) -> None:
        self.model, self.example, self.group = model, example, group
        self.shape, self.is_cut = model.head.shape, any(row.is_cut for row in group)
        self.is_label = torch.tensor([each == label for each in labels_for(self.shape, example)])
        # For each row, which of `texts` its first and its second part are.
        layouts: Sequence[tuple[int, int | None]] = [(0, 1), (1, 0)][: len(group)]
        self.texts = tuple(filter(None, [example.text, example.pair]))
        if self.shape.kind == "choice":
            self.texts = " ".join(self.texts), label or ""
            layouts = [(0, 1 if each == label else None) for each in example.choices]
        self.places = [(n, span) for n, text in enumerate(self.texts) for span in word_spans(text)]
        owned = [
            (number, int(token), word)
            for number, (row, layout) in enumerate(zip(group, layouts, strict=True))
            for word, (part, span) in enumerate(self.places)
            if part in layout
            for token in row.within(span, layout.index(part))
        ]
        if not owned:
            raise TextError(NO_TOKENS)
        rows, tokens, words = np.array(owned).T
        read, columns = np.unique(words, return_inverse=True)
        self.read: list[int] = read.tolist()  # the words that have a token
        owns = torch.zeros(len(group), max(map(len, group)), len(read))
        owns[rows, tokens, columns] = 1
        # (row, token, word): a token such as "?!" is shared evenly among its words.
        self.shares = owns / owns.sum(dim=-1, keepdim=True).clamp(min=1)
        self.tokens = owns.shape[0] * owns.shape[1]

    def faded(self, presence: Tensor) -> Tensor:
        """From (point, word that is read) to (point). A token of no word stays as it is."""
        absence = torch.einsum("rtw,pw->prt", self.shares, 1 - presence)
        return self.quantity(self.model.scores(self.group, 1 - absence))

    def quantity(self, scores: Tensor) -> Tensor:
        """From (point, output) to (point). Unlike a probability, log-odds do not flatten out."""
        if self.shape.kind == "regression":
            return scores[:, 0] * self.shape.spread
        own, others = scores[:, self.is_label], scores[:, ~self.is_label]
        return own.logsumexp(dim=1) - others.logsumexp(dim=1)

    def without(self, word: int) -> Example | None:
        """The example as somebody would type it without that word, unless a text would be empty."""
        texts = [
            text[first:last] for text, (first, last) in zip(self.texts, self._kept, strict=True)
        ]
        part, (start, end) = self.places[word]
        text, (first, last) = self.texts[part], self._kept[part]
        texts[part] = _closed(text[first:start], text[end:last])
        if not texts[part].strip():
            return None
        if self.shape.kind != "choice":
            return Example(texts[0], texts[1] if texts[1:] else None)
        choices = (texts[1] if each == self.texts[1] else each for each in self.example.choices)
        return replace(self.example, text=texts[0], pair=None, choices=tuple(choices))

    @cached_property
    def _kept(self) -> list[Span]:
        """What is read of each text, so that deleting a word lets in none that was cut off."""
        found = []
        for part, text in enumerate(self.texts):
            spans = [span for own, span in map(self.places.__getitem__, self.read) if own == part]
            found.append((spans[0][0], spans[-1][1]) if spans and self.is_cut else (0, len(text)))
        return found


def _closed(before: str, after: str) -> str:
    """The two sides of a deleted word, with one space between them at most."""
    if not before.strip():
        return before + after.lstrip()
    if not after[:1].strip():
        return before.rstrip() + after
    return before + after if before[-1].isspace() else f"{before} {after}"
