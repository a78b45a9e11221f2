"""A view's settings: one versioned JSON value, checked wherever it comes from."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, Self, TypeVar, get_type_hints

from lab.errors import LabError, no_such_setting, quoted
from lab.validation import Limits, validated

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
    limits = Limits(low, high, longest, most, largest=2**53)  # a browser rounds larger numbers
    return field(default=default, metadata={"local": local, "limits": limits, "called": called})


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
                rules = known[name].metadata
                called = rules["called"] or name.replace("_", " ")
                checked[name] = validated(value, kinds[name], called, rules["limits"], LabError)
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
            each.name: (each.metadata["called"] or each.name, each.metadata["limits"].longest)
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
