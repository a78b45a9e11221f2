"""The screens on pieces: a text becoming the input, and vocabularies being learned."""

from typing import Any

import numpy as np

from lab.data.corpus import Corpus, open_corpus
from lab.model import Model
from lab.progress import Progress
from lab.tasks.input_sums import input_sum
from lab.text.checks import check_text
from lab.text.merges import Learned, count_words, learn_merges
from lab.text.tokenizer import PieceTokenizer
from lab.text.words import fold, split_words
from lab.trace import Alignment
from widgets.frame.view import Data
from widgets.masking.context import ScreenContext
from widgets.masking.settings import MOST_MERGES

_NUMBERS_SHOWN = 16  # of each vector
_ENOUGH_WORDS = 200_000  # of a corpus, to learn the merges from


def input_screen(context: ScreenContext) -> Data:
    first, second = context.settings.first, context.settings.second.strip() or None
    text = context.model.align(first, second)
    context.progress("Reading the text", None)
    steps = input_sum(context.model, text)
    return {
        "words": text.words,
        "cuts": [
            {"label": context.label, **_cut(context.model, text)},
            context.beside(lambda other: _cut(other, other.align(first, second))),
        ],
        "labels": text.labels,
        "ids": text.encoding.ids,
        "segments": text.encoding.segments,
        "added": [part < 0 for part in text.encoding.parts],
        "width": steps["token"].shape[1],
        "steps": [{"name": name, "values": v[:, :_NUMBERS_SHOWN]} for name, v in steps.items()],
    }


def _cut(model: Model, text: Alignment) -> dict[str, Any]:
    """Column 2w + 1 holds the tokens of word w, and the even columns those between words."""
    owners = {at: word for word, own in reversed(list(enumerate(text.pieces))) for at in own}
    columns: list[list[int]] = [[] for _ in range(2 * len(text.words) + 1)]
    column = 0
    for position in range(len(text.tokens)):
        column = 2 * owners[position] + 1 if position in owners else column + column % 2
        columns[column].append(position)
    tokenizer = model.tokenizer
    method = "Whole words"
    if isinstance(tokenizer, PieceTokenizer):
        method = type(tokenizer.backend.model).__name__
    return {
        "method": method,
        "size": len(tokenizer),
        "tokens": text.tokens,
        "ids": text.encoding.ids,
        "special": [each in tokenizer.special_ids for each in text.encoding.ids],
        "columns": columns,
    }


def vocabulary_screen(context: ScreenContext) -> Data:
    sample = split_words(fold(check_text(context.settings.sample)))
    corpus = open_corpus(context.corpus, progress=context.progress)
    words, both = context.remembered(
        ("merges", corpus.fingerprint), lambda: _learn(corpus, context.progress)
    )
    return {
        "corpus": corpus.name,
        "corpusWords": words,
        "isWhole": words < _ENOUGH_WORDS,
        "sample": sample,
        "methods": [
            {
                "method": learned.method,
                "alphabet": len(learned.alphabet),
                "merges": [[m.left, m.right, m.piece, m.count, m.gain] for m in learned.merges],
                "tokens": np.array(
                    [learned.corpus_tokens, *(merge.corpus_tokens for merge in learned.merges)]
                ),
                "histories": [learned.history(word) for word in sample],
            }
            for learned in both
        ],
    }


def _learn(corpus: Corpus, progress: Progress) -> tuple[int, list[Learned]]:
    counts = count_words(corpus.sentences(progress), _ENOUGH_WORDS)
    return counts.total(), [
        learn_merges(counts, "wordpiece", MOST_MERGES, progress=progress),
        learn_merges(counts, "bpe", MOST_MERGES, progress=progress),
    ]
