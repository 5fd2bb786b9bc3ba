"""Writes the lines inside each kind of block of one file."""

import ast
from collections.abc import Mapping
from typing import NamedTuple

from .. import _names
from .._emit import literals, members
from .._emit.annotations import Annotator
from .._emit.classes import RUNTIME_CLASSES
from .._emit.scope import Origin, Scope, import_lines
from .._emit.signatures import SignatureWriter
from .._errors import StubError
from .._model import Function
from .._settings import suggestion
from .._statements import bound_names, flatten
from .directives import Block
from .source import Source

_CHECKING = ("typing", "TYPE_CHECKING")
_INIT = "_FFI_INIT_FUNC"
_LOAD = "_FFI_LOAD_LIB"


class Style(NamedTuple):
    indent: str
    portable: bool


def python_path(path: str) -> Origin:
    """Resolve the path of a directive, where `ffi` and `testing` abbreviate the runtime's."""
    if path in RUNTIME_CLASSES and "." in path:
        return RUNTIME_CLASSES[path][:2]
    head, dot, tail = path.partition(".")
    return _names.split(
        {"ffi": "tvm_ffi", "testing": "tvm_ffi.testing"}.get(head, head) + dot + tail
    )


def _fenced(lines: list[str], *tools: str) -> list[str]:
    off, on = ([f"# {tool}: {state}" for tool in tools] for state in ("off", "on"))
    return [*off, *lines, *reversed(on)] if lines else []


