"""Which name stands for which kernel. Saved programs hold nothing else of a kernel."""

from __future__ import annotations

import copy
import dataclasses
import re
import threading
from collections.abc import Callable, Hashable
from typing import Generic, NoReturn, TypeVar

from tvm_ffi._conversion.convert import convert_func
from tvm_ffi._operators.kernel import Kernel
from tvm_ffi._reflection import signature


class Entry:
    """A kernel that a framework knows by a name."""

    is_used = False
    """Whether this process may hold a graph or a rule that has the name."""
    is_ambiguous = False
    """Whether it has a default name that other kernels of this process would get too."""
    is_named = False

    def __init__(self, name: str, kernel: Kernel) -> None:
        self.kernel = kernel
        self.register(name)

    def register(self, name: str) -> None:
        self.name = name

    def use(self, kernel: Kernel) -> None:
        """Run another kernel of the same contract, also in the graphs that exist."""
        self.kernel = kernel


_Entry = TypeVar("_Entry", bound=Entry)


class Names(Generic[_Entry]):
    def __init__(self, make: Callable[[str, Kernel], _Entry], suffix: str = "") -> None:
        """`suffix` follows the number that tells kernels of one default name apart."""
        self.named: dict[str, _Entry] = {}
        self._make, self._suffix = make, suffix
        self._rivals: dict[str, dict[Hashable, _Entry]] = {}
        self._lock = threading.RLock()

    def find(self, kernel: Kernel, name: str | None) -> _Entry:
        with self._lock:
            return self._by_default(kernel) if name is None else self._by_name(kernel, name)

    def _by_default(self, kernel: Kernel) -> _Entry:
        name = kernel.default_name
        rivals = self._rivals.setdefault(name, {})
        if kernel.identity in rivals:
            return rivals[kernel.identity]
        first = next(iter(rivals.values()), None)
        if first and first.name == name and not (first.is_used or first.is_named):
            self._withdraw(first)
        if first or name in self.named:
            name = f"{name}_{max(len(rivals), 1) + 1}{self._suffix}"
        while name in self.named:
            name += "_"
        entry = rivals[kernel.identity] = self.named[name] = self._make(name, kernel)
        for each in rivals.values():
            each.is_ambiguous = name != kernel.default_name and not each.is_named
        return entry

    def _withdraw(self, entry: _Entry) -> None:
        """Nothing says which of the kernels a saved program means, so its call must fail."""
        name = entry.name

        def refuse(*args: object) -> NoReturn:
            raise RuntimeError(
                f"Several kernels have the default name {name}. Say which one this program "
                f"means, with op(kernel, name={name!r})"
            )

        refusing = convert_func(refuse)
        vars(refusing)["_declared"] = signature.of_function(entry.kernel.function)
        self.named[name] = copy.copy(entry)
        entry.register(f"{name}_1{self._suffix}")
        self.named[entry.name] = entry
        self.named[name].use(dataclasses.replace(entry.kernel, function=refusing))

    def _by_name(self, kernel: Kernel, name: str) -> _Entry:
        if not re.fullmatch(r"[A-Za-z_]\w*::[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError(f"An operator's name looks like 'mylib::rmsnorm', but got {name!r}")
        if name not in self.named:
            self.named[name] = self._make(name, kernel)
        elif self.named[name].kernel.digest == kernel.digest:
            if self.named[name].kernel.identity != kernel.identity:
                self.named[name].use(kernel)
        else:
            raise ValueError(
                f"{name} exists with other parameters or another contract, and an operator cannot "
                "be forgotten. Choose another name, or give none"
            )
        entry = self.named[name]
        entry.is_named, entry.is_ambiguous = True, False
        return entry
