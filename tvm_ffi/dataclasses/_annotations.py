"""Evaluates the annotations of a class in the scope that it was written in."""

from __future__ import annotations

import inspect
import re
import sys
import types
import typing
from collections.abc import Mapping
from typing import Any

from .._reflection.annotations import evaluate

_CLASS_VAR = re.compile(r"""['"\s]*(\w+\.)?ClassVar\b""")


def own_annotations(cls: type) -> dict[str, Any]:
    return inspect.get_annotations(cls)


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
        self._globals = frame.f_globals if frame else _module_names(cls)
        in_function = frame and frame.f_locals is not frame.f_globals
        self._locals = dict(frame.f_locals) if frame and in_function else {}
        self.add(cls)

    def add(self, cls: type) -> None:
        """Make a class of the same module known before its `class` statement has finished."""
        if cls.__module__ == self._module:
            self._locals[cls.__name__] = cls

    def evaluate(self, annotation: object, owner: type, last_resort: Mapping[str, type]) -> Any:
        """Resolve an annotation in the body of `owner`; an undefined name is a `NameError`."""
        local = owner.__module__ == self._module
        annotated = own_annotations(owner)
        nested = {
            name: value
            for name, value in vars(owner).items()
            if isinstance(value, type) and name not in annotated
        }
        module = self._globals if local else _module_names(owner)
        names = {name: cls for name, cls in last_resort.items() if name not in module}
        names.update(self._locals if local else {}, **nested)
        return evaluate(annotation, module, names)


def _module_names(cls: type) -> dict[str, Any]:
    return getattr(sys.modules.get(cls.__module__), "__dict__", {})
