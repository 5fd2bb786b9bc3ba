"""Allocates a kernel's results without running it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from tvm_ffi._operators import shapes
from tvm_ffi._operators.kernel import Kernel
from tvm_ffi._values.device import device
from tvm_ffi._values.framework_dtypes import in_framework
from tvm_ffi.torch import _private

_TORCH_NAMES: dict[str | None, str] = {"rocm": "cuda", "metal": "mps", "oneapi": "xpu"}


def completed(kernel: Kernel, args: Sequence[Any]) -> list[Any]:
    """Check the arguments, and put an empty tensor for each `out` and `scratch` that is None."""
    filled = list(args)
    for position, result in shapes.infer(kernel, args, _TORCH).items():
        place = _device(kernel, args, position)
        filled[position] = torch.empty(
            result.shape, dtype=in_framework(torch, result.dtype), device=place
        )
    return filled


def _describe(value: Any) -> shapes.Described | None:
    if not isinstance(value, torch.Tensor):
        return None
    kind, place = value.device.type, (0, 0)
    if kind != "meta":
        kind = "rocm" if kind == "cuda" and torch.version.hip else kind
        place = device(kind).dlpack_device_type(), value.device.index or 0
    offset = value.storage_offset() * value.element_size()
    storage = _private.storage_of(value)
    return shapes.Described(value.shape, value.dtype, value.stride(), place, storage, offset)


def _device(kernel: Kernel, args: Sequence[Any], position: int) -> Any:
    """That of the tensors beside which it lies, or else the one that the contract names."""
    wanted = kernel.parameters[position].contract
    assert wanted is not None
    devices = [
        (item.contract.host, each.device)
        for item, value in zip(kernel.parameters, args, strict=True)
        if item.contract and value is not None
        for each in (value if item.contract.is_list else [value])
    ]
    if alike := [place for host, place in devices if host == wanted.host or place.type == "meta"]:
        return alike[0]
    return "cpu" if wanted.host else _TORCH_NAMES.get(wanted.device, wanted.device) or "cpu"


_TORCH = shapes.Framework(
    _describe,
    lambda value: isinstance(value, (torch.SymInt, torch.SymBool)),
    {"min": torch.sym_min, "max": torch.sym_max},
)
