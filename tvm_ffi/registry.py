"""Connects Python classes and functions to the process-wide registry."""

from __future__ import annotations

import copyreg
import sys
from importlib import import_module

from tvm_ffi import core
from tvm_ffi._classes import binding, members
from tvm_ffi._classes.type_info import TypeInfo as TypeInfo
from tvm_ffi._values.builtins import ffi
from tvm_ffi._values.compilers import run_while_tracing
from tvm_ffi.core import Function as Function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, Literal, TypeVar, overload

    _Class = TypeVar("_Class", bound=type)

__all__ = [
    "get_global_func",
    "get_global_func_metadata",
    "get_registered_type_keys",
    "init_ffi_api",
    "list_global_func_names",
    "register_global_func",
    "register_object",
    "remove_global_func",
]

# Apache TVM sets this when only its runtime is loaded, since most of its types are then absent.
_SKIP_UNKNOWN_OBJECTS = False

# The stub generator learns from this where a package keeps its names.
_BOUND_MODULES: list[tuple[str, str]] = []

if TYPE_CHECKING:

    @overload
    def register_object(type_key: _Class, *, init: bool = True) -> _Class: ...
    @overload
    def register_object(
        type_key: str | None = None, *, init: bool = True
    ) -> Callable[[_Class], _Class]: ...


def register_object(type_key: str | type | None = None, *, init: bool = True) -> Any:
    """Bind the decorated class to a native type, by default the one with the class's name.

    Calls then return objects of the type as instances of the class. It gains the type's fields and
    methods and, with `init`, its constructor. Whatever the class body defines is kept.
    """

    def register(cls: _Class) -> _Class:
        key = type_key if isinstance(type_key, str) else cls.__name__
        index = core._object_type_key_to_index(key)
        if index is None:
            if _SKIP_UNKNOWN_OBJECTS:
                return cls
            raise ValueError(f"Cannot find object type index for {key}: load its library first")
        record = core.type_record(key)
        if record.doc and cls.__doc__ is None:
            cls.__doc__ = record.doc
        members.attach_fields(cls, record)
        members.attach_methods(cls, record)
        if init:
            members.attach_init(cls, record)
        binding.bind(cls, index)
        return cls

    if isinstance(type_key, type):
        return register(type_key)
    if type_key is not None and not isinstance(type_key, str):
        raise TypeError(f"type_key must be a str, not `{type(type_key).__name__}`")
    return register


if TYPE_CHECKING:

    @overload
    def register_global_func(
        func_name: str, f: None = None, override: bool = False
    ) -> Callable[[Callable[..., Any]], Function]: ...
    @overload
    def register_global_func(
        func_name: str, f: Callable[..., Any], override: bool = False
    ) -> Function: ...
    @overload
    def register_global_func(
        func_name: Callable[..., Any], f: None = None, override: bool = False
    ) -> Function: ...


def register_global_func(
    func_name: str | Callable[..., Any], f: Callable[..., Any] | None = None, override: bool = False
) -> Any:
    """Make a function callable from any language, and return it as a `Function`.

    Works as a call, as a decorator with a name, and as a bare decorator. A name that is taken is a
    `RuntimeError` unless `override` is set.
    """
    if callable(func_name):
        return register_global_func(func_name.__name__, func_name, override)
    if not isinstance(func_name, str):
        raise TypeError(f"func_name must be a str, not `{type(func_name).__name__}`")

    def register(function: Callable[..., Any]) -> Function:
        if not callable(function):
            raise TypeError(f"`{type(function).__name__}` is not callable")
        if not isinstance(function, Function):
            function = core._convert_to_ffi_func(function)
        # A contract that Python declared goes along, for other callers and for the stubs.
        known = vars(function)
        _, metadata, doc = known["_origin"] if "_declared" in known else ("", "", "")
        core._set_global_func(func_name, function, bool(override), metadata, doc or "")
        return function

    return register if f is None else register(f)


if TYPE_CHECKING:

    @overload
    def get_global_func(name: str, allow_missing: Literal[False] = False) -> Function: ...
    @overload
    def get_global_func(name: str, allow_missing: bool) -> Function | None: ...


@run_while_tracing
def get_global_func(name: str, allow_missing: bool = False) -> Function | None:
    """Return a global function. An unknown name is a `ValueError`, or None with `allow_missing`."""
    function = core._find_global_func(name)
    if function is None and not allow_missing:
        raise ValueError(f"Cannot find global function {name}")
    return function


def list_global_func_names() -> list[str]:
    """Return the names of all global functions."""
    return core.list_global_func_names()


def remove_global_func(name: str) -> None:
    """Remove a global function, if there is one of that name."""
    ffi.FunctionRemoveGlobal(name)


def get_global_func_metadata(name: str) -> dict[str, Any]:
    """Return what was registered with a global function, such as its `type_schema`."""
    import json

    metadata: dict[str, Any] = json.loads(ffi.GetGlobalFuncMetadata(name) or "{}")
    return metadata


def get_registered_type_keys() -> Sequence[str]:
    """Return the keys of all registered types."""
    keys: Sequence[str] = ffi.GetRegisteredTypeKeys()
    return keys


def init_ffi_api(namespace: str, target_module_name: str | None = None) -> None:
    """Set each global function directly under `namespace` as an attribute of a module.

    The module is the one named `namespace` unless another is given. A leading `tvm.` is not part
    of the functions' names.
    """
    module_name = target_module_name or namespace
    module = sys.modules[module_name]
    prefix = namespace.removeprefix("tvm.")
    _BOUND_MODULES.append((prefix, module_name))
    for short_name in core._names_under(prefix):
        function = core._find_global_func(f"{prefix}.{short_name}")
        if function is not None:
            function.__name__, function.__module__ = short_name, module_name
            setattr(module, short_name, function)


def _reduce_function(function: Function) -> tuple[Any, ...]:
    """Pickle a global function as its name, with the module that registers or binds it."""
    for name in (function.__qualname__, *core.list_global_func_names()):
        if function.same_as(core._find_global_func(name)):
            binders = (home for prefix, home in _BOUND_MODULES if prefix == name.rpartition(".")[0])
            source = getattr(core.python_callable(function), "__module__", None)
            return _unpickle_function, (name, next(binders, source))
    raise TypeError(
        f"Cannot pickle {function!r}: only a global function can be found again by its name"
    )


def _unpickle_function(name: str, module: str | None) -> Function:
    if module is not None and core._find_global_func(name) is None:
        import_module(module)
    return get_global_func(name)


copyreg.pickle(Function, _reduce_function)
