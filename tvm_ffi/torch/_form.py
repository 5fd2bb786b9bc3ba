"""Registers one way to call a kernel with torch's dispatcher."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from tvm_ffi._operators.kernel import Kernel
from tvm_ffi.torch import _autograd, _private, _results, _schema, _source

_COMPILABLE = torch.Tag.pt2_compliant_tag


class Form:
    """An operator that takes its results as arguments, or one that allocates them.

    It has three overloads. `public` runs Python for autograd on each call. Under `torch.compile`
    the graph holds `traced`, which does that once, while it is traced, and leaves `bare` behind.
    """

    def __init__(
        self, name: str, kernel: Kernel, gradient: _autograd.Gradient, allocating: Form | None
    ) -> None:
        """The form that takes its results is given the other, in which gradients are recorded."""
        self._gradient, self._allocating = gradient, allocating
        every = list(enumerate(kernel.parameters))
        self._results = [at for at, item in every if item.is_result]
        self._positions = [at for at, item in every if allocating or not item.is_result]
        self._parameters = [kernel.parameters[at] for at in self._positions]
        self._written = [at for at, item in enumerate(self._parameters) if item.is_written]
        self._kernel = kernel
        self.run = _source.backend(kernel, takes_results=allocating is not None)

        namespace, name = name.split("::")
        self._library = torch.library.Library(namespace, "FRAGMENT")
        suffix = "_into" if allocating else ""
        self.public = self._define(
            f"{name}.into" if allocating else name,
            CompositeExplicitAutograd=self._run_and_raise_versions,
            Autograd=functools.partial(self._differentiate, False),
        )
        self._bare = self._define(
            f"_{name}.bare{suffix}",
            CompositeExplicitAutograd=self.run,
            Autograd=torch.library.fallthrough_kernel,
        )
        # The flag keeps graphs with and without a backward apart in torch's caches.
        self.traced = self._define(
            f"_{name}.traced{suffix}",
            "bool _has_backward",
            CompositeImplicitAutograd=lambda _, *args: self._differentiate(True, *args),
        )
        if not allocating:
            self.empty = self._define(f"_{name}.empty", CompositeImplicitAutograd=self._fake)
        for overload in (self.public, self._bare):
            torch.library.register_fake(overload, self._fake, lib=self._library)

    def _define(self, name: str, *first: str, **kernels: Callable[..., Any]) -> Any:
        arguments = ", ".join([*first, *_schema.arguments(self._parameters)])
        returns = ", ".join([] if self._allocating else ["Tensor"] * len(self._results))
        self._library.define(f"{name}({arguments}) -> ({returns})", tags=[_COMPILABLE])
        for key, function in kernels.items():
            self._library.impl(name, function, key)
        name, _, overload = name.partition(".")
        return getattr(getattr(getattr(torch.ops, self._library.ns), name), overload or "default")

    def _all(self, args: Sequence[Any]) -> list[Any]:
        """Add the results that this form lacks, and the defaults, which the dispatcher drops."""
        full = [item.default for item in self._kernel.parameters]
        for position, value in zip(self._positions, args, strict=False):
            full[position] = value
        return full

    def _run_and_raise_versions(self, *args: Any) -> Any:
        result = self.run(*args)
        self._raise_versions(args)
        return result

    def _raise_versions(self, args: Sequence[Any]) -> None:
        written = (args[at] for at in self._written if at < len(args))
        _private.raise_versions([each for each in written if each is not None])

    def _fake(self, *args: Any) -> Any:
        full = _results.completed(self._kernel, self._all(args))
        return None if self._allocating else returned([full[at] for at in self._results])

    def _below(self, bare: bool, *args: Any) -> Any:
        with _private.below_autograd():
            result = (self._bare if bare else self.public)(*args)
        self._raise_versions(args)
        return result

    def _differentiate(self, bare: bool, *args: Any) -> Any:
        if not _autograd.is_needed(args):
            return self._below(bare, *args)
        full = self._all(args)
        if self._allocating:
            _results.completed(self._kernel, full)  # `copy_` would broadcast and convert.
        inputs = [value for at, value in enumerate(full) if at not in self._results]
        run: Callable[..., Any] = functools.partial((self._allocating or self)._below, bare)
        results = self._gradient.record(run, inputs)
        if not self._allocating:
            return returned(results)
        for position, result in zip(self._results, results, strict=True):
            full[position].copy_(result)
        return None


def returned(results: Sequence[Any]) -> Any:
    """Return them as a kernel does: None, the only one, or a tuple."""
    return tuple(results) if len(results) > 1 else results[0] if results else None
