"""The operators of a whole module."""

from __future__ import annotations

import contextlib
import types
from collections.abc import Callable
from typing import Any

from tvm_ffi import core
from tvm_ffi.module import Module, _exports

MODULES = (Module, types.ModuleType)


def each(kernel: object, name: str | None, make: Callable[[Any, str | None], object]) -> Any:
    """Make the operator of a kernel, or those of a module."""
    if isinstance(kernel, MODULES):
        return Operators(kernel, lambda function, key: make(function, name and f"{name}::{key}"))
    return make(kernel, name)


class Operators:
    """Has an operator for each kernel of a module. A function that cannot be one says why."""

    __make: Callable[[str], object] | None = None

    def __init__(
        self, module: Module | types.ModuleType, make: Callable[[Any, str], object]
    ) -> None:
        self.__make = lambda name: make(getattr(module, name), name)
        for name in _exports(module) if isinstance(module, Module) else list(vars(module)):
            if isinstance(getattr(module, name), core.Function):
                # Made now, since a saved program needs its operators before it is loaded.
                with contextlib.suppress(AttributeError):
                    getattr(self, name)

    def __getattr__(self, name: str) -> object:
        if name.startswith("__") or self.__make is None:
            raise AttributeError(name)
        try:
            return vars(self).setdefault(name, self.__make(name))
        except TypeError as refusal:
            raise AttributeError(str(refusal)) from None

    def __getitem__(self, name: str) -> object:
        return getattr(self, name)

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "_Operators__make"}

    def __deepcopy__(self, memo: object) -> Operators:
        return self
