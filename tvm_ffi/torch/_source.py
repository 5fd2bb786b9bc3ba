"""Writes the two functions that lie on a call's path, since a loop there would cost more than it.

The source holds only positions. Names and defaults are given to the function once it is compiled.
"""

from __future__ import annotations

import functools
import types
from collections.abc import Callable, Sequence
from typing import Any

import torch

from tvm_ffi import core
from tvm_ffi._operators.kernel import Kernel, Parameter
from tvm_ffi._reflection.signature import Default
from tvm_ffi.torch import _private, _results

_PLAIN = frozenset({torch.Tensor, torch.nn.Parameter})

# Dynamo takes the first test as true, and so reads nothing here but the last line.
_EAGER = """
def function({parameters}):
    if not (
        is_dynamo_compiling() or count_dispatch_modes() or is_tracing() or {in_forward_ad}
        or {unusual} or has_torch_function(p{tensor})
        or (is_grad_enabled() and ({requires_grad}))
    ):
        try:
            _result = kernel({parameters})
        except Exception:
            if not any(map(needs_dispatch, ({parameters}))):
                raise
        else:
            {raise_versions}
            return _result
    return dispatch({parameters})
"""


def eager(kernel: Kernel, dispatch: Callable[..., object]) -> types.FunctionType:
    """Return what users call. It calls the kernel itself unless something in torch must know."""
    unusual, requires_grad, versions = [], [], []
    for position, item in enumerate(kernel.parameters):
        p = f"p{position}"
        given = f"{p} is not None and " if item.optional or item.is_result else ""
        if item.kind == "tensor":
            unusual.append(f"({given}type({p}) not in PLAIN)")
            requires_grad.append(f"({given}{p}.requires_grad)")
        elif item.kind == "tensor[]":
            unusual.append(f"({given}not are_plain({p}))")
        elif item.default is Default.REQUIRED and position > _first_default(kernel.parameters):
            unusual.append(f"{p} is REQUIRED")
        if item.is_written:
            versions.append(f"if {p} is not None: raise_versions(({p},))")
    inputs = [at for at, item in enumerate(kernel.parameters) if _is_needed_tensor(item)]
    source = _EAGER.format(
        parameters=_listed(range(len(kernel.parameters))),
        in_forward_ad=_private.IN_FORWARD_AD,
        # With no torch tensor among its arguments, the kernel would not allocate in torch.
        unusual=" or ".join(unusual) if inputs else "True",
        tensor=inputs[0] if inputs else 0,
        requires_grad=" or ".join(requires_grad),
        raise_versions="\n            ".join(versions),
    )
    names = {
        **_private.NAMES,
        "is_dynamo_compiling": torch.compiler.is_dynamo_compiling,
        "has_torch_function": torch.overrides.has_torch_function_unary,
        "is_grad_enabled": torch.is_grad_enabled,
        "PLAIN": _PLAIN,
        "REQUIRED": Default.REQUIRED,
        "are_plain": _are_plain,
        "needs_dispatch": _needs_dispatch,
        "kernel": kernel.function,
        "dispatch": dispatch,
    }
    return _compile(source, names, kernel.parameters)


def backend(kernel: Kernel, takes_results: bool) -> types.FunctionType:
    """Return what the dispatcher calls. It either takes the results or returns them."""
    taken = [item for item in kernel.parameters if takes_results or not item.is_result]
    passed = "".join(
        f"p{taken.index(item)}, " if item in taken else "None, " for item in kernel.parameters
    )
    if not any(map(_is_needed_tensor, kernel.parameters)):
        passed = f"*completed([{passed}])"
    body = f"kernel({passed})" if takes_results else f"return kernel({passed})"
    names = {"kernel": kernel.function, "completed": functools.partial(_results.completed, kernel)}
    return _compile(f"def function({_listed(range(len(taken)))}): {body}", names, taken)


def redirect(function: types.FunctionType, kernel: Kernel) -> None:
    """Make a result of `eager` or `backend` call another kernel."""
    function.__globals__["kernel"] = kernel.function


def _compile(
    source: str, names: dict[str, Any], parameters: Sequence[Parameter]
) -> types.FunctionType:
    exec(compile(source, "<tvm_ffi.torch.op>", "exec"), names)
    function: types.FunctionType = names["function"]
    local_names = function.__code__.co_varnames[len(parameters) :]
    renamed = (*(item.identifier for item in parameters), *local_names)
    function.__code__ = function.__code__.replace(co_varnames=renamed)
    function.__defaults__ = tuple(item.default for item in parameters[_first_default(parameters) :])
    return function


def _listed(positions: range) -> str:
    return "".join(f"p{position}, " for position in positions)


def _first_default(parameters: Sequence[Parameter]) -> int:
    found = (at for at, item in enumerate(parameters) if item.default is not Default.REQUIRED)
    return next(found, len(parameters))


def _is_needed_tensor(item: Parameter) -> bool:
    return item.kind == "tensor" and not item.optional and not item.is_result


def _are_plain(tensors: object) -> bool:
    return isinstance(tensors, (list, tuple)) and all(
        type(each) in _PLAIN and not (each.requires_grad and torch.is_grad_enabled())
        for each in tensors
    )


def _needs_dispatch(value: object) -> bool:
    """Whether a call failed before the kernel ran, on a tensor that the dispatcher can handle."""
    if isinstance(value, (list, tuple)):
        return any(map(_needs_dispatch, value))
    if not isinstance(value, torch.Tensor):
        return False
    try:
        core.from_dlpack(value)
    except Exception:
        return True
    return False
