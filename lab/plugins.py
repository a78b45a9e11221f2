"""A user's own code in the lab: how it is named, called and blamed.

Code only ever arrives as a Python object. A name, from a file or a page, is text and nothing more.
"""

import reprlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from lab.errors import LabError, quoted

# By the keyword that passes each.
_KINDS = {
    "masking": ("masking strategy", "a function choose(tokens, rng)"),
    "schedule": ("schedule", "a function share(step, steps)"),
    "attention": ("attention", "a class of torch modules, made as MyAttention(width, heads)"),
    "block": ("block", "a class of torch modules, made as MyBlock(width, heads)"),
    "cell": ("LSTM cell", "a function step(x, h, c, weights)"),
}
MODULES = ("attention", "block")
YOURS = "your "  # before its name, in settings and in pictures
_LONGEST_NAME = 60


class PluginError(LabError):
    """A user's function or module that is missing, has raised, or has given the wrong thing."""


@dataclass(frozen=True, eq=False)
class Plugin:
    """Two are never equal, so nothing that was cached for one is used for another."""

    role: str
    code: Callable[..., Any]

    def __post_init__(self) -> None:
        if not callable(self.code):
            kind, wanted = _KINDS[self.role]
            raise PluginError(f"The {kind} is {shown(self.code)}: in Python, pass {wanted}.")

    def __deepcopy__(self, _: object) -> Self:
        return self

    @property
    def name(self) -> str:
        code = self.code
        while isinstance(code, partial):
            code = code.func
        return str(getattr(code, "__name__", type(code).__name__)).strip("<>")[:_LONGEST_NAME]

    @property
    def title(self) -> str:
        return f"Your {_KINDS[self.role][0]} {quoted(self.name)}"

    def attempt(self, work: Callable[[], Any], when: str) -> Any:
        """Do `work`, which runs this code. The traceback of what it raises is kept as the cause."""
        try:
            return work()
        except Exception as error:
            if "MemoryError" in type(error).__name__:  # no fault of the code
                raise
            raised = f"{type(error).__name__} ({quoted(error, 200)})"
            raise PluginError(f"{self.title} raised {raised} {when}: mend it.") from error

    def fault(self, returned: object, when: str, advice: str) -> PluginError:
        return PluginError(f"{self.title} returned {shown(returned)} {when}: {advice}.")


def shown(value: Any) -> str:
    """Short, on one line, and with a large array as its shape."""
    if isinstance(axes := getattr(value, "ndim", None), int):  # an array or a tensor
        if axes > 1:
            return f"{type(value).__name__} of shape {tuple(value.shape)}"
        value = value.tolist()
    if isinstance(value, tuple) and any(getattr(each, "ndim", 0) for each in value):
        return f"({', '.join(map(shown, value[:8]))})"
    return " ".join(reprlib.repr(value).split())


def take_plugins(given: dict[str, Any], roles: Collection[str]) -> dict[str, Plugin]:
    """Move the keywords that pass code out of `given`. None counts as not given."""
    taken = {role: given.pop(role) for role in roles if role in given}
    plugins = {role: Plugin(role, code) for role, code in taken.items() if code is not None}
    if plugins.keys() >= {*MODULES}:
        raise PluginError("A block has its own attention: pass attention or block, not both.")
    return plugins


def module_among(plugins: dict[str, Plugin]) -> Plugin | None:
    return next((plugins[role] for role in MODULES if role in plugins), None)


def ask_for(names: Mapping[str, str], whose: str, call: str) -> PluginError:
    """`names` is by role. `call` shows how to pass them, with {} for the keywords."""
    needed = " and ".join(f"your {_KINDS[role][0]} {quoted(name)}" for role, name in names.items())
    keywords = ", ".join(
        f"{role}={name if name.isidentifier() and name != 'lambda' else '...'}"
        for role, name in names.items()
    )
    return PluginError(
        f"{whose} needs {needed}, and a run stores no code: "
        f"pass {'it' if len(names) == 1 else 'them'} in Python, as in {call.format(keywords)}."
    )
