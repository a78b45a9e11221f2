"""A first look at a source: its rows, the balance of its labels, and its lengths."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from lab.data.choices import joined_in
from lab.data.corpus import Corpus, holds_running_text, open_found
from lab.data.examples import read_examples, read_found
from lab.data.fetching.sources import Found, Source, is_named, locate
from lab.data.formats import folders
from lab.data.labelled.suspects import suspects
from lab.data.notices import Settled
from lab.data.rows import Examples, overlap_notice
from lab.errors import DataError, harmless
from lab.progress import Progress, silent

PREVIEW_WORDS = 500_000  # a larger corpus is described by its start


def open_source(
    source: Source, *, progress: Progress = silent, **choices: Any
) -> Examples | Corpus:
    """Labelled rows or a corpus, whichever the source is."""
    if isinstance(source, Corpus):
        return source
    if not is_named(source):
        return read_examples(source, progress=progress, **choices)
    found = locate(source, dict(choices), progress)
    return open_found(found, progress) if _is_corpus(found) else read_found(found, progress)


def _is_corpus(found: Found) -> bool:
    first = found.paths[0]
    has_classes = first.is_dir() and bool(folders.class_folders(first))
    choices = found.choices
    has_edits = choices.join or choices.drop or choices.merge
    wants_rows = choices.task or has_edits or (has_classes and not choices.layout)
    return holds_running_text(found) and not wants_rows


def preview(
    source: Source, *, rows: int = 5, progress: Progress = silent, **choices: Any
) -> dict[str, Any]:
    """A JSON-ready description. Its `kind` is "examples" or "corpus"; lengths are in words."""
    data = open_source(source, progress=progress, **choices)
    described: dict[str, Any] = {
        "name": data.name,
        "fingerprint": data.fingerprint,
        "split": None,
        "splits": [],
        "columns": [],
        "chosen": {},
        "joined": [],
        "labels": {},
        "relabelled": [],
        "suspects": [],
        "values": None,
        "documents": None,
        "complete": True,
    }
    if isinstance(data, Corpus):
        return described | _of_corpus(data, rows, progress)
    overlap = _overlap(source, data, choices, progress)
    return described | _of_examples(data, rows) | {"notices": [*data.notices, *overlap]}


def _of_examples(examples: Examples, rows: int) -> dict[str, Any]:
    return {
        "kind": "examples",
        "task": examples.task,
        "count": len(examples),
        "rows": [row.as_dict() for row in examples.rows[:rows]],
        "split": examples.split,
        "splits": list(examples.splits),
        "columns": list(examples.columns),
        "chosen": dict(examples.chosen),
        "settled": _settled(examples.settled),
        "joined": joined_in(examples.chosen),
        "labels": examples.label_counts,
        "relabelled": list(map(asdict, examples.relabelled)),
        "suspects": [
            asdict(each) | {"notice": notice}
            for each in suspects(examples)
            if (notice := harmless(each.notice)) in examples.notices
        ],
        "values": _spread(row.value for row in examples if row.value is not None),
        "lengths": _spread(
            len(row.words or row.text.split()) + len((row.pair or "").split()) for row in examples
        ),
    }


def _overlap(
    source: Source, examples: Examples, choices: dict[str, Any], progress: Progress
) -> list[str]:
    """A development or test split is compared with the training split, where that is at hand."""
    if examples.split in (None, "train") or "train" not in examples.splits or not is_named(source):
        return []

    def without_downloads(doing: str, share: float | None) -> None:
        if doing.startswith("Downloading"):
            raise DataError("A preview is not worth a download.")
        progress(doing, share)

    of_train: dict[str, Any] = choices | {"split": "train"}
    try:
        train = read_examples(source, progress=without_downloads, **of_train)
    except DataError:
        return []
    return list(filter(None, [overlap_notice(train, examples)]))


def _of_corpus(corpus: Corpus, rows: int, progress: Progress) -> dict[str, Any]:
    first: list[str] = []
    lengths: list[int] = []
    documents = words = 0
    complete = True
    for document in corpus.documents(progress):
        if words > PREVIEW_WORDS:
            complete = False
            break
        first += document[: rows - len(first)]
        sizes = [sentence.count(" ") + 1 for sentence in document]
        lengths += sizes
        documents, words = documents + 1, words + sum(sizes)
    return {
        "kind": "corpus",
        "task": "senses" if corpus.has_senses else "corpus",
        "count": len(lengths),
        "documents": documents,
        "complete": complete,
        "rows": [{"text": sentence, "label": None} for sentence in first],
        "lengths": _spread(lengths),
        "notices": list(corpus.notices),
        "settled": _settled(corpus.told.settled),
    }


def _settled(settled: Mapping[str, Settled]) -> dict[str, Any]:
    return {choice: asdict(how) for choice, how in settled.items()}


def _spread(numbers: Iterable[float]) -> dict[str, Any] | None:
    """The range and middle of some numbers, and a histogram of equal bins up to `bins_end`.

    The last bin also takes the few that are larger.
    """
    if not (ordered := sorted(numbers)):
        return None
    least, high = ordered[0], ordered[len(ordered) * 99 // 100]
    step = (high - least) / 20 or 1
    if isinstance(least, int):
        step = (high - least) // 20 + 1
    histogram = [0] * min(20, int((high - least) / step) + 1)
    for number in ordered:
        histogram[min(int((number - least) / step), len(histogram) - 1)] += 1
    return {
        "min": least,
        "median": ordered[len(ordered) // 2],
        "p95": ordered[len(ordered) * 95 // 100],
        "max": ordered[-1],
        "total": sum(ordered),
        "histogram": histogram,
        "bins_end": least + step * len(histogram),
    }
