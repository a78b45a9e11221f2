"""What a column of labels is: classes, numbers, free text, or pointers to a choice.

Where the labels leave a doubt, a notice or an error names it.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from lab.data import names
from lab.data.choices import Doubt
from lab.data.notices import Advice, Notices, listed_in_quotes
from lab.errors import DataError, quoted
from lab.text.words import fold

_NUMERIC = re.compile(r"[-+−]?(?:\d[\d.,' \xa0\u202f]*|[.,]\d+)(?:[eE][-+]?\d+)?")
_GROUPED = {
    "point": re.compile(r"[-+]?[1-9]\d{0,2}(?:[,' \xa0\u202f]\d{3})+(?:\.\d*)?"),
    "comma": re.compile(r"[-+]?[1-9]\d{0,2}(?:[.' \xa0\u202f]\d{3})+(?:,\d*)?"),
}
_WHOLE = re.compile(r"(-?(?:0|[1-9]\d*))[.,]00?")  # not 1,000, which may be a thousand
_OUT_OF = re.compile(r"\s*(?:/|out of)\s*(5|10|20|100)$", re.IGNORECASE)
_UNIT = re.compile(rf"^[%$€£¥]\s*|\s*(?:[%$€£¥]|stars?|points?)$|{_OUT_OF.pattern}", re.IGNORECASE)
SHEET_ERROR = re.compile(r"#(N/A|(DIV/0|NULL|NUM|REF|VALUE)!|NAME\?)")
_FEWEST_ANSWERS = 8  # fewer labels may well all differ and still be classes
_MOST_CLASSES = 20  # that are numbers
_MISSING = re.compile(r"\W*|#?n[/.]? ?a\.?|nan|null|none|nil|missing|unknown|tbd|#\S+[!?]")
_CODE = re.compile(r"[1-9]\d*[.,][1-9]\d*")
_BETWEEN_LABELS = re.compile(r"[\s,;|/+&]+")
_AS_NUMBERS = f"if they are scores, {Advice.SCORES}"
_AS_CLASSES = f"if they are classes, {Advice.CLASSES}"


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
        return "classification"
    if key not in names.FREE_TEXT_LABELS:
        notices.add(
            f"The labels hardly ever repeat, so they were read as texts to generate; {_AS_CLASSES}."
        )
    return "generation"


def possible_tasks(labels: Sequence[str]) -> list[str]:
    """Any labels can be classes or texts to generate. Scores need numbers."""
    has_numbers = any(with_point(each, "point") or with_point(each, "comma") for each in {*labels})
    return ["classification", *["regression"] * has_numbers, "generation"]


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
                "and a model learns one for each text; give each row one label, or "
                f"{Advice.CLASSES} to take each combination as a class.",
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


def whole_number(label: str) -> str:
    """A label such as 1.0 without its fraction. Any other, such as 007, stays as it is."""
    return match[1] if (match := _WHOLE.fullmatch(label)) else label


def label_key(label: str) -> str:
    """Labels are one if only their case, their spaces or a ".0" differ."""
    return whole_number(" ".join(fold(label).split()))


def merged_spellings(labels: Sequence[str], notices: Notices) -> dict[str, str]:
    """The commonest spelling of each label, for all that differ in case, spaces or a ".0"."""
    spellings: dict[str, list[str]] = {}
    for label, _ in Counter(labels).most_common():
        spellings.setdefault(label_key(label), []).append(label)
    for plain, (label, *_) in spellings.items():
        alike = unicodedata.normalize("NFKC", plain).rstrip(".")
        if alike != plain and alike in spellings:
            notices.add(f"The labels {quoted(label)} and {quoted(alike)} look alike but are two.")
    merged: dict[str, str] = {}
    for same in spellings.values():
        merged |= dict.fromkeys(same, same[0].strip())
        if len(same) > 1:
            written = ", ".join(f"“{label[:40]}”" for label in same[:10])
            notices.add(f"The labels {written} were read as one, {quoted(same[0])}.")
    return merged


def with_point(label: str, decimal: str) -> str | None:
    """A number as Python writes it, with its digits kept, or None if `label` is no number."""
    if not label.isascii():
        label = unicodedata.normalize("NFKC", label).replace("−", "-")
    is_percentage, label = "%" in label, _UNIT.sub("", label, count=1)
    if not _NUMERIC.fullmatch(label):
        return None
    if _GROUPED[decimal].fullmatch(label):
        label = re.sub(r"[^\d+.-]" if decimal == "point" else r"[^\d+,-]", "", label)
    if decimal == "comma":
        label = label.replace(",", ".")
    try:
        if not math.isfinite(float(label)):
            return None
    except ValueError:
        return None
    return str(float(Decimal(label) / 100)) if is_percentage and float(label) else label


def find_decimal(name: str, labels: Sequence[str]) -> str:
    """Whether a column's decimal mark is the point or the comma."""
    labels = [_UNIT.sub("", label) for label in labels]
    commas = [label for label in labels if "," in label and _NUMERIC.fullmatch(label)]
    if any(with_point(label, "point") is None for label in commas):
        return "comma"
    has_points = any("." in label and not _GROUPED["comma"].fullmatch(label) for label in labels)
    if commas and not has_points and all(with_point(label, "comma") for label in commas):
        raise Doubt(
            f"{quoted(commas[0])} in {quoted(name)} could have a decimal comma or a thousands "
            f"separator; {Advice.DECIMAL}.",
            "decimal",
            ["point", "comma"],
        )
    return "point"


def check_one_scale(name: str, labels: Sequence[str]) -> None:
    by_scale = {match[1]: label for label in labels if (match := _OUT_OF.search(label))}
    if len(by_scale) > 1:
        raise DataError(
            f"{quoted(name)} has scores on several scales, such as "
            f"{listed_in_quotes(list(by_scale.values()))}; write them all on one."
        )


def check_percentages(name: str, labels: Sequence[str], decimal: str, notices: Notices) -> None:
    shares = [label for label in labels if "%" in label and with_point(label, decimal)]
    if not shares:
        return
    bare = (label for label in labels if "%" not in label)
    if large := next((each for each in bare if float(with_point(each, decimal) or 0) > 1), None):
        raise DataError(
            f"{quoted(name)} has labels with a percent sign, such as {quoted(shares[0])}, and "
            f"without, such as {quoted(large)}; write them all in one way."
        )
    notices.add(
        "Percentages were read as a spreadsheet stores them: "
        f"{quoted(shares[0])} is {with_point(shares[0], decimal)}."
    )


def first_number(
    labels: Sequence[str], counts: Sequence[int], columns: Sequence[str], notices: Notices
) -> int:
    """Whether the numbers that point at a choice count from 0 or from 1."""
    pairs = zip(labels, counts, strict=True)
    if "0" in labels or not any(map(str.isdecimal, labels)):
        return 0
    if any(label == str(count) for label, count in pairs):
        return 1
    first = int(names.key(columns[0]).endswith("1"))
    notices.add(f"The choices in {listed_in_quotes(columns)} were counted from {first}.")
    return first


def find_choice(label: str, choices: Sequence[str], first: int) -> int | None:
    """The choice that a label points at: by its number, its letter or its text."""
    folded = list(map(fold, choices))
    if label.isdecimal() and len(label) < 4 and 0 <= int(label) - first < len(choices):
        return int(label) - first
    if fold(label) in (letters := list("abcdefghijklmnopqrstuvwxyz"[: len(choices)])):
        return letters.index(fold(label))
    return folded.index(fold(label)) if fold(label) in folded else None
