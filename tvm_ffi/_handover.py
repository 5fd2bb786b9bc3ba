"""Completes `core`. This is the only module that writes to it, and it runs once.

The native module does what is hot. Here it gets the rest: the methods of its classes that are
written in Python, the names that clients look for in it, and the hooks by which it asks for policy.
"""

from __future__ import annotations

import sys
from importlib import import_module

from tvm_ffi import core
from tvm_ffi._classes import binding, type_info
from tvm_ffi._conversion import adapters, prepared, routes
from tvm_ffi._values import compilers, device, dtype, error, function, shape, tensor
from tvm_ffi._values import object as objects
from tvm_ffi.registry import register_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MEMBERS = {
    core.CObject: objects.CObjectMembers,
    core.DataType: dtype.DataTypeMembers,
    core.Device: device.DeviceMembers,
    core.Error: error.ErrorMembers,
    core.Function: function.FunctionMembers,
    core.OpaquePyObject: objects.OpaquePyObjectMembers,
    core.Tensor: tensor.TensorMembers,
}
# Clients and stored pickles look for these in `core`.
_PUBLISHED = (
    device.DLDeviceType,
    device._create_device_from_tuple,
    dtype._create_cdtype_from_tuple,
    error._convert_to_ffi_error,
    objects.Bytes,
    objects.Object,
    objects.ObjectConvertible,
    objects.ObjectRValueRef,
    objects.PyNativeObject,
    objects.String,
    objects._ObjectSlotsMeta,
    objects._new_object,
    objects.object_repr,
    prepared.ByteArrayArg,
    prepared.CAny,
    prepared._to_py_class_value,
    type_info.TypeInfo,
    type_info._lookup_or_register_type_info_from_type_key,
)
# So are these, which are rarely used and slow to import.
_PUBLISHED_ON_USE = {
    "DLTensorTestWrapper": "tvm_ffi._conversion.test_wrapper",
    "TypeField": "tvm_ffi._classes.type_members",
    "TypeMethod": "tvm_ffi._classes.type_members",
    "TypeSchema": "tvm_ffi._values.type_schema",
}
# Built-in types whose classes live in modules that load on first use, by the start of their keys.
_HOMES = {
    "ffi.reflection.Access": "tvm_ffi.access_path",
    "ffi.Structural": "tvm_ffi.structural",
    "ffi.VisitInterrupt": "tvm_ffi.structural",
    "ffi.Enum": "tvm_ffi.dataclasses",
    "ffi.IntEnum": "tvm_ffi.dataclasses",
    "ffi.StrEnum": "tvm_ffi.dataclasses",
}


def _add_members(native: type, members: type) -> None:
    for name, member in vars(members).items():
        implicit = name in ("__dict__", "__weakref__", "__annotations__")
        if (hasattr(member, "__get__") or isinstance(member, dict)) and not implicit:
            if hasattr(member, "__code__"):
                member.__qualname__ = f"{native.__name__}.{name}"
            setattr(native, name, member)


def _publish_on_use(name: str) -> object:
    if name not in _PUBLISHED_ON_USE:
        raise AttributeError(f"module 'tvm_ffi.core' has no attribute {name!r}")
    return vars(core).setdefault(name, getattr(import_module(_PUBLISHED_ON_USE[name]), name))


def _on_use(module: str, name: str) -> Any:
    """A hook whose module is slow to import."""
    found: list[Any] = []

    def hook(*args: object) -> object:
        if not found:
            found.append(getattr(import_module(f"tvm_ffi.{module}"), name))
        return found[0](*args)

    return hook


_find_for_dynamo = _on_use("torch._calls", "for_dynamo")


def _for_dynamo(function: core.Function) -> object:
    """Tools that list an object's attributes read this too, and must not get torch imported."""
    if "torch._dynamo" not in sys.modules:
        return None
    return _find_for_dynamo(function)


def _make_class(type_index: int) -> None:
    key = core.type_record(type_index).key
    for start, home in _HOMES.items():
        if key.startswith(start):
            import_module(home)
    binding.bind_default(type_index)


def _hand_over() -> None:
    if "MISSING" in vars(core):
        raise ImportError("tvm_ffi is imported already, and a process can import it only once")
    for native, members in _MEMBERS.items():
        _add_members(native, members)
    # Each class has a `__doc__` of its own, which would hide that of the instance.
    core._Method.__doc__ = core._Constructor.__doc__ = vars(core.Function)["__doc__"]
    for cls in (core._Method, core._Constructor):
        core._describe_slot(cls, "__get__", function.bind)
    compilers.pass_by_key(core.Function)
    compilers.pass_by_key(dtype.dtype)
    compilers.describe_call(core.Function)
    compilers.describe_call(core._Method)
    core.Function._for_dynamo = compilers.untraced_property(_for_dynamo)  # type: ignore[attr-defined]
    for value in _PUBLISHED:
        value.__module__ = core.__name__
        setattr(core, value.__name__, value)
    vars(core).update(
        __getattr__=_publish_on_use,
        __dir__=lambda: sorted(vars(core).keys() | _PUBLISHED_ON_USE.keys()),
        __object_repr__=None,  # Apache TVM assigns a printer here, which nothing reads
    )
    binding.bind(objects.Object, core.TypeIndex.OBJECT)
    register_object("ffi.Shape")(shape.Shape)
    core._complete(
        object_class=objects.Object,
        string_class=objects.String,
        bytes_class=objects.Bytes,
        shape_class=shape.Shape,
        classify=routes.classify,
        make_class=_make_class,
        make_dtype=dtype.dtype.from_dlpack_data_type,
        make_pointer=routes.make_pointer,
        make_capsule=adapters.make_capsule,
        find_stream=adapters.find_stream,
        make_array=adapters.make_array,
        make_plan=_on_use("_conversion.plans", "make_plan"),
        field_want=_on_use("_conversion.plans", "field_want"),
        make_scalar=_on_use("_conversion.plans", "make_scalar"),
        explain=_on_use("_conversion.mismatch", "explain"),
        torch_needs=_on_use("_conversion.adapters.torch", "needs"),
        raise_version=_on_use("_conversion.adapters.torch", "raise_version"),
        through_operator=_on_use("torch._calls", "through_operator"),
    )


_hand_over()
