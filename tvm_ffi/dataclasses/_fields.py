"""Reads the fields of a `py_class` out of its body."""

from __future__ import annotations

import copy
from dataclasses import KW_ONLY
from typing import Any, NamedTuple

from .._reflection.annotations import own_annotations
from .._values.type_schema import TypeSchema
from ..core import MISSING
from ._annotations import is_class_var
from .field import Field, field, init_property


class Declaration(NamedTuple):
    owner: type
    name: str
    annotation: Any


def declarations(cls: type, parent: type) -> list[Declaration]:
    """List what `cls` annotates, after what its unregistered bases do."""
    found = []
    for owner in reversed(cls.__mro__):
        if owner in parent.__mro__:
            continue
        annotations = own_annotations(owner)
        for name, value in vars(owner).items():
            if isinstance(value, init_property):
                annotations[name] = own_annotations(value.func).get("return", Any)
        found += [
            Declaration(owner, name, annotation)
            for name, annotation in annotations.items()
            if not is_class_var(annotation)
        ]
    return found


def make_fields(
    cls: type, resolved: list[Declaration], *, first: int, frozen: bool, kw_only: bool
) -> tuple[list[Field], list[tuple[type, type, str, int]]]:
    """Return the fields, and the markers among them with their positions, counted from `first`."""
    marker_types = getattr(cls, "__ffi_field_markers__", ())
    fields: dict[str, Field] = {}
    markers = []
    keywords_from = set()
    for owner, name, annotation in resolved:
        if annotation is KW_ONLY:
            keywords_from.add(owner)
        elif annotation in marker_types:
            markers.append((annotation, owner, name, first + len(fields)))
        elif not _overrides_computed(cls, owner, name):
            made = fields[name] = _from_body(vars(owner).get(name, MISSING))
            made.name, made.type = name, annotation
            made._ty_schema = TypeSchema.from_annotation(annotation)
            made.frozen |= frozen
            if made.hash is None:
                made.hash = made.compare
            if made.kw_only is None:
                made.kw_only = kw_only or owner in keywords_from
    return list(fields.values()), markers


def _overrides_computed(cls: type, owner: type, name: str) -> bool:
    """An `init_property` with the name of a base's gives another value to the same field."""
    inherited = getattr(cls, "__ffi_init_properties__", {})
    return name in inherited and isinstance(vars(owner).get(name), init_property)


def _from_body(value: object) -> Field:
    if isinstance(value, init_property):
        value = field(
            init=False, repr=False, compare=False, structural_eq="ignore", doc=value.__doc__
        )
    made: Field = copy.copy(value) if isinstance(value, Field) else field(default=value)
    return made
