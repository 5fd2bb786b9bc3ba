"""Writes the `.pyi` files: functions, classes, and the exports of a library."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .. import _names
from .._layout import TYPES, Package
from .._model import Function, Hint, Library, ObjectType
from . import literals, members
from .annotations import Annotator
from .classes import RUNTIME_CLASSES
from .scope import Scope
from .signatures import SignatureWriter

LOAD = "load"

_MODULE_MEMBERS = frozenset(
    {
        *("clear_imports", "entry_name", "get_function", "get_function_doc", "get_property_mask"),
        *("get_function_metadata", "get_write_formats", "implements_function", "import_module"),
        *("imports", "imports_", "inspect_source", "is_binary_serializable", "is_runnable", "kind"),
        *("is_compilation_exportable", "write_to_file", "same_as", "is_", "id_", "_move"),
    }
)


def paragraphs(*groups: list[str]) -> str:
    return "\n\n".join("\n".join(lines) for lines in groups if lines) + "\n"


def export_names(exports: Iterable[Function]) -> dict[str, Function]:
    """Name the exports so that none hides a member of `Module`."""
    by_name = {function.name: function for function in exports}
    names = _names.assign(by_name, lambda n: _names.fits_class(n) and n not in _MODULE_MEMBERS)
    return {names[name]: function for name, function in by_name.items()}


@dataclass
class StubWriter:
    annotator: Annotator
    portable: bool = False

    def writer(self, scope: Scope) -> SignatureWriter:
        return SignatureWriter(scope, self.annotator, self.portable)

    def functions(self, scope: Scope, functions: Mapping[str, Function]) -> str:
        lines = self.declarations(self.writer(scope), functions)
        return paragraphs(scope.relative_imports(), lines)

    def declarations(self, writer: SignatureWriter, functions: Mapping[str, Function]) -> list[str]:
        self.annotator.summary.counts["function"] += len(functions)
        return [line for name, item in functions.items() for line in writer.function(name, item)]

    def types(self, package: Package, class_members: Mapping[str, members.Members]) -> str:
        """Declare the classes. `class_members` has an entry for each one's key."""
        member_names = (n for key in package.classes.values() for n in class_members[key].names())
        writer = self.writer(Scope(package.module(TYPES), package.classes, member_names))
        classes = [
            self._class(writer, name, self.annotator.registry.types[key], class_members[key])
            for name, key in package.classes.items()
        ]
        self.annotator.summary.counts["class"] += len(classes)
        return paragraphs(writer.scope.relative_imports(), *classes)

    def _class(
        self, writer: SignatureWriter, name: str, type_: ObjectType, own: members.Members
    ) -> list[str]:
        classes = self.annotator.classes
        base = writer.scope.text(classes.by_key[classes.nearest(type_.parent)])
        body = literals.docstring(type_.doc) if type_.doc.strip() else []
        body += members.constants(writer, own, classes.by_key[type_.key])
        is_enum = self.annotator.registry.is_enum(type_.key)
        if not is_enum:
            body += members.constructor(writer, type_)
        body += members.declarations(writer, type_.key, own)
        comment = members.enum_comment(self.portable) if is_enum else ""
        return [f"class {name}({base}):{comment}", *writer.indented(body or ["..."])]

    def exports(self, module: str, name: str, prefix: str, library: Library) -> str:
        """Declare the class `name` for a library's exports, and `load`."""
        exports = export_names(library.exports)
        scope = Scope(module, [name, LOAD], exports)
        writer, body = self.writer(scope), []
        for short, function in exports.items():
            qualified = function._replace(name=_names.join(prefix, function.name))
            if short != function.name:
                self.annotator.summary.renamed(qualified.name, short)
            body += writer.function(short, qualified, member=True)
        text = scope.name("builtins", "str")
        # `Module` answers any attribute with a function, which would let a misspelling pass.
        if library.is_complete:
            missing = scope.text(self.annotator.alias("NoSuchFunction"))
            parameters = ["self", f"name: {text}"]
            body += writer.definition("__getattr__", parameters, missing, "", ("override",))
        base = scope.text(RUNTIME_CLASSES["ffi.Module"])
        path = scope.text(Hint("os", "PathLike", (Hint("builtins", "str"),)))
        source = f"source: {text} | {path} | {base}"
        if library.source:
            doc = f"Give its types to a module, or a library, built from `{library.source}`."
        else:
            source += " | None = None"
            doc = "Return the library's functions, or those of `source`: another build of it."
        load = writer.definition(LOAD, [source], name, doc)
        self.annotator.summary.counts["export"] += len(exports)
        declaration = [f"class {name}({base}):", *writer.indented(body)]
        return paragraphs(scope.relative_imports(), declaration, load)
