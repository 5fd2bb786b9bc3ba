"""Restates a module's hand-written definitions, which a stub beside it would otherwise hide."""

import ast
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from .._errors import StubError

_ANY = "_ffi_Any"
_TYPE_MAKERS = ("TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "NamedTuple", "TypedDict")

Definition = ast.FunctionDef | ast.AsyncFunctionDef


class Carried(NamedTuple):
    lines: list[str]
    names: set[str]


def carry(file: Path, replaced: Collection[str]) -> Carried:
    """Return stub text for the module, without the names that `init_ffi_api` then `replaced`."""
    try:
        module = ast.parse(file.read_bytes(), str(file))
    except (SyntaxError, ValueError) as error:
        raise StubError(f"cannot read the definitions in {file}: {error}") from None
    statements = _Body({*replaced, "__all__"}, in_class=False).restate(module.body)
    statements = [node for node in statements if not _is_plumbing(node, statements)]
    statements += _fixed_all(module)
    names = {name for statement in statements for name in bound_names(statement)}
    lines = [line for statement in statements for line in _unparse(statement)]
    if any(_ANY in line for line in lines):
        lines.insert(0, f"from typing import Any as {_ANY}")
    return Carried(lines, names | {_ANY})


def _fixed_all(module: ast.Module) -> list[ast.stmt]:
    """Keep `__all__` only if one display gives all of it. Without it, a stub exports more."""
    uses = sum(isinstance(node, ast.Name) and node.id == "__all__" for node in ast.walk(module))
    for statement in module.body if uses == 1 else []:
        match statement:
            case ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items)):
                return [statement] if all(isinstance(n, ast.Constant) for n in items) else []
    return []


def _unparse(statement: ast.stmt) -> list[str]:
    return ast.unparse(ast.fix_missing_locations(statement)).split("\n")


