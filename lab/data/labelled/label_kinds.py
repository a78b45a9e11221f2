"""Which task a column of labels is for. Where the labels leave a doubt, it is named."""

import re
from collections.abc import Sequence

from lab.data import names
from lab.data.choices import Doubt
from lab.data.labelled.labels import label_key, with_point
from lab.data.notices import Notices
from lab.errors import quoted

_FEWEST_ANSWERS = 8  # fewer labels may well all differ and still be classes
_MOST_CLASSES = 20  # that are numbers
_MISSING = re.compile(r"\W*|#?n[/.]? ?a\.?|nan|null|none|nil|missing|unknown|tbd|#\S+[!?]")
_CODE = re.compile(r"[1-9]\d*[.,][1-9]\d*")
_BETWEEN_LABELS = re.compile(r"[\s,;|/+&]+")
_AS_NUMBERS = "if they are scores, add ::task=regression"
_AS_CLASSES = "if they are classes, add ::task=classification"


def infer_task(column: str, labels: Sequence[str], notices: Notices) -> str:
    """Regression for fractions and for many different numbers, generation for free text."""
    key, spellings = names.key(column), {label: label_key(label) for label in set(labels)}
    if key == "lastword":
        return "last-word"
    plain = [spellings[label] for label in labels]
    if task := _task_of_numbers(key, plain, notices):
        return task
    distinct = {label.strip(".!") for label in plain}
    all_differ = len(distinct) == len(labels) >= _FEWEST_ANSWERS
    least = 1 if key in names.FREE_TEXT_LABELS else _FEWEST_ANSWERS
    is_free = len(distinct) > max(least, 0.8 * len(labels)) and key not in names.CLASS_LABELS
    if not (is_free or all_differ):
        _check_one_label_each(list(dict.fromkeys(plain)), notices)
        if gap := next((label for label in labels if spellings[label] in ("n/a", "?")), None):
            notices.add(
                f"{quoted(gap)} was read as a class; if it means no label, empty its cells."
            )
        return "classification"
    if key not in names.FREE_TEXT_LABELS:
        notices.add(
            f"The labels hardly ever repeat, so they were read as texts to generate; {_AS_CLASSES}."
        )
    return "generation"


def _task_of_numbers(key: str, labels: list[str], notices: Notices) -> str | None:
    """None unless the labels are numbers, but for gaps such as "n/a" and a few remarks."""
    given = {label for label in set(labels) if not _MISSING.fullmatch(label)}
    values = {
        label: float(number)
        for label in given
        if (number := with_point(label, "point") or with_point(label, "comma"))
    }
    numbers = [label for label in labels if label in values]
    by_rows = len(numbers) / max(1, sum(label in given for label in labels))
    by_kinds = len(values) / len(given) if len(given) > _MOST_CLASSES else 0
    if max(by_rows, by_kinds) < 0.75 or any(re.match(r"0\d", number) for number in values):
        return None
    fractions = [each for each in numbers if re.search(r"[.,]\d*[1-9]|%", each)]
    if not fractions:
        all_differ = len(values) == len(numbers) >= _FEWEST_ANSWERS
        are_many = all_differ or len(values) > _MOST_CLASSES
        if are_many and key not in names.CLASS_LABELS:
            return "regression"
        if are_many:
            notices.add(f"The {len(values)} different numbers were read as classes; {_AS_NUMBERS}.")
        return "classification"
    if reason := _why_classes(key, numbers, fractions):
        notices.add(f"The labels were read as classes, as {reason}; {_AS_NUMBERS}.")
        return "classification"
    if len(values) <= min(_MOST_CLASSES, len(numbers) / 3) and key not in names.SCORES:
        notices.add(
            f"The labels have only {len(values)} values, but were read as scores; {_AS_CLASSES}."
        )
    return "regression"


def _why_classes(key: str, numbers: list[str], fractions: list[str]) -> str | None:
    """What shows that labels with fractions are no scores, if anything does."""
    distinct = set(numbers)
    whole, odd = len(distinct - set(fractions)), len(fractions)
    are_few = whole <= min(_MOST_CLASSES, (len(numbers) - odd) / 2)
    if whole and are_few and odd <= max(1, len(numbers) / 20):
        return f"nearly all are whole numbers, unlike {quoted(fractions[0])}"
    if all(map(_CODE.fullmatch, distinct)):
        if tenth := next((each for each in sorted(distinct) if f"{each}0" in distinct), None):
            return f"{quoted(tenth)} and {quoted(tenth + '0')} look like two codes"
        if key in names.CODES:
            return "they look like codes"
    return None


def _check_one_label_each(labels: list[str], notices: Notices) -> None:
    parts = {label: _parts(label) for label in labels}
    firsts: dict[tuple[str, ...], str] = {}
    for label in labels:
        other = firsts.setdefault(tuple(sorted(parts[label])), label)
        if parts[other] != parts[label]:
            raise Doubt(
                f"Rows seem to have several labels, as in {quoted(other)} and {quoted(label)}, "
                "and a model learns one for each text; give each row one label, or add "
                "::task=classification to take each combination as a class.",
                "task",
                ["classification"],
            )
    for label in labels:
        if len(parts[label]) > 1 and all((part,) in firsts for part in parts[label]):
            notices.add(
                f"Rows seem to have several labels, as in {quoted(label)}; "
                "each combination was read as a class of its own."
            )
            return


def _parts(label: str) -> list[str]:
    """Also of a list that was saved as text, such as "['sport', 'politics']"."""
    return [part for each in _BETWEEN_LABELS.split(label) if (part := each.strip("[]{}'\""))]
