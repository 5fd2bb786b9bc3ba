"""Evaluates the annotations of a class in the scope that it was written in."""

from __future__ import annotations

import ast
import collections
import contextlib
import functools
import inspect
import re
import sys
import types
import typing
from collections.abc import Callable
from typing import Any, NamedTuple

from .._reflection.annotations import evaluate, own_annotations

_CLASS_VAR = re.compile(r"""['"\s]*(\w+\.)?ClassVar\b""")


class Name(NamedTuple):
    """A name that an annotation uses, and the module that should have it."""

    module: str
    name: str


Finder = Callable[[Name], object]
"""Gives the value of a name that is not in scope, or None."""


def is_class_var(annotation: object) -> bool:
    """Recognise `ClassVar`, without evaluating an argument that may not be defined yet."""
    if isinstance(annotation, str):
        return _CLASS_VAR.match(annotation) is not None
    return (typing.get_origin(annotation) or annotation) is typing.ClassVar


class Scope:
    """The names that the annotations of a class may use. Make it while the class is defined."""

    def __init__(self, cls: type) -> None:
        frame: types.FrameType | None = sys._getframe(1)
        while frame and frame.f_globals.get("__name__") != cls.__module__:
            frame = frame.f_back
        self._module = cls.__module__
        self._globals = frame.f_globals if frame else _module_names(cls.__module__)
        in_function = frame and frame.f_locals is not frame.f_globals
        self._locals = dict(frame.f_locals) if frame and in_function else {}
        self._locals[cls.__name__] = cls
        self._found: dict[str, object] = {}
        self._nested: dict[type, dict[str, type]] = {}

    def evaluate(self, annotation: object, owner: type, find: Finder = lambda name: None) -> Any:
        """Resolve an annotation in the body of `owner`; an undefined name is a `NameError`."""
        local = owner.__module__ == self._module
        module = self._globals if local else _module_names(owner.__module__)
        if owner not in self._nested:
            annotated = own_annotations(owner)
            members = (item for item in vars(owner).items() if item[0] not in annotated)
            self._nested[owner] = {name: it for name, it in members if isinstance(it, type)}
        # From Python 3.14 each evaluation copies `names`, so it gets only the found ones it uses.
        used: dict[str, object] = {}
        names = collections.ChainMap[str, Any](
            self._nested[owner], self._locals if local else {}, used
        )
        while True:
            try:
                return evaluate(annotation, module, names)
            except NameError as error:
                name = error.name or ""
                if name in used:
                    raise
                if name not in self._found:
                    if (found := find(Name(owner.__module__, name))) is None:
                        raise
                    self._found[name] = found
                used[name] = self._found[name]


def imported_for_checkers(name: Name) -> object:
    """Run the import under `if TYPE_CHECKING:` that binds the name, if the module has one."""
    statement = _imports_for_checkers(name.module).get(name.name)
    if statement is None:
        return None
    names = {"__name__": name.module, "__package__": _module_names(name.module).get("__package__")}
    with contextlib.suppress(ImportError):
        exec(statement, names)
    return names.get(name.name)


@functools.cache
def _imports_for_checkers(module: str) -> dict[str, str]:
    try:
        body = ast.parse(inspect.getsource(sys.modules[module])).body
    except (KeyError, OSError, TypeError, SyntaxError):  # It has no source.
        return {}
    statements: dict[str, str] = {}
    for block in body:
        if isinstance(block, ast.If) and ast.unparse(block.test).endswith("TYPE_CHECKING"):
            for node in block.body:
                if isinstance(node, (ast.Import, ast.ImportFrom)):
                    for alias in list(node.names):
                        node.names, bound = [alias], alias.asname or alias.name.partition(".")[0]
                        statements[bound] = f"{statements.get(bound, '')}\n{ast.unparse(node)}"
    return statements


def _module_names(module: str) -> dict[str, Any]:
    return getattr(sys.modules.get(module), "__dict__", {})
