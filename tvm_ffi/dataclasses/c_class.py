"""`c_class`: a class defined in C++, with the conveniences of a dataclass."""

from __future__ import annotations

import contextlib
import inspect
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from typing_extensions import dataclass_transform

from .. import _ffi_api, core
from .._classes.members import TypedField
from .._reflection import fields
from .._reflection.annotations import own_annotations
from .._reflection.lineage import all_fields, derives, type_index
from .._values.type_schema import of_record
from ..registry import register_object
from ._annotations import Scope
from ._dunders import Options, install_dunders
from ._init import Init, install_init, signed_as
from ._type_attrs import HOOKS
from .field import Field, field, unchanged

__all__ = ["c_class"]

_T = TypeVar("_T", bound=type)


@dataclass_transform(eq_default=False, field_specifiers=(Field, field), converter=unchanged)  # type: ignore[literal-required]
def c_class(
    type_key: str,
    *,
    frozen: bool = False,
    init: bool = True,
    repr: bool = True,
    eq: bool = False,
    order: bool = False,
    unsafe_hash: bool = False,
    match_args: bool = True,
) -> Callable[[_T], _T]:
    """Bind a class to the C++ type `type_key`, as `register_object` does, and make it a dataclass.

    C++ decides the fields, their defaults and the constructor; the annotations repeat them for
    type checkers. The options are those of `py_class`.
    """
    options = Options(
        frozen=frozen,
        init=init,
        repr=repr,
        eq=eq,
        order=order,
        unsafe_hash=unsafe_hash,
        match_args=match_args,
    )

    def decorate(cls: _T) -> _T:
        bind_dataclass(cls, type_key, options)
        if "__tvm_ffi_type_info__" in vars(cls):
            _warn_of_unannotated_fields(cls, type_key)
        return cls

    return decorate


def bind_dataclass(cls: type, type_key: str, options: Options) -> None:
    if core._object_type_key_to_index(type_key) is not None:
        # A default in the body is there for type checkers, and would hide the field.
        for name in vars(cls).keys() & own_annotations(cls).keys():
            if any(name == known.name for known in all_fields(type_key)):
                delattr(cls, name)
    register_object(type_key, init=False)(cls)
    if "__tvm_ffi_type_info__" not in vars(cls):  # the registry was told to skip unknown keys
        return
    record = core.type_record(type_key)
    for own in record.fields:
        _adjust_descriptor(cls, own, options.frozen)
    for name in HOOKS:
        hook = core.type_attr(record.index, name)
        if isinstance(hook, core.Function) and name not in vars(cls):
            setattr(cls, name, hook)
    install_init(cls, options.init, lambda native: _accepting_enum_values(native, cls))
    scope = Scope(cls)
    install_dunders(cls, options, lambda: reflected_fields(cls, scope))


def reflected_fields(cls: Any, scope: Scope) -> tuple[Field, ...]:
    """Describe all fields of a bound class, with the types that its annotations give."""
    described = tuple(
        Field(record.name, of_record(record), doc=record.doc or None, **fields.options(record))
        for record in all_fields(type_index(cls))
    )
    for each in described:
        name = str(each.name)
        each.frozen = getattr(getattr(cls, name, None), "fset", None) is None
        owner = next((base for base in cls.__mro__ if name in own_annotations(base)), None)
        if owner is not None:
            # These annotations may name what only a type checker imports.
            with contextlib.suppress(NameError, AttributeError, TypeError):
                each.type = scope.evaluate(own_annotations(owner)[name], owner)
    return described


def _adjust_descriptor(cls: type, record: core.FieldRecord, frozen: bool) -> None:
    descriptor = vars(cls).get(record.name)
    enum = _valued_enum(record)
    if not isinstance(descriptor, core.FFIProperty) or not (frozen or enum):
        return
    store = record.setter

    def store_member(obj: core.Object, value: object) -> None:
        store(obj, _ffi_api._EnumMemberByValue(enum, value))

    frozen = frozen or descriptor.fset is None
    setter: Callable[[Any, Any], None] = store_member if enum else store
    setattr(cls, record.name, TypedField(record, setter, frozen))


def _valued_enum(record: core.FieldRecord) -> int:
    """Return the field's type if it is an IntEnum or a StrEnum, else 0."""
    index = of_record(record).origin_type_index
    return index if index > 0 and derives(index, "ffi.IntEnum", "ffi.StrEnum") else 0


def _accepting_enum_values(native: Init, cls: type) -> Init:
    """Let the value of a member stand for it, which the setters written in C++ do not."""
    records = all_fields(type_index(cls))
    enums = {record.name: enum for record in records if (enum := _valued_enum(record))}
    if not enums:
        return native
    names = list(inspect.signature(native).parameters)[1:]

    def member(name: str, value: object) -> object:
        return _ffi_api._EnumMemberByValue(enums[name], value) if name in enums else value

    @signed_as(native, cls)
    def __init__(self: core.Object, /, *args: Any, **kwargs: Any) -> None:
        named = {name: member(name, value) for name, value in kwargs.items()}
        native(self, *map(member, names, args), *args[len(names) :], **named)

    return __init__


def _warn_of_unannotated_fields(cls: type, type_key: str) -> None:
    annotated = {name for base in cls.__mro__ for name in own_annotations(base)}
    absent = sorted({each.name for each in core.type_record(type_key).fields} - annotated)
    if absent:
        warnings.warn(
            f"@c_class({type_key!r}): class `{cls.__qualname__}` does not annotate the following "
            f"reflected fields, so type checkers will not know them: {', '.join(absent)}",
            stacklevel=3,
        )
