"""Follows a registration to the declaration behind it."""

import contextlib
import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from tvm_ffi._reflection.signature import with_contracts

from .._model import ANY, Parameter, Passing, Signature, nullable
from . import types
from .index import Index, split
from .records import Kind, Registration, Scope, Symbol, Variable

_NAME = re.compile(r"([\w:\s]+)(?:<(.*)>)?", re.DOTALL)


class Found(NamedTuple):
    """One reading of a registration."""

    signature: Signature
    doc: str
    place: str
    """A sentence that names the file, but no line, which would change with every edit."""
    file: str
    """That of the registration."""


def place(symbol: Symbol) -> str:
    verb = "Defined" if symbol.is_definition else "Declared"
    return f"{verb} in `{symbol.file}`" + (f", as `{symbol.full_name()}`." if symbol.name else ".")


def _unqualified(texts: Iterable[str]) -> list[str]:
    return [re.sub(r"\w*::", "", types.normal(text)) for text in texts]


def _shape(symbol: Symbol) -> list[str]:
    """Tell overloads apart."""
    return _unqualified(each.type for each in symbol.parameters)


class Finder:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._types = functools.lru_cache(maxsize=64)(functools.partial(types.Types, index))

    def symbols(self, name: str, kind: Kind, scope: Scope, file: str) -> list[Symbol]:
        owners, short = split(name)
        for candidates in self._index.outwards(short, kind, file):
            symbols = [symbol for symbol in candidates if symbol.kind is kind]
            # A header's `using namespace`, or a base class, may bring in one from another scope.
            others = (s for s in symbols if s.scope[len(s.scope) - len(owners) :] == owners)
            if found := self._index.reached(symbols, owners, scope, file) or list(others):
                return found
        return []

    def readings(self, registration: Registration) -> list[Found]:
        """Return one for each overload, or each branch of an `#if`, that the name may mean."""
        target, scope, file = registration.target, registration.scope, registration.file
        if isinstance(target, Symbol):
            return [self._found(registration, [target], [])]
        if registration.how == "init":
            name = f"{registration.owner}::{split(registration.owner)[1]}"
            wanted, given = _unqualified(types.arguments(target)), []
            symbols = self.symbols(name, Kind.FUNCTION, scope, file)
            symbols = [s for s in symbols if len(s.parameters) == len(wanted)]
            symbols = [s for s in symbols if _shape(s) == wanted] or symbols
        elif named := _NAME.fullmatch(self.expanded(target, file)):
            symbols = self.symbols(named[1], Kind.FUNCTION, scope, file)
            given = types.arguments(named[2] or "")
        else:
            return []
        overloads: dict[object, list[Symbol]] = {}
        for symbol in symbols:
            overloads.setdefault((symbol.scope, *_shape(symbol)), []).append(symbol)
        return [self._found(registration, each, given) for each in overloads.values()]

    def expanded(self, word: str, file: str) -> str:
        """Replace a macro of the file itself, if it has one meaning."""
        symbols = self._index.unit(file).symbols.get(word, ())
        meanings = {s.type for s in symbols if s.kind is Kind.ALIAS}
        return meanings.pop() if len(meanings) == 1 else word

    def _definitions(self, declared: Symbol) -> list[Symbol]:
        symbols = self._index.anywhere(declared.name).get(declared.scope, [])
        functions = (s for s in symbols if s.kind is Kind.FUNCTION and s.is_definition)
        return [symbol for symbol in functions if _shape(symbol) == _shape(declared)]

    def _found(self, registration: Registration, alike: list[Symbol], given: list[str]) -> Found:
        """`alike` has the declarations of one function, and `given` its template arguments."""
        first = alike[0]
        definitions = [s for s in alike if s.is_definition]
        definitions = definitions or self._definitions(first)
        if len({each.file for each in definitions}) > 1:
            definitions = []
        alike = [*alike, *definitions]
        at_use, at_home = self._types(registration.file), self._types(first.file)
        texts = [*given, *["auto"] * len(first.template)]
        bound = {
            name: at_use.schema(text, registration.scope, {})
            for name, text in zip(first.template, texts, strict=False)
        }
        variables = [
            Variable(next((each.name for each in same if each.name), ""), same[0].type)
            for same in zip(*(symbol.parameters for symbol in alike), strict=False)
        ]
        parameters = [
            Parameter(each.name, at_home.schema(each.type, first.scope, bound))
            for each in variables
        ]
        signature = Signature(
            tuple(self._with_object(registration, alike, parameters)),
            at_home.schema(first.type, first.scope, bound),
            ANY if first.is_open else None,
        )
        docs = (registration.doc, *(symbol.doc for symbol in alike), registration.comment)
        doc, home = next(filter(None, docs), ""), [*definitions, first][0]
        return Found(_declared(signature, registration), doc, place(home), registration.file)

    def _with_object(
        self, registration: Registration, alike: list[Symbol], parameters: list[Parameter]
    ) -> list[Parameter]:
        """The registry counts the object for a global function, and not for a method."""
        is_member = any(symbol.is_method for symbol in alike)
        if registration.how == "def_method" and is_member:
            return [Parameter("self", types.UNKNOWN), *parameters]
        takes_object = registration.how == "def" and registration.owner and not is_member
        return parameters[1:] if takes_object else parameters


def _declared(signature: Signature, registration: Registration) -> Signature:
    """Add what `refl::arg` says. Only those names are keywords when the function runs."""
    items, arguments = signature.parameters, registration.arguments
    if len(arguments) != len(items) or not all(argument.name for argument in arguments):
        named = (item._replace(name=item.name or f"_{n}") for n, item in enumerate(items))
        return signature._replace(parameters=tuple(named))
    parameters = (
        Parameter(
            name, nullable(item.schema) if value is None else item.schema, value, Passing.EITHER
        )
        for item, (name, _, value) in zip(items, arguments, strict=True)
    )
    signature = signature._replace(parameters=tuple(parameters))
    texts = {argument.name: argument.contract for argument in arguments if argument.contract}
    if texts or registration.conditions:
        with contextlib.suppress(ValueError):  # The library would refuse it as it loads.
            return with_contracts(registration.name, signature, texts, registration.conditions)
    return signature
