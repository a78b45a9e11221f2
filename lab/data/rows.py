"""Labelled data in memory: one row, and a sequence of rows that knows where it came from."""

import hashlib
import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self, overload

from lab.data.formats.originals import Original
from lab.data.notices import LeftOut, Settled, counted
from lab.errors import DataError, quoted
from lab.text.words import Span, fold


@dataclass(frozen=True, slots=True)
class Example:
    """One row. The fields that its task does not need stay empty."""

    text: str
    pair: str | None = None  # the second text; for a question, its passage
    label: str | None = None  # as typed
    value: float | None = None  # regression: the label as a number
    choices: tuple[str, ...] = ()
    choice: int | None = None  # the position of the right one among `choices`
    words: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    heads: tuple[int, ...] = ()  # as in CoNLL-U: counted from 1, with 0 for the root
    relations: tuple[str, ...] = ()
    predicate: int | None = None  # roles: the position of the predicate among `words`
    answers: tuple[str, ...] = ()  # questions: empty where the passage has no answer
    spans: tuple[Span, ...] = ()  # `answers` in `pair`; or a pronoun, then `choices`, in `text`
    group: str | None = None  # rows of one group, such as an article, are never split up

    def as_dict(self) -> dict[str, Any]:
        """The text, the label and every other field that is filled."""
        values = {name: getattr(self, name) for name in _FIELDS}
        return {
            name: value
            for name, value in values.items()
            if name == "label" or value not in (None, ())
        }


_FIELDS = [each.name for each in fields(Example)]


@dataclass(frozen=True, repr=False, eq=False)
class Examples(Sequence[Example]):
    """The rows of one split of a source."""

    rows: tuple[Example, ...]
    name: str
    task: str
    notices: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    split: str | None = None
    splits: tuple[str, ...] = ()  # all that the source has
    columns: tuple[str, ...] = ()  # all that the source has
    chosen: Mapping[str, str] = field(default_factory=dict)  # such as {"text": "review"}
    settled: Mapping[str, Settled] = field(default_factory=dict)  # such as the encoding
    original: Original | None = None  # a user's table
    unlabelled: tuple[str, ...] = ()  # texts that came beside the rows

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.rows)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Example | Self:
        if isinstance(index, slice):
            positions = range(len(self))[index]
            return self._part(positions, f"{len(positions):,} of {len(self):,} rows")
        return self.rows[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Examples) and (self.task, self.rows) == (other.task, other.rows)

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        heading = f"<Examples {quoted(self.name)}: {counted(len(self), 'row')}, {self.task}>"
        return "\n".join([heading, *self.notices])

    @cached_property
    def fingerprint(self) -> str:
        """Depends on the rows alone, so it is the same for a CSV file and its xlsx copy."""
        digest = hashlib.sha256(self.task.encode())
        for row in self.rows:
            digest.update(ascii(row.as_dict()).encode())
        return digest.hexdigest()[:20]

    @cached_property
    def label_counts(self) -> dict[str, int]:
        """The rows of each class, or the words of each tag. Empty for tasks without classes."""
        if self.task in ("tagging", "roles"):
            counts = Counter(tag for row in self for tag in row.tags)
        elif self.task in ("classification", "choice", "coreference"):
            counts = Counter(row.label for row in self if row.label is not None)
        else:
            return {}
        return {label: counts[label] for label in sorted(counts, key=_numbers_in_order)}

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.label_counts)

    @property
    def has_pairs(self) -> bool:
        return any(row.pair is not None for row in self)

    def sample(self, count: int, seed: int = 0) -> Self:
        """At most `count` rows, with the classes in proportion and none missing if all fit.

        With one seed, a smaller sample is a part of every larger one.
        """
        if count < 1:
            raise DataError(f"A sample needs at least one row, not {count}.")
        if count >= len(self):
            return self
        positions = _stratified_order(self._strata(), seed)[:count]
        return self._part(sorted(positions), f"sample of {count:,}, seed {seed}")

    def hold_out(self, share: float = 0.2, seed: int = 0) -> tuple[Self, Self]:
        """Training and test rows, with each class in proportion. Rows with equal texts stay on one
        side, as do those of a group."""
        if not 0 < share < 1:
            raise DataError(f"The share to hold out must be between 0 and 1, not {share}.")
        groups, texts = [row.group for row in self], list(map(texts_of, self))
        if len(set(groups) - {None}) > 1:
            held = _held_out_groups(groups, texts, share, seed)
        else:
            held = _held_out_rows(self._strata(), texts, share, seed)
        if not held:
            raise DataError(
                f"{quoted(self.name)} has too few rows to hold any out; "
                "give each label two different texts."
            )
        rest = [position for position in range(len(self)) if position not in held]
        train = self._part(rest, f"{1 - share:.0%} for training, seed {seed}")
        return train, self._part(sorted(held), f"{share:.0%} held out, seed {seed}")

    def _strata(self) -> list[object]:
        if self.task == "regression":
            return list(_quantile_bins([row.value or 0.0 for row in self]))
        has_classes = self.task in ("classification", "choice", "coreference")
        return [row.label if has_classes else None for row in self]

    def _part(self, positions: Sequence[int], described: str) -> Self:
        rows = tuple(self.rows[position] for position in positions)
        return replace(self, rows=rows, name=f"{self.name} ({described})", original=None)


