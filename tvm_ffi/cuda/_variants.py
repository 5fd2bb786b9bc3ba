"""Serves the launcher the variants of a kernel: compiled, checked and loaded on a device."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, cast

from tvm_ffi import core
from tvm_ffi._reflection import signature as model
from tvm_ffi._values.dtype import dtype
from tvm_ffi._values.framework_dtypes import from_framework
from tvm_ffi.cuda import _cache, _fitting, _types
from tvm_ffi.cuda._launch import Kind, Launch
from tvm_ffi.cuda._source import Source


def _dtype_name(packed: int) -> str | None:
    parts = packed & 255, packed >> 8 & 255, packed >> 16
    return str(dtype.from_dlpack_data_type(parts)) if packed else None


def _answer(address: int, slots: Sequence[_types.Slot]) -> list[int]:
    """What launcher.cc wants to know of a variant."""
    numbers = [address]
    for slot in slots:
        scalar = dtype("uint64" if slot.is_pointer else slot.dtype)
        numbers += [scalar.type_code, scalar.bits, slot.alignment]
    return numbers


class Image:
    """A kernel that is compiled already."""

    def __init__(self, image: bytes, launch: Launch, signature: model.Signature) -> None:
        self._image, self._whole, self._launch = image, core._whole_cuda_image(image), launch
        self._slots = _fitting.slots_of_image(launch, signature)
        self._loaded: dict[int, int] = {}

    def resolve(self, key: Sequence[int]) -> list[int]:
        device = key[0]
        if device not in self._loaded:
            self._loaded[device] = core._load_cuda_kernel(device, self._whole, self._launch.name)
        sizes = core._cuda_parameter_sizes(self._loaded[device])
        _fitting.require_sizes(self._launch, self._slots, sizes)
        return _answer(self._loaded[device], self._slots)

    def compile(self, arch: str, /, **values: object) -> bytes:
        return self._image


class Templates:
    """A kernel that is compiled for each set of template arguments and each architecture."""

    def __init__(
        self, source: Source, launch: Launch, signature: model.Signature, launcher: core._Launcher
    ) -> None:
        self._unit, self._is_specific = _cache.Unit.of(source), source.arch_specific
        self._launch, self._signature, self._launcher = launch, signature, launcher
        self._loaded: dict[tuple[int, tuple[int | str, ...]], tuple[int, list[_types.Slot]]] = {}

    def resolve(self, key: Sequence[int]) -> list[int]:
        """The key has the device, the template arguments that vary, and each tensor's dtype."""
        numbers = iter(key)
        device = next(numbers)
        arguments = tuple(
            next(numbers)
            if part.kind is Kind.FORMULA
            else str(part.detail or _dtype_name(next(numbers)))
            for part in self._launch.templates
        )
        if (device, arguments) not in self._loaded:
            image, symbol, slots = self._compiled(
                arguments, f"sm_{core._cuda_architecture(device)}"
            )
            address = core._load_cuda_kernel(device, core._whole_cuda_image(image), symbol)
            self._loaded[device, arguments] = address, slots
        address, slots = self._loaded[device, arguments]
        _fitting.require_types(
            self._launch, self._signature, slots, list(map(_dtype_name, numbers))
        )
        return _answer(address, slots)

    def compile(self, arch: str, /, **values: Any) -> bytes:
        """Compile a variant with no GPU, put it in the cache, and return its image."""
        launch, items = self._launch, self._signature.parameters
        if not re.fullmatch(r"(sm|compute)_\d+[af]?", arch):
            raise ValueError(f"An architecture looks like sm_90, but got {arch!r}")
        tensors = [item.contract for item in items if item.contract]
        words = re.findall(r"[\w.]+", " ".join(map(launch.show, launch.templates)))
        if unknown := values.keys() - {*words, *(each.dtype_variable for each in tensors)}:
            raise TypeError(f"{launch.name}.compile: no template argument names {min(unknown)}")
        values = {
            p.name: p.default for p in items if not isinstance(p.default, model.Default)
        } | values
        dtypes = {
            each.dtype_variable: self._dtype(each, values)
            for each in tensors
            if each.dtype_variable
        }
        integers = iter(
            self._launcher.templates({k: getattr(v, "value", v) for k, v in values.items()})
        )
        arguments: list[int | str] = []
        for part in launch.templates:
            if part.kind is Kind.DTYPE and not dtypes[launch.show(part)]:
                raise TypeError(f"{launch.name}.compile: give {launch.show(part)} as a keyword")
            is_integer = part.kind is Kind.FORMULA
            arguments.append(
                next(integers) if is_integer else str(part.detail or dtypes[launch.show(part)])
            )
        image, _, slots = self._compiled(arguments, arch)
        passed = [
            items[cast(int, p.detail)].contract for p in launch.arguments if p.kind is Kind.TENSOR
        ]
        _fitting.require_types(
            launch, self._signature, slots, [self._dtype(each, values) for each in passed]
        )
        return image

    def _dtype(self, tensor: Any, values: dict[str, Any]) -> str | None:
        """That of a tensor, if the keywords of `compile` or its contract fix it."""
        given = values.get(tensor.dtype_variable)
        if given is None:
            return str(tensor.dtypes[0]) if len(tensor.dtypes) == 1 else None
        name = str(from_framework(getattr(given, "__name__", given)))
        if tensor.dtypes and name not in tensor.dtypes:
            wanted = " or ".join(tensor.dtypes)
            raise TypeError(
                f"{self._launch.name}: {tensor.dtype_variable} is {name}, but must be {wanted}"
            )
        return name

    def _compiled(self, arguments: Sequence[int | str], arch: str) -> _cache.Compiled:
        if self._is_specific and arch[-1].isdigit() and int(arch.partition("_")[2]) >= 90:
            arch += "a"
        for each in arguments:
            if isinstance(each, str) and each not in _types.CPP_NAMES:
                raise TypeError(f"{self._launch.name}: CUDA has no type for the dtype {each}")
        spelled = ", ".join(_types.CPP_NAMES.get(str(each), str(each)) for each in arguments)
        headers = [_types.HEADERS[each] for each in map(str, arguments) if each in _types.HEADERS]
        instance = f"{self._launch.name}<{spelled}>" if arguments else self._launch.name
        return _cache.compiled(self._unit, instance, headers, arch)
