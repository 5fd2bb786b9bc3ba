"""Gives a class the fields, methods and constructor of its native type."""

from __future__ import annotations

from tvm_ffi import core
from tvm_ffi._values.object import Object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# A class cannot take a member under these names without ceasing to work.
_RESERVED = {"__dict__", "__class__", "__name__", "__qualname__", "__bases__", "__mro__"}


def attach_fields(cls: type, record: core.TypeRecord) -> None:
    """Add the type's own fields, except under names that the class already defines."""
    for field in record.fields:
        if field.name not in vars(cls) and field.name not in _RESERVED:
            frozen = not field.flags & core.FieldFlag.WRITABLE
            member = core.FFIProperty(field.getter, field.setter, frozen, None, field.doc or None)
            setattr(cls, field.name, member)


def attach_methods(cls: type, record: core.TypeRecord) -> None:
    """Add the type's own methods and `__ffi_init__`, except under names that it already defines."""
    overloads: dict[str, list[core.MethodRecord]] = {}
    for method in record.methods:
        overloads.setdefault(method.name, []).append(method)
    for name, methods in overloads.items():
        if name not in vars(cls) and name not in _RESERVED and name != "__ffi_init__":
            setattr(cls, name, make_method(*methods))
    if "__ffi_init__" not in vars(cls) and (init := make_init(record)):
        type.__setattr__(cls, "__ffi_init__", init)


def attach_init(cls: type, record: core.TypeRecord) -> None:
    """Add the constructor, unless the class defines one. A parent's would make the wrong type."""
    if "__init__" not in vars(cls) and issubclass(cls, Object):
        type.__setattr__(cls, "__init__", make_init(record) or _refuse_construction)


def _refuse_construction(self: object, *args: object, **kwargs: object) -> None:
    raise TypeError(
        f"`{type(self).__name__}` cannot be constructed directly. "
        "Its native type has no constructor, so write an __init__ or use a factory function."
    )


def make_method(*overloads: core.MethodRecord) -> Any:
    """Return the class member for the records of one method name."""
    static = all(method.flags & core.MethodFlag.STATIC for method in overloads)
    functions = [method.function if static else method._method for method in overloads]
    member = functions[0] if len(functions) == 1 else _overloaded(functions, overloads[0].name)
    return staticmethod(member) if static else member


def make_init(record: core.TypeRecord) -> Callable[..., None] | None:
    """Return an `__init__` that runs the type's constructor, or None if it has none."""
    name = f"{record.key}.__init__"
    constructors = []
    for method in record.methods:
        if method.name == "__ffi_init__":
            # Libraries built with the 0.1.10 headers register the generated one as a method.
            generated = '"auto_init":true' in method.metadata
            constructors.append(_constructor(record, method.function, generated))
            core._label(constructors[-1], name, method.metadata, method.doc)
    if constructors:
        return constructors[0] if len(constructors) == 1 else _overloaded(constructors, "__init__")
    function = core.type_attr(record.key, "__ffi_init__")
    if not isinstance(function, core.Function):
        return None
    constructor = _constructor(record, function, generated=True)
    core._label(constructor, name, "", record.doc)
    return constructor


def _constructor(
    record: core.TypeRecord, function: core.Function, generated: bool
) -> core.Function:
    constructor = core._new_constructor(function, record.index, generated)
    if generated:
        vars(constructor)["_generated_for"] = record.key
        constructor.release_gil = False
    return constructor


def _overloaded(functions: list[core.Function], name: str) -> Callable[..., Any]:
    """Call the first overload that takes the arguments."""
    native_name = "__ffi_init__" if name == "__init__" else name

    def refused(error: TypeError) -> bool:
        text = str(error)
        by_keyword = f"{name}() " in text.partition(" ")[0] + " "
        return by_keyword or (text.startswith("Mismatched ") and f"{native_name}(" in text)

    def dispatch(*args: Any, **kwargs: Any) -> Any:
        reasons = []
        for function in functions:
            try:
                return function(*args, **kwargs)
            except TypeError as error:
                if not refused(error):
                    raise
                reasons.append(str(error))
        raise TypeError("\n  ".join([f"No matching overload of `{name}`:", *reasons]))

    dispatch.__name__ = dispatch.__qualname__ = name
    dispatch.__doc__ = "\n\n".join(
        f"{name}{function.__signature__}\n    {function.__doc__ or ''}".rstrip()
        for function in functions
    )
    return dispatch
