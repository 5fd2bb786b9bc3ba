"""Puts what the sources say into the model: beside a registry's facts, or in place of them."""

import sys
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from .._emit.literals import printable
from .._errors import StubError
from .._model import Function, Library, ObjectType, Registry, Signature, unknown_signature
from .._names import join, library_prefix
from .._summary import Summary
from . import parsing, types
from .functions import Finder, Found, place
from .index import Index
from .records import Kind, Registration, Symbol, Unit


def _units(index: Index, words: Sequence[bytes]) -> Iterator[tuple[str, Unit]]:
    for file, unit in index.registrations(words):
        if unit.is_broken:
            print(f"warning: {printable(file)} does not parse, so it is skipped", file=sys.stderr)
        else:
            yield file, unit


def _documented(doc: str, readings: Sequence[Found]) -> str:
    """Add what all the readings agree on. The library's own doc wins."""
    docs, places = {each.doc for each in readings}, {each.place for each in readings}
    doc = doc.strip() or (docs.pop() if len(docs) == 1 else "")
    return "\n\n".join(filter(None, [doc, places.pop() if len(places) == 1 else ""]))


def _note_unknown(name: str, signature: Signature, summary: Summary) -> None:
    if not all(map(types.is_known, [signature.result, *(p.schema for p in signature.parameters)])):
        summary.note("partly typed, as a C++ type is not resolved", name)
    elif signature.rest and not signature.untyped:
        summary.note("partly typed, as a macro stands for the last parameters", name)


def _only_signature(readings: Sequence[Found]) -> Signature:
    if not readings:
        return unknown_signature("its declaration was not found")
    if any(each.signature != readings[0].signature for each in readings):
        return unknown_signature("its declarations differ")
    return readings[0].signature


def alone(folders: Sequence[Path], summary: Summary) -> Registry:
    """Describe the library that each file with exports would make."""
    index, registry = Index(folders), Registry()
    finder = Finder(index)
    for file, unit in _units(index, [parsing.EXPORT]):
        by_name: dict[str, list[Found]] = defaultdict(list)
        for each in unit.registrations:
            if each.how == "export":
                by_name[each.name] += finder.readings(each)
        exports = []
        for name, readings in sorted(by_name.items()):
            signature = _only_signature(readings)
            doc = _documented("", readings) or f"Exported by `{file}`."
            exports.append(Function(name, (signature,), doc, static=True))
            _note_unknown(f"{file}:{name}", signature, summary)
        if unit.has_hidden_exports:
            summary.note("with exports that a macro makes, which stay untyped", file)
        if exports:
            library = Library(f"lib{Path(file).name}", tuple(exports), file)
            registry.libraries.append(library._replace(is_complete=not unit.has_hidden_exports))
    if not registry.libraries:
        raise StubError(
            "nothing matched: the sources have no exports. "
            "Global functions and classes need --lib or --import too"
        )
    return registry


def complete(
    registry: Registry, folders: Sequence[Path], overridden: Container[str], summary: Summary
) -> None:
    """Add names, docs and places in place. Types come only where the registry has none."""
    _Completion(Index(folders), overridden, summary).apply(registry)


