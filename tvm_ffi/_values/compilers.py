"""Tells `torch.compile` how to treat our Python code, without importing torch."""

from __future__ import annotations

import os
import sys
from types import SimpleNamespace

from tvm_ffi import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    _Function = TypeVar("_Function", bound=Callable[..., Any])

# Dynamo can do little with an object that is a constant. It can guard one that it finds here.
_kept = SimpleNamespace()
_KEY, _PATH = "_kept_for_dynamo_", "_path_for_dynamo_"
_keyed: tuple[type, ...] = ()


def is_traced() -> bool:
    """Whether Dynamo is reading the caller instead of running it."""
    torch = sys.modules.get("torch")
    return torch is not None and bool(torch.compiler.is_dynamo_compiling())


def keep(value: object) -> str:
    """Return a name under which Dynamo finds it with `kept`."""
    setattr(_kept, key := f"{_KEY}{id(value)}", value)
    return key


def kept(key: str) -> Any:
    return getattr(_kept, key)


def run_while_tracing(function: _Function) -> _Function:
    """Make Dynamo call it while it traces, with constants, and keep the result for the graph."""

    def run(*args: Any, **keywords: Any) -> str:
        return keep(function(*_restored(args), **{k: _restored(v) for k, v in keywords.items()}))

    def traced(*args: Any, **keywords: Any) -> Any:
        return kept(run(*_constant(args), **{k: _constant(v) for k, v in keywords.items()}))

    vars(run)["_dynamo_marked_constant"] = True  # as by `torch.compiler.assume_constant_result`
    vars(function)["_torchdynamo_inline"] = traced
    return function


def _constant(value: Any) -> Any:
    if isinstance(value, _keyed):
        return value._key_for_dynamo  # type: ignore[attr-defined]
    if type(value) in (list, tuple):
        return type(value)([_constant(each) for each in value])
    if type(value) is int:
        import operator

        return operator.index(value)  # This fixes a dynamic size.
    return _PATH + str(os.fspath(value)) if isinstance(value, os.PathLike) else value


def _restored(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_restored, value))
    if isinstance(value, str) and value.startswith(_PATH):
        import pathlib

        return pathlib.Path(value.removeprefix(_PATH))
    return kept(value) if isinstance(value, str) and value.startswith(_KEY) else value


def pass_by_key(cls: type) -> None:
    """Let its instances be given to such a function. An older Dynamo takes none for a constant."""
    global _keyed
    _keyed += (cls,)
    getter = lambda self: keep(self) if "torch._dynamo" in sys.modules else None  # noqa: E731
    cls._key_for_dynamo = untraced_property(getter)  # type: ignore[attr-defined]


def untraced_property(getter: Callable[[Any], Any]) -> property:
    """Dynamo takes it for a native attribute: it traces nothing, and reads it at each call."""
    return property(core._instance_method(getter))


def describe_call(cls: type) -> None:
    """Give a class of functions a `__call__` that Dynamo can read. Calls stay native."""
    slot = vars(cls)["__call__"]
    # Dynamo 2.6 fails on a slot, but leaves the graph at this.
    core._describe_slot(cls, "_call_natively", core._instance_method(slot))

    def __call__(self: Any, /, *args: Any, **keywords: Any) -> Any:
        if is_traced():
            enter, key = self._for_dynamo
            results = enter(key, args, keywords)
            if results is not NotImplemented:
                return results
        return self._call_natively(*args, **keywords)

    __call__.__wrapped__ = slot  # type: ignore[attr-defined]
    core._describe_slot(cls, "__call__", __call__)


def keep_call_native(cls: Any) -> None:
    """A subclass would get that `__call__` in its slot."""
    if getattr(cls.__call__, "__module__", None) == __name__:
        cls.__call__ = cls.__call__.__wrapped__
        describe_call(cls)
