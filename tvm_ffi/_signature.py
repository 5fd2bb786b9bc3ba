"""Reads a function's name, doc and parameters from its metadata or its Python callable."""

from __future__ import annotations

import inspect
import json
import keyword
import sys
from inspect import Parameter, Signature
from typing import Any

from tvm_ffi import core

_ANY_ARGUMENTS = [Parameter("args", Parameter.VAR_POSITIONAL)]
_HAS_DEFAULT, _FROM_FACTORY, _INIT_OFF, _KEYWORD_ONLY = 0x2, 0x20, 0x200, 0x400
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)

# A parameter that can be given by position: its name, if it has one, and its default, or `...`.
_Slot = tuple[str | None, Any]


def attribute(function: core.Function, name: str) -> Any:
    """Compute `__name__`, `__qualname__`, `__doc__`, `__signature__` or `_parameters`."""
    wrapped = core.python_callable(function) if function.__chandle__() else None
    anonymous = getattr(wrapped, "__name__", "function"), "", getattr(wrapped, "__doc__", "") or ""
    full_name, metadata, doc = vars(function).get("_origin", anonymous)
    if name == "__qualname__":
        return full_name
    if name == "__name__":
        return full_name.rpartition(".")[2]
    if name == "__doc__":
        return _doc(full_name, doc) or anonymous[2] or None
    fields = _constructor_fields(function)
    if name == "__signature__":
        return _signature(function, wrapped, metadata, fields)
    if fields is not None:
        # The constructor applies its own defaults, which may come from factories.
        slots: list[_Slot] = [(f.name, ...) for f in fields if not f.flags & _KEYWORD_ONLY]
    else:
        slots = _python_slots(wrapped) if wrapped else _native_slots(metadata) or []
    names = (sys.intern(str(label)) if label else None for label, _ in slots)
    return (*names, *(default for _, default in slots))


def _doc(full_name: str, source: Any) -> str | None:
    if source is None and core._find_global_func(full_name) is not None:
        return core.global_func_record(full_name).doc
    return str(source or "")


def _decoded(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _native_slots(text: str) -> list[_Slot] | None:
    """None if the metadata does not say what the parameters are."""
    metadata = json.loads(text or "{}")
    if "arg_names" in metadata:
        defaults = _decoded(metadata.get("arg_defaults", {}))
        return [(name, defaults.get(name, ...)) for name in _decoded(metadata["arg_names"])]
    schema = _decoded(metadata.get("type_schema", {}))
    if "params" in schema.get("named_args", {}):
        return [(None, ...)] * len(schema["named_args"]["params"])
    return [(None, ...)] * (len(schema["args"]) - 1) if schema.get("args") else None


def _python_parameters(wrapped: Any) -> list[Parameter]:
    """Those that a packed call can reach, which passes everything by position."""
    try:
        parameters = inspect.signature(wrapped).parameters.values()
    except (TypeError, ValueError):
        return _ANY_ARGUMENTS
    return [p for p in parameters if p.kind in (*_POSITIONAL, p.VAR_POSITIONAL)]


def _python_slots(wrapped: Any) -> list[_Slot]:
    return [
        (
            None if p.kind == p.POSITIONAL_ONLY else p.name,
            ... if p.default is p.empty else p.default,
        )
        for p in _python_parameters(wrapped)
        if p.kind in _POSITIONAL
    ]


def _constructor_fields(function: core.Function) -> list[core.FieldRecord] | None:
    """The parameters of a generated constructor in order, or None for any other function."""
    key = vars(function).get("_generated_for")
    if key is None:
        return None
    fields: list[core.FieldRecord] = []
    while key is not None:
        record = core.type_record(key)
        fields[:0] = [field for field in record.fields if not field.flags & _INIT_OFF]
        key = record.parent_key
    return sorted(fields, key=lambda f: (2 if f.flags & _KEYWORD_ONLY else 0) or _optional(f))


def _optional(field: core.FieldRecord) -> bool:
    return bool(field.flags & _HAS_DEFAULT)


def _spellable(name: str | None) -> bool:
    return name is not None and name.isidentifier() and not keyword.iskeyword(name)


def _from_slots(slots: list[_Slot]) -> list[Parameter]:
    """A parameter that Python cannot name is shown as positional, like all before it."""
    labels = [name for name, _ in slots]
    usable = [_spellable(name) and labels.count(name) == 1 for name in labels]
    last = max((at for at, fine in enumerate(usable) if not fine), default=-1)
    return [
        Parameter(
            str(name) if usable[at] else f"_{at}",
            Parameter.POSITIONAL_ONLY if at <= last else Parameter.POSITIONAL_OR_KEYWORD,
            default=Parameter.empty if default is ... else default,
        )
        for at, (name, default) in enumerate(slots)
    ]


def _from_fields(fields: list[core.FieldRecord]) -> list[Parameter]:
    def default(field: core.FieldRecord) -> Any:
        if not _optional(field):
            return ...
        value = core.MISSING if field.flags & _FROM_FACTORY else field.default
        return str.__str__(value) if isinstance(value, str) else value

    positional = [(f.name, default(f)) for f in fields if not f.flags & _KEYWORD_ONLY]
    parameters = _from_slots(list(positional))
    for field in fields:
        if field.flags & _KEYWORD_ONLY and _spellable(field.name):
            given = default(field) if _optional(field) else Parameter.empty
            parameters.append(Parameter(field.name, Parameter.KEYWORD_ONLY, default=given))
    return parameters


def _signature(
    function: core.Function, wrapped: Any, metadata: str, fields: list[core.FieldRecord] | None
) -> Signature:
    if fields is not None:
        parameters = _from_fields(fields)
    elif wrapped is not None:
        parameters = _python_parameters(wrapped)
    else:
        slots = _native_slots(metadata)
        parameters = _ANY_ARGUMENTS if slots is None else _from_slots(slots)
    if isinstance(function, core._Constructor):
        name = "_self" if any(p.name == "self" for p in parameters) else "self"
        parameters = [Parameter(name, Parameter.POSITIONAL_ONLY), *parameters]
    return Signature(parameters)
