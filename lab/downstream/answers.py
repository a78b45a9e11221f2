"""From texts to a fine-tuned model's answers, in the user's own labels."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from lab.data.rows import Example, Examples
from lab.devices import note_shapes
from lab.downstream.forms import Former
from lab.downstream.head import TaskHead, read_states
from lab.downstream.rows import Row, as_tensors
from lab.downstream.shape import TASK, TaskShape
from lab.downstream.spans import best_span
from lab.errors import ModelError, TextError, quoted
from lab.models.backbone import Backbone
from lab.progress import Progress, silent
from lab.text.checks import check_text
from lab.text.tokenizer import Tokenizer
from lab.text.words import words_to_tag

Scored = list[tuple[list[Row], NDArray[np.float32]]]  # an example's groups, each with its scores
_TOKENS_AT_ONCE = 2048
_NEEDS = {
    "choice": '{"text": ..., "choices": [...]}',
    "roles": '{"words": [...], "predicate": its position}',
    "coreference": '{"text": ..., "spans": [the pronoun\'s, A\'s, B\'s]}',
    "questions": "(question, passage)",
}


class FineTuned(Protocol):
    """What answering needs of a `lab.Model`, whose `predict` calls this module."""

    backbone: Backbone
    tokenizer: Tokenizer
    heads: nn.ModuleDict

    @property
    def name(self) -> str: ...

    @property
    def device(self) -> torch.device: ...


def head_of(model: FineTuned) -> TaskHead:
    if TASK not in model.heads:
        raise ModelError(f"{model.name} has learned no task: fine-tune it first.")
    head = model.heads[TASK]
    assert isinstance(head, TaskHead)
    return head


def as_examples(texts: Iterable[Any], shape: TaskShape) -> list[Example]:
    is_table = hasattr(texts, "columns") and not isinstance(texts, Examples)
    if is_table or not isinstance(texts, Iterable):
        raise TextError(
            f"A {type(texts).__name__} is no list of texts: give a list, or one column."
        )
    return [_as_example(each, shape) for each in texts]


def _as_example(given: Any, shape: TaskShape) -> Example:
    is_worded = shape.kind in ("tagging", "roles")
    try:
        if isinstance(given, Example):
            example = given
        elif isinstance(given, Mapping):
            example = Example(**{"text": "", **given})
        elif isinstance(given, list | tuple):
            example = Example("", words=tuple(given)) if is_worded else Example(*given)
        else:
            is_empty_cell = given is None or given != given  # NaN
            example = Example("" if is_empty_cell else given)
        for text in (example.text, example.pair or "", *example.words, *example.choices):
            if text.strip():
                check_text(text)
        if is_worded and not example.words:
            example = replace(example, words=tuple(words_to_tag(example.text)))
        is_empty = not (example.text.strip() or example.words)
        if is_empty or _is_whole(example, shape):
            return example
    except (TypeError, AttributeError):
        pass
    wanted = _NEEDS.get(shape.kind, "(text, pair)" if shape.pairs else "one text")
    raise TextError(f"This model cannot answer {quoted(given)}: give each input as {wanted}.")


def _is_whole(example: Example, shape: TaskShape) -> bool:
    if shape.kind == "choice":
        return len(example.choices) > 1
    if shape.kind == "roles":
        return example.predicate in range(len(example.words))
    if shape.kind == "coreference":
        return [len(span) for span in example.spans] == [2, 2, 2]
    if shape.pairs is None and shape.is_pooled:
        return True
    return (example.pair is not None) == shape.reads_two_texts


def scores_of(
    model: FineTuned,
    examples: Sequence[Example],
    progress: Progress = silent,
    unscored: bool = False,
) -> list[Scored]:
    """Groups of like length are read together. A row's scores end where the row does."""
    head = head_of(model)
    former, pad = Former(model.tokenizer, head.shape), model.tokenizer.roles.get("pad", 0)
    formed = [former.groups(example) for example in examples]
    groups = [group for own in formed for group in own]
    found: dict[int, NDArray[np.float32]] = {}
    for numbers in like_lengths(groups):
        progress("Answering", len(found) / len(groups))
        tensors = as_tensors([groups[number] for number in numbers], pad)
        tensors = {name: tensor.to(model.device) for name, tensor in tensors.items()}
        note_shapes(model.device, [tensors["ids"].shape])
        with torch.inference_mode():
            states = read_states(model.backbone, head.shape, tensors)
            scores = head(states, tensors, unscored).cpu().numpy()
        for number, own in zip(numbers, scores, strict=True):
            group = groups[number]
            choices = len(group) if head.shape.kind == "choice" else None
            end = len(group[0]) if own.ndim > 1 else choices
            found[number] = own[:end]
    in_order = (found[number] for number in range(len(groups)))
    return [[(group, next(in_order)) for group in own] for own in formed]


