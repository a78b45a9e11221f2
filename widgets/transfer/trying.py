"""One input through a fine-tuned model, with the scores behind its answer."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from lab.data.rows import Example
from lab.downstream.answers import Scored, answer_from, as_examples, head_of, scores_of
from lab.downstream.shape import TaskShape
from lab.downstream.spans import best_span, best_windows
from lab.errors import TextError
from lab.finetuning.metrics import chunks
from lab.model import Model
from lab.progress import Progress, silent
from widgets.frame.view import Data

_MOST_LABELS = 8


def as_typed(example: Example) -> tuple[str, str]:
    """What the two boxes would hold."""
    if example.choices:
        return " ".join(filter(None, [example.text, example.pair])), " | ".join(example.choices)
    return " ".join(example.words) or example.text, example.pair or ""


def second_box(shape: TaskShape) -> str | None:
    named = {"choice": "Choices, parted by |", "questions": "Passage"}
    return named.get(shape.kind, "Second text" if shape.pairs else None)


def tried(model: Model, text: str, pair: str, progress: Progress = silent) -> Data:
    shape = head_of(model).shape
    if shape.kind in ("roles", "coreference"):
        return {"explanation": f"This model has learned {shape.kind}: use model.predict for that."}
    choices = tuple(filter(None, map(str.strip, pair.split("|"))))
    if shape.kind == "choice" and len(choices) < 2:
        return {"explanation": "Give two choices or more, parted by |."}
    if (box := second_box(shape)) and not pair.strip():
        return {"explanation": f"Fill in the {box.lower()} too."}
    given = {"choices": choices} if shape.kind == "choice" else {"pair": pair if box else None}
    try:
        [example] = as_examples([{"text": text, **given}], shape)
    except TextError as error:
        return {"explanation": str(error)}
    if not (scored := scores_of(model, [example])[0]):
        return {"explanation": "This model finds no token in the text: type another."}
    answer = answer_from(shape, example, scored)
    is_cut = shape.is_pooled and any(row.is_cut for row in scored[0][0])
    found: Data = {"kind": shape.kind, "answer": answer, "cutTo": shape.length * is_cut}
    if shape.kind == "questions":
        return found | _passage(shape, pair, scored)
    if shape.kind == "tagging":
        return found | {"spans": _spans(answer)}
    found["why"] = why(model, example, progress)
    if shape.kind == "regression":
        return found
    chances, names = _softmax(scored[0][1]), example.choices or shape.labels
    shown = sorted(np.argsort(-chances)[:_MOST_LABELS])
    return found | {"chances": [(names[each], chances[each]) for each in shown]}


def why(model: Model, example: Example, progress: Progress) -> Data | None:
    """Each word's part in the model's own answer, as (which text, start, end, score)."""
    try:
        found = model.explain(example, progress=progress)
    except TextError:  # it has no tokens
        return None
    words = zip(found.parts, found.spans, found.scores, strict=True)
    return {
        "texts": found.texts,
        "words": [(part, start, end, round(score, 4)) for part, (start, end), score in words],
        "change": found.change,
        "gap": found.gap,
        "isWhole": True,
    }


def _softmax(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    return torch.tensor(scores).softmax(dim=0).numpy()


def _spans(tagged: list[tuple[str, str | None]]) -> list[tuple[str, str | None]]:
    """Entities are joined; any other tag stays with its word."""
    words, tags = [word for word, _ in tagged], [tag or "O" for _, tag in tagged]
    entities = {start: (end, kind) for start, end, kind in chunks(tags)}
    found, start = [], 0
    while start < len(words):
        end, kind = entities.get(start, (start + 1, tags[start]))
        found.append((" ".join(words[start:end]), None if kind == "O" else kind))
        start = end
    return found


def _passage(shape: TaskShape, passage: str, scored: Scored) -> Data:
    """One softmax over the whole passage, each token scored in the window that suits it best."""
    windows = [(row, scores) for [row], scores in scored]
    homes, by_start = best_windows([row for row, _ in windows]), dict[int, Any]()
    for number, (row, scores) in enumerate(windows):
        for token in row.of_part(1):
            if homes[span := tuple(row.offsets[token].tolist())] == number:
                by_start[span[0]] = np.maximum(scores[token], by_start.get(span[0], -np.inf))
    starts = sorted(by_start)
    none = min((scores[shape.no_answer] for _, scores in windows), key=np.sum)
    chances = _softmax(np.array([*map(by_start.get, starts), *[none] * shape.abstains]))
    (first, last), _ = best_span(windows, shape)
    return {
        "pieces": [passage[a:b] for a, b in pairwise([0, *starts[1:], len(passage)])],
        "chances": chances[: len(starts)],  # (piece, start or end)
        "noAnswer": chances[-1].tolist() if shape.abstains else None,
        "isAnswer": [first <= start < last for start in starts],
    }
