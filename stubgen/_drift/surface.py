"""Reads the API that a stub declares. The stubs are the only record of the old one."""

import ast
import contextlib
from importlib.util import resolve_name
from typing import NamedTuple

from .._layout import ALIASES, TYPES
from .._model import Hint, Passing
from .._names import join
from .._statements import Definition, flatten

ANY = Hint("typing", "Any")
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
    """A field's type, or a class's base."""
    setter: Hint | None = None


def surface(content: bytes, prefix: str, module: str) -> dict[str, Entry]:
    """Return the declarations by dotted name. Raises `SyntaxError` if it is not Python."""
    try:
        body = list(flatten(ast.parse(content).body))
        reader = _Reader(body, module)
        reader.read(body, prefix, in_class=False)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error)) from None
    return reader.entries


class _Reader:
    def __init__(self, body: list[ast.stmt], module: str) -> None:
        self.entries: dict[str, Entry] = {}
        self._names = {n.name: Hint(module, n.name) for n in body if isinstance(n, ast.ClassDef)}
        for node in body:
            if isinstance(node, ast.ImportFrom):
                origin = "." * node.level + (node.module or "")
                with contextlib.suppress(ImportError):
                    origin = resolve_name(origin, module.rpartition(".")[0])
                origin = "tvm_ffi.typing" if origin.endswith(ALIASES) else origin
                self._names |= {a.asname or a.name: Hint(origin, a.name) for a in node.names}

    def read(self, body: list[ast.stmt], prefix: str, in_class: bool) -> None:
        for node in body:
            if isinstance(node, ast.ClassDef):
                name = join(prefix, node.name)
                base = self._hint(node.bases[0]) if node.bases else ANY
                # A function may have the same name, and is a separate entry.
                self.entries[f"class {name}"] = Entry("class", node.lineno, hint=base)
                self.read(list(flatten(node.body)), name, in_class=True)
            elif isinstance(node, Definition) and node.name not in ("__getattr__", "__ffi_init__"):
                self._definition(node, join(prefix, node.name), in_class)
            elif in_class and isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
                entry = Entry("member", node.lineno, hint=self._hint(node.annotation))
                self.entries[join(prefix, node.target.id)] = entry

    def _definition(self, node: Definition, name: str, in_class: bool) -> None:
        decorators = {self._hint(item).name.rpartition(".")[2] for item in node.decorator_list}
        static = "staticmethod" in decorators
        call = self._call(node, skip=1 if in_class and not static else 0)
        known = self.entries.get(name)
        if "property" in decorators:
            self.entries[name] = Entry("field", node.lineno, hint=call.result)
        elif "setter" in decorators and known and call.arguments:
            self.entries[name] = known._replace(setter=call.arguments[0].hint)
        elif known and "overload" in decorators:
            self.entries[name] = known._replace(calls=(*known.calls, call))
        elif not any(argument.hint.name == "NoReturn" for argument in call.arguments):
            kind = "static method" if static else "method" if in_class else "function"
            kind = "constructor" if node.name == "__init__" else kind
            self.entries[name] = Entry(kind, node.lineno, (call,))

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
        texts = tuple(
            str(ast.literal_eval(text.name)).removeprefix("where ") for text in conditions
        )
        return Call(arguments[skip:], result, rest, texts)

    def _hint(self, node: ast.expr | None) -> Hint:
        match node:
            case None:
                return ANY
            case ast.Name(id=name):
                return self._names.get(name, Hint("builtins", name))
            case ast.Subscript(value=value, slice=inner):
                items = inner.elts if isinstance(inner, ast.Tuple) and inner.elts else [inner]
                return self._hint(value)._replace(args=tuple(map(self._hint, items)))
            case ast.BinOp(op=ast.BitOr()):
                sides = (self._hint(node.left), self._hint(node.right))
                return Hint("", "|", tuple(m for side in sides for m in alternatives(side)))
            case ast.List(elts=items):
                return Hint("", "[]", tuple(map(self._hint, items)))
        return Hint("", ast.unparse(node))


def _with_contract(argument: Argument) -> Argument:
    """A tensor's annotation follows from the text of its contract, which is compared instead."""
    if argument.hint.name != "Annotated" or len(argument.hint.args) != 2:
        return argument
    hint, text = argument.hint.args
    members = [m if m.name == "None" else _TENSOR for m in alternatives(hint)]
    hint = members[0] if len(members) == 1 else Hint("", "|", tuple(members))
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


def describe(hint: Hint) -> str:
    """Spell a type as the library's author thinks of it: `list[int]` for `ListLike[IntLike]`."""
    args = list(map(describe, hint.args))
    if hint.name == "|":
        return " | ".join(args)
    if hint.name in ("TorchLike", "TorchT"):
        return "torch.Tensor"
    name = _PLAIN_WORDS.get(hint.name, hint.name) if hint.module == "tvm_ffi.typing" else hint.name
    if hint.module.endswith("." + TYPES):
        name = f"{hint.module.removesuffix(TYPES)}{name}"
    return f"{name.removesuffix('[]')}[{', '.join(args)}]" if args else name
