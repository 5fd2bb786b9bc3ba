"""Parses the types and signatures that users write in settings, in Python's own syntax."""

import ast
import importlib.util

from tvm_ffi._reflection.annotations import PASSED
from tvm_ffi._reflection.origins import BY_SPELLING, ORIGINS
from tvm_ffi._reflection.schema import MAX_DEPTH, simplified

from ._emit import literals
from ._model import (
    ANY,
    NONE,
    Default,
    Hint,
    Parameter,
    Passing,
    Registry,
    Schema,
    Signature,
    nullable,
)
from ._names import split
from ._settings import suggestion

_MAX_LENGTH = 10_000

# The names of classes, with their origins.
_CLASSES = {
    **{o.python: BY_SPELLING[o.python].name for o in ORIGINS if o.type_index > 0},
    **{getattr(cls, "__name__", "Any"): origin for cls, origin in PASSED.items()},
    **{name: f"ffi.{name}" for name in ("Error", "Module", "Shape")},
}


class TypeSyntaxError(ValueError):
    """The text does not describe a type."""


def _parse(text: str, what: str, source: str) -> ast.stmt:
    if len(text) > _MAX_LENGTH:
        raise TypeSyntaxError(f"{what} may have at most {_MAX_LENGTH} characters")
    try:
        (statement,) = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise TypeSyntaxError(f"{text!r} is not {what}") from None
    return statement


def parse_type(text: str, registry: Registry) -> Schema:
    statement = _parse(text, "a type", f"(\n{text}\n)")
    if not isinstance(statement, ast.Expr):
        raise TypeSyntaxError(f"{text!r} is not a type")
    return _schema(statement.value, registry, 0)


def parse_signature(text: str, registry: Registry) -> Signature:
    """Parse `(x: int, y: float = 1.0) -> str`. The parameters come back as positional."""
    what = "a signature such as '(x: int) -> str'"
    node = _parse(text, what, f"def _{text.strip()}: ...")
    if not isinstance(node, ast.FunctionDef) or node.name != "_" or len(node.body) != 1:
        raise TypeSyntaxError(f"{text!r} is not {what}")
    if node.args.kwonlyargs or node.args.kwarg:
        raise TypeSyntaxError("a signature cannot add keyword-only parameters")

    def schema(annotation: ast.expr | None) -> Schema:
        return _schema(annotation, registry, 0) if annotation else ANY

    items = [*node.args.posonlyargs, *node.args.args]
    defaults = [None] * (len(items) - len(node.args.defaults)) + node.args.defaults
    parameters = tuple(
        Parameter(item.arg, schema(item.annotation), _default(default), Passing.POSITION)
        for item, default in zip(items, defaults, strict=True)
    )
    if rest := node.args.vararg:
        return Signature(parameters, schema(node.returns), schema(rest.annotation), rest.arg)
    return Signature(parameters, schema(node.returns))


def _default(node: ast.expr | None) -> object:
    try:
        return Default.REQUIRED if node is None else ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return Default.OPAQUE


def _schema(node: ast.expr, registry: Registry, depth: int) -> Schema:
    if depth > MAX_DEPTH:
        raise TypeSyntaxError(f"a type may be nested at most {MAX_DEPTH} deep")
    match node:
        case ast.Constant(value=None):
            return NONE
        case ast.BinOp(op=ast.BitOr()):
            sides = (node.left, node.right)
            return Schema("Variant", tuple(_schema(side, registry, depth + 1) for side in sides))
        case ast.Subscript(value=ast.Name(id=name), slice=inner):
            items = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            return _subscript(name, items, registry, depth + 1)
    return _named(_dotted(node), registry)


def _dotted(node: ast.expr) -> str:
    words = []
    while isinstance(node, ast.Attribute):
        words.append(node.attr)
        node = node.value
    if not isinstance(node, ast.Name):
        raise TypeSyntaxError("a type is made of names, `|` and subscripts such as list[int]")
    return ".".join([node.id, *reversed(words)])


def _named(name: str, registry: Registry) -> Schema:
    if name == "Object":
        return Schema("verbatim", hint=Hint("tvm_ffi", "Object"))
    if name in _CLASSES:
        return simplified(Schema(_CLASSES[name]))
    if name in registry.types:
        return Schema(name)
    module, short = split(name)
    # A misspelt key must not pass for a module, least of all for the generated package.
    misspelt = any(split(key)[0] == module for key in registry.types)
    if module and not misspelt and importlib.util.find_spec(module.partition(".")[0]):
        return Schema("verbatim", hint=Hint(module, short))
    hint = suggestion(name, [*_CLASSES, *registry.types])
    raise TypeSyntaxError(f"{name!r} is neither a type key nor a class of a module{hint}")


def _subscript(name: str, items: list[ast.expr], registry: Registry, depth: int) -> Schema:
    def each(nodes: list[ast.expr]) -> tuple[Schema, ...]:
        return tuple(_schema(node, registry, depth) for node in nodes)

    match name, items:
        case "Optional", [_]:
            return nullable(each(items)[0])
        case "Union", [_, *_]:
            return Schema("Variant", each(items))
        case "tuple", [item, ast.Constant(value=value)] if value is Ellipsis:
            return Schema("ffi.Array", each([item]))
        case "tuple", _:
            return Schema("Tuple", each(items))
        case "Callable", [ast.List(elts=parameters), result]:
            return Schema("ffi.Function", each([result, *parameters]))
        case "Literal", [_, *_]:
            return Schema("verbatim", hint=Hint("typing", "Literal", tuple(map(_literal, items))))
    origin = BY_SPELLING.get(_CLASSES.get(name, ""))
    if origin and items and len(items) == origin.arity:
        return Schema(origin.name, each(items))
    raise TypeSyntaxError(f"{name} does not take those arguments")


def _literal(node: ast.expr) -> Hint:
    value = _default(node)
    if not isinstance(value, (str, int)):
        raise TypeSyntaxError("Literal takes strings, integers and bools")
    return Hint("", literals.string(value) if isinstance(value, str) else repr(value))
