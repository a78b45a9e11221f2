"""A few lines of the lab's own source, read when the cell runs, so that they are never stale."""

import inspect
import pkgutil
import textwrap
from dataclasses import dataclass

from lab.errors import LabError, quoted


@dataclass(frozen=True, repr=False)
class Excerpt:
    file: str
    first_line: int
    code: str

    @property
    def lines(self) -> str:
        last = self.first_line + self.code.count("\n")
        return f"line {last}" if last == self.first_line else f"lines {self.first_line}–{last}"

    def __repr__(self) -> str:
        return f"# {self.file}, {self.lines}\n{self.code}"

    def _repr_markdown_(self) -> str:
        smaller = '<div style="font-size: 0.88em">'  # so that a line of the source seldom wraps
        return f"`{self.file}`, {self.lines}\n\n{smaller}\n\n```python\n{self.code}\n```\n\n</div>"


def source(name: str, start: str = "", end: str = "") -> Excerpt:
    """The function, method, property or class with this dotted name.

    `start` and `end` narrow it: from the first line that holds the one, through the next line that
    holds the other. If either is not found, all of it is shown.
    """
    try:
        found = pkgutil.resolve_name(name)
        found = inspect.unwrap(getattr(found, "fget", found))  # a property keeps its function there
        lines, number = inspect.getsourcelines(found)
        module = found.__module__
    except (AttributeError, ImportError, OSError, TypeError, ValueError):
        raise LabError(
            f"There is no source for {quoted(name)}: name a function or a class in full, "
            "as in lab.models.blocks.Block."
        ) from None

    def line_with(text: str, after: int) -> int:
        return [text in line for line in lines].index(True, after)

    try:
        first = line_with(start, 0)
        last = line_with(end, first) if end else len(lines) - 1
    except ValueError:  # a lesson that was copied earlier may quote a line that has since changed
        first, last = 0, len(lines) - 1
    code = textwrap.dedent("".join(lines[first : last + 1])).rstrip()
    return Excerpt(module.replace(".", "/") + ".py", number + first, code)