class _Completion:
    def __init__(self, index: Index, overridden: Container[str], summary: Summary) -> None:
        self._finder, self._overridden, self._summary = Finder(index), overridden, summary
        self._exports: dict[str, list[Registration]] = defaultdict(list)
        self._exported_by: dict[str, set[str]] = defaultdict(set)
        self._others: dict[str, list[Registration]] = defaultdict(list)
        self._classes: dict[str, Symbol] = {}
        for file, unit in _units(index, [parsing.EXPORT, *parsing.DEFINERS]):
            for each in unit.registrations:
                if each.how == "export":
                    self._exports[each.name].append(each)
                    self._exported_by[file].add(each.name)
                else:
                    self._others[self._full_name(each)].append(each)

    def _full_name(self, each: Registration) -> str:
        if not each.owner:
            return each.name
        for cls in self._finder.symbols(each.owner, Kind.CLASS, each.scope, each.file)[:1]:
            self._classes[cls.type] = cls
            return f"{cls.type}::{each.name}"
        return ""

    def apply(self, registry: Registry) -> None:
        for name, function in registry.functions.items():
            if name in self._others:
                registry.functions[name] = self._function(function, name, self._others[name])
            elif name in registry.from_libraries:
                self._summary.note("not found in the sources", name)
        for key in self._classes.keys() & registry.types.keys():
            registry.types[key] = self._type(registry.types[key], self._classes[key])
        registry.libraries = list(map(self._library, registry.libraries))

    def _library(self, library: Library) -> Library:
        names, exports = {function.name for function in library.exports}, []
        for function in library.exports:
            candidates = self._exports[function.name]
            # Many files export `run`. Those that export only what the library has come first.
            fitting = [each for each in candidates if self._exported_by[each.file] <= names]
            name = join(library_prefix(library.path), function.name)
            exports.append(self._function(function, name, fitting or candidates, takes_types=True))
        return library._replace(exports=tuple(exports))

    def _type(self, type_: ObjectType, cls: Symbol) -> ObjectType:
        def registered(name: str) -> list[Registration]:
            return self._others.get(f"{type_.key}::{name}", [])

        fields = []
        for field in type_.fields:
            readings = [
                Found(Signature(), symbol.doc or each.comment, place(symbol), each.file)
                for each in registered(field.name)
                if isinstance(each.target, str)
                for symbol in self._finder.symbols(each.target, Kind.FIELD, each.scope, each.file)
            ]
            fields.append(field._replace(doc=_documented(field.doc, readings)))
        methods = (
            self._function(each, f"{type_.key}.{each.name}", registered(each.name))
            for each in type_.methods
        )
        constructor = Function("__init__", type_.constructors)
        if registered(""):
            constructor = self._function(constructor, f"{type_.key}.__init__", registered(""))
        return type_._replace(
            doc=_documented(type_.doc, [Found(Signature(), cls.doc, place(cls), cls.file)]),
            fields=tuple(fields),
            methods=tuple(methods),
            constructors=constructor.signatures,
        )

    def _function(
        self,
        function: Function,
        name: str,
        registrations: Sequence[Registration],
        takes_types: bool = False,
    ) -> Function:
        readings = [found for each in registrations for found in self._finder.readings(each)]
        signatures, docs = [], []
        for number, signature in enumerate(function.signatures):
            fitting = [each for each in readings if self._fits(signature, each.signature, name)]
            if signature.untyped and takes_types and fitting:
                signature = _only_signature(fitting)
                _note_unknown(name, signature, self._summary)
            elif len(names := {tuple(_names(each.signature)) for each in fitting}) == 1:
                signature = _named(signature, names.pop())
            else:
                reason = "found in several forms" if fitting else "not found"
                self._summary.note(f"{reason} in the sources", name)
            signatures.append(signature)
            docs.append(
                _documented(function.docs[number] if function.docs else function.doc, fitting)
            )
        return function._replace(signatures=tuple(signatures), docs=tuple(docs))

    def _fits(self, recorded: Signature, read: Signature, name: str) -> bool:
        """Sources may be of another version than the library, and then name nothing."""
        if recorded.untyped:
            return True
        more = len(recorded.parameters) - len(read.parameters)
        if more < 0 or (more and not read.rest):
            return False
        return name in self._overridden or all(
            theirs.schema.origin in (ours.schema.origin, "Variant")
            or not types.is_known(ours.schema)
            for theirs, ours in zip(recorded.parameters, read.parameters, strict=False)
        )


def _names(signature: Signature) -> list[str]:
    return [parameter.name for parameter in signature.parameters]


def _named(signature: Signature, names: Sequence[str]) -> Signature:
    """The library does not know these names, so the parameters stay positional-only."""
    parameters, taken = list(signature.parameters), set(_names(signature))
    for index, (item, name) in enumerate(zip(signature.parameters, names, strict=False)):
        if item.name == f"_{index}" and name not in taken:
            parameters[index] = item._replace(name=name)
    return signature._replace(parameters=tuple(parameters))
