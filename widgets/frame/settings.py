"""A view's settings: one versioned JSON value, checked wherever it comes from."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, Self, TypeVar, get_args, get_origin, get_type_hints

from lab.errors import LabError, no_such_setting, quoted

T = TypeVar("T")


def setting(
    default: T,
    *,
    local: bool = False,
    low: float = -math.inf,
    high: float = math.inf,
    longest: int = 1000,
    most: int = 1000,
    called: str | None = None,
) -> T:
    """A field of `Settings`: a str, int, float, bool or Literal, or a tuple of one of those.

    A `local` one changes only how the browser draws the data that it has. `low` and `high` bound
    a number, `longest` a text and `most` a tuple. `called` is its name in messages.
    """
    rules = {"local": local, "low": low, "high": high, "longest": longest, "most": most}
    return field(default=default, metadata={**rules, "called": called})


@dataclass(frozen=True)
class Settings:
    VERSION: ClassVar[int] = 1

    theme: Literal["auto", "light", "dark"] = setting("auto", local=True)

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """A checked copy. `changes` may be a whole stored value, with its "version"."""
        version = changes.get("version", self.VERSION)
        if version != self.VERSION:
            raise LabError(
                f"These settings have version {quoted(version)} and this Transfer Lab reads "
                f"version {self.VERSION}: upgrade it."
            )
        known, kinds = {each.name: each for each in fields(self)}, get_type_hints(type(self))
        checked = {}
        for name, value in changes.items():
            if name in known:
                called = known[name].metadata["called"] or name.replace("_", " ")
                checked[name] = _checked(value, kinds[name], known[name].metadata, called)
            elif name != "version":
                raise LabError(no_such_setting(name, known))
        return replace(self, **checked)

    def to_json(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        lists = {name: list(value) for name, value in values.items() if isinstance(value, tuple)}
        return {"version": self.VERSION, **values, **lists}

    def computed(self) -> dict[str, Any]:
        """The part that the data depends on."""
        local = self.local_names()
        return {name: value for name, value in self.to_json().items() if name not in local}

    def with_local_of(self, other: "Settings") -> Self:
        return replace(self, **{name: getattr(other, name) for name in self.local_names()})

    @classmethod
    def local_names(cls) -> list[str]:
        return [each.name for each in fields(cls) if each.metadata["local"]]

    @classmethod
    def text_limits(cls) -> dict[str, tuple[str, int]]:
        """So that the browser can refuse an over-long text without sending it."""
        return {
            each.name: (each.metadata["called"] or each.name, each.metadata["longest"])
            for each in fields(cls)
        }


S = TypeVar("S", bound=Settings)


class Ceiling:
    """Lowers settings to what a picture has, such as its top layer, until a picture has more."""

    def __init__(self) -> None:
        self._asked: dict[str, Any] = {}

    def applied(self, settings: S, highest: Callable[[S], Mapping[str, int]]) -> S:
        whole = replace(settings, **self._asked)
        lowered: dict[str, Any] = {
            name: most for name, most in highest(whole).items() if getattr(whole, name) > most
        }
        self._asked = {name: getattr(whole, name) for name in lowered}
        return replace(whole, **lowered)

    def forget(self, chosen: Collection[str]) -> None:
        self._asked = {name: value for name, value in self._asked.items() if name not in chosen}


def _checked(value: Any, kind: Any, rules: Mapping[str, Any], called: str) -> Any:
    if get_origin(kind) is tuple:
        if not isinstance(value, list | tuple):
            raise LabError(f"Give a list for the {called}, not {quoted(value)}.")
        if len(value) > rules["most"]:
            raise LabError(f"That is {len(value):,} entries: keep to {rules['most']:,} or fewer.")
        return tuple(_checked(item, get_args(kind)[0], rules, called) for item in value)
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            options = ", ".join(map(str, get_args(kind)))
            raise LabError(f"The {called} cannot be {quoted(value)}: choose from {options}.")
        return value
    if kind is float and type(value) is int:
        value = float(value)
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        wanted = {str: "a text", int: "a whole number", float: "a number", bool: "true or false"}
        raise LabError(f"The {called} must be {wanted[kind]}, not {quoted(value)}.")
    if kind is str:
        if len(value) > rules["longest"]:
            raise LabError(
                f"The {called} has {len(value):,} characters: "
                f"shorten it to {rules['longest']:,} or fewer."
            )
        if any("\ud800" <= character <= "\udfff" for character in value):
            raise LabError(f"The {called} holds a damaged character: type it again.")
    elif not (rules["low"] <= value <= rules["high"] and abs(value) < 2**53):
        raise LabError(f"The {called} must be from {rules['low']:g} to {rules['high']:g}.")
    return value
