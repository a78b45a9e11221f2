"""A GPU made of the CPU, which refuses what a real one would.

A tensor is "on" it if its storage has a tag. It refuses mixed devices and `.numpy()`. As MPS, it
also refuses float64, two threads at once, and results written straight into a strided view.

`pytest -p tests.pretend_device` runs any tests on it, to find those that assume the CPU.
"""

import threading
from contextlib import ExitStack, contextmanager, nullcontext
from types import SimpleNamespace

import pytest
import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction
from torch.overrides import TorchFunctionMode

from lab import devices
from lab.devices import cuda, mps

_MAY_MIX = {Tensor.copy_, Tensor.data.__set__, torch._has_compatible_shallow_copy_type}
_MAY_MIX |= {Tensor.expand_as, Tensor.view_as, Tensor.reshape_as, Tensor.is_set_to}
_GETTERS = {getattr(Tensor, f"is_{kind}").__get__: kind for kind in ("cpu", "cuda", "mps")}
_IGNORE_STRIDES = {Tensor.addcmul_, Tensor.addcdiv_, Tensor.normal_, Tensor.uniform_}
_PLAIN = {getattr(Tensor, name).__get__ for name in ("shape", "dtype", "ndim", "requires_grad")}


def _storage(tensor):
    return tensor.untyped_storage() if tensor.layout == torch.strided else SimpleNamespace()


def _is_there(tensor):
    return getattr(_storage(tensor), "is_pretended", False)


def _tensors(value):
    if isinstance(value, Tensor):
        return [value]
    if isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return [tensor for each in items for tensor in _tensors(each)]
    return []


