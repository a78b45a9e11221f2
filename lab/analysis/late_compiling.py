"""Importing UMAP makes numba compile some fifty functions, of which a layout calls a few. Here each
is compiled when it is first called, for the types that it declares, so no result changes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch


@contextmanager
def compiling_late() -> Iterator[None]:
    """For the functions that `numba.njit` is given meanwhile."""
    import numba
    from numba.core.typing.templates import Signature

    njit: Any = numba.njit

    def late_njit(declared: Any = None, **options: Any) -> Any:
        if not isinstance(declared, str | list | Signature):
            return njit(declared, **options)
        signatures = declared if isinstance(declared, list) else [declared]
        return lambda function: _waiting(njit(function, **options), signatures)

    with patch.object(numba, "njit", late_njit):
        yield


def _waiting(dispatcher: Any, signatures: list[Any]) -> Callable[..., Any]:
    def compile_as_declared(types_of_the_call: object) -> Any:
        del dispatcher.compile
        for signature in signatures:
            dispatcher.compile(signature)
        dispatcher.disable_compile()
        return dispatcher

    dispatcher.compile = compile_as_declared
    return dispatcher  # type: ignore[no-any-return]
