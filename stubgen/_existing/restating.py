"""Restates a hand-written module, which a stub for it would otherwise hide.

To keep the module's meaning, it stays as written, with its branches, values and decorators. Only
what no checker draws a declaration from is removed, and only what a stub reads otherwise is
rewritten.
"""

import ast
from collections.abc import Collection

from .._emit.scope import Scope
from .._names import unused
from .._statements import Definition, bound_names, flatten, instance_attributes, is_generator

_NO_RESULT = ("__init__", "__init_subclass__")
# To these, a result of `Any` means something other than no annotation.
_LEFT_BARE = ("__new__", "__getattr__")


def restate(module: ast.Module, replaced: Collection[str], scope: Scope) -> None:
    """Turn the module into a stub, without the names that `init_ffi_api` then `replaced`."""
    module.body = _Block(scope, replaced, None).restate(module.body)
    used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
    module.body = [node for node in module.body if not _is_plumbing(node, used)]
    _export_imports(module)
    module.body += _listing(module, replaced)


def _listing(module: ast.Module, replaced: Collection[str]) -> list[ast.stmt]:
    """Pyright hides the `a` of a stub's `import a.b`, unless `__all__` has it."""
    body = list(flatten(module.body))
    names = {*replaced, *(name for node in body for name in bound_names(node))}
    imports = (alias for node in body if isinstance(node, ast.Import) for alias in node.names)
    if names & {"__all__", "*"} or not any("." in a.name and not a.asname for a in imports):
        return []
    return ast.parse(f"__all__ = {sorted(name for name in names if name[0] != '_')}").body


def _is_plumbing(statement: ast.stmt, used: set[str]) -> bool:
    """Whether this imports from the runtime only in order to call `init_ffi_api`."""
    match statement:
        case ast.ImportFrom(module="__future__"):
            return True
        case ast.Import([ast.alias("tvm_ffi")]) | ast.ImportFrom(names=[ast.alias("init_ffi_api")]):
            return bound_names(statement)[0] not in used
    return False


def _nothing() -> list[ast.stmt]:
    return [ast.Expr(ast.Constant(...))]


class _Block:
    """Restates the statements of a module, or of the class `owner`."""

    def __init__(self, scope: Scope, replaced: Collection[str], owner: ast.ClassDef | None) -> None:
        self._scope, self._replaced = scope, replaced
        self._declared = None if owner is None else _declared_in_body(owner)
        self._overloaded: set[str] = set()

    def restate(self, body: list[ast.stmt]) -> list[ast.stmt]:
        return [statement for statement in body if self._keep(statement)]

    def _keep(self, node: ast.stmt) -> bool:
        """Restate the statement in place, and say whether the stub needs it."""
        match node:
            case ast.Import() | ast.ImportFrom():
                node.names = [a for a in node.names if (a.asname or a.name) not in self._replaced]
                return bool(node.names)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return node.name not in self._replaced and self._function(node)
            case ast.ClassDef():
                node.body = _Block(self._scope, (), node).restate(node.body) or _nothing()
                return node.name not in self._replaced
            case ast.Expr(ast.Constant(str()) | ast.Call(ast.Attribute(ast.Name("__all__")))):
                return True
            case ast.Expr() | ast.Pass():
                return False
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                return any(name not in self._replaced for name in bound_names(node))
        return self._branches(node)

    def _branches(self, node: ast.stmt) -> bool:
        parts = [node, *getattr(node, "handlers", []), *getattr(node, "cases", [])]
        is_empty = isinstance(node, ast.If)
        for part in parts:
            for field in ("body", "orelse", "finalbody"):
                if body := getattr(part, field, None):
                    kept = self.restate(body)
                    setattr(part, field, kept or _nothing())
                    is_empty &= not kept
        return not is_empty

    def _function(self, node: Definition) -> bool:
        if any(ast.unparse(item).endswith("overload") for item in node.decorator_list):
            self._overloaded.add(node.name)
        elif node.name in self._overloaded:
            return False  # A stub has no implementation after the overloads.
        body: list[ast.stmt] = []
        if self._declared is not None:
            annotated, assigned = instance_attributes(node)
            if assigned - self._declared:
                return True  # Checkers infer these attributes from the body.
            body += annotated.values()
        if any(isinstance(inner, ast.Global) for inner in flatten(node.body)):
            return True
        if isinstance(node, ast.AsyncFunctionDef) and is_generator(node):
            # Without its `yield`, it would be read as a coroutine that returns the iterator.
            body.append(ast.Expr(ast.Yield(None)))
        if not (node.returns or node.type_comment or node.name in _LEFT_BARE):
            is_none = node.name in _NO_RESULT
            result = "None" if is_none else self._scope.name("_typeshed", "Incomplete")
            node.returns = ast.Name(result, ast.Load())
        docstring = node.body[:1] if ast.get_docstring(node, clean=False) else []
        node.body = docstring + body or _nothing()
        return True


def _declared_in_body(cls: ast.ClassDef) -> set[str]:
    kinds = (ast.AnnAssign, ast.FunctionDef, ast.AsyncFunctionDef)
    return {n for node in flatten(cls.body) if isinstance(node, kinds) for n in bound_names(node)}


def _export_imports(module: ast.Module) -> None:
    """Other modules see every import of a source file, but of a stub only `import x as x`.

    So an import under another name gets a private one for the stub's own use, and an alias.
    """
    nodes = list(ast.walk(module))
    taken = {node.id for node in nodes if isinstance(node, ast.Name)}
    imports = [n for n in flatten(module.body) if isinstance(n, (ast.Import, ast.ImportFrom))]
    taken.update(name for node in flatten(module.body) for name in bound_names(node))
    private: dict[str, str] = {}
    added: dict[ast.AST, list[ast.stmt]] = {}
    for node in imports:
        for alias in node.names:
            public, root = alias.asname or alias.name, alias.name.partition(".")[0]
            if alias.name == "*":
                continue
            if public != alias.name:
                alias.asname = private.setdefault(public, unused(f"_{public.lstrip('_')}_", taken))
                taken.add(alias.asname)
                aliased = ast.Assign(
                    [ast.Name(public, ast.Store())], ast.Name(alias.asname, ast.Load())
                )
                added.setdefault(node, []).append(aliased)
            elif root != alias.name:
                node.names = [ast.alias(root, root), *node.names]
            else:
                alias.asname = alias.name
    _use_private_names(nodes, private)
    for parent in nodes:
        for field in ("body", "orelse", "finalbody"):
            if isinstance(body := getattr(parent, field, None), list):
                body[:] = [new for old in body for new in [old, *added.get(old, [])]]


def _use_private_names(nodes: list[ast.AST], private: dict[str, str]) -> None:
    """A checker knows `overload` or `Literal` by an import of any name, but not by an alias."""
    rebound = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    rebound |= {n.name for n in nodes if isinstance(n, (Definition, ast.ClassDef))}
    rebound |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in private and node.id not in rebound:
            node.id = private[node.id]
