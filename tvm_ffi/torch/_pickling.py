"""What a pickle holds of an operator: its name, and if it can, how another process makes it."""

from __future__ import annotations

import contextlib
import ctypes
import os
import pickle
from collections.abc import Callable
from typing import Any

from tvm_ffi import core
from tvm_ffi._contracts import with_contract
from tvm_ffi._reflection import signature as model
from tvm_ffi._values.builtins import ffi
from tvm_ffi.module import load_module
from tvm_ffi.registry import get_global_func
from tvm_ffi.torch._operator import Operator


def state(operator: Operator) -> tuple[str, str, bytes]:
    kernel = operator.kernel
    if not operator.is_named:
        raise pickle.PicklingError(
            f"The operator of {kernel.name} needs a name to be pickled: "
            "tvm_ffi.torch.op(kernel, name='mylib::kernel')"
        )
    # Nested, so that a process that has the operator imports and loads nothing.
    recipe = b""
    with contextlib.suppress(pickle.PicklingError, AttributeError, TypeError):
        rule = operator.rule.backward, operator.rule.setup_context
        options = operator.rows is not None, kernel.is_stateful
        recipe = pickle.dumps((_source(kernel.function), options, rule))
    return operator.name, kernel.digest, recipe


def remake(name: str, recipe: bytes, make: Callable[..., Any]) -> None:
    try:
        source, options, rule = pickle.loads(recipe)
        function = _function(*source)
    except Exception as error:
        raise pickle.UnpicklingError(
            f"This process has no operator {name}, and cannot find its kernel or its backward. "
            f"Make it first: tvm_ffi.torch.op(kernel, name={name!r})"
        ) from (error if recipe else None)
    make(function, name, *options).operator.register_autograd(*rule)


def _source(function: object) -> tuple[Any, ...]:
    """Return plain data from which `_function` finds it again."""
    if not isinstance(function, core.Function):
        return "python", function
    if made_from := vars(function).get("_made_from"):
        return "contract", _source(made_from[0]), *made_from[1:]
    name, info = model.label(function)[0], (ctypes.c_char_p * 4)()
    if function.same_as(get_global_func(name, allow_missing=True)):
        return "global", name
    if ctypes.CDLL(None).dladdr(ctypes.c_void_p(int(ffi._FunctionIdentity(function))), info):
        return "library", os.path.abspath(os.fsdecode(info[0] or b"")), name
    raise pickle.PicklingError(name)


def _function(kind: str, *parts: Any) -> Any:
    if kind == "contract":
        return with_contract(_function(*parts[0]), *parts[1], **parts[2])
    if kind == "library":
        return load_module(parts[0])[parts[1]]
    return get_global_func(parts[0]) if kind == "global" else parts[0]
