"""What lies behind a score: each class, the confusions, and what a trivial answer would get."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, mode
from typing import Any

from lab.data.rows import Example
from lab.errors import quoted
from lab.finetuning.metrics import Scores, metrics


@dataclass(frozen=True)
class ClassScores:
    """One class against all the others. A share of nothing counts as 0."""

    precision: float
    """Of the answers that named this class, the share that was right."""
    recall: float
    """Of the rows of this class, the share that was found."""
    f1: float
    """The harmonic mean of the two."""
    support: int
    """How many rows have this class. For tagging and roles, how many words."""


@dataclass(frozen=True)
class Confusion:
    """How often each right label got each answer. For tagging and roles, it counts words."""

    labels: list[str]
    """Those that were right or were given: the model's own first, then any that it never saw."""
    counts: list[list[int]]
    """`counts[i][j]` rows have `labels[i]` and were given `labels[j]`."""
    unanswered: list[int]
    """For each label, its rows that got no answer. They count as misses."""

    def by_class(self) -> dict[str, ClassScores]:
        found = {}
        for n, label in enumerate(self.labels):
            hits, given = self.counts[n][n], sum(row[n] for row in self.counts)
            support = sum(self.counts[n]) + self.unanswered[n]
            precision, recall = hits / max(1, given), hits / max(1, support)
            found[label] = ClassScores(precision, recall, 2 * hits / (given + support), support)
        return found


@dataclass(frozen=True)
class Baseline:
    """The scores of one fixed answer, chosen to suit these rows, which needs no model."""

    rule: str
    """What it answers, in words."""
    scores: Scores
    """The same scores as the model's."""


def confusion_of(
    task: str, known: Sequence[str], examples: Sequence[Example], answers: Sequence[Any]
) -> Confusion | None:
    """None for a task with no classes."""
    pairs: Counter[tuple[Any, Any]] = Counter()
    for row, answer in zip(examples, answers, strict=True):
        if task in ("classification", "coreference"):
            pairs[row.label, answer] += 1
        elif task in ("tagging", "roles"):
            given = [tag for _, tag in answer] if answer else [None] * len(row.tags)
            pairs.update(zip(row.tags, given, strict=True))
    if not (used := {label for pair in pairs for label in pair} - {None}):
        return None
    labels = [label for label in dict.fromkeys([*known, *sorted(used)]) if label in used]
    counts = [[pairs[right, given] for given in labels] for right in labels]
    return Confusion(labels, counts, [pairs[right, None] for right in labels])


def baseline_of(task: str, examples: Sequence[Example]) -> Baseline | None:
    """None where no fixed answer could score: for roles, and questions that all have answers."""
    answers: list[Any]
    if task in ("classification", "coreference"):
        label = mode(row.label for row in examples)
        rule, answers = f"always {quoted(label)}", [label] * len(examples)
    elif task == "regression":
        mean = fmean(row.value or 0.0 for row in examples)
        rule, answers = f"always the mean, {mean:.4g}", [mean] * len(examples)
    elif task == "choice":
        place = mode(row.choice or 0 for row in examples)
        rule = f"always choice {place + 1}"
        answers = [row.choices[place] if place < len(row.choices) else None for row in examples]
    elif task == "tagging":
        tag = mode(tag for row in examples for tag in row.tags)
        rule = f"always {quoted(tag)}"
        answers = [[(word, tag) for word in row.words] for row in examples]
    elif task == "questions" and not all(row.answers for row in examples):
        rule, answers = "never an answer", [""] * len(examples)
    else:
        return None
    return Baseline(rule, metrics(task, examples, answers))
