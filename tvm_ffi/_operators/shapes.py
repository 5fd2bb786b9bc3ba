"""Works out a kernel's results without running it, from sizes that may be symbolic.

Only numbers are compared, so that no symbol gets a guard. The kernel checks the rest when it runs.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from tvm_ffi._operators.kernel import Kernel
from tvm_ffi._reflection.contract import Size, TensorContract


class Described(NamedTuple):
    shape: tuple[Any, ...]
    dtype: str


def infer(kernel: Kernel, args: Sequence[Any]) -> dict[int, Described]:
    """Return each result that is None in `args`, by its position. Tensors there have a `shape`."""
    call = _Call(kernel, args)
    return {
        position: call.result(item.name, item.contract)
        for position, item in enumerate(kernel.parameters)
        if item.contract and item.is_result and args[position] is None
    }


class _Call:
    """What the arguments make of the contract's variables, `...` among them, and which one did."""

    def __init__(self, kernel: Kernel, args: Sequence[Any]) -> None:
        self.kernel = kernel.name
        self.values: dict[str, Any] = {}
        self.dtypes: dict[str, tuple[str, str]] = {}
        self.sources: dict[str, str] = {}
        axes: list[tuple[str, tuple[Any, ...], TensorContract, Size, Any]] = []
        for item, value in zip(kernel.parameters, args, strict=True):
            if item.contract and value is not None:
                shape = tuple(value.shape)
                self._read_dtype(item.name, item.contract, str(value.dtype).rpartition(".")[2])
                named = self._read_leading(item.name, item.contract, shape)
                pairs = zip(item.contract.sizes, named, strict=True)
                axes += [(item.name, shape, item.contract, *pair) for pair in pairs if pair[0]]
            elif item.contract and not (item.optional or item.is_result):
                raise TypeError(f"{self.kernel}: {item.name} is None, but must be a tensor")
            elif item.kind == "int":
                self.values[item.name], self.sources[item.name] = value, "the call"
        for name in {name for *_, size, _ in axes for term in size for name in term.names}:
            if _is_negative(value := self.values.get(name)):
                fault = f"{name} is {value}, but is a size and cannot be negative"
                raise ValueError(f"{self.kernel}: {fault}")
        # A size with two unknown names waits for a later round.
        while len(waiting := [axis for axis in axes if not self._read_size(*axis)]) < len(axes):
            axes = waiting

    def result(self, name: str, contract: TensorContract) -> Described:
        fault = f"{self.kernel}: {name} cannot be allocated as {contract.text}"
        for size in contract.sizes:
            if hidden := self._unknown(size):
                raise ValueError(f"{fault}: a factor of 0 hides {hidden[0]}")
        shape = (*(self.values["..."] if contract.leading else ()), *map(self._sum, contract.sizes))
        if any(map(_is_negative, shape)):
            raise ValueError(f"{fault}: a size is negative")
        if len(contract.dtypes) == 1:
            return Described(shape, contract.dtypes[0])
        return Described(shape, self.dtypes[contract.dtype_variable or ""][0])

    def _read_dtype(self, name: str, contract: TensorContract, dtype: str) -> None:
        fault = f"{self.kernel}: {name} has dtype {dtype}, but must be"
        if variable := contract.dtype_variable:
            known, source = self.dtypes.setdefault(variable, (dtype, name))
            if known != dtype:
                raise TypeError(f"{fault} {variable}, and {source} makes {variable} = {known}")
        if contract.dtypes and dtype not in contract.dtypes:
            raise TypeError(f"{fault} {' or '.join(contract.dtypes)}")

    def _read_leading(
        self, name: str, contract: TensorContract, shape: tuple[Any, ...]
    ) -> tuple[Any, ...]:
        """Return the extents that follow `...`."""
        count = len(shape) - len(contract.sizes)
        if count < 0 or (count and not contract.leading):
            raise self._bad_shape(name, shape, contract, [])
        if contract.leading:
            known = self.values.setdefault("...", list(shape[:count]))
            self.sources.setdefault("...", name)
            if len(known) != count or any(map(_differ, known, shape)):
                raise self._bad_shape(name, shape, contract, ["..."])
        return shape[count:]

    def _read_size(
        self, name: str, shape: tuple[Any, ...], contract: TensorContract, size: Size, extent: Any
    ) -> bool:
        """Learn the one unknown name of a size, and check the size. False if it has more."""
        unknown = self._unknown(size)
        if len(unknown) > 1:
            return False
        expected, value = self._sum(size), 0
        if unknown and _is_not_zero(slope := self._sum(size, 1) - expected):
            value = (extent - expected) // slope
            expected = expected + slope * value
        else:
            unknown = []
        if _differ(expected, extent) or _is_negative(value):
            known = [each for term in size for each in term.names if each in self.values]
            raise self._bad_shape(name, shape, contract, known)
        for each in unknown:
            self.values[each], self.sources[each] = value, name
        return True

    def _unknown(self, size: Size) -> list[str]:
        return [name for term in size for name in term.names if name not in self.values]

    def _sum(self, size: Size, unknown: int = 0) -> Any:
        total: Any = 0
        for term in size:
            product = term.factor
            for name in term.names:
                product = product * self.values.get(name, unknown)
            total = total + product
        return total

    def _bad_shape(
        self, name: str, shape: tuple[Any, ...], contract: TensorContract, known: list[str]
    ) -> ValueError:
        wanted = contract.text[contract.text.index("[") : contract.text.index("]") + 1]
        reasons = "".join(
            f", and {self.sources[each]} makes {each} = {self.values[each]}" for each in known
        )
        return ValueError(
            f"{self.kernel}: {name} has shape {list(shape)}, but must be {wanted}{reasons}"
        )


def _differ(first: object, second: object) -> bool:
    return isinstance(first, int) and isinstance(second, int) and first != second


def _is_negative(value: object) -> bool:
    return isinstance(value, int) and value < 0


def _is_not_zero(value: object) -> bool:
    return not isinstance(value, int) or value != 0
