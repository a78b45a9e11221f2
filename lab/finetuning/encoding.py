"""Examples as the network takes them: rows of tokens, each group with the answer to give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lab.data.notices import counted
from lab.data.rows import Example, Examples
from lab.downstream.forms import Former
from lab.downstream.rows import Numbers, Row
from lab.downstream.shape import TaskShape
from lab.progress import Progress

UNSCORED = -100  # as cross_entropy ignores it


@dataclass(frozen=True)
class Encoded:
    """An example, or one window of a long one."""

    rows: list[Row]
    target: Numbers | float  # a class or a number; a tag for each token; or a start and an end

    @property
    def tokens(self) -> int:
        return sum(map(len, self.rows))


def encode(
    examples: Examples, former: Former, progress: Progress
) -> tuple[list[Encoded], list[str]]:
    """Also the notes on what was cut or left out."""
    shape, encoded, cut, empty = former.shape, [], 0, 0
    numbers = {label: number for number, label in enumerate(shape.labels)}
    for done, example in enumerate(examples):
        if done % 200 == 0:
            progress("Tokenizing the examples", done / len(examples))
        groups = former.groups(example)
        empty += not groups
        cut += any(row.is_cut for group in groups for row in group)
        targets = ((group, _target(shape, numbers, example, group)) for group in groups)
        encoded += [Encoded(group, target) for group, target in targets if target is not None]
    fate = "read in windows" if shape.kind in ("tagging", "questions") else "cut"
    counts = {
        f"Over {shape.length:,} tokens, and so {fate}": cut,
        "Left out, with no tokens": empty,
    }
    return encoded, [
        f"{what}: {counted(count, 'row')} of {examples.name}."
        for what, count in counts.items()
        if count
    ]


def _target(
    shape: TaskShape, numbers: dict[str, int], example: Example, rows: Sequence[Row]
) -> Numbers | float | None:
    row = rows[0]
    if shape.kind == "regression":
        return ((example.value or 0.0) - shape.centre) / shape.spread
    if shape.kind == "choice":
        return example.choice
    if shape.kind in ("tagging", "roles"):
        tags = np.full(len(row), UNSCORED, np.int32)
        for word, token in row.places.items():
            tags[token] = numbers.get(example.tags[word], UNSCORED)
        return tags
    if shape.kind == "questions":
        return np.array(_answer_tokens(example, row) or [shape.no_answer % len(row)] * 2, np.int32)
    return numbers.get(example.label or "")


def _answer_tokens(example: Example, row: Row) -> list[int]:
    """Its first and last token; none if this window lacks any part of it."""
    if not example.spans:
        return []
    (start, end), tokens = example.spans[0], row.within(example.spans[0], part=1)
    if not len(tokens) or row.offsets[tokens[0], 0] > start or row.offsets[tokens[-1], 1] < end:
        return []
    return [tokens[0], tokens[-1]]
