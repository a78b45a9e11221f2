"""Why a fine-tuned model gives an answer: a score for each word that it read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lab.data.labelled.labels import label_key
from lab.data.notices import listed_in_quotes
from lab.data.rows import Example
from lab.downstream.answers import (
    FineTuned,
    answer_from,
    as_examples,
    chances_from,
    head_of,
    labels_for,
    scores_of,
)
from lab.downstream.fading import Fading
from lab.downstream.integration import integrated_gradients
from lab.downstream.rows import Row
from lab.downstream.shape import TaskShape
from lab.errors import LabError, ModelError, TextError, harmless, quoted
from lab.progress import Progress
from lab.text.checks import check_text
from lab.text.words import Span, word_spans

GRADIENTS, LEAVING_OUT = METHODS = "integrated gradients", "leave one out"
STEPS, _MOST_STEPS = 20, 10_000
_TOKENS_AT_ONCE = 512  # a gradient keeps every layer's steps: about 0.3 GB for BERT-base
_WORDS_SHOWN = 40


@dataclass(frozen=True, repr=False)
class Explanation:
    """A signed score for each word, as `Model.explain` gives it.

    The scores are in the log-odds of `label`, log(p / (1 - p)), or for regression in the
    predicted number's own unit. They explain the change from a baseline, in which every word is
    blank, to the text.
    """

    words: list[str]
    """As typed, the pair's after the text's. For a choice, the pair is the explained choice."""
    scores: list[float]
    """For each word, how much it speaks for the label. A word that was not read has 0."""
    parts: list[int]
    """For each word, 0 if it is from the text, and 1 if it is from the pair."""
    spans: list[Span]
    """For each word, its start and end in `texts[part]`."""
    texts: tuple[str, ...]
    """The text, and the pair if there is one."""
    label: str | None
    """The label that is explained. None for regression."""
    probability: float | None
    """The model's probability of that label. None for regression."""
    prediction: str | float
    """What `predict` answers, whichever label is explained."""
    change: float
    """The log-odds, or the number, for the text minus that for the baseline."""
    method: str
    """It is "integrated gradients" or "leave one out"."""
    is_cut: bool
    """Whether the text is longer than the model reads."""

    @property
    def gap(self) -> float:
        """How far the scores' sum is from `change`. Leaving words out does not aim at 0."""
        return abs(sum(self.scores) - self.change)

    def __repr__(self) -> str:
        if self.label is None:
            what, unit = f"{self.prediction:.4g}", "number"
        else:
            what, unit = f"{quoted(self.label)} ({self.probability:.1%})", "log-odds"
        by_size = sorted(range(len(self.words)), key=lambda word: -abs(self.scores[word]))
        lines = [f"<Explanation of {what} by {self.method}>"]
        for word in sorted(by_size[:_WORDS_SHOWN]):
            lines.append(f"{self.scores[word]:+9.3f}  {harmless(self.words[word])}")
        if by_size[_WORDS_SHOWN:]:
            lines.append(f"These are the {_WORDS_SHOWN} strongest of {len(by_size):,} words.")
        lines.append(f"The words change the {unit} by {self.change:+.3f}, gap {self.gap:.3f}.")
        if self.is_cut:
            lines.append("The text was cut to the model's length, and the rest scores 0.")
        return "\n".join(lines)


