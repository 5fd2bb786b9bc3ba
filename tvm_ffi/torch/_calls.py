"""Leads a call of a kernel to its operator, whether or not `op` has been called."""

from __future__ import annotations

import dataclasses
import functools
import pickle
import sys
import threading
import types
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch

from tvm_ffi import core
from tvm_ffi._operators import rows, shapes
from tvm_ffi._operators.kernel import Kernel, describe
from tvm_ffi._operators.names import Names
from tvm_ffi._reflection import signature as model
from tvm_ffi._values import compilers
from tvm_ffi.torch import _autograd, _pickling, _private, _schema
from tvm_ffi.torch._operator import Operator

_lock = threading.RLock()
_names = Names(Operator)
_callables: dict[Operator, Call] = {}


@dataclasses.dataclass
class Choice:
    """The operator that a function's calls go to, and what `op` has been told about its kernel."""

    kernel: Kernel
    operator: Operator | None = None
    is_rowwise: bool = False

    def current(self) -> Operator:
        if self.operator is None:
            self.choose(None)
        assert self.operator is not None
        self.operator.is_used = True
        return self.operator

    def choose(self, name: str | None) -> Operator:
        with _lock:
            operator = _names.find(self.kernel, name)
            for other in list(_choices.values()) if name else ():
                if other.operator is operator:  # A later kernel has taken the name.
                    other.operator = None
            if self.is_rowwise and not operator.rows:
                operator.make_rowwise()
            self.operator = operator
            return operator


_choices: dict[Hashable, Choice] = {}


def _choice(function: object) -> Choice:
    """Or raise a `TypeError` that says why the function can have no operator."""
    known = vars(function) if isinstance(function, core.Function) else {}
    if "_torch_choice" not in known:
        try:
            kernel = describe(function, "torch", _schema.TYPES)
        except TypeError as refusal:
            known["_torch_choice"] = str(refusal)
        else:
            fields = tuple((kernel.names.index(o), f) for o, f in shapes.needed_fields(kernel))
            kernel = dataclasses.replace(kernel, fields=fields)
            key = kernel.identity, kernel.default_name
            known["_torch_choice"] = _choices.setdefault(key, Choice(kernel))
    found: Choice | str = known["_torch_choice"]
    if isinstance(found, str):
        raise TypeError(found)
    return found


# It forwards a call natively, to a target that can be changed. An older Dynamo looks through it.
_Forwarding: Any = staticmethod if torch.__version__ >= "2.13" else object


class Call(_Forwarding):  # type: ignore[misc]
    """What `op` returns."""

    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        self._targets: list[tuple[Kernel, Any]] = []  # Another thread may be in an earlier one.

    def follow(self) -> Call:
        """Take on the kernel that the operator has now."""
        kernel = self.operator.kernel
        if not self._targets or self._targets[-1][0] is not kernel:
            self._target = _twin(self.operator) if kernel.has_leader else self.operator.call
            self._targets.append((kernel, self._target))
            if _Forwarding is staticmethod:
                super().__init__(self._target)
            self.__name__ = self.__qualname__ = kernel.name
            self.__module__, self.__doc__ = "tvm_ffi.torch", kernel.function.__doc__
            self.__signature__ = kernel.function.__signature__
        return self

    def _call(self, /, *args: Any, **keywords: Any) -> Any:
        is_traced = torch.compiler.is_dynamo_compiling()
        return (self.operator.call if is_traced else self._target)(*args, **keywords)

    def __reduce__(self) -> Any:
        return sys.modules[__package__]._restore, _pickling.state(self.operator)

    def __copy__(self) -> Call:
        return self

    def __deepcopy__(self, memo: object) -> Call:
        return self

    def __repr__(self) -> str:
        return f"<operator {self.operator.name}>"


(core._describe_slot if _Forwarding is staticmethod else setattr)(Call, "__call__", Call._call)
compilers.pass_by_key(Call)


def make(function: object, name: str | None, rowwise: bool, stateful: bool | None) -> object:
    if isinstance(function, types.MethodType):
        call: Any = make(function.__func__, name, rowwise, stateful)
        return functools.partial(call, function.__self__)
    with _lock:
        choice = _choice(
            function.operator.kernel.function if isinstance(function, Call) else function
        )
        kernel = choice.kernel
        if stateful not in (None, kernel.is_stateful):
            kernel = dataclasses.replace(kernel, is_stateful=bool(stateful))
        kernel.check_has_effect("torch")
        if rowwise:
            rows.of(kernel)
        choice.kernel, choice.is_rowwise = kernel, choice.is_rowwise or rowwise
        operator = choice.choose(name)
        return _callables.setdefault(operator, Call(operator)).follow()