class Filler:
    def __init__(
        self, source: Source, annotator: Annotator, prefixes: Mapping[str, list[str]], style: Style
    ) -> None:
        """`prefixes` has the global functions' names, by prefix."""
        self._source, self._annotator, self._style = source, annotator, style
        self._registry, self._summary = annotator.registry, annotator.summary
        self._module, self._prefixes = source.module(), prefixes
        self._first = {block.kind: block for block in reversed(source.directives.blocks)}
        self._live: dict[str, Origin] = {}
        self._checked: dict[str, Origin] = {}
        self._add_forced_imports()
        self._defined = source.defined() | self._live.keys() | self._checked.keys()
        self._functions = {b: self._own_functions(b) for b in self._blocks("global")}
        self._members = {block: self._own_members(block) for block in self._blocks("object")}
        self._scope = self._new_scope()

    def bodies(self) -> dict[Block, list[str]]:
        bodies = {block: self._global(block) for block in self._functions}
        bodies |= {block: self._object(block) for block in self._members}
        bodies |= {block: self._export(block) for block in self._blocks("export")}
        if block := self._first.get("__all__"):
            bodies[block] = self._all()
        if block := self._first.get("import-section"):
            bodies[block] = self._import_section(block)
        return bodies

    def _blocks(self, kind: str) -> list[Block]:
        return [block for block in self._source.directives.blocks if block.kind == kind]

    def _add_forced_imports(self) -> None:
        if not (section := self._first.get("import-section")):
            return
        for name, (origin, is_live) in self._source.relied_on(section).items():
            (self._live if is_live else self._checked)[name] = origin
        for path, entry in self._source.directives.imports.items():
            origin = python_path(path)
            for name in entry.names or [origin[1]]:
                self._live.pop(name, None)
                self._checked.pop(name, None)
                (self._checked if entry.type_checking_only else self._live)[name] = origin

    def _own_functions(self, block: Block) -> dict[str, Function]:
        functions = {}
        for full in self._prefixes.get(block.target, []):
            name = _names.split(full)[1]
            if not _names.fits_module(name):
                self._summary.note("left out, as only getattr can reach it", full)
            elif name in self._defined:
                self._summary.note("left out, as the file defines the name", full)
            else:
                functions[name] = self._registry.functions[full]
        self._defined |= functions.keys()
        return functions

    def _own_members(self, block: Block) -> members.Members:
        if block.target not in self._registry.types:
            hint = suggestion(block.target, self._registry.types) or "; load it with --dlls"
            where = f"{self._source.path}:{block.begin + 1}"
            raise StubError(f"{where}: no type {block.target!r} is registered{hint}")
        found = members.members_of(
            self._registry, self._registry.types[block.target], self._summary
        )
        for old in found.renamed().values():
            self._summary.note("left out, as only getattr can reach it", f"{block.target}.{old}")
        return found.without({*found.renamed(), *self._written(block)})

    def _written(self, block: Block) -> set[str]:
        """The names that the class around the block defines by hand."""
        return {n for node in flatten(self._source.class_of(block).body) for n in bound_names(node)}

    def _new_scope(self) -> Scope:
        shadowing = {name for found in self._members.values() for name in found.names()}
        shadowing = shadowing.union(*map(self._written, self._members))
        imported = {**self._source.imported(), **self._live, **self._checked}
        return Scope(self._module, self._defined, shadowing, imported)

    def _writer(self) -> SignatureWriter:
        """Without an import section, each block holds the imports that it needs."""
        if "import-section" not in self._first:
            self._scope, self._live = self._new_scope(), {}
        style, in_stub = self._style, self._source.path.suffix == ".pyi"
        return SignatureWriter(self._scope, self._annotator, style.portable, style.indent, in_stub)

    def _live_name(self, origin: Origin) -> str:
        name = self._scope.name(*origin)
        if self._scope.imports.pop(name, None) or self._checked.pop(name, None):
            self._live[name] = origin
        return name

    def _guarded(self, writer: SignatureWriter, live: list[str], checked: list[str]) -> list[str]:
        guard = [f"if {self._live_name(_CHECKING)}:"] if checked else []
        if "import-section" not in self._first:
            live = import_lines(self._live, writer.indent) + live
            checked = import_lines(self._scope.imports, writer.indent) + checked
        return _fenced([*live, *guard, *writer.indented(checked)], "fmt")

    def _global(self, block: Block) -> list[str]:
        functions, writer = self._functions[block], self._writer()
        if block.target not in self._prefixes:
            return []
        self._summary.counts["function"] += len(functions)
        declared = [
            line for name, item in functions.items() for line in writer.function(name, item)
        ]
        live = []
        if not writer.in_stub:
            origin = (block.module or "tvm_ffi", "init_ffi_api")
            others = {name for name, known in self._live.items() if known != origin}
            self._live[name := _names.unused(_INIT, others)] = origin
            # `init_ffi_api` drops a leading `tvm.`, so a prefix that has one needs a second.
            prefix = "tvm." * block.target.startswith("tvm.") + block.target
            live = [f"{name}({literals.string(prefix)}, __name__)"]
        return self._guarded(writer, live, declared)

    def _object(self, block: Block) -> list[str]:
        type_, found, writer = (
            self._registry.types[block.target],
            self._members[block],
            self._writer(),
        )
        cls, written = self._source.class_of(block), self._written(block)
        self._summary.counts["class"] += 1
        live, declared = [], []
        if self._registry.is_enum(type_.key):
            live = self._enum_members(cls, found)
        else:
            if "__init__" not in written:
                declared += members.constructor(writer, type_)
            if type_.constructors and "__ffi_init__" not in written:
                declared += members.constructor(writer, type_, "__ffi_init__", ("override",))
        declared += members.declarations(writer, type_.key, found)
        return self._guarded(writer, live, declared)

    def _enum_members(self, cls: ast.ClassDef, found: members.Members) -> list[str]:
        """A subclass of `Enum` binds the members that it annotates, so these lines must run."""
        if not (found.constants and any(keyword.arg == "type_key" for keyword in cls.keywords)):
            return []
        variable = self._live_name(("typing", "ClassVar"))
        comment = members.enum_comment(self._style.portable)
        return [f'{name}: {variable}["{cls.name}"]{comment}' for name in found.constants]

    def _export(self, block: Block) -> list[str]:
        package, module = _names.split(block.target)
        lines = [
            f"from .{block.target} import *  # noqa: F403",
            f"from .{package} import {module}",
        ]
        # Checkers follow `=` and `+=` on `__all__`, but no test of whether it exists.
        first = self._first["export"]
        earlier = (node for node in flatten(self._source.tree.body) if node.lineno <= block.begin)
        if block == first and not any("__all__" in bound_names(node) for node in earlier):
            lines.append("__all__: list[str] = []")
        return _fenced([*lines, f"__all__ += {module}.__all__"], "fmt", "isort")

    def _all(self) -> list[str]:
        top = set(flatten(self._source.tree.body))
        classes = [cls.name for cls in map(self._source.class_of, self._members) if cls in top]
        names = sorted({*classes, *(name for found in self._functions.values() for name in found)})
        library = ["LIB"] if _LOAD in self._defined and "LIB" in self._defined else []
        return [f"{literals.string(name)}," for name in library + names]

    def _import_section(self, block: Block) -> list[str]:
        guard, indent = self._live_name(_CHECKING), self._style.indent
        future = ["from __future__ import annotations"] if self._source.is_first_code(block) else []
        checked = import_lines({**self._checked, **self._scope.imports}, indent)
        guarded = [f"if {guard}:", *(indent + line for line in checked)] if checked else []
        return _fenced([*future, *import_lines(self._live, indent), *guarded], "fmt", "isort")
