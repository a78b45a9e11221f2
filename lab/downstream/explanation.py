"""Why a fine-tuned model gives an answer: a score for each word that it read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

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
from lab.downstream.case import NO_TOKENS, Case
from lab.downstream.fading import Fading
from lab.downstream.integration import integrated_gradients
from lab.downstream.shape import TaskShape
from lab.errors import LabError, ModelError, TextError, harmless, quoted
from lab.progress import Progress
from lab.text.checks import check_text
from lab.text.words import Span

GRADIENTS, LEAVING_OUT = METHODS = "integrated gradients", "leave one out"
STEPS, _MOST_STEPS = 20, 10_000
_TOKENS_AT_ONCE = 512  # a gradient keeps every layer's steps: about 0.3 GB for BERT-base
_WORDS_SHOWN = 40


@dataclass(frozen=True, repr=False)
class Explanation:
    """A signed score for each word, as `Model.explain` gives it.

    The scores are in the log-odds of `label`, log(p / (1 - p)), or for regression in the
    predicted number's own unit. They explain the change from a baseline, in which every word is
    blank, to the text. A blank is [MASK] for BERT, and an average token for other models.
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
    text: str | Mapping[str, Any] | Example,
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
        raise TextError(NO_TOKENS)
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
        is_cut=case.is_cut,
    )


@torch.no_grad()
def _left_out(case: Case, progress: Progress) -> tuple[Tensor, float]:
    """What is lost without each word. The only word of a text is made blank instead."""
    count = len(case.read)
    blank, whole = case.faded(torch.tensor([[0.0], [1.0]]).expand(2, count))
    shorter = [case.without(word) for word in case.read]
    readable = [example for example in shorter if example]
    scored = scores_of(case.model, readable, lambda _, share: progress("Explaining", share))
    found = dict(zip(readable, scored, strict=True))
    left = [
        case.quantity(torch.tensor(found[example][0][1])[None])
        if example and found[example]
        else case.faded((torch.arange(count) != word).float()[None])
        for word, example in enumerate(shorter)
    ]
    return whole - torch.cat(left), float(whole - blank)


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
        if pair not in (None, ""):
            given = text, check_text(pair, "second text")
    elif pair:
        raise TextError("A dict holds the whole input: put the pair in it, as “pair”.")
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
