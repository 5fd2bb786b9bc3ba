"""Reads the API that a stub declares. The stubs are the only record of the old one."""

import ast
import builtins
import contextlib
import warnings
from collections.abc import Callable, Iterable, Mapping
from importlib.util import resolve_name
from itertools import chain
from typing import NamedTuple

from .._layout import ALIASES, OPEN
from .._model import Hint, Passing
from .._names import is_dunder, join
from .._statements import Definition, bound_names, flatten, instance_attributes

NONE = Hint("", "None")
ANY = Hint("typing", "Any")
UNSTATED = Hint("_typeshed", "Incomplete")
"""The type of what its author has not annotated."""
_TENSOR = Hint("tvm_ffi.typing", "TensorLike")


class Argument(NamedTuple):
    name: str
    hint: Hint
    default: str | None
    passing: Passing
    contract: str | None = None


class Call(NamedTuple):
    arguments: tuple[Argument, ...]
    result: Hint
    rest: Hint | None
    conditions: tuple[str, ...] = ()


class Entry(NamedTuple):
    kind: str
    line: int
    calls: tuple[Call, ...] = ()
    hint: Hint = ANY
    """A field's type."""
    setter: Hint | None = None
    bases: tuple[Hint, ...] = ()
    members: Mapping[str, "Entry"] = {}

    def with_hints(self, change: Callable[[Hint], Hint]) -> "Entry":
        calls = tuple(
            call._replace(
                arguments=tuple(item._replace(hint=change(item.hint)) for item in call.arguments),
                result=change(call.result),
                rest=call.rest and change(call.rest),
            )
            for call in self.calls
        )
        hint, setter = change(self.hint), self.setter and change(self.setter)
        bases = tuple(map(change, self.bases))
        return self._replace(calls=calls, hint=hint, setter=setter, bases=bases)


VARIABLE = "variable"
"""The kind of a name that may stand for anything."""
ABSENT = "absent"
"""The kind of a constructor that a class does not even inherit."""


class Surface:
    """The names of one module. Raises `SyntaxError` if the content is not Python."""

    def __init__(self, content: bytes, module: str, file: str) -> None:
        self._module = module
        self._package = module if file.startswith("__init__.") else module.rpartition(".")[0]
        self.imports: dict[str, Hint] = {}
        """The names that stand for others. The hint of a module has no name."""
        self.stars: list[str] = []
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                body = list(flatten(ast.parse(content).body))
                self._defined = {n.name for n in body if isinstance(n, (Definition, ast.ClassDef))}
                for node in body:
                    self._import(node)
                self.entries = {} if module.endswith(OPEN) else self._entries(body, in_class=False)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error)) from None
        # A stub's plain imports serve its own annotations, and are not there when it runs.
        if file.endswith(".pyi") and b"__all__" not in content:
            for node in (node for node in body if isinstance(node, ast.ImportFrom)):
                for alias in (alias for alias in node.names if alias.asname != alias.name):
                    self.imports.pop(alias.asname or alias.name, None)

    def _import(self, node: ast.stmt) -> None:
        match node:
            case ast.Import(aliases):
                for alias in aliases:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    self.imports[alias.asname or module] = Hint(module, "")
            case ast.ImportFrom(module, aliases, level):
                origin = "." * level + (module or "")
                with contextlib.suppress(ImportError):
                    origin = resolve_name(origin, self._package)
                origin = "tvm_ffi.typing" if origin.endswith(ALIASES) else origin
                self.imports |= {a.asname or a.name: Hint(origin, a.name) for a in aliases}
                self.stars += [origin] * bool(self.imports.pop("*", None))
            case ast.ClassDef(name, [base, *_]) if self._module.endswith(OPEN):
                self.imports[name] = self._hint(base)
            case ast.Assign([ast.Name(name)], ast.Name() | ast.Attribute() as value):
                if name not in self._defined and (target := self._hint(value)).module:
                    self.imports[name] = target

    def _entries(self, body: list[ast.stmt], in_class: bool) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        for node in body:
            if isinstance(node, ast.ClassDef):
                bases = tuple(map(self._hint, node.bases))
                members = self._entries(list(flatten(node.body)), in_class=True)
                entries[node.name] = Entry("class", node.lineno, bases=bases, members=members)
            elif isinstance(node, Definition):
                if node.name not in ("__getattr__", "__ffi_init__"):
                    entries[node.name] = self._definition(node, entries.get(node.name), in_class)
                for name in chain(*instance_attributes(node)) if in_class else ():
                    entries.setdefault(name, Entry(VARIABLE, node.lineno))
            elif in_class and isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
                entries[node.target.id] = Entry(
                    "member", node.lineno, (), self._hint(node.annotation)
                )
            elif isinstance(node, (ast.Assign, ast.AnnAssign)):
                for name in bound_names(node):
                    if (in_class or name not in self.imports) and not is_dunder(name):
                        entries.setdefault(name, Entry(VARIABLE, node.lineno))
        return entries

    def _definition(self, node: Definition, known: Entry | None, in_class: bool) -> Entry:
        decorators = {self._hint(item).name.rpartition(".")[2] for item in node.decorator_list}
        static = "staticmethod" in decorators
        call = self._call(node, skip=1 if in_class and not static else 0)
        if decorators & {"property", "cached_property"}:
            return Entry("field", node.lineno, hint=call.result)
        if decorators & {"setter", "deleter"} and known:
            return known._replace(setter=call.arguments[0].hint) if call.arguments else known
        if known and "overload" in decorators:
            return known._replace(calls=(*known.calls, call))
        if known and len(known.calls) > 1:
            return known  # This implements the overloads.
        if any(argument.hint.name == "NoReturn" for argument in call.arguments):
            return Entry(ABSENT, node.lineno)
        if node.name == "__init__":
            return Entry("constructor", node.lineno, (call._replace(result=NONE),))
        kind = "static method" if static or "classmethod" in decorators else "method"
        return Entry(kind if in_class else "function", node.lineno, (call,))

    def _call(self, node: Definition, skip: int) -> Call:
        args = node.args
        kinds = [Passing.POSITION] * len(args.posonlyargs) + [Passing.EITHER] * len(args.args)
        defaults = [None] * (len(kinds) - len(args.defaults)) + args.defaults + args.kw_defaults
        kinds += [Passing.KEYWORD] * len(args.kwonlyargs)
        items = [*args.posonlyargs, *args.args, *args.kwonlyargs]
        arguments = tuple(
            _with_contract(Argument(item.arg, self._hint(item.annotation), _source(default), kind))
            for item, default, kind in zip(items, defaults, kinds, strict=True)
        )
        rest = self._hint(args.vararg.annotation) if args.vararg else None
        result = self._hint(node.returns)
        result, *conditions = result.args if result.name == "Annotated" else (result,)
        quoted = (text.name for text in conditions if text.name[1:].startswith("where "))
        texts = tuple(str(ast.literal_eval(text)).removeprefix("where ") for text in quoted)
        return Call(arguments[skip:], result, rest, texts)

    def _hint(self, node: ast.expr | None) -> Hint:
        match node:
            case None:
                return UNSTATED
            case ast.Constant(None):
                return NONE
            case ast.Constant(str(text)):
                with contextlib.suppress(SyntaxError, ValueError):
                    return self._hint(ast.parse(text, mode="eval").body)
            case ast.Name(name) if name in self.imports and name not in self._defined:
                return self.imports[name]
            case ast.Name(name):
                is_builtin = name not in self._defined and hasattr(builtins, name)
                return Hint("builtins" if is_builtin else self._module, name)
            case ast.Attribute(value, name):
                owner = self._hint(value)
                return Hint(owner.module, join(owner.name, name))
            case ast.Subscript(value, inner):
                items = inner.elts if isinstance(inner, ast.Tuple) and inner.elts else [inner]
                return self._subscripted(self._hint(value), items)
            case ast.BinOp(left, ast.BitOr(), right):
                return union([self._hint(left), self._hint(right)])
            case ast.List(elts=items):
                return Hint("", "[]", tuple(map(self._hint, items)))
        return Hint("", ast.unparse(node))

    def _subscripted(self, generic: Hint, items: list[ast.expr]) -> Hint:
        name = generic.name if generic.module in ("typing", "typing_extensions") else ""
        first_text = {"Literal": 0, "Annotated": 1}.get(name, len(items))
        args = [*map(self._hint, items[:first_text])]
        args += [Hint("", ast.unparse(item)) for item in items[first_text:]]
        if name in ("Optional", "Union", "Final"):
            return union(args + [NONE] * (name == "Optional"))
        return generic._replace(args=tuple(args))


