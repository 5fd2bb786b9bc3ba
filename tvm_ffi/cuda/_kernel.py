"""Makes a function from a kernel, its launch and its contract, and serves its variants."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from tvm_ffi import _contracts, core
from tvm_ffi._conversion.convert import convert_func
from tvm_ffi._reflection import signature as model
from tvm_ffi._reflection.schema import NONE
from tvm_ffi._values.compilers import run_while_tracing
from tvm_ffi._values.dtype import dtype
from tvm_ffi._values.framework_dtypes import from_framework
from tvm_ffi.cuda import _cache, _fitting, _types
from tvm_ffi.cuda._launch import Kind, Launch, kernel_name
from tvm_ffi.cuda._source import Source

if TYPE_CHECKING:

    class Kernel(core.Function):
        """A function from `kernel`. Only type checkers tell it from any other."""

        def compile(self, arch: str, /, **values: object) -> bytes:
            """Compile a variant with no GPU, put it in the cache, and return its image.

            The keywords give the dtype variables and the names in the template arguments.
            """

else:
    Kernel = core.Function


@run_while_tracing
def kernel(
    code: str | os.PathLike[str] | Source | bytes,
    launch: str,
    /,
    *conditions: str,
    **parameters: object,
) -> Kernel:
    """Return a function that checks its tensors, allocates its results and launches a kernel.

    Args:
        code: CUDA text, the path of a file with such text, or a `Source`. Or the bytes of a CUBIN,
            PTX or fat binary.
        launch: Such as `"scale<T><<<cdiv(n, 256), 256>>>(x, out, n, by)"`.
        conditions: As for `with_contract`.
        parameters: As for `with_contract`.
    """
    name = kernel_name(launch)
    signature = _on_gpu(name, conditions, parameters)
    parts = Launch(launch, signature)
    sections = parts.templates, parts.geometry, parts.arguments
    launcher = core._Launcher(
        model.native_contract(name, signature),
        parts.text,
        *([(int(part.kind), *part[1:4]) for part in section] for section in sections),
    )
    if isinstance(code, (bytes, bytearray, memoryview)):
        variants: _Image | _Templates = _Image(bytes(code), parts, signature)
    else:
        variants = _Templates(_source(code), parts, signature, launcher)
    function = launcher.function(convert_func(variants.resolve))
    _contracts.label(
        function, name, signature, f"Launches ``{' '.join(launch.split())}``.", "DLTensor*"
    )
    vars(function)["compile"] = variants.compile
    return cast(Kernel, function)


def _on_gpu(name: str, conditions: Sequence[str], parameters: dict[str, object]) -> model.Signature:
    """Read the contract, which means `@cuda` whether or not it says so."""
    if "return" in parameters:
        raise TypeError(f"{name}: a kernel returns only its `out` tensors")
    unknown = model.Signature(result=NONE, rest=NONE)
    signature = _contracts.declare(name, unknown, conditions, dict(parameters))
    tensors = {
        p.name: p.contract for p in signature.parameters if p.contract and not p.contract.host
    }
    for key, tensor in tensors.items():
        if tensor.device is None:
            return _contracts.declare(
                name, unknown, conditions, parameters | {key: f"{tensor.text} @cuda"}
            )
        if tensor.device not in ("cuda", "cuda_managed"):
            raise ValueError(f"{name}: a CUDA kernel cannot have its tensors on {tensor.device}")
    return signature


def _source(code: object) -> Source:
    if isinstance(code, os.PathLike):
        path = Path(code)
        return Source(path.read_text("utf-8"), name=path.name, include_folders=[path.parent])
    if not isinstance(code, (str, Source)):
        raise TypeError(
            f"A kernel needs text, a path, a Source or bytes, not {type(code).__name__}"
        )
    return Source(code) if isinstance(code, str) else code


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


class _Image:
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


class _Templates:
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
