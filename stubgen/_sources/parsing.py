"""Walks the syntax tree of one file."""

import functools
import re
from collections.abc import Sequence

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from . import comments, declarations, registrations, rewriting
from .comments import text
from .records import Kind, Scope, Symbol, Unit

EXPORT = b"TVM_FFI_DLL_EXPORT_TYPED_FUNC"
DEFINERS = (b"GlobalDef", b"ObjectDef")

_DEFINITION = re.compile(rb"(?:GlobalDef|ObjectDef<\w+>)\(\)\s*\.def")
_GROUPS = frozenset(
    {"declaration_list", "linkage_specification", "field_declaration_list", "ERROR"}
    | {f"preproc_{name}" for name in ("if", "ifdef", "else", "elif", "elifdef")}
)
_DECLARATIONS = ("function_definition", "declaration", "field_declaration")
_CLASSES = ("class_specifier", "struct_specifier")
_MAX_DEPTH = 100


@functools.cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_cpp.language()))


def parse(content: bytes, file: str) -> Unit:
    content = rewriting.plain(content)
    unit, has_failed = _parse(content, file)
    if unit.is_broken or has_failed:
        unit = _parse(rewriting.without_bodies(content, [EXPORT, *DEFINERS]), file)[0]
    return unit


def _parse(content: bytes, file: str) -> tuple[Unit, bool]:
    """Also say whether a part of the file's outline was not understood."""
    root = _parser().parse(content).root_node
    walk = _Walk(file)
    walk.group(root, (), False, 0)
    unit, dead = walk.unit, iter([*walk.disabled, (len(content), len(content))])
    start, end = next(dead)
    for match in re.finditer(EXPORT + rb"\s*\(", content):
        while end <= match.start():
            start, end = next(dead)
        node = root.descendant_for_byte_range(match.start(), match.start() + 1)
        if node and node.type == "preproc_arg":
            unit.has_hidden_exports = True
        elif node and not _is_text(node) and match.start() < start:
            unit.is_broken |= match.start() not in walk.exports
    if root.has_error and not unit.registrations:
        unit.is_broken |= bool(_DEFINITION.search(content))
    unit.registrations = [
        each._replace(doc=walk.docs.get(each.name, each.doc)) if each.how == "export" else each
        for each in unit.registrations
    ]
    return unit, walk.has_failed


