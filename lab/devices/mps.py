"""What makes Apple's GPUs safe to use.

Two threads that call MPS at once end the process, and MPS keeps a compiled graph for every shape
that it has seen.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

MOST_SHAPES = 64

_turn = threading.RLock()
_this_thread = threading.local()
_shapes: set[Hashable] = set()


class _OneCallAtATime(TorchFunctionMode):
    """The lock is held for one call of torch, so it cannot cross with any lock of a view."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        with _turn:
            return func(*args, **(kwargs or {}))


def take_turns() -> None:
    """From now on, this thread's calls of torch wait for those of the others that take turns."""
    if not hasattr(_this_thread, "mode"):
        _this_thread.mode = _OneCallAtATime().__enter__()  # type: ignore[no-untyped-call]


def end_turns() -> None:
    if mode := vars(_this_thread).pop("mode", None):
        mode.__exit__(None, None, None)


def note_shapes(shapes: Hashable) -> None:
    """Drop the graphs once there are many. `empty_cache` does so from PyTorch 2.13 on."""
    with _turn:
        if shapes not in _shapes and len(_shapes) >= MOST_SHAPES:
            torch.mps.synchronize()  # no graph may go while it runs
            torch.mps.empty_cache()
            _shapes.clear()
        _shapes.add(shapes)