def _twin(operator: Operator) -> core.Function:
    twin = core._twin(operator.kernel.function)
    vars(twin)["_torch_choice"] = Choice(operator.kernel, operator)
    return twin


def restore(name: str, digest: str, recipe: bytes) -> Call:
    if name not in _names.named:
        _pickling.remake(name, recipe, make)
    operator = _names.named[name]
    if operator.kernel.digest != digest:
        raise pickle.UnpicklingError(
            f"{name} was pickled with other parameters or another contract"
        )
    return _callables[operator]


def find(call: object) -> Operator:
    """Return the operator of a result of `op`, or that which a kernel's own calls go to."""
    call = call.func if isinstance(call, functools.partial) else call
    if isinstance(call, Call):
        call.operator.is_used = True
        return call.operator
    function = getattr(call, "__func__", call)
    if not isinstance(function, core.Function):
        raise TypeError(f"Expected a kernel or a result of tvm_ffi.torch.op, but got {call!r}")
    return _operator(function)


def _operator(function: core.Function) -> Operator:
    choice = _choice(function)
    if choice.operator is None:
        choice.kernel.check_has_effect("torch")
    return choice.current()


def through_operator(function: core.Function, args: tuple[Any, ...], only_gradient: bool) -> Any:
    """The native call comes here if torch may need to see it."""
    try:
        operator = _operator(function)
    except TypeError as refusal:
        return _without_operator(function, args, only_gradient, str(refusal))
    if only_gradient and operator.record_directly:
        results = operator.record_directly(args)
        if results is not None:
            return results
    if foreign := _foreign(operator.kernel, args):
        return _without_operator(function, args, only_gradient, foreign)
    return operator.call(*args)


def _without_operator(
    function: core.Function, args: tuple[Any, ...], needs_gradient: bool, reason: str
) -> Any:
    """Autocast and function modes have no rule for what is no operator, so they need not see it."""
    signature = model.of_function(function)
    writes = any(item.contract and item.contract.mode != "read" for item in signature.parameters)
    gives_tensors = writes or signature.result.origin not in ("None", "int", "float", "bool")
    given = _nested_tensors(args)
    if gives_tensors and (needs_gradient or _autograd.is_needed(given)):
        raise TypeError(f"A gradient must pass through the call, but {reason}")
    if _private.is_recorded() or any(each.is_meta for each in given):
        raise TypeError(f"torch is following or tracing the call, but {reason}")
    return core._call_directly(function, args)


def _nested_tensors(value: object) -> list[Any]:
    if isinstance(value, (list, tuple, dict)):
        items = value.values() if isinstance(value, dict) else value
        return [each for item in items for each in _nested_tensors(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def _foreign(kernel: Kernel, args: Sequence[Any]) -> str:
    """Say why the call is none for torch, if it is not. Dynamo reads this."""
    for item, value in zip(kernel.parameters, args, strict=False):
        if item.contract is not None and value is not None:
            for each in value if isinstance(value, (list, tuple)) else [value]:
                if not isinstance(each, (torch.Tensor, torch.fx.Proxy)):
                    return f"in {kernel.name}, {item.name} is no torch tensor"
    return ""


def for_dynamo(function: core.Function) -> tuple[Callable[..., Any], str]:
    """Return what Dynamo reads in place of the native call, and the first argument for that."""
    try:
        return _enter_graph, compilers.keep(_operator(function))
    except TypeError as refusal:
        return _leave_graph, str(refusal)


def _enter_graph(key: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    operator = compilers.kept(key)
    kernel = operator.kernel
    values = kernel.bind(args, keywords)
    if foreign := _foreign(kernel, values):
        return _leave_graph(foreign)
    if not kernel.has_leader and any(values[at] is None for at in kernel.results):
        return _leave_graph(
            f"{kernel.name} takes no tensor, so only `op` gives its results in torch"
        )
    return operator.call(*values)


def _leave_graph(reason: str, *call: object) -> Any:
    _private.break_graph(reason)
    return NotImplemented
