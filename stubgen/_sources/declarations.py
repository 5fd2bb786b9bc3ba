"""Reads a function's parameters and result from its syntax tree."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from .comments import text
from .records import Kind, Scope, Symbol, Variable

_WRAPPERS = ("pointer_declarator", "reference_declarator", "init_declarator")
_NAMES = ("identifier", "field_identifier", "type_identifier")
_MACRO = re.compile(r"[A-Z][A-Z0-9]*_[A-Z0-9_]+")
_BEFORE_MACRO = re.compile(rf"([\w:<>, ]+?[ *&]+)(\w+)(?:\s+{_MACRO.pattern})+")
_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)


def unwrapped(declarator: Node | None) -> tuple[Node | None, str]:
    """Return what a declarator names, and the stars on the way to it."""
    stars = ""
    while declarator and declarator.type.removeprefix("abstract_") in _WRAPPERS:
        stars += "*" * ("pointer" in declarator.type)
        inner = declarator.named_children[-1:] if "reference" in declarator.type else []
        declarator = inner[0] if inner else declarator.child_by_field_name("declarator")
    return declarator, stars


def _type(declaration: Node) -> str:
    return _COMMENT.sub(" ", text(declaration.child_by_field_name("type")))


def _variables(parameters: Node) -> Iterator[Variable | None]:
    """Yield None where the rest of the list is unknown."""
    for node in parameters.children[1:-1]:
        if node.type in (",", "comment"):
            continue
        name, stars = unwrapped(node.child_by_field_name("declarator"))
        if node.type not in ("parameter_declaration", "optional_parameter_declaration"):
            yield None
        elif node.has_error:
            # In `bool causal MORE_PARAMETERS`, the macro brings its own comma.
            if known := _BEFORE_MACRO.fullmatch(text(node)):
                yield Variable(known[2], known[1])
            yield None
        elif name is None and _MACRO.fullmatch(text(node)):
            yield None
        elif name and name.type not in _NAMES:  # An array, or a pointer to a function.
            yield Variable("", text(node))
        elif text(node) != "void":
            yield Variable(text(name), _type(node) + stars)


def function(node: Node, declarator: Node, stars: str, scope: Scope, file: str) -> Symbol:
    """Describe a declaration, a definition or a lambda by its function declarator."""
    parameters = declarator.child_by_field_name("parameters")
    variables = [*(_variables(parameters) if parameters else ()), None]
    known = [each for each in variables[: variables.index(None)] if each]
    result = _type(node) + stars
    for child in declarator.named_children:
        if child.type == "trailing_return_type":
            result = text(child).removeprefix("->")
    body = node.child_by_field_name("body")
    if body and result in ("", "auto") and not re.search(r"\breturn\b(?!\s*;)", text(body)):
        result = "void"
    qualified = re.sub(r"<.*?>|\s", "", text(declarator.child_by_field_name("declarator")))
    *owners, name = qualified.split("::")
    return Symbol(
        Kind.FUNCTION,
        name,
        (*scope, *filter(None, owners)),
        file,
        type=result or "auto",
        parameters=tuple(known),
        is_open=len(known) + 1 < len(variables),
        is_definition=body is not None,
    )


def template_names(parameters: Node | None) -> tuple[str, ...]:
    """Name the parameters of a template. Those that are no types are only counted."""
    nodes = [n for n in parameters.named_children if n.type != "comment"] if parameters else []
    names = ([c for c in node.named_children if c.type == "type_identifier"] for node in nodes)
    pairs = zip(nodes, names, strict=True)
    return tuple(text(n[0]) if n and "type_parameter" in node.type else "" for node, n in pairs)
