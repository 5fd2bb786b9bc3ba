"""What a bound class knows about its native type."""

from __future__ import annotations

from tvm_ffi import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tvm_ffi._classes.type_members import TypeField, TypeMethod


class TypeInfo:
    """A native type and its class. Fields and methods are its own, without its ancestors'."""

    def __init__(
        self,
        type_cls: type | None,
        type_index: int,
        type_key: str,
        type_ancestors: list[int],
        fields: list[TypeField] | None,
        methods: list[TypeMethod],
        parent_type_info: TypeInfo | None,
    ) -> None:
        self.type_cls = type_cls
        self.type_index = type_index
        self.type_key = type_key
        self.type_ancestors = type_ancestors
        self.fields = fields or []
        self.methods = methods
        self.parent_type_info = parent_type_info

    @classmethod
    def _of(cls, type_cls: type | None, type_index: int) -> TypeInfo:
        """Make one whose other attributes are read from the registry when they are asked for."""
        info = cls.__new__(cls)
        info.type_cls, info.type_index = type_cls, type_index
        info.type_key = core.type_record(type_index).key
        return info

    @property
    def total_size(self) -> int:
        """The size of an object in bytes, or 0 if the type does not say."""
        return core.type_record(self.type_key).size

    def __repr__(self) -> str:
        return f"TypeInfo(type_cls={self.type_cls!r}, type_key={self.type_key!r})"

    def _read(self, name: str) -> Any:
        if name not in ("fields", "methods", "parent_type_info", "type_ancestors"):
            raise AttributeError(f"'TypeInfo' object has no attribute {name!r}")
        record = core.type_record(self.type_key)
        if name in ("fields", "methods"):
            return self._members(name, getattr(record, name))
        parent = None if record.parent_key is None else _info_for(record.parent_key)
        if name == "parent_type_info":
            return parent
        return [] if parent is None else [*parent.type_ancestors, parent.type_index]

    def _members(self, kind: str, records: list[Any]) -> list[Any]:
        from tvm_ffi._classes.type_members import describe_field, describe_method

        # A class defined in Python gains members after it is bound.
        known: list[Any] = vars(self).setdefault(f"_{kind}", [])
        describe = describe_field if kind == "fields" else describe_method
        new: list[Any] = [describe(record) for record in records[len(known) :]]
        if new and kind == "fields" and "__ffi_fields__" in vars(self.type_cls or object):
            declared = {each.name: each for each in vars(self.type_cls)["__ffi_fields__"]()}
            for field in new:
                field.dataclass_field = declared[field.name]
        known[len(records) - len(new) :] = new
        return known

    if not TYPE_CHECKING:
        __getattr__ = _read


def _info_for(type_key: str) -> TypeInfo:
    index = core.type_record(type_key).index
    cls = core._class_of(index)
    info: TypeInfo | None = vars(cls).get("__tvm_ffi_type_info__")
    return info or TypeInfo._of(cls, index)


def _lookup_or_register_type_info_from_type_key(type_key: str) -> TypeInfo:
    """For TIRx, which takes a `type_cls` of None to mean that it may bind a class of its own."""
    index = core.type_record(type_key).index
    is_bound = index < core.TypeIndex.DYN_OBJECT_BEGIN or core._bound_class(index)
    return _info_for(type_key) if is_bound else TypeInfo._of(None, index)
