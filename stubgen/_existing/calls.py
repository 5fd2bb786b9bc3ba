"""Finds the calls that a package's Python code makes of the registry's functions."""

import ast
import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .. import _header
from .._errors import StubError
from .._model import Binding
from .._names import is_under, join
from .._statements import Definition
from . import sources

_BY_NAME = "get_global_func"


class Call(NamedTuple):
    function: str
    arguments: list[ast.expr]
    node: ast.Call
    wrapper: Definition | None
    """The Python function that makes the call."""
    owner: str
    """The name of the class around that function, if there is one."""


def calls_in_packages(bindings: Sequence[Binding]) -> Iterator[Call]:
    """Search the packages that hold the binding modules."""
    bound, clue = bound_names(bindings), _clue(bindings)
    roots = {
        binding.module.partition(".")[0]: sources.import_root(binding.module, Path(binding.file))
        for binding in bindings
    }
    for package, root in roots.items():
        single = [(b.module, Path(b.file)) for b in bindings if b.module == package]
        for module, file in dict([*sources.modules(package, root / package), *single]).items():
            # A file that nothing imports, such as a template, need not be Python.
            with contextlib.suppress(StubError, OSError):
                if clue.search(file.read_bytes()) and not _header.read(file):
                    yield from calls_in(sources.parse(file), module, file, bound)


def bound_names(bindings: Sequence[Binding]) -> dict[str, str]:
    """Map the dotted Python name of each bound function to its name in the registry."""
    return {f"{b.module}.{name}": join(b.prefix, name) for b in bindings for name in b.names}


def _clue(bindings: Sequence[Binding]) -> re.Pattern[bytes]:
    """Match the files that may reach a function. Parsing the others would be most of a run."""
    names = {binding.module for binding in bindings}
    outermost = (n for n in names if not any(is_under(n, other) for other in names - {n}))
    words = "|".join({name.rpartition(".")[2] for name in outermost})
    return re.compile(rf"(?:{words})(?:\.\w| as | import )|{_BY_NAME}|init_ffi_api".encode())


def calls_in(tree: ast.Module, module: str, file: Path, bound: Mapping[str, str]) -> list[Call]:
    finder = _Finder(module, file.stem == "__init__", bound)
    finder.search(tree)
    return finder.calls


class _Finder:
    def __init__(self, module: str, is_package: bool, bound: Mapping[str, str]) -> None:
        self._module, self._bound = module, bound
        self._package = module.split(".")[: None if is_package else -1]
        self._imported: dict[str, str] = {}
        self._assigned: dict[str, str | None] = {}
        self.calls: list[Call] = []

    def search(self, tree: ast.Module) -> None:
        """Go through the nodes in the order of the text, so that a name is known before its use."""
        pending: list[tuple[ast.AST, Definition | None, str]] = [(tree, None, "")]
        while pending:
            node, wrapper, owner = pending.pop()
            if isinstance(node, (ast.Name, ast.Constant)):
                continue
            if isinstance(node, ast.Call):
                self._call(node, wrapper, owner)
            elif isinstance(node, Definition):
                wrapper = node
            elif isinstance(node, ast.ClassDef):
                owner = node.name
            elif isinstance(node, (ast.Import, ast.ImportFrom)):
                self._import(node)
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                self._assigned[node.targets[0].id] = self._function(node.value)
            pending += [(child, wrapper, owner) for child in ast.iter_child_nodes(node)][::-1]

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                start = self._package[: len(self._package) + 1 - node.level] if node.level else []
                path = filter(None, [*start, node.module, alias.name])
                self._imported[alias.asname or alias.name] = ".".join(path)
            else:
                path_ = alias.name if alias.asname else alias.name.partition(".")[0]
                self._imported[alias.asname or path_] = path_

    def _call(self, node: ast.Call, wrapper: Definition | None, owner: str) -> None:
        callee, arguments = node.func, node.args
        if arguments and _last_word(callee).endswith("_by_constructor__"):
            callee, *arguments = arguments
        if function := self._function(callee):
            self.calls.append(Call(function, arguments, node, wrapper, owner))

    def _function(self, node: ast.expr) -> str | None:
        """Return the name of the registry's function that the expression stands for."""
        match node:
            case ast.Call(getter, [ast.Constant(str(name)), *_]):
                return name if _last_word(getter) == _BY_NAME else None
            case ast.Name(name) if name in self._assigned:
                return self._assigned[name]
        words, start = [], node
        while isinstance(start, ast.Attribute):
            words.append(start.attr)
            start = start.value
        if not isinstance(start, ast.Name):
            return None
        origin = self._imported.get(start.id, f"{self._module}.{start.id}")
        return self._bound.get(".".join([origin, *reversed(words)]))


def _last_word(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
