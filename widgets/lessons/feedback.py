"""What `check` answers. A lesson's solution is in it only when it is asked for."""

from dataclasses import dataclass
from html import escape
from typing import Literal

from lab.errors import LabError
from widgets.lessons.exercises import Exercise

Verdict = Literal["Right", "Not yet", "Not answered"]

_COLOURS = {"Right": "#009e73", "Not yet": "#e69f00", "Not answered": "#999999"}


class Code(str):
    """Python, which a notebook shows in colour."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return f"```python\n{self}\n```"


@dataclass(frozen=True, repr=False)
class Feedback:
    """It is true if the `verdict` is "Right", so `assert check(answer)` works."""

    name: str
    verdict: Verdict
    advice: str
    case: str = ""  # the one that failed
    hint: str = ""
    exercise: Exercise | None = None  # a lesson's; homework has no solution to show

    def __bool__(self) -> bool:
        return self.verdict == "Right"

    def require(self) -> None:
        """Raise an `AssertionError` with all of the feedback, unless the answer is right."""
        if not self:
            hint = f"\nHint: {self.hint}" * bool(self.hint)
            raise AssertionError(f"{self.name}: {self!r}{hint}")

    def solution(self) -> Code:
        """The solution of a lesson's exercise."""
        if self.exercise is None:
            raise LabError(f"{self.name} is homework, and its solution is not here.")
        imports = "\n".join(self.exercise.imports)
        return Code(f"{imports}\n\n\n{self.exercise.solution_code}".lstrip())

    def __repr__(self) -> str:
        return f"{self.verdict}. {self.advice}\n{self.case}".rstrip()

    def _repr_html_(self) -> str:
        parts = [f"<div><b>{self.verdict}.</b> {escape(self.advice)}</div>"]
        if self.case:
            style = "margin: 0.5em 0; white-space: pre-wrap"
            parts.append(f'<pre style="{style}">{escape(self.case)}</pre>')
        if self.hint and not self:
            summary = '<summary style="cursor: pointer">Hint</summary>'
            parts.append(f"<details>{summary}{escape(self.hint)}</details>")
        if self.exercise:
            call = f"<code>check({escape(self.name)}).solution()</code>"
            parts.append(f'<div style="opacity: 0.75">To see our solution, run {call}.</div>')
        style = f"border-left: 4px solid {_COLOURS[self.verdict]}; padding: 0.3em 0.8em"
        return f'<div class="mathjax_ignore" style="{style}">{"".join(parts)}</div>'