def like_lengths(groups: Sequence[Sequence[Row]]) -> Iterator[list[int]]:
    """The groups' numbers, in batches that waste little on padding."""
    sizes = [len(group) * max(map(len, group)) for group in groups]
    batch: list[int] = []
    for number in sorted(range(len(groups)), key=sizes.__getitem__):
        if batch and (len(batch) + 1) * sizes[number] > _TOKENS_AT_ONCE:
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch


def scores_together(
    models: Sequence[FineTuned], examples: Sequence[Example], progress: Progress = silent
) -> list[Scored]:
    """Several classifiers score together, by the log of the mean of their probabilities."""
    shape, *others = (head_of(model).shape for model in models)
    alike = {(each.kind, each.labels, each.pairs) for each in (shape, *others)}
    if others and alike != {("classification", shape.labels, shape.pairs)}:
        raise ModelError("An ensemble needs classifiers with the same labels: train them alike.")
    by_model = [scores_of(model, examples, progress) for model in models]
    if not others:
        return by_model[0]
    found: list[Scored] = [[] for _ in examples]
    for together, *scored in zip(found, *by_model, strict=True):
        if all(scored):
            chances = torch.from_numpy(np.stack([each[0][1] for each in scored])).softmax(dim=1)
            together.append((scored[0][0][0], chances.mean(dim=0).log().numpy()))
    return found


def answers(
    models: Sequence[FineTuned], examples: Sequence[Example], progress: Progress = silent
) -> list[Any]:
    """None for an example in which there is nothing to read."""
    shape = head_of(models[0]).shape
    found = zip(examples, scores_together(models, examples, progress), strict=True)
    return [answer_from(shape, example, scored) if scored else None for example, scored in found]


def probabilities(
    models: Sequence[FineTuned], examples: Sequence[Example], progress: Progress = silent
) -> list[Any]:
    shape = head_of(models[0]).shape
    if not shape.has_probabilities:
        raise ModelError(
            f"{models[0].name} has learned {shape.kind}, where there are no labels to give "
            "probabilities to: use predict."
        )
    found = zip(examples, scores_together(models, examples, progress), strict=True)
    return [chances_from(shape, example, scored) if scored else None for example, scored in found]


def answer_from(shape: TaskShape, example: Example, scored: Scored) -> Any:
    if shape.kind == "questions":
        (start, end), _ = best_span([(row, scores) for [row], scores in scored], shape)
        return (example.pair or "")[start:end].strip()
    if shape.kind in ("tagging", "roles"):
        unread = "O" if "O" in shape.labels else None
        return [
            (word, unread if scores is None else shape.labels[scores.argmax()])
            for word, scores in _by_word(shape, example, scored)
        ]
    scores = scored[0][1]
    if shape.kind == "regression":
        return float(scores[0]) * shape.spread + shape.centre
    return labels_for(shape, example)[scores.argmax()]


def chances_from(shape: TaskShape, example: Example, scored: Scored) -> Any:
    """As `answer_from`, with the probability of every label in place of the likeliest label."""
    if shape.kind in ("tagging", "roles"):
        return [
            (word, None if scores is None else _chances(shape.labels, scores))
            for word, scores in _by_word(shape, example, scored)
        ]
    return _chances(labels_for(shape, example), scored[0][1])


def labels_for(shape: TaskShape, example: Example) -> tuple[str, ...]:
    return example.choices if shape.kind == "choice" else shape.labels


def _chances(labels: Sequence[str], scores: NDArray[np.float32]) -> dict[str, float]:
    weights = np.exp(scores.astype(np.float64) - scores.max())
    found = dict.fromkeys(labels, 0.0)
    for label, chance in zip(labels, (weights / weights.sum()).tolist(), strict=True):
        found[label] += chance  # a choice may be given twice
    return found


def _by_word(
    shape: TaskShape, example: Example, scored: Scored
) -> list[tuple[str, NDArray[np.float32] | None]]:
    """None for a word that was cut off, or has no token."""
    found = {
        word: scores[token]
        for [row], scores in (scored if shape.last_piece else reversed(scored))
        for word, token in row.places.items()
    }
    return [(word, found.get(place)) for place, word in enumerate(example.words)]
