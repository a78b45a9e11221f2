"""The scores by class and the confusion matrix, as lines for a terminal."""

from collections.abc import Mapping, Sequence

from rich.cells import cell_len, set_cell_size

from apps.terminal import printable
from lab.finetuning.breakdown import ClassScores, Confusion

_LONGEST_LABEL, _MOST_CONFUSIONS = 32, 15
_NO_ANSWER = "(no answer)"


def class_table(classes: Mapping[str, ClassScores]) -> list[str]:
    rows = [
        [name, *(f"{x:.4f}" for x in (own.precision, own.recall, own.f1)), f"{own.support:,}"]
        for name, own in zip(_shortened(list(classes)), classes.values(), strict=True)
    ]
    return _aligned([["Class", "Precision", "Recall", "F1", "Support"], *rows])


def confusions(confusion: Confusion, width: int) -> list[str]:
    """The matrix under its labels, or under their numbers, or else its largest cells as a list:
    the first of these that fits the width."""
    names = _shortened(confusion.labels)
    extra = [_NO_ANSWER] * any(confusion.unanswered)
    counts = [
        [*row, *[missed] * len(extra)]
        for row, missed in zip(confusion.counts, confusion.unanswered, strict=True)
    ]
    numbers = [str(n) for n in range(1, len(names) + 1)]
    numbered = [f"{n:>2} {name}" for n, name in zip(numbers, names, strict=True)]
    for down, across in [(names, names), (numbered, numbers)]:
        rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(down, counts, strict=True)]
        lines = _aligned([["", *across, *extra], *rows])
        if cell_len(lines[0]) <= width:
            return [
                "Confusion matrix: a row for each right label, a column for each answer",
                *lines,
            ]
    mistakes = [
        (count, names[right], [*names, *extra][given])
        for right, row in enumerate(counts)
        for given, count in enumerate(row)
        if count and right != given
    ]
    if not mistakes:
        return ["No class was taken for another."]
    mistakes.sort(key=lambda each: -each[0])
    rows = [[right, given, f"{count:,}"] for count, right, given in mistakes[:_MOST_CONFUSIONS]]
    return [
        f"Commonest confusions: {len(rows)} of {len(mistakes):,} (--json has the whole matrix)",
        *_aligned([["Right label", "Answer", "Count"], *rows], texts=2),
    ]


def _shortened(labels: Sequence[str]) -> list[str]:
    """Long labels lose their middles, unless two would then look alike."""
    whole, half = list(map(printable, labels)), _LONGEST_LABEL // 2
    short = [
        f"{set_cell_size(label, half - 1)}…{set_cell_size(label[::-1], half)[::-1]}"
        if cell_len(label) > _LONGEST_LABEL
        else label
        for label in whole
    ]
    return [a if short.count(a) == 1 else b for a, b in zip(short, whole, strict=True)]


def _aligned(rows: list[list[str]], texts: int = 1) -> list[str]:
    """The first `texts` columns keep to the left. A Chinese character is two cells wide."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        room = " " * (widths[column] - cell_len(cell))
        return cell + room if column < texts else room + cell

    return ["  ".join(padded(*each) for each in enumerate(row)) for row in rows]
