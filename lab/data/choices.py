"""How to read a source. Choices follow it in one string: "reviews.csv::label=stars::test"."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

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
    expected: Expected = field(default_factory=Expected)

    def given(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if isinstance(value, str)}

    @property
    def column_names(self) -> tuple[str | None, ...]:
        """Names by which a header can be known."""
        return self.text, self.pair, self.label, *self.expected.columns.values()

    def updated(self, **given: object) -> Self:
        values = {name: str(value) for name, value in given.items() if value is not None}
        known = [name for name in vars(self) if name != "expected"]
        for name, value in values.items():
            if name not in known:
                raise DataError(f"There is no choice {quoted(name)}; there are {listed(known)}.")
            if value not in _ALLOWED.get(name, (value,)):
                allowed = ", ".join(_ALLOWED[name])
                raise DataError(f"The {name} cannot be {quoted(value)}; use one of {allowed}.")
        return replace(self, **values)  # type: ignore[arg-type]


def parse_source(source: str) -> tuple[str, Choices]:
    """The path or name in `source`, and the choices after it. A bare word names a split."""
    if "::" not in source or is_path(source):
        return source, Choices()
    name, *parts = source.split("::")
    given = {}
    for part in filter(None, parts):
        key, equals, value = part.partition("=")
        given[key.strip() if equals else "split"] = value if equals else key
    return name, Choices().updated(**given)


def with_choices(source: str | Path, **given: object) -> str:
    """`source` as one string that carries these choices too."""
    name, choices = parse_source(str(source))
    return "::".join([name, *map("=".join, choices.updated(**given).given().items())])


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
