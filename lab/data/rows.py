"""Labelled data in memory: one row, a sequence of rows, and seeded parts of that sequence."""

import hashlib
import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self, overload

from lab.data.formats.tables import Original
from lab.data.notices import LeftOut, Settled, counted
from lab.errors import DataError, quoted
from lab.text.words import Span, fold


@dataclass(frozen=True, slots=True)
class Example:
    """One row of labelled data. The fields that its task does not need stay empty.

    - `text` is the text, and `pair` is a second one. For a question, `pair` is the passage.
    - `label` is the label as it was typed, and in regression `value` is its number.
    - `choices` are the options of a multiple choice, and `choice` is the right one's position.
    - `words` and `tags` are a tagged sentence. CoNLL-U adds `relations` and `heads`, which count
      from 1 with 0 for the root. For semantic roles, `predicate` is a position among `words`.
    - `answers` are a question's answers, and are empty if the passage has none. `spans` give their
      starts and ends in `pair`, or for coreference those of the pronoun and the choices in `text`.
    - `group` names rows that `hold_out` keeps together, such as the questions on one article.
    """

    text: str
    pair: str | None = None
    label: str | None = None
    value: float | None = None
    choices: tuple[str, ...] = ()
    choice: int | None = None
    words: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    heads: tuple[int, ...] = ()
    relations: tuple[str, ...] = ()
    predicate: int | None = None
    answers: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()
    group: str | None = None

    def as_dict(self) -> dict[str, Any]:
        """Return the text, the label and every other field that is filled."""
        values = {name: getattr(self, name) for name in _FIELDS}
        return {
            name: value
            for name, value in values.items()
            if name == "label" or value not in (None, ())
        }


_FIELDS = [each.name for each in fields(Example)]


@dataclass(frozen=True, slots=True)
class Relabelled:
    label: str
    into: str  # empty if the label was dropped
    count: int  # of the rows, or the words, that had it
    is_new: bool  # no row had `into` as its own label


@dataclass(frozen=True, repr=False, eq=False)
class Examples(Sequence[Example]):
    """The rows of one split of a source, as `read_examples` returns them.

    It is a read-only sequence of `Example`, whose slices are `Examples` too. Two are equal if they
    have the same `task` and the same `rows`. The other fields say where the rows came from:

    - `name` is what results call the data. `split` is the one that was read, of all the `splits`.
    - `notices` are sentences on what was guessed or left out, and `left_out` lists each such row.
    - `columns` are all the source's columns, and `chosen` gives those that were read, as in
      `{"text": "review"}`. `settled` gives the other choices that were made, such as the encoding.
    - `original` is a user's table as it stands in its file, so that a column can be added to it.
    - `unlabelled` holds texts that came beside the rows, such as those in IMDb's folder `unsup`.
    - `relabelled` lists each `label` that was dropped, or merged `into` another.
    """

    rows: tuple[Example, ...]
    name: str
    task: str
    notices: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    split: str | None = None
    splits: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    chosen: Mapping[str, str] = field(default_factory=dict)
    settled: Mapping[str, Settled] = field(default_factory=dict)
    original: Original | None = None
    unlabelled: tuple[str, ...] = ()
    relabelled: tuple[Relabelled, ...] = ()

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
        """A hash of the task and the rows alone, so a CSV file and its xlsx copy have the same."""
        digest = hashlib.sha256(self.task.encode())
        for row in self.rows:
            digest.update(ascii(row.as_dict()).encode())
        return digest.hexdigest()[:20]

    @cached_property
    def label_counts(self) -> dict[str, int]:
        """The count of rows in each class, or of words with each tag. Other tasks have none."""
        if self.task in ("tagging", "roles"):
            counts = Counter(tag for row in self for tag in row.tags)
        elif self.task in ("classification", "choice", "coreference"):
            counts = Counter(row.label for row in self if row.label is not None)
        else:
            return {}
        return {label: counts[label] for label in sorted(counts, key=_numbers_in_order)}

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes or tags: whole numbers by their size, then the others in sorted order."""
        return tuple(self.label_counts)

    @property
    def has_pairs(self) -> bool:
        """Whether any row has a second text."""
        return any(row.pair is not None for row in self)

    def sample(self, count: int, seed: int = 0) -> Self:
        """Return at most `count` rows, with the classes in proportion and none missing if all fit.

        The rows keep their order. With one `seed`, a smaller sample is a part of every larger one.
        """
        if count < 1:
            raise DataError(f"A sample needs at least one row, not {count}.")
        if count >= len(self):
            return self
        positions = _stratified_order(self._strata(), seed)[:count]
        return self._part(sorted(positions), f"sample of {count:,}, seed {seed}")

    def hold_out(self, share: float = 0.2, seed: int = 0) -> tuple[Self, Self]:
        """Return training rows and test rows, of which the test rows are about `share` of all.

        The classes, or the ranges of a numeric label, stay in proportion, and each keeps a row for
        training. Rows with equal texts stay on one side. Where rows have a `group`, whole groups
        are held out instead. The same `seed` always gives the same rows. A `DataError` is raised
        if no row can be spared.
        """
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
    """Return a sentence that counts the rows of `test` whose text is in `train` too, or `None`.

    Such rows make a test score too good. Texts are equal if only their case, their spaces and the
    marks around them differ. A row's second text and its choices must be equal too.
    """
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
