"""Allocates a kernel's results without running it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from tvm_ffi._operators import shapes
from tvm_ffi._operators.kernel import Kernel


def completed(kernel: Kernel, args: Sequence[Any]) -> list[Any]:
    """Check the arguments against the contract, and put an empty tensor for each missing result."""
    found = shapes.infer(kernel, args)
    device = _device(kernel, args)
    filled = list(args)
    for position, (shape, dtype) in found.items():
        filled[position] = torch.empty(shape, dtype=getattr(torch, dtype), device=device)
    return filled


def _device(kernel: Kernel, args: Sequence[Any]) -> Any:
    device = wanted = None
    for item, value in zip(kernel.parameters, args, strict=True):
        if item.contract is None:
            continue
        wanted = item.contract.device
        if value is None:
            continue
        fault = f"{kernel.name}: {item.name} is on device {value.device}, but must be on"
        if device is not None and value.device != device:
            raise ValueError(f"{fault} {device}")
        device = value.device
        if wanted and device.type not in (_TORCH_NAMES.get(wanted, wanted), "meta"):
            raise ValueError(f"{fault} {wanted}")
    return device or _TORCH_NAMES.get(wanted, wanted) or "cpu"


_TORCH_NAMES: dict[str | None, str] = {"rocm": "cuda", "metal": "mps", "oneapi": "xpu"}