@torch.inference_mode(False)
@torch.enable_grad()
def explain(
    model: FineTuned,
    text: str | Mapping[str, Any],
    pair: str | None,
    label: str | None,
    method: str,
    steps: int | None,
    progress: Progress,
) -> Explanation:
    shape = head_of(model).shape
    if not shape.is_pooled:
        raise ModelError(
            f"{model.name} has learned {shape.kind}, which cannot be explained word by word: "
            "choose a model for classification, regression or choices."
        )
    _check_method(method, steps)
    example = _as_example(text, pair, shape)
    progress("Explaining", 0.0)
    fading = Fading(model)
    if not (scored := scores_of(fading, [example])[0]):
        raise TextError("This model's tokenizer drops all of the text: type some words.")
    prediction = answer_from(shape, example, scored)
    label = _chosen(labels_for(shape, example), label, prediction, shape)
    case = Case(fading, example, scored[0][0], label)
    if method == GRADIENTS:
        at_once = max(1, _TOKENS_AT_ONCE // case.tokens)
        scores, change = integrated_gradients(
            case.faded, len(case.read), steps or STEPS, at_once, progress
        )
    else:
        scores, change = _left_out(case, progress)
    by_word = dict(zip(case.read, scores.tolist(), strict=True))
    return Explanation(
        words=[case.texts[part][start:end] for part, (start, end) in case.places],
        scores=[by_word.get(word, 0.0) for word in range(len(case.places))],
        parts=[part for part, _ in case.places],
        spans=[span for _, span in case.places],
        texts=case.texts,
        label=label,
        probability=None if label is None else chances_from(shape, example, scored)[label],
        prediction=prediction,
        change=change,
        method=method,
        is_cut=any(row.is_cut for row in case.group),
    )


class Case:
    """One example's words, the tokens that they became, and the quantity that is explained."""

    def __init__(
        self, model: Fading, example: Example, group: Sequence[Row], label: str | None
    ) -> None:
        self.model, self.example, self.group = model, example, group
        self.shape = model.head.shape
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
            raise TextError("This model's tokenizer drops all of the text: type some words.")
        rows, tokens, words = np.array(owned).T
        read, columns = np.unique(words, return_inverse=True)
        self.read: list[int] = read.tolist()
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

    def without(self, word: int) -> Example:
        """The example as somebody would type it without that word. What was cut off stays off."""
        texts = []
        for part, text in enumerate(self.texts):
            spans = [self.places[each][1] for each in self.read if self.places[each][0] == part]
            if spans and any(row.is_cut for row in self.group):
                before, after = text[: spans[0][0]], text[spans[-1][1] :]
                first = spans[0][0] - before.endswith(" ") if before.strip() else 0
                last = spans[-1][1] if after.strip() else len(text)
            else:
                first, last = 0, len(text)
            own, (start, end) = self.places[word]
            is_own = own == part
            texts.append(_closed(text[first:start], text[end:last]) if is_own else text[first:last])
        if self.shape.kind != "choice":
            return Example(*texts)  # type: ignore[arg-type]
        choices = (texts[1] if each == self.texts[1] else each for each in self.example.choices)
        return replace(self.example, text=texts[0], pair=None, choices=tuple(choices))


@torch.no_grad()
def _left_out(case: Case, progress: Progress) -> tuple[Tensor, float]:
    """What is lost without each word. The only word of a text is made blank instead."""
    count = len(case.read)
    blank, whole = case.faded(torch.tensor([[0.0], [1.0]]).expand(2, count))
    shorter = [case.without(word) for word in case.read]
    found = scores_of(case.model, shorter, lambda _, share: progress("Explaining", share))
    left = [
        case.quantity(torch.tensor(scored[0][1])[None])
        if scored
        else case.faded((torch.arange(count) != word).float()[None])
        for word, scored in enumerate(found)
    ]
    return whole - torch.cat(left), float(whole - blank)


def _closed(before: str, after: str) -> str:
    """The two sides of a deleted word, with one space between them at most."""
    if not before.strip():
        return before + after.lstrip()
    if not after[:1].strip():
        return before.rstrip() + after
    return before + after if before[-1].isspace() else f"{before} {after}"


def _check_method(method: str, steps: int | None) -> None:
    if method not in METHODS:
        raise LabError(
            f"There is no method {quoted(method)}: use “{GRADIENTS}” or “{LEAVING_OUT}”."
        )
    if steps is not None and method != GRADIENTS:
        raise LabError(f"Only {GRADIENTS} take steps: give none.")
    if steps is not None and not (isinstance(steps, int) and 2 <= steps <= _MOST_STEPS):
        raise LabError(f"steps cannot be {quoted(steps)}: give a whole number from 2 to 10,000.")


def _as_example(text: object, pair: str | None, shape: TaskShape) -> Example:
    given = text
    if not isinstance(text, Mapping | Example):
        given = check_text(text)
        if pair is not None:
            given = text, check_text(pair, "second text")
    elif pair is not None:
        raise TextError(
            "The pair has no text before it: give both as strings, or both in the dict."
        )
    [example] = as_examples([given], shape)
    check_text(example.text)
    return example


def _chosen(labels: Sequence[str], asked: object, prediction: Any, shape: TaskShape) -> str | None:
    if shape.kind == "regression":
        if asked is not None:
            raise LabError("This model predicts a number, and has no labels: name none.")
        return None
    if len(set(labels)) < 2:
        raise TextError("With only one answer to give, there is nothing to explain: add another.")
    if asked is None:
        return str(prediction)
    alike = [label for label in labels if label_key(label) == label_key(str(asked))]
    if not alike:
        raise LabError(
            f"There is no label {quoted(asked)}: the labels are {listed_in_quotes(labels)}."
        )
    return str(asked) if asked in alike else alike[0]
