"""Reads from a wrapper what one argument of a call is named, and which plain values it may be."""

import ast
import contextlib
import functools
import re
from collections.abc import Iterator

from .._statements import Definition
from .calls import Call

Kinds = frozenset[str]
"""Some of `None`, `bool`, `int`, `float` and `str`. For the items of a list they start with `[`."""

_PLAIN = frozenset({"None", "bool", "int", "float", "str"})
_NOTHING: Kinds = frozenset()


def parameters(wrapper: Definition) -> Iterator[tuple[ast.arg, ast.expr | None]]:
    """Yield the named parameters, each with its default."""
    args = wrapper.args
    placed = [*args.posonlyargs, *args.args]
    defaults = [None] * (len(placed) - len(args.defaults)) + args.defaults + args.kw_defaults
    return zip([*placed, *args.kwonlyargs], defaults, strict=True)


def name_of(argument: ast.expr, call: Call) -> tuple[str, bool]:
    """Return the best name, if any, and whether it is that of a parameter of the wrapper."""
    own = {item.arg for item, _ in parameters(call.wrapper)} if call.wrapper else set()
    match argument:
        case ast.Name("self" | "cls"):
            return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", call.owner).lower().strip("_"), True
        case ast.Name(name) | ast.Attribute(attr=name):
            return name.strip("_"), isinstance(argument, ast.Name) and name in own
    # A converted parameter, as in `as_list(axes)`, still says what the argument is.
    used = {node.id for node in ast.walk(argument) if isinstance(node, ast.Name)}
    used &= own - {"self", "cls"}
    return (used.pop().strip("_"), True) if len(used) == 1 else ("", False)


def kinds_of(argument: ast.expr, wrapper: Definition | None) -> Kinds:
    match argument:
        case ast.Constant(value):
            return _PLAIN & {"None" if value is None else type(value).__name__}
        case ast.IfExp(_, first, second):
            return kinds_of(first, wrapper) | kinds_of(second, wrapper)
        case ast.Name(name) if wrapper:
            return _variables(wrapper).get(name, _NOTHING)
    return _NOTHING


def items(kinds: Kinds) -> Kinds:
    return frozenset(kind[1:] for kind in kinds if kind.startswith("["))


@functools.lru_cache(maxsize=1)
def _variables(wrapper: Definition) -> dict[str, Kinds]:
    """Leave out what the wrapper tests for or replaces, since that may never reach the call."""
    kinds = {
        item.arg: _annotated(item.annotation) | (kinds_of(default, None) if default else _NOTHING)
        for item, default in parameters(wrapper)
    }
    for name in _handled(wrapper):
        kinds.pop(name, None)
    return kinds


def _handled(wrapper: Definition) -> Iterator[str]:
    for node in ast.walk(wrapper):
        match node:
            case ast.Name(name, ast.Store()):
                yield name
            case ast.If(test) | ast.IfExp(test) | ast.Assert(test):
                yield from (inner.id for inner in ast.walk(test) if isinstance(inner, ast.Name))


def _annotated(annotation: ast.expr | None) -> Kinds:
    match annotation:
        case ast.Constant(None):
            return frozenset({"None"})
        case ast.Constant(str(text)):
            with contextlib.suppress(SyntaxError, ValueError):
                return _annotated(ast.parse(text, mode="eval").body)
        case ast.Name(name):
            return _PLAIN & {name}
        case ast.BinOp(left, ast.BitOr(), right):
            return _annotated(left) | _annotated(right)
        case ast.Subscript(ast.Name("Optional") | ast.Attribute(attr="Optional"), inner):
            return _annotated(inner) | {"None"}
        case ast.Subscript(ast.Name("Union") | ast.Attribute(attr="Union"), ast.Tuple(members)):
            return _NOTHING.union(*map(_annotated, members))
        case ast.Subscript(ast.Name("list" | "List" | "Sequence"), inner):
            return frozenset(f"[{kind}" for kind in _annotated(inner))
    return _NOTHING
