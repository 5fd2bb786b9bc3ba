"""Chooses the stream that kernels called from this thread run on."""

from __future__ import annotations

from importlib import import_module

from tvm_ffi import core
from tvm_ffi._values.device import device

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import ExitStack
    from ctypes import c_void_p
    from typing import Any

    from typing_extensions import Self


class StreamContext:
    """Makes a stream the current one of a device, for the length of a `with` block."""

    def __init__(self, device: core.Device, stream: int | c_void_p) -> None:
        self.device_type = device.dlpack_device_type()
        self.device_id = device.index
        self.stream = stream if isinstance(stream, int) else stream.value or 0
        self._earlier: list[int] = []

    def __enter__(self) -> Self:
        self._earlier.append(self._set(self.stream))
        core._count_choice(self.device_type, self.device_id, True)
        return self

    def __exit__(self, *args: object) -> None:
        core._count_choice(self.device_type, self.device_id, False)
        self._set(self._earlier.pop())

    def _set(self, stream: int) -> int:
        return core._env_set_current_stream(self.device_type, self.device_id, stream)


class TorchStreamContext:
    """Enters a torch context, if one is given, and then follows torch's current stream."""

    def __init__(self, context: Any) -> None:
        self.torch_context = context
        self._entered: list[ExitStack] = []

    def __enter__(self) -> Self:
        from contextlib import ExitStack

        with ExitStack() as stack:
            if self.torch_context is not None:
                stack.enter_context(self.torch_context)
            stack.enter_context(_current_torch_stream())
            self._entered.append(stack.pop_all())
        return self

    def __exit__(self, *args: Any) -> None:
        self._entered.pop().__exit__(*args)


def _current_torch_stream() -> StreamContext:
    torch = import_module("torch")
    if not torch.cuda.is_available() and hasattr(torch, "xpu") and torch.xpu.is_available():
        stream = torch.xpu.current_stream()
        return StreamContext(device(stream.device), stream.sycl_queue)
    stream = torch.cuda.current_stream()
    return StreamContext(device(stream.device), stream.cuda_stream)


def use_torch_stream(context: Any = None) -> TorchStreamContext:
    """Run kernels on torch's stream: the current one, or the one that `context` makes current.

    `context` is such as `torch.cuda.stream(stream)` or `torch.cuda.graph(graph)`.
    """
    return TorchStreamContext(context)


def use_raw_stream(device: core.Device, stream: int | c_void_p) -> StreamContext:
    """Run the device's kernels on the stream with this address."""
    if not isinstance(stream, int) and not isinstance(stream, import_module("ctypes").c_void_p):
        raise ValueError(
            "use_raw_stream only accepts int or c_void_p as stream input. "
            "For a torch stream or graph, call use_torch_stream."
        )
    return StreamContext(device, stream)


def get_raw_stream(device: core.Device) -> int:
    """Return the address of the device's current stream, or 0 for its default one."""
    return core._env_get_current_stream(device.dlpack_device_type(), device.index)
