"""Tells `torch.compile` how to treat our Python code, without importing torch."""

from __future__ import annotations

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


def is_traced() -> bool:
    """Whether Dynamo is reading the caller instead of running it."""
    torch = sys.modules.get("torch")
    return torch is not None and bool(torch.compiler.is_dynamo_compiling())


def run_while_tracing(function: _Function) -> _Function:
    """Make Dynamo call it while it traces, with constants, and keep the result for the graph."""

    def run(*args: Any, **keywords: Any) -> str:
        result = function(*args, **keywords)
        setattr(_kept, key := f"_{id(result)}", result)
        return key

    def traced(*args: Any, **keywords: Any) -> Any:
        return getattr(_kept, run(*args, **keywords))

    vars(run)["_dynamo_marked_constant"] = True  # as by `torch.compiler.assume_constant_result`
    vars(function)["_torchdynamo_inline"] = traced
    return function


def untraced_property(getter: Callable[[Any], Any]) -> property:
    """Dynamo takes it for a native attribute: it traces nothing, and reads it at each call."""
    return property(core._instance_method(getter))


def describe_call(cls: type) -> None:
    """Give a class of functions a `__call__` that Dynamo can read. Calls stay native."""
    native = vars(cls)["__call__"]

    def __call__(self: Any, /, *args: Any, **keywords: Any) -> Any:
        if is_traced():
            enter, operator = self._for_dynamo
            results = enter(operator, args, keywords)
            if results is not NotImplemented:
                return results
        return native(self, *args, **keywords)

    __call__.__wrapped__ = native  # type: ignore[attr-defined]
    core._describe_slot(cls, "__call__", __call__)


def keep_call_native(cls: Any) -> None:
    """A subclass would get that `__call__` in its slot."""
    if getattr(cls.__call__, "__module__", None) == __name__:
        cls.__call__ = cls.__call__.__wrapped__
        describe_call(cls)
