"""What a reader has to tell: the rows that it left out, and the guesses that it made."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

from lab.errors import harmless, quoted

Place = int | str
"""A line or row number, or a name where a number is not enough, as for a file in a folder."""

LAYOUT_HINT = " (::layout="  # an app has a menu that shows the layout
_RELABEL_HINT = re.compile(r"add ::(?:drop|merge)=.* to the source", re.DOTALL)


@dataclass(frozen=True, slots=True)
class LeftOut:
    place: Place
    reason: str  # completes "Left out 3 rows ...", as in "with no label"
    unit: str = "line"


@dataclass(frozen=True, slots=True)
class Settled:
    """How a choice was made, by the user or by a guess, and how else it could be."""

    value: str
    options: tuple[str, ...]


def _name_column(role: str) -> tuple[str, str]:
    or_none = "" if role == "text" else f" (::{role}=none if there is none)"
    return f'choose with {role}="NAME" in Python, or add ::{role}=NAME to the source{or_none}', role


class Advice(Enum):
    """How a message says to make a choice, and the menu of the apps' picker that makes it."""

    HEADER = "add ::header=yes", "first row"
    NO_HEADER = "add ::header=no", "first row"
    CLASSES = "add ::task=classification", "task"
    SCORES = "add ::task=regression", "task"
    DECIMAL = "add ::decimal=comma or ::decimal=point to the source", "decimal"
    ENCODING = "add ::encoding=NAME to the source", "encoding"
    SHEET = "add ::sheet=NAME", "sheet"
    SPLIT = "add ::train or ::test", "split"
    TEXT = _name_column("text")
    PAIR = _name_column("pair")
    LABEL = _name_column("label")
    CHOICES = _name_column("choices")
    JOIN = "name each further column of the text as in ::join=NAME", "joined with"
    NO_LABELS = "name their column, as in ::label=NAME", "label"

    def __init__(self, words: str, menu: str) -> None:
        self.words, self.menu = words, menu

    def __str__(self) -> str:
        return self.words


class Notices:
    def __init__(self) -> None:
        self._left_out: dict[LeftOut, None] = {}  # ordered sets: a corpus is read many times
        self._said: dict[str, None] = {}
        self.settled: dict[str, Settled] = {}  # by the name of the choice

    def add(self, sentence: str) -> None:
        self._said[sentence] = None

    def settle(self, choice: str, value: str, options: Iterable[str]) -> None:
        self.settled[choice] = Settled(value, tuple(dict.fromkeys([*options, value])))

    def leave_out(self, place: Place, reason: str, unit: str = "line") -> None:
        self._left_out[LeftOut(place, reason, unit)] = None

    @property
    def left_out(self) -> list[LeftOut]:
        return sorted(
            self._left_out, key=lambda row: row.place if isinstance(row.place, int) else 0
        )

    def sentences(self) -> tuple[str, ...]:
        groups: dict[tuple[str, str], list[Place]] = {}
        for row in self.left_out:
            groups.setdefault((row.reason, row.unit), []).append(row.place)
        summaries = [
            f"Left out {counted(len(places), 'file' if unit == 'file' else 'row')} {reason}: "
            f"{name_places(places, unit)}."
            for (reason, unit), places in groups.items()
        ]
        return tuple(map(harmless, [*summaries, *self._said]))


def for_apps(sentence: str) -> str:
    """An app has no source to add a choice to, so each `Advice` names the picker's menu instead."""
    for advice in Advice:
        sentence = sentence.replace(
            str(advice), f"use the menu “{advice.menu}” in the data's preview"
        )
    sentence = _RELABEL_HINT.sub("use the list of labels in the data's preview", sentence)
    before, _, hint = sentence.partition(LAYOUT_HINT)
    return before + hint.partition(")")[2]


def name_places(places: list[Place], unit: str) -> str:
    if isinstance(places[0], str):
        return listed(map(str, places))
    return f"{unit}{'s' * (len(places) > 1)} {listed(map(str, places))}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Iterable[str], most: int = 20) -> str:
    """Items as "a, b and c". A long list ends in "and 12 more"."""
    names = list(items)
    if len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def listed_in_quotes(items: Iterable[str], most: int = 20) -> str:
    return listed((quoted(item, 40) for item in items), most)
