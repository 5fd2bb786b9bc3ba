"""Checks a call and works out its results without running it, from sizes that may be symbolic.

The native checker judges every fact that is a number, so no symbol gets a guard for a check. The
kernel checks the rest when it runs.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from tvm_ffi import core
from tvm_ffi._operators.kernel import Kernel
from tvm_ffi._operators.symbols import Symbols
from tvm_ffi._reflection import signature as model
from tvm_ffi._reflection.contract import Run, names
from tvm_ffi._values.framework_dtypes import from_framework

# Each storage gets addresses of its own, from a multiple of every alignment.
_ROOM = 2**50


class Described(NamedTuple):
    """A tensor without its data."""

    shape: Sequence[Any]
    dtype: Any
    strides: Sequence[Any] = ()
    """Empty if it is contiguous."""
    device: tuple[int, int] = (0, 0)
    """As DLPack has it. The default fits every `@`."""
    storage: Hashable = None
    """Equal for the tensors that share memory. None if that is not known."""
    offset: Any = 0
    """Within the storage, in bytes."""


class Framework(NamedTuple):
    describe: Callable[[Any], Described | None]
    """None for anything but a tensor."""
    is_symbol: Callable[[Any], bool]
    extremes: Mapping[str, Callable[[Any, Any], Any]]
    """Its `min` and `max` for symbols."""


def infer(kernel: Kernel, args: Sequence[Any], framework: Framework) -> dict[int, Described]:
    """Check the arguments, and return each `out` and `scratch` that is None, by its position.

    An object may be a dict of its fields. One that is missing there counts as a symbol.
    """
    signature = model.of_function(kernel.function)
    known = vars(kernel.function)
    if "_rehearsed" not in known:
        known["_rehearsed"] = model.native_contract(kernel.name, signature)
    call = _Call(signature, known["_rehearsed"], args, framework)
    with contextlib.suppress(LookupError, ArithmeticError):
        return call.results()
    # The results rest on a choice that the symbols leave open, or the call is wrong.
    call.symbol = int
    return call.results()


def needed_fields(kernel: Kernel) -> list[tuple[str, str]]:
    """Return each parameter and field without which a tensor cannot be allocated."""
    tensors = [p.contract for p in model.of_function(kernel.function).parameters if p.contract]
    plain = [t for t in tensors if not (t.optional or t.is_inferred or t.is_list)]
    shown = {axis for t in plain if len(t.shapes) == 1 for axis in t.shapes[0]}
    shown |= {axis.name for axis in shown if isinstance(axis, Run)}
    shown |= {t.dtype_variable for t in plain}

    def named(inferred: bool) -> set[str]:
        each = [t for t in tensors if t.is_inferred == inferred]
        parts = [axis for t in each for shape in t.shapes for axis in shape]
        parts += [group.condition for t in each for group in t.groups]
        parts += [t.dtype_variable for t in each]
        return {name for part in parts for name in names(part) if name not in shown}

    needed = named(True)
    # A size that stands alone nowhere may follow from the field of any other formula.
    if needed - {p.name for p in model.of_function(kernel.function).parameters} - _fields(needed):
        needed |= named(False)
    return sorted(
        (name.partition(".")[0].strip(), name.partition(".")[2].strip()) for name in _fields(needed)
    )


def _fields(found: set[str]) -> set[str]:
    return {name for name in found if "." in name and name != "..."}


class _Call:
    def __init__(
        self,
        signature: model.Signature,
        rules: core._Contract,
        args: Sequence[Any],
        framework: Framework,
    ) -> None:
        self._parameters, self._rules, self._framework = signature.parameters, rules, framework
        self._storages: dict[Hashable, int] = {}
        self._args = {
            item.name: self._described(value) if item.contract else value
            for item, value in zip(self._parameters, args, strict=True)
        }
        self.symbol: Callable[[Any], Any] = lambda _: ...
        """What the native checker gets for one."""

    def results(self) -> dict[int, Described]:
        args = [self._native(value) for value in self._args.values()]
        has_symbols, values, made = self._rules.rehearse(args, {})
        if not has_symbols:
            return {at: Described(tuple(shape), dtype) for at, (shape, dtype) in made.items()}
        missing = {
            at: item.contract
            for at, item in enumerate(self._parameters)
            if item.contract and item.contract.is_allocated and args[at] is None
        }
        if not missing:
            return {}
        symbols = self._symbols(values)
        try:
            chosen = {at: symbols.allocation(contract) for at, contract in missing.items()}
        except LookupError as error:
            if self.symbol is not int:
                raise
            raise TypeError(
                f"{error} cannot be allocated without the fields that it names"
            ) from None
        made = self._rules.rehearse(args, {at: index for at, (index, _) in chosen.items()})[2]
        return {
            at: Described(
                tuple(b if a is ... else a for a, b in zip(shape, chosen[at][1], strict=True)),
                dtype,
            )
            for at, (shape, dtype) in made.items()
        }

    def _symbols(self, known: dict[str, Any]) -> Symbols:
        values: dict[str, Any] = {}
        tensors = []
        for item, value in zip(self._parameters, self._args.values(), strict=True):
            if item.contract:
                items = value if isinstance(value, list) else [value]
                tensors += [(item.contract, each.shape) for each in items if each is not None]
            elif isinstance(value, dict):
                values |= {f"{item.name}.{field}": each for field, each in value.items()}
            else:
                values[item.name] = value
        values = {name: each for name, each in values.items() if self._framework.is_symbol(each)}
        symbols = Symbols(values | known, self._args, self._framework.extremes)
        symbols.learn(tensors)
        return symbols

    def _described(self, value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return [self._described(each) for each in value]
        return self._framework.describe(value) or value

    def _native(self, value: Any) -> Any:
        if isinstance(value, Described):
            shape, strides, offset = map(self._native, (value.shape, value.strides, value.offset))
            address = 0
            if value.storage is not None and offset is not ...:
                index = self._storages.setdefault(value.storage, len(self._storages))
                address = (index % 2**13 + 1) * _ROOM + offset
            return (shape, strides, str(from_framework(value.dtype)), *value.device, address)
        if isinstance(value, (list, tuple)):
            return [self._native(each) for each in value]
        if isinstance(value, dict):
            return {field: self._native(each) for field, each in value.items()}
        return self.symbol(value) if self._framework.is_symbol(value) else value
