"""Turns what a kernel takes into what its operator takes. Dynamo reads all of this."""

from __future__ import annotations

import os
from typing import Any

import torch

from tvm_ffi._operators.kernel import Kernel, Parameter
from tvm_ffi._values import compilers
from tvm_ffi._values.framework_dtypes import in_framework
from tvm_ffi._values.object import Object
from tvm_ffi.torch import _private


def carried(kernel: Kernel, item: Parameter, value: Any) -> Any:
    if item.contract is not None or (value is None and (item.optional or item.kind != "object")):
        return value
    if item.kind == "object":
        if isinstance(value, Object):
            return value._torch_handle  # type: ignore[attr-defined]
        if not isinstance(value, torch.Tensor):
            raise TypeError(f"{kernel.name}: {item.name} must be a native object")
    elif isinstance(value, torch.Tensor):
        if item.kind not in ("int", "float", "bool") or value.dim():
            raise TypeError(f"{kernel.name}: {item.name} must be {item.kind}, but is a tensor")
        if value.requires_grad and torch.is_grad_enabled():
            raise TypeError(
                f"{kernel.name}: {item.name} requires a gradient, which a number would never get. "
                "Pass `tensor.detach()`, or take it as a tensor"
            )
        return value if item.kind == "float" and torch.compiler.is_compiling() else value.item()
    elif item.kind == "dtype" and not isinstance(value, torch.dtype):
        return _dtype(value)
    elif item.kind == "device" and not isinstance(value, torch.device):
        return torch.device(str(value))
    elif item.kind == "enum" and not isinstance(value, int):
        return value.value
    elif item.kind == "str" and not isinstance(value, str):
        return os.fspath(value)
    return value


@compilers.run_while_tracing
def _dtype(value: object) -> Any:
    return in_framework(torch, value)


def widened(kernel: Kernel, args: list[Any]) -> list[int] | None:
    """If the call needs a wide form, change `args` to suit it, and return its last extra."""
    unsigned, floats = [], []
    for at, item in enumerate(kernel.parameters):
        if item.kind == "int" and _is_unsigned(args[at]):
            unsigned.append(at)
        elif item.kind == "float" and args[at] is not None:
            floats.append(at)
    if not unsigned and not any(isinstance(args[at], torch.Tensor) for at in floats):
        return None
    for at in unsigned:
        args[at] -= 2**64
    for at in floats:
        if not isinstance(args[at], torch.Tensor):
            args[at] = torch.scalar_tensor(args[at], dtype=torch.float64, device="cpu")
    return unsigned


def _is_unsigned(value: Any) -> bool:
    """An exported program can have no guard, and nor can a value that is read from a tensor."""
    if not isinstance(value, (int, torch.SymInt)):
        return False
    if not torch.compiler.is_compiling():
        return isinstance(value, int) and value >= 2**63
    from torch.fx.experimental import symbolic_shapes

    if not hasattr(symbolic_shapes, "guard_or_false"):
        return False  # An older Dynamo cannot ask, and the schema refuses such a value.
    if _private.is_exporting():
        return bool(symbolic_shapes.statically_known_true(value >= 2**63))
    return bool(symbolic_shapes.guard_or_false(value >= 2**63))
