"""How to read a source. Choices follow it in one string: "reviews.csv::label=stars::test".

`join`, `drop` and `merge` come once for each name, so that a name can hold any sign:
"news.csv::text=Title::join=Body::drop=?::drop=N/A::merge=Buisness::into=Business".
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from lab.data.notices import listed
from lab.errors import DataError, quoted

TASKS = (
    "classification",
    "regression",
    "choice",
    "tagging",
    "roles",
    "coreference",
    "questions",
    "generation",
    "last-word",
    "analogy",
    "text",
)
LAYOUTS = ("wrapped", "sentences", "lines", "file", "articles", "wikitext")
NO_COLUMN = "none"

_ALLOWED = {
    "task": TASKS,
    "layout": LAYOUTS,
    "header": ("yes", "no"),
    "decimal": ("point", "comma"),
}
_LISTS = ("join", "drop", "merge")
_COLON = re.compile(r":(?=:|\Z)|(?<=:):")  # one that would be read as a part of "::"
_INTERNAL = ("expected", "is_a_part")
_SPLIT_NAMES = {"training": "train", "testing": "test"} | dict.fromkeys(
    ["val", "valid", "validation", "development"], "dev"
)


class Doubt(DataError):
    """A question that only the user can settle, by making the choice `role` one of `options`."""

    def __init__(self, message: str, role: str = "task", options: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.role, self.options = role, tuple(options)


@dataclass(frozen=True)
class Expected:
    """How a model's training data was read. It settles what the user has left open."""

    task: str | None = None  # "text" where the labels are not needed
    columns: Mapping[str, str] = field(default_factory=dict)  # by role, as `Examples.chosen`
    width: int = 0  # a column that has only a number is the same in no table of another width
    relabelled: tuple[tuple[str, str], ...] = ()  # a label, and its new name or "" to drop it


@dataclass(frozen=True)
class Choices:
    """What the user has decided. Whatever is None is found from the data."""

    split: str | None = None
    text: str | None = None
    pair: str | None = None
    label: str | None = None
    choices: str | None = None
    task: str | None = None
    config: str | None = None
    sheet: str | None = None
    header: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    layout: str | None = None
    join: tuple[str, ...] | None = None  # further columns of the text
    drop: tuple[str, ...] = ()
    merge: tuple[tuple[str, str], ...] = ()  # a label, and the one that it becomes
    expected: Expected = field(default_factory=Expected)
    is_a_part: bool = False  # one split is read, and a label may be in the others alone

    def given(self) -> dict[str, Any]:
        unset = vars(Choices())
        return {
            name: value
            for name, value in vars(self).items()
            if name not in _INTERNAL and value != unset[name]
        }

    def written(self) -> str:
        """As they follow a source."""
        parts = [
            (name, _COLON.sub("%3A", value))
            for name, value in self.given().items()
            if name not in _LISTS
        ]
        if self.join is not None:
            parts += [("join", _escaped(column)) for column in self.join or [""]]
        parts += [("drop", _escaped(label)) for label in self.drop]
        for old, new in self.merge:
            parts += [("merge", _escaped(old)), ("into", _escaped(new))]
        return "".join(f"::{name}={value}" for name, value in parts)

    @property
    def column_names(self) -> tuple[str | None, ...]:
        """Names by which a header can be known."""
        return self.text, self.pair, self.label, *(self.join or ()), *self.expected.columns.values()

    def updated(self, **given: object) -> Self:
        values = {name: _value(name, value) for name, value in given.items() if value is not None}
        known = [name for name in vars(self) if name not in _INTERNAL]
        for name, value in values.items():
            if name not in known:
                raise DataError(f"There is no choice {quoted(name)}; there are {listed(known)}.")
            if value not in _ALLOWED.get(name, (value,)):
                allowed = ", ".join(_ALLOWED[name])
                raise DataError(f"The {name} cannot be {quoted(value)}; use one of {allowed}.")
        return replace(self, **values)


def _value(choice: str, given: Any) -> Any:
    if choice not in _LISTS:
        return str(given)
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    items = list(given) if is_many else [given]
    if choice != "merge":
        return tuple(name for name in map(str, items) if name.strip())
    pairs = list(given.items()) if isinstance(given, Mapping) else items
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise DataError('Give the labels to merge as in merge={"Buisness": "Business"}.')
    for old, new in pairs:
        if new is None or not str(new).strip():
            raise DataError(
                f"The label {quoted(old)} is merged into nothing; "
                "name both labels, as in ::merge=Buisness::into=Business."
            )
    return tuple((str(old), str(new).strip()) for old, new in pairs)


def _escaped(name: str) -> str:
    return _COLON.sub("%3A", re.sub("%(?=3A|25)", "%25", name))


def unescaped(name: str) -> str:
    return re.sub("%3A|%25", lambda code: unquote(code[0]), name)


def joined_in(columns: Mapping[str, str]) -> list[str]:
    """Among the columns that were read, those with the roles "join 1", "join 2" and so on."""
    return [name for role, name in columns.items() if role.startswith("join")]


def parse_source(source: str) -> tuple[str, Choices]:
    """The path or name in `source`, and the choices after it. A bare word names a split."""
    if "::" not in source or is_path(source):
        return source, Choices()
    name, *parts = source.split("::")
    given: dict[str, Any] = {}
    merges: list[tuple[str, str]] = []
    for part in filter(None, parts):
        key, equals, value = part.partition("=")
        key, value = (key.strip(), value) if equals else ("split", key)
        if key == "merge":
            merges.append((unescaped(value), ""))
        elif key == "into":  # it serves every `merge` since the last `into`
            if all(new for _, new in merges):
                raise DataError(f"Name a label to merge into {quoted(value)}: ::merge=A::into=B.")
            merges = [(old, new or unescaped(value)) for old, new in merges]
        elif key in _LISTS:
            given.setdefault(key, []).append(unescaped(value))
        else:
            given[key] = value
    return name, Choices().updated(**given, merge=merges)


def with_choices(source: str | Path, **given: object) -> str:
    """`source` as one string that carries these choices too."""
    name, choices = parse_source(str(source))
    return name + choices.updated(**given).written()


def is_path(name: str) -> bool:
    try:
        return bool(name) and Path(name).expanduser().exists()
    except (OSError, ValueError, RuntimeError):
        return False


def split_name(name: str) -> str:
    """One spelling for each split: "validation" and "val" are "dev"."""
    first, *rest = re.split(r"[_-]", name.strip().lower())
    return "_".join([_SPLIT_NAMES.get(first, first), *rest])


def split_in_name(file_name: str) -> str | None:
    """The split that a name such as "reviews-valid.csv" announces."""
    words = {split_name(word) for word in re.findall(r"[a-z]+", file_name.lower())}
    splits = words & {"train", "dev", "test"}
    return splits.pop() if len(splits) == 1 else None


def choose_split(source: str, wanted: str | None, splits: list[str]) -> str:
    """The one of `splits` that was asked for, or else the training split, or else the first."""
    by_name = {split_name(split): split for split in splits}
    if wanted is None:
        return by_name.get("train", splits[0])
    for name in sorted(by_name):  # "dev" also finds "dev_matched"
        if split_name(wanted) in (name, name.partition("_")[0]):
            return by_name[name]
    raise DataError(f"{quoted(source)} has no split {quoted(wanted)}; it has {listed(splits)}.")
