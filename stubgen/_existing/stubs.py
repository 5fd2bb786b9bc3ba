"""Writes the stub of a hand-written module: its own definitions, and what the registry adds."""

import ast
from collections.abc import Container, Mapping
from pathlib import Path
from typing import NamedTuple

from .._emit import members
from .._emit.scope import Scope, stacked_imports
from .._emit.signatures import SignatureWriter
from .._emit.stubs import StubWriter, paragraphs
from .._errors import StubError
from .._model import Function, ObjectType, Registry
from .._names import fits_class
from .._statements import Definition, bound_names, flatten, instance_attributes
from .._summary import Summary
from . import restating, sources

# The author's code is checked in its own file, where its comments can silence a checker.
_RULES = (
    ("ArgumentType", "AssignmentType", "AttributeAccessIssue"),
    ("CallIssue", "GeneralTypeIssues", "IndexIssue"),
    ("IncompatibleMethodOverride", "IncompatibleVariableOverride"),
    ("OperatorIssue", "OptionalMemberAccess", "ReturnType"),
)
_QUIET = [
    "# mypy: ignore-errors",
    *("# pyright: " + ", ".join(f"report{rule}=false" for rule in rules) for rules in _RULES),
]


class _Additions(NamedTuple):
    cls: ast.ClassDef
    type: ObjectType
    reflected: members.Members
    patched: list[str]
    """The methods and properties that Python code set on the class from outside."""
    frozen: list[ast.AnnAssign]
    """The author's annotations of read-only fields."""
    shadowed: frozenset[str]


class ModuleStub:
    def __init__(self, module: str, file: Path, registry: Registry, summary: Summary) -> None:
        self._module, self._file = module, file
        self._registry, self._summary = registry, summary
        self._tree = sources.parse(file)
        self._in_blocks = sources.block_lines(file)
        self._classes: list[_Additions] = []

    def add_class(self, key: str, freeze: bool) -> None:
        """Declare the members that the type's class has when it runs, and its text does not.

        With `freeze`, an annotation of a read-only field is reason enough for a stub.
        """
        bound, type_ = self._registry.classes[key], self._registry.types[key]
        reason = "its module has no class statement for it"
        for cls in flatten(self._tree.body):
            if isinstance(cls, ast.ClassDef) and cls.name == bound.hint.name:
                reason = "its class declares every member"
                cls.body = [node for node in cls.body if not self._is_generated(node)]
                written = _written(cls)
                missing = bound.attached - written
                found = members.members_of(self._registry, type_, self._summary)
                for old in found.renamed().values():
                    self._summary.note("left out, as only getattr can reach it", f"{key}.{old}")
                found = found.without({*found.renamed(), *written, *(set(found.names()) - missing)})
                constructors = type_.constructors if "__init__" in missing else ()
                patched = sorted(filter(fits_class, bound.routines - bound.attached - written))
                frozen = _annotations(cls, bound.frozen - bound.shadowed)
                if found.names() or constructors or patched or (frozen and freeze):
                    made = type_._replace(constructors=constructors)
                    added = _Additions(cls, made, found, patched, frozen, bound.shadowed)
                    self._classes.append(added)
                    reason = ""
        if reason:
            self._summary.note(f"left as written, as {reason}", key)

    def _is_generated(self, node: ast.stmt) -> bool:
        """A block may be stale, or another generator's. An enum's members must stay."""
        return node.lineno in self._in_blocks and not _is_qualified(node)

    def adds_members(self) -> bool:
        return bool(self._classes)

    def text(self, stubs: StubWriter, functions: Mapping[str, Function]) -> str:
        try:
            return self._text(stubs, functions)
        except RecursionError:
            raise StubError(f"cannot restate {self._file}: it is nested too deeply") from None

    def _text(self, stubs: StubWriter, functions: Mapping[str, Function]) -> str:
        tree, writer = self._tree, stubs.writer(self._scope(functions))
        docstring = [tree.body.pop(0)] if ast.get_docstring(tree, clean=False) is not None else []
        restating.restate(tree, functions, writer.scope)
        for added in self._classes:
            for node in added.frozen:
                final = ast.Name(writer.scope.name("typing", "Final"), ast.Load())
                node.annotation = ast.Subscript(final, node.annotation, ast.Load())
            # They come last, so that the author's annotations cannot mistake one for a type.
            added.cls.body += _verbatim(_declarations(writer, added))
        declared = stubs.declarations(writer, functions)
        self._summary.counts["class"] += len(self._classes)
        has_code = any(isinstance(n, (Definition, ast.ClassDef)) for n in flatten(tree.body))
        return paragraphs(
            _QUIET if has_code else [],
            _lines(docstring),
            stacked_imports(writer.scope.imports),
            _lines(tree.body),
            declared,
        )

    def _scope(self, functions: Mapping[str, Function]) -> Scope:
        defined = {name for node in flatten(self._tree.body) for name in bound_names(node)}
        classes = (node for node in ast.walk(self._tree) if isinstance(node, ast.ClassDef))
        inner = {n for cls in classes for node in flatten(cls.body) for n in bound_names(node)}
        inner.update(
            n for added in self._classes for n in [*added.reflected.names(), *added.patched]
        )
        scope = Scope(self._module, {*defined, *functions}, inner)
        scope.any_name_may_be_taken = "*" in defined
        return scope


def _written(cls: ast.ClassDef) -> set[str]:
    """The names that the class defines, or annotates in a method."""
    names = {name for node in flatten(cls.body) for name in bound_names(node)}
    for method in flatten(cls.body):
        if isinstance(method, Definition):
            names.update(instance_attributes(method)[0])
    return names


def _annotations(cls: ast.ClassDef, names: Container[str]) -> list[ast.AnnAssign]:
    nodes = (node for node in flatten(cls.body) if isinstance(node, ast.AnnAssign))
    return [node for node in nodes if ast.unparse(node.target) in names and not _is_qualified(node)]


def _is_qualified(node: ast.stmt) -> bool:
    text = ast.unparse(node.annotation) if isinstance(node, ast.AnnAssign) else ""
    return "ClassVar" in text or "Final" in text


def _declarations(writer: SignatureWriter, added: _Additions) -> list[str]:
    lines = members.constructor(writer, added.type) if added.type.constructors else []
    lines += members.declarations(writer, added.type.key, added.reflected.without(added.shadowed))
    # No class variable may override a property.
    for name, field in added.reflected.fields.items():
        if name in added.shadowed:
            lines.append(f"{name}: {writer.scope.text(writer.annotator.returned(field.schema))}")
    return lines + [f"{name}: {writer.scope.name('typing', 'Any')}" for name in added.patched]


def _verbatim(lines: list[str]) -> list[ast.stmt]:
    """`ast.unparse` prints a name as it is, and indents it."""
    return [ast.Expr(ast.Name(line, ast.Load())) for line in lines]


def _lines(statements: list[ast.stmt]) -> list[str]:
    module = ast.fix_missing_locations(ast.Module(statements, []))
    return [line.rstrip() for line in ast.unparse(module).split("\n")] if statements else []
