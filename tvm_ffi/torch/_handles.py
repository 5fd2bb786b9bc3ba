"""Graphs hold only tensors, so a native object and hidden state each have one that stands for it.

It is an input of the graph, which therefore serves every object, whatever that holds.
"""

from __future__ import annotations

import array
import functools
import secrets
import threading
from typing import Any

import torch

from tvm_ffi import core
from tvm_ffi._operators.kernel import Kernel
from tvm_ffi._values import compilers
from tvm_ffi._values.object import Object
from tvm_ffi.torch import _private

OBJECTS: dict[int, core._Weak] = {}
"""By the number in their handle. It is random, so that no other process takes it for its own."""

_handles: dict[int, tuple[int, Any]] = {}
_lock = threading.RLock()
_sweep_at = 64


def _tensor(number: int) -> Any:
    """No mode sees this, so the tensor is a real one even while a graph is traced."""
    with torch.inference_mode(False):
        return torch.frombuffer(array.array("q", [number]), dtype=torch.int64)


STATE = _tensor(0)
"""Each stateful kernel is said to write this, so compilers keep all their calls, and in order."""

# An exported program may not write a constant, and a backward cannot add an input to its graph.
# There a call has a state of its own, between two operators that torch keeps in order.
_LIBRARY = torch.library.Library("tvm_ffi", "FRAGMENT")
_LIBRARY.define("open_state(Tensor beside) -> Tensor")
_LIBRARY.define("close_state(Tensor state) -> ()")
for _name, _kernel in [
    ("open_state", lambda beside: beside.new_empty(1, dtype=torch.int64)),
    ("close_state", lambda state: None),
]:
    _LIBRARY.impl(_name, _kernel, "CompositeExplicitAutograd")
    _LIBRARY.impl(_name, torch.library.fallthrough_kernel, "Autograd")
    torch.library.register_fake(f"tvm_ffi::{_name}", _kernel, lib=_LIBRARY)
    _private.keep_in_order(getattr(torch.ops.tvm_ffi, _name).default)


def _handle(value: Object) -> Any:
    address = value.__chandle__()
    return (_handles.get(address) or _add(value))[1] if address else None


def _add(value: Object) -> tuple[int, Any]:
    global _sweep_at
    with _lock:
        if len(_handles) >= _sweep_at:
            for address in [key for key, (at, _) in _handles.items() if OBJECTS[at]() is None]:
                del OBJECTS[_handles.pop(address)[0]]
            _sweep_at = 2 * len(_handles) + 64
        if value.__chandle__() not in _handles:
            number = secrets.randbits(63)
            OBJECTS[number] = core._Weak(value)
            _handles[value.__chandle__()] = number, _tensor(number)
        return _handles[value.__chandle__()]


Object._torch_handle = compilers.untraced_property(_handle)  # type: ignore[attr-defined]


def find(handle: Any, kernel: str, name: str) -> Object:
    with _private.unseen_by_modes():
        weak = OBJECTS.get(int(handle))
    found = weak() if weak else None
    if not isinstance(found, Object):
        raise RuntimeError(
            f"{kernel}: the object for {name} no longer exists, or is in another process. "
            "A graph does not keep it alive, and a saved program cannot hold it"
        )
    return found


def read_field(value: Object | None, field: str) -> int:
    found = 0 if value is None else getattr(value, field)
    return int(getattr(found, "value", found))


def offer_field(field: str) -> None:
    """Give it a second name for Dynamo, where the field itself would break the graph."""
    getter = functools.partial(read_field, field=field)
    setattr(Object, f"_torch_field_{field}", compilers.untraced_property(getter))


def among_fakes(kernel: Kernel, args: list[Any]) -> bool:
    """Whether a fake mode would refuse real tensors. If so, this replaces the handles."""
    objects = [at for at, item in enumerate(kernel.parameters) if item.kind == "object"]
    mode = _private.strict_fake_mode(args) if objects or kernel.is_stateful else None
    if mode is None:
        return False
    for at in objects:
        if type(args[at]) is torch.Tensor:
            if _private.is_being_compiled():
                raise TypeError(
                    f"{kernel.name}: in a compiled backward, {kernel.names[at]} must come from the "
                    "`inputs` of `setup_context`"
                )
            args[at] = mode.from_tensor(args[at])
    return True