class _Walk:
    def __init__(self, file: str) -> None:
        self._file = file
        self.unit = Unit()
        self.exports: set[int] = set()
        """Where the export macros that were understood start."""
        self.disabled: list[tuple[int, int]] = []
        self.docs: dict[str, str] = {}
        self.has_failed = False

    def _add(self, symbol: Symbol) -> None:
        self.unit.symbols.setdefault(symbol.name, []).append(symbol)

    def group(self, parent: Node, scope: Scope, in_class: bool, depth: int) -> None:
        nodes = [node for node in parent.children if node.is_named and not _is_empty(node)]
        self.has_failed |= parent.is_error and any(child.type == "{" for child in parent.children)
        if parent.type == "preproc_if" and text(nodes[0]) == "0":
            other = parent.child_by_field_name("alternative")
            self.disabled.append(
                (parent.start_byte, other.start_byte if other else parent.end_byte)
            )
            nodes = [other] if other else []
        for index, node in enumerate(nodes if depth < _MAX_DEPTH else ()):
            if parent.is_error and (node.text or b"").startswith(b"auto _ = "):
                continue  # The namespaces around this export are in doubt.
            if node.type in _GROUPS:
                self.group(node, scope, in_class, depth + 1)
            elif node.type == "namespace_definition":
                names = re.findall(r"\w+", text(node.child_by_field_name("name")))
                self.group(node.children[-1], (*scope, *names), False, depth + 1)
            elif node.type != "comment":
                self._statement(node, scope, in_class, comments.around(nodes, index), depth)

    def _statement(self, node: Node, scope: Scope, in_class: bool, doc: str, depth: int) -> None:
        template: tuple[str, ...] = ()
        while node.type == "template_declaration":
            template += declarations.template_names(node.child_by_field_name("parameters"))
            node = node.named_children[-1]
        blank = Symbol(Kind.ALIAS, "", scope, self._file, doc, template=template)
        for each in filter(None, (node, node.child_by_field_name("type"))):
            name, body = text(each.child_by_field_name("name")), each.child_by_field_name("body")
            if each.type in _CLASSES and body:
                self._add(blank._replace(kind=Kind.CLASS, name=name, type=_type_key(body)))
                self.group(body, (*scope, name), True, depth + 1)
            elif each.type == "enum_specifier" and body:
                self._add(blank._replace(kind=Kind.ENUM, name=name))
        if node.type in _DECLARATIONS:
            for declarator in node.children_by_field_name("declarator"):
                self._declarator(node, declarator, blank, in_class)
        elif node.type == "using_declaration" and node.children[1].type == "namespace":
            self.unit.namespaces.append(tuple(re.findall(r"\w+", text(node.named_children[-1]))))
        elif alias := _alias(node):
            is_macro = node.type == "preproc_def"
            self._add(blank._replace(name=alias[0], type=alias[1], scope=() if is_macro else scope))

    def _declarator(self, node: Node, outer: Node, blank: Symbol, in_class: bool) -> None:
        declarator, stars = declarations.unwrapped(outer)
        value, scope = outer.child_by_field_name("value"), blank.scope
        if declarator and declarator.type == "function_declarator":
            symbol = declarations.function(node, declarator, stars, scope, self._file)
            if value and value.type == "initializer_list":  # An empty body before a semicolon.
                symbol = symbol._replace(is_definition=True)
            is_method = in_class and not any(text(child) == "static" for child in node.children[:4])
            self._add(symbol._replace(doc=blank.doc, template=blank.template, is_method=is_method))
            body = node.child_by_field_name("body")
            if body and any(word in (body.text or b"") for word in DEFINERS):
                self._registrations(body, symbol.scope)
        elif value and (value.text or b"").startswith(EXPORT):
            self._export(value, blank)
        elif in_class:
            self._add(blank._replace(kind=Kind.FIELD, name=text(declarator)))

    def _registrations(self, body: Node, scope: Scope) -> None:
        self.unit.registrations += registrations.in_body(body, scope, self._file)

    def _export(self, call: Node, blank: Symbol) -> None:
        given = registrations.operands(call)
        if len(given) < 2 or not re.fullmatch(r"\w+", name := text(given[0])):
            return
        self.exports.add(call.start_byte)
        if text(call.children[0]).endswith("_DOC"):
            self.docs[name] = registrations.string(given[1]) or ""
        else:
            found = registrations.registration(
                "export", name, "", given[1:], blank.scope, self._file
            )
            self.unit.registrations.append(found._replace(comment=blank.doc))


def _is_text(node: Node) -> bool:
    return node.type == "comment" or node.type.endswith("string_content")


def _is_empty(node: Node) -> bool:
    return node.type == "expression_statement" and node.end_byte - node.start_byte == 1


def _alias(node: Node) -> Sequence[str]:
    """Return the name that the statement introduces, and what that stands for."""
    name = text(node.child_by_field_name("name"))
    match node.type:
        case "alias_declaration":
            return name, text(node.child_by_field_name("type"))
        case "preproc_def":
            return name, text(node.child_by_field_name("value")).partition("//")[0].strip()
        case "namespace_alias_definition":
            return name, text(node.named_children[-1])
        case "using_declaration":
            target = text(node.named_children[-1])
            return target.rpartition("::")[2], target
        case "type_definition":
            declarator, stars = declarations.unwrapped(node.child_by_field_name("declarator"))
            return text(declarator), text(node.child_by_field_name("type")) + stars
    return ()


def _type_key(body: Node) -> str:
    for member in body.named_children:
        if (value := member.child_by_field_name("default_value")) and "_type_key" in text(member):
            return registrations.string([*registrations.operands(value), value][0]) or ""
    return ""
