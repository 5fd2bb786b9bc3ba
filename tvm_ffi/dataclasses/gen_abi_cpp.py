"""Writes C++ structs with the layouts of registered types, so that C++ can read their fields."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterable, Sequence

from .. import core
from .._reflection.lineage import derives, lineage
from ._cpp_types import TypeWriter, class_name, class_path, identifier, is_built_in, string_literal

__all__ = ["gen_abi_cpp"]

_HEADER_SIZE = 24


def gen_abi_cpp(type_keys: str | Sequence[str]) -> str:
    """Return a header with a struct for each of the given types and each of their ancestors.

    `type_keys` are keys or shell-style patterns. The struct of `a.b.C` is `a::b::CObj`. It looks
    its type up when first used, so the type must be registered by then, and it cannot be made.
    """
    laid_out = _with_ancestors(_select([type_keys] if isinstance(type_keys, str) else type_keys))
    types = TypeWriter()
    bodies = {key: _fields(key, types) for key in laid_out}
    keys = _with_ancestors([*laid_out, *types.mentioned])
    _require_distinct({key: class_name(key) for key in keys})

    lines = ["#pragma once", "", "#include <tvm/ffi/tvm_ffi.h>", "", "#include <cstddef>", ""]
    for key in keys:
        lines += _in_namespace(key, [f"struct {class_path(key)[-1]};"])
        lines += [
            "template <>",
            f"inline constexpr bool tvm::ffi::is_object_subclass_v<{class_name(key)}> = true;",
            "",
        ]
    lines += ["#pragma GCC diagnostic push", '#pragma GCC diagnostic ignored "-Winvalid-offsetof"']
    for key in keys:
        lines += ["", *_in_namespace(key, _struct(key, *bodies.get(key, ([], []))))]
    return "\n".join([*lines, "", "#pragma GCC diagnostic pop", ""])


def _select(patterns: Iterable[str]) -> list[str]:
    registered = core.list_type_keys()
    selected = []
    for pattern in patterns:
        matches = [pattern] if pattern in registered else fnmatch.filter(registered, pattern)
        objects = [key for key in matches if derives(key, "ffi.Object")]
        if not objects:
            kind = "object type" if matches else "type"
            raise ValueError(
                f"Type-key selector {pattern!r} did not match any registered {kind}. "
                "Load its library first."
            )
        selected += objects
    return selected


def _with_ancestors(keys: Iterable[str]) -> list[str]:
    """Return the types that need a struct, parents first and otherwise by name."""
    needed = {each.key for key in keys for each in lineage(key) if not is_built_in(each.key)}
    return sorted(needed, key=lambda key: (len(lineage(key)), key))


def _require_distinct(names: dict[str, str]) -> None:
    owners: dict[str, str] = {}
    for owner, name in names.items():
        if owners.setdefault(name, owner) != owner:
            raise ValueError(f"{owners[name]!r} and {owner!r} would both be {name} in C++")


def _fields(key: str, types: TypeWriter) -> tuple[list[str], list[tuple[str, int]]]:
    """Return the declarations of a type's own fields, and their names with their offsets."""
    *ancestors, record = lineage(key)
    inherited = [field.offset + field.size for each in ancestors for field in each.fields]
    end = max([_HEADER_SIZE, *inherited])
    _require_distinct({field.name: identifier(field.name) for field in record.fields})
    lines, offsets = [], []
    for field in sorted(record.fields, key=lambda field: field.offset):
        if field.offset < end:  # another name for a field that is already there
            continue
        if field.offset - end >= field.alignment:
            lines.append(f"char _unreflected_{end}[{field.offset - end}];")
        name, kind = identifier(field.name), types.field(field)
        opaque = f"alignas({field.alignment}) char {name}[{field.size}];"
        lines.append(f"{kind} {name};" if kind else opaque)
        offsets.append((name, field.offset))
        end = field.offset + field.size
    return lines, offsets


def _struct(key: str, fields: list[str], offsets: list[tuple[str, int]]) -> list[str]:
    *ancestors, _ = lineage(key)
    parent = ancestors[-1]
    if parent.key != "ffi.Object" and parent.index < core.TypeIndex.DYN_OBJECT_BEGIN:
        raise ValueError(f"{key!r} derives from {parent.key!r}, whose layout is not reflected")
    name = class_path(key)[-1]
    return [
        f"struct {name} : {class_name(parent.key)} {{",
        f"  TVM_FFI_DECLARE_OBJECT_INFO_LOOKUP({string_literal(key)}, {len(ancestors)});",
        *(f"  {line}" for line in fields),
        "};",
        *(f"static_assert(offsetof({name}, {field}) == {at});" for field, at in offsets),
    ]


def _in_namespace(key: str, lines: list[str]) -> list[str]:
    namespace = "::".join(class_path(key)[:-1])
    return [f"namespace {namespace} {{", *lines, "}"] if namespace else lines
