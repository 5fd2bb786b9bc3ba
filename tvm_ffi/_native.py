"""Joins the two halves of `core`: what is hot is native, and the rest is written in Python."""

from __future__ import annotations

from importlib import import_module

from tvm_ffi import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    _Named = TypeVar("_Named", bound=Callable[..., Any])

# Names of `core` that are rarely used and slow to import, with the modules that define them.
_LAZY = {
    "TypeSchema": "tvm_ffi._type_schema",
    "TypeField": "tvm_ffi._type_members",
    "TypeMethod": "tvm_ffi._type_members",
}


def in_core(value: _Named) -> _Named:
    """Publish a class or function in `core`, where clients and stored pickles look for it."""
    value.__module__ = core.__name__
    setattr(core, value.__name__, value)
    return value


def extends(native: type) -> Callable[[type], type]:
    """Move the members of the decorated class to a native one, which then cannot change again."""

    def decorate(members: type) -> type:
        for name, member in vars(members).items():
            if hasattr(member, "__get__") or isinstance(member, dict):
                if name in ("__dict__", "__weakref__", "__annotations__"):
                    continue
                if hasattr(member, "__code__"):
                    member.__qualname__ = f"{native.__name__}.{name}"
                setattr(native, name, member)
        core._seal(native)
        return members

    return decorate


class Builtins:
    """The runtime's own functions, by their names without `ffi.`. Each is looked up once."""

    def __getattr__(self, name: str) -> core.Function:
        function = core._find_global_func(f"ffi.{name}")
        if function is None:
            raise AttributeError(f"Cannot find global function ffi.{name}")
        setattr(self, name, function)
        return function


ffi = Builtins()


def _load(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'tvm_ffi.core' has no attribute {name!r}")
    return vars(core).setdefault(name, getattr(import_module(_LAZY[name]), name))


vars(core).update(__getattr__=_load, __dir__=lambda: sorted(vars(core).keys() | _LAZY.keys()))