class PretendDevice:
    """`fault(func, result)` may change or refuse any result, to make a faulty device."""

    def __init__(self, kind, fault=None):
        self.kind, self.fault, self.device = kind, fault, torch.device(kind, 0)
        self.calls = self.emptied = 0
        self._busy = threading.RLock()

    def mode(self):
        class Mode(TorchFunctionMode):
            def __torch_function__(_, func, types, args=(), kwargs=None):
                return self._call(func, args, dict(kwargs or {}))

        return Mode()

    def _call(self, func, args, kwargs):
        if func in _PLAIN:
            return func(*args)
        given = _tensors((args, kwargs))
        there = [each for each in given if _is_there(each)]
        if func in (Tensor.to, Tensor.cpu, Tensor.cuda, Tensor.type_as):
            return self._move(func, args, kwargs)
        if func is Tensor.pin_memory:
            return args[0]
        if (wanted := kwargs.get("device")) is not None and func is not torch._C._nn._parse_to:
            if torch.device(wanted).type != self.kind:
                return func(*args, **kwargs)
            made = func(*args, **kwargs | {"device": "cpu"})
            return self._tag(made.clone() if func in (torch.as_tensor, torch.asarray) else made)
        if not there:
            return func(*args, **kwargs)
        if func == Tensor.device.__get__:
            return self.device
        if func in _GETTERS:
            return _GETTERS[func] == self.kind
        self._check(func, args, kwargs, given)
        with self._alone():
            self.calls += 1
            result = func(*args, **kwargs)
            result = self.fault(func, result) if self.fault else result
        return result if func in _MAY_MIX else self._tag(result)

    def _check(self, func, args, kwargs, given):
        name = getattr(func, "__name__", func)
        if func in (Tensor.numpy, Tensor.__array__) and not kwargs.get("force"):
            raise TypeError(f"can't convert {self.device} device type tensor to numpy")
        if func in (Tensor.__getitem__, Tensor.__setitem__):  # indices may come from the CPU
            is_slice = not (indices := _tensors(args[1]))
            must_be_there = [] if is_slice else [args[0], *_tensors(args[2:])]
            must_be_there *= any(each.ndim for each in indices)
        else:
            must_be_there = [] if func in _MAY_MIX else given
        if any(each.ndim and not _is_there(each) for each in must_be_there):
            raise RuntimeError(f"{name} expected all tensors to be on the same device")
        if kwargs.get("generator") is not None:
            raise RuntimeError(f"{name} expected a generator of the device, and not of the CPU")
        written = [kwargs.get("out"), kwargs.get("grad_input"), *args[: func in _IGNORE_STRIDES]]
        if self.kind == "mps" and not all(each.is_contiguous() for each in _tensors(written)):
            raise RuntimeError(f"{name} writes into a strided view, which MPS may get wrong")

    @contextmanager
    def _alone(self):
        if not self._busy.acquire(blocking=self.kind != "mps"):
            raise RuntimeError("two threads have called MPS at once, which ends the process")
        try:
            yield
        finally:
            self._busy.release()

    def _move(self, func, args, kwargs):
        tensor, copies = args[0], kwargs.pop("copy", False)
        if func in (Tensor.cpu, Tensor.cuda):
            place, dtype = torch.device(func.__name__), None
        elif other := _tensors(args[1:]):
            place, dtype = self.device if _is_there(other[0]) else other[0].device, other[0].dtype
        else:
            place, dtype, *_ = torch._C._nn._parse_to(*args[1:], **kwargs)
        goes = _is_there(tensor) if place is None else place.type == self.kind
        copies |= goes != _is_there(tensor)
        moved = tensor.to("cpu" if goes else place, dtype, copy=copies)
        return self._tag(moved) if goes else moved

    def _tag(self, result):
        for each in _tensors(result):
            if each.dtype == torch.float64 and self.kind == "mps":
                raise TypeError("the MPS framework doesn't support float64")
            _storage(each).is_pretended = True
        return result

    def patch(self, patch):
        """What does not pass through the mode: threads, autograd, and torch's own questions."""
        run, autocast = threading.Thread.run, torch.autocast.__init__
        apply, apply_backward = torch.autograd.Function.apply.__func__, BackwardCFunction.apply

        def run_thread(thread):
            with self.mode():
                run(thread)

        def cast(context, device_type, *more, **options):
            autocast(context, "cpu" if device_type == self.kind else device_type, *more, **options)

        def forward(function, *args, **options):
            result = apply(function, *args, **options)
            with torch._C.DisableTorchFunction():
                for each in _tensors(result):
                    if each.grad_fn is not None and _is_there(each):
                        each.grad_fn.metadata["is_there"] = True
            return result

        def backward(context, *gradients):
            if not context.metadata.get("is_there"):
                return apply_backward(context, *gradients)
            self._tag(gradients)
            with self.mode():
                return apply_backward(context, *gradients)

        def empty_cache():
            self.emptied += 1

        patch.setattr(threading.Thread, "run", run_thread)
        patch.setattr(torch.autocast, "__init__", cast)
        patch.setattr(torch.autograd.Function, "apply", classmethod(forward))
        patch.setattr(BackwardCFunction, "apply", backward)
        patch.setattr(devices, "_chosen", set())
        patch.setattr(mps, "_shapes", set())
        patch.setenv(devices.VARIABLE, self.kind)
        answers = {"manual_seed": lambda _: None, "synchronize": lambda *_: None}
        answers["empty_cache"] = empty_cache
        if self.kind == "mps":
            patch.setattr(torch.backends.mps, "is_available", lambda: True)
            answers["recommended_max_memory"] = lambda: 8 * 10**9
        else:
            answers |= {
                "is_available": lambda: True,
                "is_current_stream_capturing": lambda: False,
                "device_count": lambda: 1,
                "device": lambda _: nullcontext(),
                "get_device_name": lambda *_: "pretend GPU",
                "get_device_capability": lambda *_: (8, 0),
                "get_device_properties": lambda *_: SimpleNamespace(total_memory=8 * 10**9),
            }
        for name, answer in answers.items():
            patch.setattr(getattr(torch, self.kind), name, answer)


@contextmanager
def pretend_device(kind="mps", fault=None):
    """Inside, it is the lab's default device, on this thread and on those that start."""
    device = PretendDevice(kind, fault)
    with pytest.MonkeyPatch.context() as patch, device.mode():
        device.patch(patch)
        cuda.trouble_with.cache_clear()
        try:
            yield device
        finally:
            mps.end_turns()
            cuda.trouble_with.cache_clear()


_for_good = ExitStack()


def pretend_for_good(kind="mps", fault=None):
    """For another process."""
    _for_good.enter_context(pretend_device(kind, fault))


def pytest_sessionstart():
    pretend_for_good()
