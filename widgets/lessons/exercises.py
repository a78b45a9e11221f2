"""An exercise of the lessons: a function to write, and the cases that the lab's code answers."""

import ast
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

Function = Callable[..., Any]
Cases = Iterator[tuple[tuple[Any, ...], Any]]  # the arguments, and what the lab gives for them

_IMPORTS = {
    "itertools": "import itertools",
    "math": "import math",
    "Counter": "from collections import Counter",
    "np": "import numpy as np",
    "torch": "import torch",
    "functional": "from torch.nn import functional",
}


class _WithoutAnnotations(ast.NodeTransformer):
    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.Assign:
        assert node.value is not None
        return ast.Assign([node.target], node.value, lineno=node.lineno)


@dataclass(frozen=True)
class Exercise:
    solution: Function
    cases: Callable[[], Cases]
    hint: str
    slips: Mapping[str, Function]  # what to say to each likely wrong answer
    measure: Function | None = None  # what is compared, if that is not the function's result
    takes_numpy_too: bool = False  # it passes tensors, but an answer for arrays is as good

    @property
    def solution_code(self) -> str:
        """Without its annotations, whose names a notebook lacks, so that it can be pasted."""
        function = ast.parse(inspect.getsource(self.solution)).body[0]
        assert isinstance(function, ast.FunctionDef)
        function.returns = None
        for argument in function.args.args:
            argument.annotation = None
        return ast.unparse(_WithoutAnnotations().visit(function))

    @property
    def imports(self) -> list[str]:
        """The lines that the solution needs above it."""
        code = self.solution_code
        return [line for name, line in _IMPORTS.items() if re.search(rf"\b{name}[.(]", code)]


def exercise(
    solution: Function,
    hint: str,
    slips: Mapping[str, Function],
    *,
    measure: Function | None = None,
    takes_numpy_too: bool = False,
) -> Callable[[Callable[[], Cases]], Exercise]:
    """Turns the function that yields the cases into the exercise."""
    return lambda cases: Exercise(solution, cases, hint, slips, measure, takes_numpy_too)
