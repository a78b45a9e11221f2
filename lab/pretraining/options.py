"""A user's settings, checked against the fields of a dataclass."""

from collections.abc import Collection, Mapping
from typing import Any, get_type_hints

from lab.errors import no_such_setting, quoted
from lab.training.objective import TrainingError
from lab.training.plan import Plan
from lab.validation import Limits, validated


class RangeChecks:
    """For a dataclass of settings to check its own values in `__post_init__`."""

    def require(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            value = quoted(getattr(self, name))
            raise TrainingError(f"The setting {name} is {value}: give {wanted}.")

    def require_counts(self, *names: str) -> None:
        for name in names:
            self.require(name, getattr(self, name) >= 1, "1 or more")


def take_plan(given: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Move these fields of a `Plan` out of `given`, and check them. None counts as not given."""
    taken = {name: given.pop(name) for name in names if name in given}
    return checked(Plan, {name: value for name, value in taken.items() if value is not None})


def checked(kind: type, values: Mapping[str, Any], others: Collection[str] = ()) -> dict[str, Any]:
    """The values in their fields' own types. `others` are further names that one may have meant."""
    hints, result = get_type_hints(kind), {}
    for name, value in values.items():
        if name not in hints:
            raise TrainingError(no_such_setting(name, hints, others))
        result[name] = validated(value, hints[name], f"setting {name}", Limits(), TrainingError)
    return result
