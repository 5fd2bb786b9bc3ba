"""Publishes the methods and hooks of a `py_class`, so that other languages can call them."""

from __future__ import annotations

import inspect
import json
from typing import Any

from .. import _ffi_api, core
from .._reflection.annotations import passed
from .._reflection.schema import ANY, OPEN, Schema
from .._reflection.signature import reachable
from .._values.type_schema import TypeSchema, from_schema
from ._annotations import Scope

_INHERITED = ("__s_equal__", "__s_hash__", "__s_visit__", "__data_to_json__", "__data_from_json__")
HOOKS = (
    *_INHERITED,
    "__any_equal__",
    "__any_hash__",
    "__ffi_compare__",
    "__ffi_convert__",
    "__ffi_convert_type_schema__",
    "__ffi_enrich_visit_error__",
    "__ffi_eq__",
    "__ffi_hash__",
    "__ffi_repr__",
    "__s_maybe_inplace_mutate__",
    "__s_mutate__",
)


def collect_attrs(cls: type, parent_key: str) -> dict[str, object]:
    """Return the type attributes that the body of `cls` gives or takes over from its parent."""
    inherited = _names(cls, "__ffi_inherit_type_attrs__", _INHERITED)
    attrs = {name: core.type_attr(parent_key, name) for name in inherited}
    for name in (*HOOKS, *inherited, *_names(cls, "__ffi_type_attr_names__", ())):
        if name in vars(cls):
            attrs[name] = getattr(cls, name)
    schema = attrs.get("__ffi_convert_type_schema__")
    if isinstance(schema, TypeSchema):
        attrs["__ffi_convert_type_schema__"] = json.dumps(schema.to_json())
    return {name: value for name, value in attrs.items() if value is not None}


def register_methods(cls: type, index: int, attrs: dict[str, object], scope: Scope) -> None:
    """Publish the members marked with `method`, but for those that are type attributes."""
    for name, member in vars(cls).items():
        static = isinstance(member, staticmethod)
        function = member.__func__ if static else member
        if name not in attrs and getattr(function, "__ffi_method__", None) is True:
            metadata = json.dumps(_metadata(function, cls, static, scope))
            doc = inspect.getdoc(function) or ""
            _ffi_api._DefineMethod(index, name, function, static, doc, metadata)


def _names(cls: type, setting: str, default: tuple[str, ...]) -> tuple[str, ...]:
    names = getattr(cls, setting, default)
    if isinstance(names, str) or not all(isinstance(name, str) for name in names):
        raise TypeError(f"{cls.__name__}.{setting} must be a sequence of names, got {names!r}")
    return tuple(names)


def _metadata(function: Any, cls: type, static: bool, scope: Scope) -> dict[str, Any]:
    def schema(annotation: object) -> Schema:
        try:
            return passed(scope.evaluate(annotation, cls))
        except (NameError, AttributeError, TypeError):
            return ANY

    signature = reachable(function)
    if signature is None:
        return {}
    parameters = signature.parameters.values()
    annotations = [each.annotation for each in parameters]
    args = tuple(map(schema, annotations if static else [cls, *annotations[1:]]))
    names = {"arg_names": json.dumps([each.name for each in parameters])}
    if any(each.kind is each.VAR_POSITIONAL for each in parameters):
        args, names = (OPEN,), {}
    declared = Schema("ffi.Function", (schema(signature.return_annotation), *args))
    return {"type_schema": from_schema(declared).to_json(), **names}