def _numbers_in_order(label: str) -> tuple[bool, int, str]:
    is_number = label.removeprefix("-").isdecimal() and len(label) < 20
    return not is_number, int(label) if is_number else 0, label


def text_key(text: str) -> str:
    """Texts are equal if only their case, their spaces and the marks around them differ."""
    plain = " ".join(fold(text).split())
    return plain.strip(" .!?…,;\"'“”‘«»") or plain


def texts_of(row: Example) -> tuple[str, ...]:
    """All that a model reads of a row, in the form in which rows are compared."""
    return tuple(map(text_key, [row.text or " ".join(row.words), row.pair or "", *row.choices]))


def shared_texts(train: Sequence[Example], test: Sequence[Example]) -> list[int]:
    """The positions in `test` of the rows whose `texts_of` are in `train` too."""
    seen = set(map(texts_of, train))
    return [position for position, row in enumerate(test) if texts_of(row) in seen]


def overlap_notice(train: Sequence[Example], test: Sequence[Example]) -> str | None:
    """One sentence on the text that is in both, or None if there is none."""
    if not (shared := shared_texts(train, test)):
        return None
    return (
        f"The training data also has the text of {len(shared):,} of the "
        f"{counted(len(test), 'test row')}, such as {quoted(test[shared[0]].text)}."
    )


# Seeded choices of rows, by position. A stratum is whatever should stay in proportion.


def _shuffled_strata(strata: Sequence[object], seed: int) -> list[list[int]]:
    members: dict[object, list[int]] = {}
    for position, stratum in enumerate(strata):
        members.setdefault(stratum, []).append(position)
    generator = random.Random(seed)
    shuffled = list(members.values())
    for positions in [*shuffled, shuffled]:
        generator.shuffle(positions)  # type: ignore[arg-type]
    return shuffled


def _stratified_order(strata: Sequence[object], seed: int) -> list[int]:
    """All positions: one of each stratum first, and from there on every prefix in proportion."""
    ranked = [
        ((rank + 0.5) / len(positions) if rank else 0.0, turn, position)
        for turn, positions in enumerate(_shuffled_strata(strata, seed))
        for rank, position in enumerate(positions)
    ]
    return [position for _, _, position in sorted(ranked)]


def _held_out_rows(
    strata: Sequence[object], texts: Sequence[object], share: float, seed: int
) -> set[int]:
    """`share` of the positions, and of each stratum. Equal texts go together, and every stratum
    keeps one position for training."""
    twins: dict[object, list[int]] = {}
    for position, text in enumerate(texts):
        twins.setdefault(text, []).append(position)
    ranked = []
    for turn, positions in enumerate(_shuffled_strata(strata, seed)):
        units = [unit for position in positions if (unit := twins[texts[position]])[0] == position]
        total, ends = sum(map(len, units)), accumulate(map(len, units))
        ranked += [
            ((end - len(unit) / 2) / total, turn, unit)
            for unit, end in zip(units, ends, strict=True)
        ]
    left, wanted = Counter(strata), max(1, round(share * len(strata)))

    def can_be_spared(unit: list[int]) -> bool:
        taken = Counter(strata[position] for position in unit)
        return all(left[stratum] > count for stratum, count in taken.items())

    held: set[int] = set()
    for *_, unit in sorted(ranked):
        if len(held) + len(unit) <= wanted and can_be_spared(unit):
            held.update(unit)
            left.subtract(strata[position] for position in unit)
    if held:
        return held
    smallest = sorted(twins.values(), key=len)  # each is larger than the share
    return next((set(unit) for unit in smallest if can_be_spared(unit)), held)


def _held_out_groups(
    groups: Sequence[str | None], texts: Sequence[object], share: float, seed: int
) -> set[int]:
    """Whole groups, as near to `share` of the positions as they come. None is no group."""
    wanted = share * len(groups)
    held: set[int] = set()
    for positions in _shuffled_strata(_linked(groups, texts), seed)[:-1]:
        if not held or len(held) + len(positions) / 2 <= wanted:
            held.update(positions)
    return held


def _linked(*keyings: Sequence[object]) -> list[int]:
    """One number for all the positions that a chain of equal keys joins. None joins nothing."""
    leaders = list(range(len(keyings[0])))

    def leader(position: int) -> int:
        while leaders[position] != position:
            leaders[position] = position = leaders[leaders[position]]
        return position

    for keys in keyings:
        firsts: dict[object, int] = {}
        for position, key in enumerate(keys):
            if key is not None:
                leaders[leader(position)] = leader(firsts.setdefault(key, position))
    return list(map(leader, range(len(leaders))))


def _quantile_bins(values: Sequence[float]) -> list[int]:
    """Strata for numbers: up to ten ranges with equally many values."""
    count = max(1, min(10, len(values) // 10))
    ordered = sorted(values)
    edges = [ordered[len(ordered) * step // count] for step in range(1, count)]
    return [bisect_right(edges, value) for value in values]