def flatten(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the statements that run in the scope itself, whichever branch they are in."""
    for statement in body:
        if isinstance(statement, (ast.If, ast.Try, ast.With, ast.For, ast.While)):
            yield from flatten(statement.body)
            for handler in getattr(statement, "handlers", []):
                yield from flatten(handler.body)
            yield from flatten(
                getattr(statement, "orelse", []) + getattr(statement, "finalbody", [])
            )
        else:
            yield statement


def bound_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, (Definition, ast.ClassDef)):
        return [statement.name]
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return [node.id for node in names if isinstance(node.ctx, ast.Store)]


def _is_plumbing(statement: ast.stmt, statements: list[ast.stmt]) -> bool:
    """Whether this imports from the runtime only in order to call `init_ffi_api`."""
    match statement:
        case ast.ImportFrom(module="__future__"):
            return True
        case ast.Import([ast.alias("tvm_ffi")]) | ast.ImportFrom(names=[ast.alias("init_ffi_api")]):
            used = (n.id for s in statements for n in ast.walk(s) if isinstance(n, ast.Name))
            return bound_names(statement)[0] not in used
    return False


def _any() -> ast.expr:
    return ast.Name(_ANY, ast.Load())


def _declare(name: str, annotation: ast.expr, value: ast.expr | None = None) -> ast.stmt:
    return ast.AnnAssign(ast.Name(name, ast.Store()), annotation, value, simple=1)


class _Body:
    """Restates one scope. Of two definitions of a name, as in two branches, the first counts."""

    def __init__(self, seen: set[str], in_class: bool) -> None:
        self._seen, self._in_class = seen, in_class
        self._overloaded: set[str] = set()

    def restate(self, body: list[ast.stmt]) -> list[ast.stmt]:
        return [new for statement in flatten(body) for new in self._statement(statement)]

    def _claim(self, name: str) -> bool:
        is_new = name not in self._seen
        self._seen.add(name)
        return is_new

    def _statement(self, node: ast.stmt) -> Iterator[ast.stmt]:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            yield from self._imports(node)
        elif isinstance(node, Definition):
            yield from self._function(node)
        elif isinstance(node, ast.ClassDef):
            if self._claim(node.name):
                yield _class(node)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            yield from self._variables(node)
        elif type(node).__name__ == "TypeAlias" and self._claim(bound_names(node)[0]):
            yield node

    def _imports(self, node: ast.Import | ast.ImportFrom) -> Iterator[ast.stmt]:
        for alias in node.names:
            is_plain = alias.name != "*" and "." not in alias.name
            if (is_plain or alias.asname) and not self._claim(alias.asname or alias.name):
                continue
            # In a stub, only `import x as x` shows the name to other modules.
            names = [ast.alias(alias.name, alias.asname or (alias.name if is_plain else None))]
            if isinstance(node, ast.Import):
                yield ast.Import(names)
            elif not alias.asname or alias.asname == alias.name or alias.asname.startswith("_"):
                yield ast.ImportFrom(node.module, names, node.level)
            else:
                hidden = f"_ffi_imported_{alias.asname}"
                yield ast.ImportFrom(node.module, [ast.alias(alias.name, hidden)], node.level)
                yield ast.Assign(
                    [ast.Name(alias.asname, ast.Store())], ast.Name(hidden, ast.Load())
                )

    def _function(self, node: Definition) -> Iterator[ast.stmt]:
        decorators = [ast.unparse(item).rpartition(".")[2] for item in node.decorator_list]
        is_new = self._claim(node.name)
        if "overload" in decorators and (is_new or node.name in self._overloaded):
            self._overloaded.add(node.name)
        elif not (is_new or {"setter", "deleter"} & set(decorators)):
            return
        arguments = node.args
        items = [*arguments.posonlyargs, *arguments.args]
        skipped = 1 if self._in_class and "staticmethod" not in decorators else 0
        for item in [*items[skipped:], *arguments.kwonlyargs, arguments.vararg, arguments.kwarg]:
            if item and not item.annotation:
                item.annotation = _any()
        arguments.defaults = [ast.Constant(...) for _ in arguments.defaults]
        arguments.kw_defaults = [item and ast.Constant(...) for item in arguments.kw_defaults]
        returns_none = node.name in ("__init__", "__init_subclass__")
        node.returns = node.returns or (ast.Constant(None) if returns_none else _any())
        node.body = node.body[:1] if ast.get_docstring(node) else [ast.Expr(ast.Constant(...))]
        yield node

    def _variables(self, node: ast.Assign | ast.AnnAssign) -> Iterator[ast.stmt]:
        names = [name for name in bound_names(node) if self._claim(name)]
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        if not (names and len(targets) == 1 and isinstance(targets[0], ast.Name)):
            yield from (_declare(name, _any()) for name in names)
        elif isinstance(node, ast.AnnAssign):
            is_needed = any(word in ast.unparse(node.annotation) for word in ("TypeAlias", "Final"))
            value = node.value if is_needed else node.value and ast.Constant(...)
            yield _declare(names[0], node.annotation, value)
        elif _speaks_for_itself(node.value):
            yield node
        else:
            yield _declare(names[0], _any())


def _speaks_for_itself(value: ast.expr) -> bool:
    """Whether the value is a constant, an alias or a type variable, which a stub may hold."""
    match value:
        case ast.Constant(value=constant):
            return constant is not None
        case ast.Name():
            return True
        case ast.Attribute(value=inner) | ast.Subscript(value=inner):
            return not isinstance(inner, ast.Constant) and _speaks_for_itself(inner)
        case ast.BinOp(op=ast.BitOr(), left=left):
            return _speaks_for_itself(left)
        case ast.Call(func=function):
            return ast.unparse(function).rpartition(".")[2] in _TYPE_MAKERS
    return False


def _class(node: ast.ClassDef) -> ast.stmt:
    attributes = dict(_instance_attributes(node))
    docstring = node.body[:1] if ast.get_docstring(node) else []
    seen: set[str] = set()
    body = _Body(seen, in_class=True).restate(node.body)
    body += [_declare(name, hint) for name, hint in attributes.items() if name not in seen]
    node.body = docstring + body or [ast.Expr(ast.Constant(...))]
    return node


def _instance_attributes(node: ast.ClassDef) -> Iterator[tuple[str, ast.expr]]:
    """Yield what the methods assign to `self`; annotated assignments come last, to win."""
    nodes = list(ast.walk(node))
    for inner in nodes:
        match inner:
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                yield inner.attr, _any()
    for inner in nodes:
        match inner:
            case ast.AnnAssign(target=ast.Attribute(value=ast.Name(id="self"), attr=name)):
                yield name, inner.annotation
