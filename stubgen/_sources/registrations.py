"""Reads export macros, and the chains of calls on `GlobalDef` and `ObjectDef`."""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from .._model import Default
from . import comments, declarations
from .comments import text
from .records import Argument, Registration, Scope, Symbol

_DEFINER = re.compile(r"(?:[\w:]*::)?(?:GlobalDef|(?:Overload)?ObjectDef\s*<\s*(.+?)\s*>)", re.S)
_INIT = re.compile(r"(?:[\w:]*::)?init\s*<(.*)>\s*[({]\s*[)}]", re.DOTALL)
_CONSTANTS = {"true": True, "false": False, "nullptr": None, "std::nullopt": None}


def string(node: Node) -> str | None:
    """Return the value of a string literal, or of several in a row."""
    if node.type == "concatenated_string":
        parts = [string(child) for child in node.named_children if child.type != "comment"]
        return None if None in parts else "".join(filter(None, parts))
    if node.type == "raw_string_literal":
        return "".join(text(c) for c in node.named_children if c.type == "raw_string_content")
    if node.type == "string_literal":
        with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return str(ast.literal_eval(text(node).lstrip("uUL8")))
    return None


def _value(node: Node) -> object:
    spelt = text(node)
    if spelt in _CONSTANTS:
        return _CONSTANTS[spelt]
    if re.fullmatch(r"-?(0|[1-9]\d{0,18})", spelt):
        return int(spelt)
    if re.fullmatch(r"-?(\d+\.\d*(e-?\d+)?|\d+e-?\d+)", spelt):
        return float(spelt)
    return Default.OPAQUE if (literal := string(node)) is None else literal


def operands(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return [n for n in arguments.named_children if n.type != "comment"] if arguments else []


def _callee(call: Node) -> str:
    return text(call.child_by_field_name("function")).rpartition("::")[2]


def _arguments(extras: Sequence[Node]) -> Iterator[Argument]:
    for extra in extras:
        call, value = extra.child_by_field_name("left") or extra, extra.child_by_field_name("right")
        if _callee(call) == "arg":
            name, contract, *_ = [string(each) or "" for each in operands(call)] + ["", ""]
            yield Argument(name, contract, _value(value) if value else Default.REQUIRED)


def _target(node: Node, scope: Scope, file: str) -> Symbol | str:
    while inner := _inside(node):
        node = inner
    if node.type != "lambda_expression":
        return text(node)
    declarator = node.child_by_field_name("declarator") or node.children[0]
    return declarations.function(node, declarator, "", scope, file)


def _inside(node: Node) -> Node | None:
    """Look through `&f`, `(f)`, `+[] {}` and a cast."""
    if node.type in ("pointer_expression", "parenthesized_expression", "unary_expression"):
        return node.named_children[-1] if node.named_children else None
    is_cast = text(node.child_by_field_name("function")).startswith("static_cast")
    return next(iter(operands(node)), None) if is_cast else None


def registration(
    how: str, name: str, owner: str, given: Sequence[Node], scope: Scope, file: str
) -> Registration:
    """`given` has the function or field, and what follows it."""
    doc = next(filter(None, map(string, given[1:])), "")
    target = _target(given[0], scope, file)
    found = Registration(how, name, owner, target, scope, file, doc)
    wheres = (each for extra in given[1:] if _callee(extra) == "where" for each in operands(extra))
    conditions = tuple(filter(None, map(string, wheres)))
    return found._replace(arguments=tuple(_arguments(given[1:])), conditions=conditions)


def in_body(body: Node, scope: Scope, file: str) -> Iterator[Registration]:
    """Find the registrations in a function's body."""
    variables: dict[str, str] = {}
    pending = [body]
    while pending:
        node = pending.pop()
        if node.type == "declaration":
            declarator = node.child_by_field_name("declarator")
            value = declarator and declarator.child_by_field_name("value")
            start = _chain(value)[0].child_by_field_name("function") if value else None
            if definer := _DEFINER.fullmatch(text(start or node.child_by_field_name("type"))):
                name = re.match(r"[&\s]*(\w*)", text(declarator))
                variables[name[1] if name else ""] = definer[1] or ""
        start, calls = _chain(node)
        named = start.child_by_field_name("function") or start.child_by_field_name("type")
        definer = _DEFINER.fullmatch(text(named)) if calls else None
        if definer or (calls and text(start) in variables):
            owner = definer[1] or "" if definer else variables[text(start)]
            yield from filter(None, (_call(call, owner, scope, file) for call in calls))
        elif not calls:
            pending += reversed(node.named_children)


def _chain(node: Node) -> tuple[Node, list[Node]]:
    """Split `start.a().b()` into its start and its calls."""
    calls = []
    while (member := node.child_by_field_name("function")) and member.type == "field_expression":
        calls.append(node)
        node = member.children[0]
    return node, calls[::-1]


def _call(call: Node, owner: str, scope: Scope, file: str) -> Registration | None:
    member, given = call.children[0], operands(call)
    how = text(member.child_by_field_name("field")).partition("<")[0]
    if not given or not how.startswith("def"):
        return None
    if init := _INIT.fullmatch(text(given[0])):
        return Registration("init", "", owner, init[1], scope, file)
    if (name := string(given[0])) is None or len(given) < 2:
        return None
    dot = next((i for i, child in enumerate(member.children) if child.type == "."), 0)
    comment = comments.around(member.children, dot)
    return registration(how, name, owner, given[1:], scope, file)._replace(comment=comment)
