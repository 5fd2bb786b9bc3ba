"""Makes a function from a kernel, its launch and its contract, and serves its variants."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from tvm_ffi import _contracts, core
from tvm_ffi._conversion.convert import convert_func
from tvm_ffi._reflection import signature as model
from tvm_ffi._reflection.schema import NONE
from tvm_ffi._values.compilers import run_while_tracing
from tvm_ffi.cuda._launch import Launch, kernel_name
from tvm_ffi.cuda._source import Source
from tvm_ffi.cuda._variants import Image, Templates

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
        variants: Image | Templates = Image(bytes(code), parts, signature)
    else:
        variants = Templates(_source(code), parts, signature, launcher)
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
