"""Registers a `py_class` in two steps: its name at once, its fields when their types are known."""

from __future__ import annotations

import contextlib
import dataclasses
import json
from collections.abc import Iterator
from typing import Any

from .. import _ffi_api, core
from .._classes import binding, members
from .._reflection.fields import encode
from .._reflection.lineage import STRUCTURAL_KINDS, all_fields, type_index
from . import _cycles, _fields, _type_attrs, _waiting
from ._annotations import Finder, Name, Scope
from ._dunders import Options, install_dunders
from ._init import init_base, install_init, starting_blank, stored_field
from .c_class import reflected_fields
from .field import Field, init_property

# Keys of classes that were refused. The registry cannot forget a key, so a new class may have it.
_abandoned: set[str] = set()


def is_taken(type_key: str) -> bool:
    return core._object_type_key_to_index(type_key) is not None and type_key not in _abandoned


def define(cls: type, key: str, options: Options, kw_only: bool, structural_eq: str | None) -> None:
    with _waiting.lock:
        _cycles.watch()
        _waiting.add(Definition(cls, key, options, kw_only, structural_eq))


class Definition:
    """A class that has a type index, so that annotations can name it, but no fields yet."""

    def __init__(
        self, cls: Any, key: str, options: Options, kw_only: bool, structural_eq: str | None
    ) -> None:
        if not issubclass(cls, core.Object):
            raise TypeError(
                f"{cls.__name__} must inherit from a registered FFI Object type. "
                "Add tvm_ffi.Object to its bases."
            )
        if is_taken(key):
            raise ValueError(f"Type key {key!r} is already registered. Give the class another.")
        self.cls, self.key, self.options = cls, key, options
        self.kw_only, self.structural_eq = kw_only, structural_eq
        self.parent = _registered_parent(cls)
        self.parent_index = type_index(self.parent)
        self.scope = Scope(cls)
        self.declared = _fields.declarations(cls, self.parent)
        self.evaluated: dict[int, _fields.Declaration] = {}
        self.written_init = vars(cls).get("__init__")
        self.index = _ffi_api._DeclareClass(key, self.parent_index)
        _abandoned.discard(key)
        binding.bind(cls, self.index)

        def on_first_use(name: str) -> Any:
            def member(*args: Any, **kwargs: Any) -> Any:
                _waiting.complete_now(type(args[0]) if args else cls)
                return getattr(cls, name)(*args, **kwargs)

            return member

        cls.__init__ = on_first_use("__init__")
        cls.__ffi_fields__ = staticmethod(on_first_use("__ffi_fields__"))
        cls.__ffi_is_dataclass__ = True
        # Unpickling is a first use too.
        self.temporary = ["__init__", "__ffi_fields__", *({"__setstate__"} - vars(cls).keys())]
        if "__setstate__" in self.temporary:
            cls.__setstate__ = on_first_use("__setstate__")

    def resolve(self, find: Finder) -> dict[Name, str]:
        missing = {}
        with self._abandoning():
            if "__ffi_refused__" in vars(self.parent):
                raise TypeError(f"its base {self.parent.__name__} could not be registered")
            for at, (owner, name, annotation) in enumerate(self.declared):
                try:
                    if at not in self.evaluated:
                        value = self.scope.evaluate(annotation, owner, find)
                        self.evaluated[at] = _fields.Declaration(owner, name, value)
                except (NameError, AttributeError) as error:  # The latter from a module that loads.
                    module = getattr(getattr(error, "obj", None), "__name__", owner.__module__)
                    missing[Name(module, error.name or "")] = f"`{name}: {annotation}`: {error}"
        return missing

    def complete(self) -> None:
        with self._abandoning():
            fields = self._make_fields([self.evaluated[at] for at in sorted(self.evaluated)])
            attrs = _type_attrs.collect_attrs(self.cls, core.type_record(self.parent_index).key)
            self._register(fields)
            core._bind_class(self.index, self.cls)  # again, for the collector to learn its fields
            for name, value in attrs.items():
                core._register_type_attr(self.index, name, value)
            _type_attrs.register_methods(self.cls, self.index, attrs, self.scope)
        self._install(fields)

    @contextlib.contextmanager
    def _abandoning(self) -> Iterator[None]:
        """After an error the class refuses every use, and its key is free again."""
        try:
            yield
        except BaseException as error:
            message = f"{self.cls.__name__} could not be registered: {error}"

            def refuse(*args: Any, **kwargs: Any) -> None:
                raise TypeError(message)

            _abandoned.add(self.key)
            core._bind_class(self.index, None)
            self.cls.__ffi_refused__ = True
            for name in self.temporary:
                setattr(self.cls, name, staticmethod(refuse))
            raise

    def _make_fields(self, resolved: list[_fields.Declaration]) -> list[Field]:
        cls = self.cls
        inherited = [record.name for record in all_fields(self.parent_index)]
        fields, markers = _fields.make_fields(
            cls, resolved, first=len(inherited), frozen=self.options.frozen, kw_only=self.kw_only
        )
        cls.__ffi_markers__ = (*getattr(cls, "__ffi_markers__", ()), *markers)
        self._run_field_hooks(fields)
        for each in fields:
            if each.name in inherited:
                raise ValueError(f"{cls.__name__}.{each.name} repeats a field of a base class")
            if each.extra_kwargs:
                options = ", ".join(sorted(each.extra_kwargs))
                raise TypeError(
                    f"{cls.__name__}.{each.name}: unrecognized field options: {options}. "
                    "`field` has none of that name, and no hook of the class took them."
                )
        return fields

    def _run_field_hooks(self, fields: list[Field]) -> None:
        """Let functions marked `__ffi_on_fields_resolved__` see and change the new fields."""
        members = {name: it for base in self.cls.__mro__[::-1] for name, it in vars(base).items()}
        info = self.cls.__tvm_ffi_type_info__
        info._decorator_args = {
            **dataclasses.asdict(self.options),
            "kw_only": self.kw_only,
            "structural_eq": self.structural_eq,
            "field_markers": self.cls.__ffi_markers__,
        }
        for member in members.values():
            if getattr(member, "__ffi_on_fields_resolved__", None) is True:
                member(info, fields)

    def _register(self, fields: list[Field]) -> None:
        rows = []
        for each in fields:
            schema = each._ty_schema.to_json() if each._ty_schema else {"type": "Any"}
            flags, default = encode(each)
            metadata = json.dumps({"type_schema": schema})
            rows.append((str(each.name), each.doc or "", metadata, flags, schema, default))
        kind = STRUCTURAL_KINDS[self.structural_eq]
        _ffi_api._DefineClass(self.index, rows, kind, vars(self.cls).get("__doc__") or "")

    def _install(self, fields: list[Field]) -> None:
        cls, parent, scope = self.cls, self.parent, self.scope
        computed = {
            name: value.func
            for owner, name, _ in self.declared
            if isinstance(value := vars(owner).get(name), init_property)
        }
        cls.__ffi_init_properties__ = {**getattr(cls, "__ffi_init_properties__", {}), **computed}
        cls.__ffi_init_base__ = init_base
        for name in (*self.temporary, *computed, *(str(each.name) for each in fields)):
            if name in vars(cls):
                delattr(cls, name)
        members.attach_fields(cls, core.type_record(self.index))
        for name in computed.keys() - vars(cls).keys():  # An unregistered base may override it.
            setattr(cls, name, stored_field(cls, name))
        for each in fields:  # Their annotations show their types.
            if isinstance(member := vars(cls).get(str(each.name)), members.TypedField):
                member.__doc__ = each.doc
        if self.written_init is not None:
            cls.__init__ = starting_blank(self.written_init)
        install_init(cls, self.options.init)

        def every_field() -> tuple[Field, ...]:
            if "__ffi_fields__" in vars(parent):
                return (*vars(parent)["__ffi_fields__"](), *fields)
            return (*reflected_fields(cls, scope)[: -len(fields) or None], *fields)

        install_dunders(cls, self.options, every_field)


def _registered_parent(cls: type) -> type:
    registered = [base for base in cls.__mro__[1:] if "__tvm_ffi_type_info__" in vars(base)]
    parent = registered[0] if registered else core.Object
    for other in registered:
        if other not in parent.__mro__:
            raise TypeError(
                f"{cls.__name__} has two registered bases, {parent.__name__} and "
                f"{other.__name__}, but an FFI type has one parent"
            )
    return parent