def union(hints: Iterable[Hint]) -> Hint:
    members = tuple(dict.fromkeys(member for hint in hints for member in alternatives(hint)))
    return members[0] if len(members) == 1 else Hint("", "|", members)


def _with_contract(argument: Argument) -> Argument:
    """A tensor's annotation follows from the text of its contract, which is compared instead."""
    if argument.hint.name != "Annotated" or len(argument.hint.args) != 2:
        return argument
    hint, text = argument.hint.args
    if not text.name.startswith(("'", '"')):
        return argument
    hint = union(m if m == NONE else _TENSOR for m in alternatives(hint))
    return argument._replace(hint=hint, contract=str(ast.literal_eval(text.name)))


def _source(node: ast.expr | None) -> str | None:
    return ast.unparse(node) if node else None


def alternatives(hint: Hint) -> tuple[Hint, ...]:
    return hint.args if hint.name == "|" else (hint,)


_PLAIN_WORDS = {
    "BoolLike": "bool",
    "IntLike": "int",
    "FloatLike": "float",
    "StrLike": "str",
    "DTypeLike": "dtype",
    "DeviceLike": "Device",
    "PointerLike": "c_void_p",
    "TensorLike": "Tensor",
    "ListLike": "list",
    "MapLike": "dict",
    "TypedFunction": "Function",
}


_FAMILIAR = ("", "builtins", "collections", "ctypes", "os", "typing", "tvm_ffi")


def describe(hint: Hint, exact: bool = False) -> str:
    """Spell a type as the library's author thinks of it: `list[int]` for `ListLike[IntLike]`."""
    args = [describe(arg, exact) for arg in hint.args]
    if hint.name == "|":
        return " | ".join(args)
    if hint == UNSTATED:
        return "Any"
    if hint.name in ("TorchLike", "TorchT"):
        return "torch.Tensor"
    name = _PLAIN_WORDS.get(hint.name, hint.name) if hint.module == "tvm_ffi.typing" else hint.name
    if exact or hint.module.partition(".")[0] not in _FAMILIAR:
        name = join(hint.module.removeprefix("builtins"), hint.name)
    return f"{name.removesuffix('[]')}[{', '.join(args)}]" if args else name
