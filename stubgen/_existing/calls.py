"""Finds the calls that a package's Python code makes of the registry's functions."""

import ast
import contextlib
import re
from collections.abc import Iterator, Sequence, Set
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from .. import _header
from .._errors import StubError
from .._model import Binding, Registry
from .._names import is_under, join, split
from .._statements import Definition
from . import sources

_BY_NAME = "get_global_func"


class Call(NamedTuple):
    function: str
    arguments: list[ast.expr]
    wrapper: Definition | None
    """The Python function that makes the call."""
    owner: str
    """The name of the class around that function, if there is one."""


class CallIndex:
    def __init__(self, registry: Registry) -> None:
        self._aliases = registry.aliases
        self._bound = {
            f"{binding.module}.{name}": join(binding.prefix, name)
            for binding in registry.bindings
            for name in binding.names
        }

    def function(self, dotted: str) -> str | None:
        """Return the registry's name for the function that has this name in Python."""
        path = ""
        for word in dotted.split("."):
            path = self._aliases.get(step := join(path, word), step)
        return self._bound.get(path)

    def in_packages(self, bindings: Sequence[Binding]) -> Iterator[Call]:
        """Search the packages that hold these binding modules."""
        files = {binding.module: Path(binding.file) for binding in bindings}
        clue = self._clue(files.keys())
        folders = {
            (package := module.partition(".")[0]): sources.import_root(module, file) / package
            for module, file in files.items()
        }
        for package, folder in folders.items():
            files.update(sources.modules(package, folder))
        for module, file in sorted(files.items()):
            # A file that nothing imports, such as a template, need not be Python.
            with contextlib.suppress(StubError, OSError):
                if clue.search(file.read_bytes()) and not _header.read(file):
                    finder = _Finder(module, file.stem == "__init__", self)
                    finder.search(sources.parse(file))
                    yield from finder.calls

    def _clue(self, modules: Set[str]) -> re.Pattern[bytes]:
        """Match the files that may reach a function. Parsing the others would be most of a run."""
        holders = {m for m in modules if not any(is_under(m, other) for other in modules - {m})}
        names = list(holders)
        for name, home in self._aliases.items():
            if home in holders or (home in self._bound and name != home):
                names.append(name)
        words = "|".join({re.escape(split(name)[1]) for name in names})
        return re.compile(rf"(?:{words})(?:\.\w|\(| as | import )|{_BY_NAME}|init_ffi_api".encode())


class _Finder:
    def __init__(self, module: str, is_package: bool, index: CallIndex) -> None:
        self._module, self._index = module, index
        self._package = module if is_package else module.rpartition(".")[0]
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
                name, function = node.targets[0].id, self._function(node.value)
                if function or name in self._assigned:
                    self._assigned[name] = function
            pending += [(child, wrapper, owner) for child in ast.iter_child_nodes(node)][::-1]

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            path = alias.name if alias.asname else alias.name.partition(".")[0]
            local = alias.asname or path
            if isinstance(node, ast.ImportFrom):
                with contextlib.suppress(ImportError):  # It leads out of the package.
                    path = resolve_name(
                        "." * node.level + join(node.module or "", path), self._package
                    )
            self._imported[local] = path

    def _call(self, node: ast.Call, wrapper: Definition | None, owner: str) -> None:
        callee, arguments = node.func, node.args
        if arguments and _last_word(callee).endswith("_by_constructor__"):
            callee, *arguments = arguments
        if function := self._function(callee):
            self.calls.append(Call(function, arguments, wrapper, owner))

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
        return self._index.function(".".join([origin, *reversed(words)]))


def _last_word(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
