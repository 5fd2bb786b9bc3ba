"""The root of the bound classes, and the small classes that stand for a native value."""

from __future__ import annotations

from abc import ABCMeta

from tvm_ffi import core
from tvm_ffi._values.attributes import python_attributes, set_attributes
from tvm_ffi._values.builtins import ffi

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ctypes
    from collections.abc import Callable
    from typing import Any, ClassVar, TypeVar

    from typing_extensions import Self

    _T = TypeVar("_T")


def object_repr(obj: core.CObject) -> str:
    """Print an object with its fields."""
    if not isinstance(obj, core.CObject) or not obj.__chandle__():
        return f"{type(obj).__name__}(chandle=None)"
    return str(ffi.ReprPrint(obj))


def _new_object(cls: type[_T]) -> _T:
    return cls.__new__(cls)


class CObjectMembers:
    def __repr__(self: Any) -> str:
        return object_repr(self)

    def __ctypes_handle__(self: Any) -> ctypes.c_void_p:
        """The address of the native object, for `ctypes`."""
        import ctypes

        return ctypes.c_void_p(self.__chandle__())

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return _new_object, (type(self),), self.__getstate__()

    def __getstate__(self: Any) -> dict[str, Any]:
        graph = str(ffi.ToJSONGraphString(self, None)) if self.__chandle__() else None
        attributes = python_attributes(self)
        return {"handle": graph, **({"attributes": attributes} if attributes else {})}

    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        if state["handle"] is None:
            self.__move_handle_from__(core.CObject())
        else:
            self.__init_handle_by_constructor__(ffi.FromJSONGraphString, state["handle"])
        if "attributes" in state:
            set_attributes(self, state["attributes"])


class OpaquePyObjectMembers:
    def pyobject(self: Any) -> object:
        """The object that is held."""
        return core._round_trip([self])[0]  # an item of an Array is never left wrapped


class _ObjectSlotsMeta(ABCMeta):
    """Gives instances no `__dict__` unless their class asks for one.

    Each call that returns an object makes a new wrapper, so attributes set on one would be lost.
    A class that sets `_ffi_open`, as generated ones do, leaves its subclasses to Python's rule.
    """

    def __new__(
        mcls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], /, **keywords: Any
    ) -> _ObjectSlotsMeta:
        if not any(getattr(base, "_ffi_open", False) for base in bases):
            namespace = {"__slots__": (), **namespace}
        return super().__new__(mcls, name, bases, namespace, **keywords)


class Object(core.CObject, metaclass=_ObjectSlotsMeta):
    """A reference to a native object. `register_object` binds a subclass to a native type.

    Two references are equal, and hash alike, if they refer to the same object.
    """

    if TYPE_CHECKING:
        __tvm_ffi_type_info__: ClassVar[core.TypeInfo]
        __ffi_init__: ClassVar[Callable[..., None]]

    def _move(self) -> ObjectRValueRef:
        """Offer this reference to a call, which may then change the object in place."""
        return ObjectRValueRef(self)

    def __copy__(self) -> Self:
        twin = _new_object(type(self))
        if shallow_copy := _shallow_copier(self):
            twin.__init_handle_by_constructor__(shallow_copy, self)
            if attributes := python_attributes(self):
                set_attributes(twin, attributes)
        else:
            twin.__setstate__(self.__getstate__())
        return twin

    def __deepcopy__(self, memo: Any, /) -> Self:
        from tvm_ffi._values.copying import deep_copy_plain

        twin: Self = deep_copy_plain(self, memo)
        return twin


def _shallow_copier(obj: Object) -> core.Function | None:
    """None also where a copy could be a second instance of something that must exist once."""
    if not obj.__chandle__():
        return None
    index = core._type_index_of(obj)
    unique = core.type_record(index).structural_kind == core.StructuralKind.UNIQUE_INSTANCE
    if unique or core.type_attr(index, "__data_to_json__") is not None:
        return None
    copier: core.Function | None = core.type_attr(index, "__ffi_shallow_copy__")
    if copier is not None:
        copier.release_gil = False  # or another thread could assign a field while it is copied
    return copier


class ObjectRValueRef:
    """An argument that gives its reference away. `Object._move` makes one."""

    __slots__ = ("obj",)

    def __init__(self, obj: core.CObject) -> None:
        self.obj = obj


class ObjectConvertible:
    """A base class for values that turn into an object when they are passed."""

    def asobject(self) -> Object:
        """Return the object that this value stands for."""
        raise NotImplementedError


class PyNativeObject:
    """A base class for native objects that appear as a built-in type, such as `str` or `tuple`.

    A bound subclass defines `__from_tvm_ffi_object__(cls, obj)`, which builds an instance and
    stores `obj` in its `_tvm_ffi_cached_object`.
    """

    __slots__ = ()

    def __init_cached_object_by_constructor__(self, fconstructor: Any, *args: Any) -> None:
        held = Object()
        held.__init_handle_by_constructor__(fconstructor, *args)
        object.__setattr__(self, "_tvm_ffi_cached_object", held)


class String(str, PyNativeObject):
    """A `str` that came from a native string object."""

    __slots__ = ()
    __ffi_origin__ = "ffi.String"

    def __new__(cls, value: str) -> Self:
        return super().__new__(cls, value)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return str, (str(self),)

    def __from_tvm_ffi_object__(cls: Any, obj: core.CObject) -> Any:
        return cls(core._round_trip(obj))


class Bytes(bytes, PyNativeObject):
    """`bytes` that came from a native bytes object."""

    __slots__ = ()
    __ffi_origin__ = "ffi.Bytes"

    def __new__(cls, value: bytes) -> Self:
        return super().__new__(cls, value)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return bytes, (bytes(self),)

    def __from_tvm_ffi_object__(cls: Any, obj: core.CObject) -> Any:
        return cls(core._round_trip(obj))
