"""Starts the native adapter for torch, and does its work through DLPack where it declines."""

from __future__ import annotations

import contextlib
import os
import sys
from importlib import import_module
from typing import Any

from tvm_ffi import core
from tvm_ffi._conversion.adapters.dlpack import Adapter
from tvm_ffi._values.framework_dtypes import from_framework, in_framework
from tvm_ffi.core import _Converter

TABLE = "__dlpack_c_exchange_api__"
# What torch needs of a call with a contract. `conversion/to_native.h` has the same numbers.
_NOTHING, _GRADIENT, _OPERATOR = 1, 2, 3


def load_torch_c_dlpack_extension() -> None:
    """Give a torch older than 2.10 its exchange table, if `torch-c-dlpack-ext` is installed."""
    torch = sys.modules.get("torch")
    is_wanted = os.environ.get("TVM_FFI_DISABLE_TORCH_C_DLPACK", "0") == "0"
    if torch and is_wanted and not hasattr(torch.Tensor, TABLE):
        # It has a library for only some builds of torch.
        with contextlib.suppress(ImportError, OSError):
            import_module("torch_c_dlpack_ext")


def route(cls: Any, table: object) -> tuple[object, _Converter]:
    """Choose for a class of tensors that has torch's exchange table, or None."""
    torch = sys.modules["torch"]
    if table is None or _overrides(cls, "__torch_dispatch__"):
        return table, _Converter.OLD_TORCH
    with contextlib.suppress(AttributeError, ImportError):  # Another release may lack any of these.
        table = core._adapt_torch(
            torch._C.__file__,
            table,
            _dtypes(torch),
            is_rocm=torch.version.hip is not None,
            harmless_keys=_harmless_keys(torch),
            autocast_keys=_bits(torch, "AutocastCPU") | _bits(torch, "AutocastCUDA"),
            forward_ad=vars(torch.autograd.forward_ad),
            mode_at=torch._C._get_function_stack_at,
            device_mode=import_module("torch.utils._device").DeviceContext,
        )
    return table, _Converter.TORCH_SUBCLASS if _overrides(
        cls, "__torch_function__"
    ) else _Converter.TORCH


def _overrides(cls: Any, protocol: str) -> bool:
    """`Parameter` turns both protocols off."""
    torch = sys.modules["torch"]
    return cls is not torch.Tensor and getattr(cls, protocol) is not getattr(
        torch.nn.Parameter, protocol
    )


def _bits(torch: Any, key: str) -> int:
    return int(torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, key)).raw_repr())


def _harmless_keys(torch: Any) -> int:
    return _bits(torch, "BackendSelect") | _bits(torch, "ADInplaceOrView")


def _dtypes(torch: Any) -> dict[str, tuple[int, int, int]]:
    found = {}
    for each in {value for value in vars(torch).values() if type(value) is torch.dtype}:
        with contextlib.suppress(ValueError):
            ours = from_framework(each)
            found[str(each).removeprefix("torch.")] = ours.type_code, ours.bits, ours.lanes
    return found


def needs(tensor: Any) -> int:
    torch = sys.modules["torch"]
    device_mode = import_module("torch.utils._device").DeviceContext
    keys = torch._C._dispatch_tls_local_include_set()
    modes = torch.overrides._get_current_function_mode_stack()
    if (
        _overrides(type(tensor), "__torch_function__")
        or _overrides(type(tensor), "__torch_dispatch__")
        or keys.raw_repr() & ~_harmless_keys(torch)
        or torch._C._is_any_autocast_enabled()
        or (torch._C._is_torch_function_mode_enabled() and {*map(type, modes)} != {device_mode})
        or torch.autograd.forward_ad._current_level >= 0
        or tensor.is_meta
        or tensor.is_neg()
        or tensor.is_conj()
    ):
        return _OPERATOR
    return _GRADIENT if tensor.requires_grad and torch.is_grad_enabled() else _NOTHING


def raise_version(tensor: Any) -> None:
    if not tensor.is_inference():
        sys.modules["torch"].autograd.graph.increment_version(tensor)


class Torch(Adapter):
    leads = True

    def place(self, source: Any) -> None:
        """A call runs on torch's own stream."""

    def stream(self, source: Any) -> int | None:
        cuda = sys.modules["torch"].cuda
        return int(cuda.current_stream(source.device).cuda_stream) if source.is_cuda else None

    def export(self, source: Any, stream: int | None) -> object:
        """`__dlpack__` would synchronise streams, and refuse a tensor that requires a gradient."""
        return sys.modules["torch"].utils.dlpack.to_dlpack(source)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str) -> Any:
        torch = sys.modules["torch"]
        with torch._C.DisableTorchFunctionSubclass():  # A read-only wrapper refuses even this.
            return torch.empty(shape, dtype=in_framework(torch, dtype), device=like.device)


ADAPTER = Torch()
