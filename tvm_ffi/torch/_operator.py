"""A kernel's operator, and the table of those that have been made."""

from __future__ import annotations

import inspect
import re
import threading
from collections.abc import Callable
from typing import Any

import torch

from tvm_ffi._operators.kernel import Kernel, describe
from tvm_ffi._reflection.signature import Default
from tvm_ffi.torch import _schema, _source
from tvm_ffi.torch._autograd import Gradient
from tvm_ffi.torch._form import Form, returned

# torch 2.6 cannot tell, and there every graph holds the public overload.
_is_exporting = getattr(torch.compiler, "is_exporting", lambda: True)


class Operator:
    def __init__(self, name: str, kernel: Kernel) -> None:
        self.kernel = kernel
        self.gradient = Gradient(kernel)
        self._results = [at for at, item in enumerate(kernel.parameters) if item.is_result]
        self.allocating = self.writing = Form(name, kernel, self.gradient, None)
        if self._results:
            self.writing = Form(name, kernel, self.gradient, self.allocating)
        self.call = _source.eager(kernel, self._dispatch)
        self.call.__module__, self.call.__doc__ = "tvm_ffi.torch", kernel.function.__doc__
        self.call.__name__ = self.call.__qualname__ = kernel.name
        vars(self.call)["__signature__"] = inspect.signature(kernel.function)

    def use(self, kernel: Kernel) -> None:
        """Run another kernel of the same contract, also in the graphs that exist."""
        self.kernel = kernel
        for function in (self.call, self.allocating.run, self.writing.run):
            _source.redirect(function, kernel)

    def _dispatch(self, *given: Any) -> Any:
        """Dynamo reads this."""
        args = []
        for item, value in zip(self.kernel.parameters, given, strict=True):
            if value is Default.REQUIRED:
                raise TypeError(f"{self.kernel.name}() missing required argument: '{item.name}'")
            if item.kind == "dtype" and isinstance(value, str):
                value = getattr(torch, value)
            elif item.kind == "enum" and not (value is None or isinstance(value, int)):
                value = value.value
            args.append(value)
        missing = [at for at in self._results if args[at] is None]
        if len(missing) == len(self._results):
            inputs = [value for at, value in enumerate(args) if at not in missing]
            return self._call(self.allocating, inputs)
        if missing:
            made = self.allocating.empty(
                *(v for at, v in enumerate(args) if at not in self._results)
            )
            for at in missing:
                args[at] = made[self._results.index(at)]
        self._call(self.writing, args)
        return returned([args[at] for at in self._results])

    def _call(self, form: Form, args: list[Any]) -> Any:
        # Read on either path, so that Dynamo compiles again once there is a backward.
        has_backward = self.gradient.backward is not None
        if torch.compiler.is_dynamo_compiling() and not _is_exporting():
            return form.traced(has_backward, *args)
        return form.public(*args)


_lock = threading.RLock()
_by_name: dict[str, Operator] = {}
_by_kernel: dict[int, Operator] = {}
_by_call: dict[object, Operator] = {}


def make(function: object, name: str | None) -> Callable[..., Any]:
    """Return the function that users call."""
    if inspect.isfunction(function) and function in _by_call:
        function = _by_call[function].kernel.function
    kernel = describe(function, "torch", _schema.TYPES)
    with _lock:
        operator = _unnamed(kernel) if name is None else _named(kernel, name)
        _by_call[operator.call] = operator
    call: Callable[..., Any] = operator.call
    return call


def find(call: Callable[..., Any]) -> Operator:
    if call not in _by_call:
        raise TypeError(f"Expected a result of tvm_ffi.torch.op, but got {call!r}")
    return _by_call[call]


def _unnamed(kernel: Kernel) -> Operator:
    if kernel.identity not in _by_kernel:
        name, count = kernel.default_name, 1
        while name in _by_name:
            name = f"{kernel.default_name}_{(count := count + 1)}"
        _by_kernel[kernel.identity] = _by_name[name] = Operator(name, kernel)
    return _by_kernel[kernel.identity]


def _named(kernel: Kernel, name: str) -> Operator:
    if not re.fullmatch(r"[A-Za-z_]\w*::[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError(f"An operator's name looks like 'mylib::rmsnorm', but got {name!r}")
    if name not in _by_name:
        _by_name[name] = Operator(name, kernel)
    elif _by_name[name].kernel.digest == kernel.digest:
        _by_name[name].use(kernel)
    else:
        raise ValueError(
            f"{name} exists with other parameters or another contract, and torch cannot forget "
            "an operator. Choose another name, or give none"
        )
    return _by_name[name]
