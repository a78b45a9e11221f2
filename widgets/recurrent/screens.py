"""The screens about one sentence or one word. All the numbers come from `lab`."""

import json
from dataclasses import asdict
from functools import cache

import numpy as np

from lab.analysis.fading import STAND_INS, by_distance, influence
from lab.analysis.lstm_gates import ARRAYS, Gates, lstm_gates, require_lstms
from lab.analysis.spelling import Speller
from lab.model import Model
from lab.plugins import Plugin
from lab.progress import Progress
from lab.tasks.both_ways import expectations
from lab.weights.loading import load
from lab.weights.shipped import TWINS, common_words
from widgets.frame.registry import label
from widgets.frame.view import Data
from widgets.recurrent.settings import CELLS_SHOWN

_FILTERS_SHOWN, _NEAREST = 8, 10


def gates(model: Model, text: str, cell: Plugin | None = None) -> Data:
    """With a user's own cell, "gap" is the most by which a gate or a memory differs from ours."""
    found = lstm_gates(model, text, cell=cell.code if cell else None)
    data = {"tokens": model.align(text).labels, "lstms": [_some_cells(each) for each in found]}
    if cell is None:
        return data
    pairs = list(zip(found, lstm_gates(model, text), strict=True))
    gaps = (np.abs(getattr(a, name) - getattr(b, name)).max() for a, b in pairs for name in ARRAYS)
    return data | {"gap": float(max(gaps))}


def _some_cells(found: Gates) -> Data:
    """The cells are put in groups from the longest memory to the shortest. Most hardly move on
    one sentence, so each group gives the cell whose state varies most."""
    order, spread = np.argsort(-found.forget.mean(axis=0), kind="stable"), found.cell.std(axis=0)
    groups = np.array_split(order, min(CELLS_SHOWN, len(order)))
    shown = np.array([group[spread[group].argmax()] for group in groups])
    arrays = {name: getattr(found, name).T[shown] for name in ARRAYS}
    return vars(found) | arrays | {"numbers": shown.tolist(), "of": len(order)}


@cache
def _twin(name: str) -> Model:
    return load(TWINS / name, device="cpu")


def fading(model: Model, text: str) -> Data:
    require_lstms(model)
    perplexities = json.loads((TWINS / "perplexities.json").read_bytes())
    readers = [("Plain RNN", _twin("rnn"), perplexities["rnn"])]
    readers += [("Its LSTM twin", _twin("lstm"), perplexities["lstm"])]
    if model.offers & {"causal", "characters"}:
        readers += [(label(model.name), model, None)]
    rows = []
    for name, reader, perplexity in readers:
        shares = influence(reader, text, cells=reader is not _twin("rnn"))
        rows.append(
            {
                "name": name,
                "perplexity": perplexity,
                "shares": shares,
                "mean": by_distance(shares).tolist(),
                "unknown": reader.align(text).unknown,
            }
        )
    return {"readers": rows, "standIns": STAND_INS}


def directions(model: Model, text: str) -> Data:
    found, aligned = expectations(model, text), model.align(text)
    unknown = model.tokenizer.roles["unk"]
    return {
        "expected": [[asdict(each) for each in pair] for pair in found],
        "outside": [aligned.encoding.ids[token] == unknown for (token,) in aligned.pieces],
        "vocabulary": len(model.tokenizer),
        "guesser": model.name,
    }


def spelling(model: Model, word: str, progress: Progress) -> Data:
    known = [each for each in common_words() if each.isalnum() and each.isascii()]
    speller = Speller(model, known, progress)
    return {
        "word": word,
        "slots": _slots(word),
        "matches": [asdict(match) for match in speller.matches(word, _FILTERS_SHOWN)],
        "filters": len(speller.spans),
        "nearest": speller.nearest(word, _NEAREST),
        "among": len(known),
        "inVocabulary": model.align(word).encoding.ids[1] != model.tokenizer.roles["unk"],
    }


def _slots(word: str) -> list[str]:
    """A label for each byte. A letter of several bytes is followed by dots."""
    return [each for letter in word for each in [letter] + ["·"] * (len(letter.encode()) - 1)]
