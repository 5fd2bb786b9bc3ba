"""Registers kernels with XLA, through jax-tvm-ffi.

A call's attributes are one text, which says where each argument is. So a kernel's target is the
same for all its calls, and exists before the first. jax-tvm-ffi 0.1.3 keeps each number and array
among the attributes for good, and frees a long string before the call. So the text comes in pieces
of 7 bytes, which the ABI holds inline.
"""

from __future__ import annotations

import secrets
import threading

import jax_tvm_ffi

from tvm_ffi._operators.kernel import Kernel
from tvm_ffi._operators.names import Entry, Names
from tvm_ffi._reflection import schema, signature
from tvm_ffi._values.builtins import ffi

_PIECE = 7
_USUAL_BYTES = {"tensor": 3, "bool": 8, "enum": 14, "int": 32, "float": 27, "dtype": 24}

_lock = threading.Lock()


class Targets(Entry):
    def register(self, name: str) -> None:
        super().register(name)
        self._run, self._replace = ffi._Scripted(self.kernel.function)
        # jax-tvm-ffi has room for a fixed number of targets, and never frees one.
        self._registered: set[str] = set()

    def use(self, kernel: Kernel) -> None:
        super().use(kernel)
        self._replace(kernel.function)

    def prepare(self, cuda_graph: bool) -> None:
        """Register what a saved program needs, unless its text is unusually long."""
        self._target(self._usual_pieces(), cuda_graph)
        if any(item.kind not in _USUAL_BYTES for item in self.kernel.parameters):
            self._target(8 * self._usual_pieces(), cuda_graph)

    def call(self, text: str, cuda_graph: bool) -> tuple[str, dict[str, str]]:
        """Return the name of a target, and the attributes that give it the text."""
        self.is_used = True
        count = self._usual_pieces()
        while count * _PIECE < len(text):
            count *= 8
        pieces = {f"a{at}": text[at * _PIECE : (at + 1) * _PIECE] for at in range(count)}
        return self._target(count, cuda_graph), pieces

    def _usual_pieces(self) -> int:
        return sum(_USUAL_BYTES.get(item.kind, 40) for item in self.kernel.parameters) // _PIECE + 1

    def _target(self, pieces: int, cuda_graph: bool) -> str:
        name = f"{self.name.replace('::', '.')}.{pieces}{'.graph' * cuda_graph}"
        with _lock:
            if name not in self._registered:
                for platform in platforms(self.kernel):
                    jax_tvm_ffi.register_ffi_target(
                        name,
                        self._run,
                        ["args", "rets", *(f"attrs.a{at}" for at in range(pieces))],
                        platform,
                        allow_cuda_graph=cuda_graph and platform == "gpu",
                        pass_owned_tensor=self.is_named or not _takes_only_views(self.kernel),
                    )
                self._registered.add(name)
        return name


# JAX does not tell when it saves a program, so no other process knows an ambiguous kernel's name.
NAMES = Names(Targets, suffix=f"_needs_a_name_{secrets.token_hex(4)}")


def platforms(kernel: Kernel) -> list[str]:
    device = next(item.contract.device for item in kernel.parameters if item.contract)
    if device not in (None, "cpu", "cuda"):
        raise TypeError(f"{kernel.name} cannot be a JAX operator: jax-tvm-ffi has no {device}")
    if any(item.contract and item.contract.host for item in kernel.parameters):
        if device == "cuda":
            raise TypeError(f"{kernel.name} cannot be a JAX operator: XLA passes no `host` tensor")
        return ["cpu"]
    return ["cpu"] * (device != "cuda") + ["gpu"] * (device != "cpu")


def _takes_only_views(kernel: Kernel) -> bool:
    """Views cost less, but a parameter of type `Tensor`, or of no known type, may refuse them."""
    written = schema.written(signature.label(kernel.function)[1])
    views = sum(each.origin == "DLTensor*" for each in written.walk()) if written else 0
    return views == sum(item.contract is not None for item in kernel.parameters)
