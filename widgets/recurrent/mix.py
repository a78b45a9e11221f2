"""The scalar mix's screen. The browser gets dot products, so that it can follow a slider alone."""

import numpy as np

from lab.analysis.lexicon import lexicon
from lab.analysis.mixed_layers import contenders, dots, layer_pairs, squares
from lab.analysis.occurrences import use_vectors
from lab.data.corpora.uses import Use
from lab.data.gallery import Entry, gallery_entry
from lab.errors import TextError, quoted
from lab.model import Model
from lab.progress import Progress
from lab.text.forms import own_forms, spans_of
from lab.text.words import fold, split_words
from widgets.frame.packing import shortened
from widgets.frame.view import Data

_USES_A_SENSE = 12
_MOST_LAYERS = 13  # of a deeper model, so many are mixed, evenly spaced


def entry_of(word: str) -> Entry:
    if (entry := gallery_entry(word)) is None:
        raise TextError(f"The gallery has no senses for {quoted(word)}: choose a word of the menu.")
    return entry


def own_use(text: str, entry: Entry) -> Use | None:
    spans = spans_of(text, entry.word)
    return Use(text, *spans[0]) if spans else None


def screen(model: Model, entry: Entry, own: Use | None, progress: Progress) -> Data:
    words, senses = lexicon(model, progress=progress), list(entry.glosses)
    groups = [[use for use in entry.uses if use.sense == name][:_USES_A_SENSE] for name in senses]
    uses = [use for group in groups for use in group]
    asked = [group[0] for group in groups] + ([own] if own else [])
    depth = len(words.centre)
    layers = np.linspace(0, depth - 1, min(depth, _MOST_LAYERS)).round().astype(int)
    raw = use_vectors(model, asked, progress)[layers]
    centre = words.centre[layers, None]
    labelled = use_vectors(model, uses, progress)[layers] - centre

    left_out = own_forms(entry.word) | set(model.rare(words.words))
    kept = [index for index, word in enumerate(words.words) if word not in left_out]
    names = np.array(words.words)[kept]
    others = words.vectors[np.ix_(layers, np.array(kept))] - centre
    described = [_described(use, senses, words.contexts) for use in asked]
    to_words, word_squares = dots(raw - centre, others), squares(others)
    banned = np.array([np.isin(names, each["beside"]) for each in described])
    sent = contenders(to_words, word_squares, banned)
    return {
        "word": entry.word,
        "senses": senses,
        "layers": layers.tolist(),
        "isTransformer": "attention" in model.offers,
        "pairs": layer_pairs(len(raw)),
        "labels": [senses.index(str(use.sense)) for use in uses],
        "among": shortened(dots(labelled, labelled)),
        "asked": described,
        "vectors": shortened(raw.transpose(1, 0, 2), bits=6),  # only drawn, as stripes
        "askedSquares": squares(raw - centre),
        "searched": len(names),
        "names": names[sent].tolist(),
        "toWords": shortened(to_words[:, sent]),
        "wordSquares": shortened(word_squares[sent]),
    }


def _described(use: Use, senses: list[str], indexed: frozenset[str]) -> Data:
    """The words of an indexed sentence would seem near only for having been read with it."""
    return {
        "parts": [use.text[: use.start], use.word, use.text[use.end :]],
        "sense": -1 if use.sense is None else senses.index(use.sense),
        "beside": [fold(word) for word in split_words(use.text)] if use.text in indexed else [],
    }
