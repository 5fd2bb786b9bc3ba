"""What the statements of a hand-written scope define."""

import ast
from collections.abc import Iterator

Definition = ast.FunctionDef | ast.AsyncFunctionDef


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


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yield what a function holds, except for the functions inside it."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (Definition, ast.Lambda)):
            yield child
            yield from own_nodes(child)


def is_generator(function: Definition) -> bool:
    return any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in own_nodes(function))


def instance_attributes(method: Definition) -> tuple[dict[str, ast.stmt], set[str]]:
    """Return the method's annotations of attributes of `self`, and the others that it assigns."""
    receiver = [item.arg for item in [*method.args.posonlyargs, *method.args.args][:1]]
    annotated: dict[str, ast.stmt] = {}
    assigned = set()
    for node in ast.walk(method):
        match node:
            case ast.Attribute(ast.Name(name), attribute, ast.Store()) if name in receiver:
                assigned.add(attribute)
            case ast.AnnAssign(ast.Attribute(ast.Name(name)) as target, hint) if name in receiver:
                if "Final" not in ast.unparse(hint):  # That needs the value.
                    annotated.setdefault(target.attr, ast.AnnAssign(target, hint, None, 0))
    return annotated, assigned - annotated.keys()
