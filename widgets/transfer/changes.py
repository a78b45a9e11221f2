"""The data of What changed: a fine-tuned model beside its parent, on some held-out rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lab.analysis.block_steps import spelled
from lab.analysis.neighbours import cosines_with_others, unit
from lab.analysis.projection import pca_map
from lab.data.rows import Example
from lab.errors import LabError
from lab.finetuning.backbones import storable
from lab.finetuning.changes import Changes, measure_changes, read_both
from lab.finetuning.forgetting import GeneralText, drift
from lab.finetuning.parents import check_is_parent
from lab.model import Model
from lab.progress import Progress
from lab.text.words import fold, word_spans
from lab.trace import Alignment
from widgets.frame.packing import shortened
from widgets.frame.registry import label
from widgets.frame.view import Data
from widgets.transfer.results import in_context

_MOST_WORDS, _WORDS_A_TEXT = 2000, 40  # BERT-base's states of so many take 160 MB
_MOST_POINTS, _WORDS_AROUND = 240, 5
_WORDS_LISTED, _LEAST_USES, _MOST_USES = 6, 3, 24
_BLANKS_LISTED, _PREVIEW_TOKENS = 3, 11


@dataclass(frozen=True)
class Row:
    """The start of a held-out row, with its label or with a label for each word."""

    text: Alignment
    label: str | float | None
    tags: list[str]


def picture(parent: Model, model: Model, examples: Sequence[Example], progress: Progress) -> Data:
    parent = storable(parent)
    check_is_parent(parent, model)
    rows = list(_rows(parent, examples))
    changes = measure_changes(parent, model, [row.text for row in rows], progress)
    progress("Comparing the layers", None)
    similarities = changes.similarities()
    weights = drift(parent, model)[::-1]
    return {
        "parent": label(parent.name),
        "model": label(model.name),
        "texts": [row.text.text for row in rows],
        "weights": weights if len(weights) == len(similarities) else None,  # ALBERT shares them
        "similarities": similarities,
        "heads": _heads(parent, model, rows, changes),
        "map": _map(rows, changes),
        "words": _words(rows, changes),
        "forgotten": _forgotten(parent, model, progress),
    }


def _rows(parent: Model, examples: Sequence[Example]) -> Iterator[Row]:
    words = 0
    for example in examples:
        whole = " ".join(example.words) or " ".join(filter(None, [example.text, example.pair]))
        if not (text := _start_of(whole, parent)):
            continue
        count = len(text.words)
        tags = [
            tag
            for word, tag in zip(example.words, example.tags, strict=False)
            for _ in word_spans(word)
        ]
        label = example.label if example.value is None else example.value
        yield Row(text, label, tags[:count] if len(tags) >= count else [])
        if (words := words + count) >= _MOST_WORDS:
            return


def _start_of(text: str, model: Model) -> Alignment | None:
    """Its first words, or fewer if the model cannot read so many. None if it has no tokens."""
    spans = word_spans(text[: 40 * _WORDS_A_TEXT])[:_WORDS_A_TEXT]
    while spans:
        with suppress(LabError):
            return model.align(text[: spans[-1][1]])
        spans = spans[: len(spans) // 2]
    return None


def _heads(parent: Model, model: Model, rows: list[Row], changes: Changes) -> Data | None:
    """A click shows a head on the text where it changed most, among those of a legible length."""
    if changes.heads is None:
        return None
    lengths = np.array([len(row.text.tokens) for row in rows])
    is_legible = (lengths >= min(8, lengths.max())) & (lengths <= max(20, lengths.min()))
    sample = rows[np.abs(lengths - _PREVIEW_TOKENS).argmin()].text
    if len(sample.tokens) > 2 * _PREVIEW_TOKENS:
        sample = parent.align(sample.text[: sample.word_places[:_PREVIEW_TOKENS][-1][1][1]])
    [traces] = read_both(parent, model, [sample])
    maps = np.stack([np.asarray(trace.attention) for trace in traces])
    return {
        "moved": changes.heads.mean(axis=0),  # (layer, head)
        "text": (changes.heads * is_legible[:, None, None]).argmax(axis=0).tolist(),
        "tokens": sample.labels,
        "maps": np.rint(maps * 63).astype(np.uint8),  # (before or after, layer, head, query, key)
    }


def _map(rows: list[Row], changes: Changes) -> Data | None:
    """A point for each text or, in tagging, for each of some words."""
    labels: list[str | float | None]
    if all(row.tags for row in rows):
        places = [(row, place) for row in rows for place in range(len(row.tags))]
        labels = [_kind(row.tags[place]) for row, place in places]
        shown = _evenly(labels)
        chosen = (places[each] for each in shown)
        texts = [in_context(row.text.words, place, _WORDS_AROUND) for row, place in chosen]
        vectors = changes.words[:, :, shown]
    else:
        labels = [row.label for row in rows]
        shown = list(range(len(rows)))[:_MOST_POINTS]
        texts = [(rows[each].text.text, "", "") for each in shown]
        vectors = changes.text_vectors()[:, :, shown]
    if len(shown) < 3:
        return None
    labels = [labels[each] for each in shown]
    in_turn = vectors.swapaxes(0, 1).reshape(-1, *vectors.shape[2:])  # so that all are turned alike
    units = unit(in_turn, in_turn.mean(axis=1))
    alike = None
    if isinstance(labels[0], str):
        kinds = np.array(labels)
        nearest = (cosines_with_others(each).argmax(axis=-1) for each in units)
        alike = (
            np.array([(kinds[each] == kinds).mean() for each in nearest]).reshape(-1, 2).tolist()
        )
    points = shortened(pca_map(units).points.reshape(-1, 2, len(shown), 2))
    # The points are (layer, before or after, item, axis).
    return {"texts": texts, "labels": labels, "points": points, "alike": alike}


def _kind(tag: str) -> str:
    mark, _, name = tag.partition("-")
    return name if name and mark in tuple("BIESLU") else tag


def _evenly(labels: Sequence[object]) -> list[int]:
    """Positions with as many of each label as there are, so that the commonest hides no other."""
    turns, seen = [], defaultdict[object, int](int)
    for position in np.random.default_rng(0).permutation(len(labels)).tolist():
        turns.append((seen[labels[position]], position))
        seen[labels[position]] += 1
    return sorted(position for _, position in sorted(turns)[:_MOST_POINTS])


def _words(rows: list[Row], changes: Changes) -> list[Data]:
    """The recurring words whose top states moved most, each with some of its uses."""
    distances, uses = defaultdict(list), defaultdict[str, dict[int, str]](dict)
    every = ((n, row, place) for n, row in enumerate(rows) for place in range(len(row.text.words)))
    for (number, row, place), distance in zip(every, changes.word_distances(), strict=True):
        if (word := fold(row.text.words[place])).isalpha() and not row.text.unknown[place]:
            distances[word].append(distance)
            sense = _kind(row.tags[place]) if row.tags else row.label
            uses[word][number] = sense if isinstance(sense, str) else ""
    moved = {
        word: float(np.mean(distances[word])) for word in uses if len(uses[word]) >= _LEAST_USES
    }
    return [
        {"word": word, "moved": moved[word], "uses": list(uses[word].items())[:_MOST_USES]}
        for word in sorted(moved, key=moved.__getitem__, reverse=True)[:_WORDS_LISTED]
    ]


def _forgotten(parent: Model, model: Model, progress: Progress) -> Data | None:
    progress("Asking both models for everyday words", None)
    general = GeneralText(parent)
    before, after = general.guesses(parent), general.guesses(model)
    if before is None or after is None:
        return None
    chances = np.exp([before.log_chances.numpy(), after.log_chances.numpy()])
    blanks: dict[str, Data] = {}
    for target in np.argsort(chances[1] - chances[0]).tolist():
        text, (start, end) = general.blanks[target]
        start += text[start:end].startswith(" ")
        is_a_word = (start, end) in word_spans(text) and end - start > 3
        is_lost = before.best[target] == general.targets[target] != after.best[target]
        if is_a_word and is_lost and len(blanks) < _BLANKS_LISTED:
            blanks[text] = {
                "text": (text[:start], text[start:end], text[end:]),
                "chances": chances[:, target].tolist(),
                "guess": spelled(parent, int(after.best[target])),
            }
    targets = np.array(general.targets)
    return {
        "losses": [-float(each.log_chances.mean()) for each in (before, after)],
        "right": [float((each.best.numpy() == targets).mean()) for each in (before, after)],
        "count": len(targets),
        "borrows": general.head not in model.heads,
        "blanks": list(blanks.values()),
    }
