"""The operators of a whole module."""

from __future__ import annotations

import contextlib
import types
from collections.abc import Callable
from typing import Any

from tvm_ffi import core
from tvm_ffi.module import Module, _exports

MODULES = (Module, types.ModuleType)


class Operators:
    """Has an operator for each kernel of a module. A function that cannot be one says why."""

    def __init__(
        self, module: Module | types.ModuleType, make: Callable[[Any, str], object]
    ) -> None:
        self.__make: Callable[[str], object] = lambda name: make(getattr(module, name), name)
        for name in _exports(module) if isinstance(module, Module) else list(vars(module)):
            if isinstance(getattr(module, name), core.Function):
                # Made now, since a saved program needs its operators before it is loaded.
                with contextlib.suppress(AttributeError):
                    getattr(self, name)

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        try:
            return vars(self).setdefault(name, self.__make(name))
        except TypeError as refusal:
            raise AttributeError(str(refusal)) from None

    def __getitem__(self, name: str) -> object:
        return getattr(self, name)
