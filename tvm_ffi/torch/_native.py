"""Gives an overload native kernels, through torch's stable C ABI, where this torch allows it."""

from __future__ import annotations

import contextlib
import functools
import threading
from typing import Any

import torch

from tvm_ffi import core
from tvm_ffi._contracts import with_contract
from tvm_ffi.torch import _handles, _private

_LIBRARY = torch.library.Library("tvm_ffi", "FRAGMENT")
_LETTERS = {"tensor": "t", "object": "o", "int": "i", "enum": "i", "float": "f", "bool": "b"}
_LETTERS |= {"str": "s", "dtype": "d"}


def register(form: Any) -> int | None:
    """Return the number of the kernels, or None if the form needs those that are in Python."""
    kernel, overload = form.kernel, form.overload
    kinds = {item.kind.removesuffix("[]") for item in kernel.parameters}
    is_plain = kernel.has_leader and not (form.is_wide or kernel.fields or kinds - _LETTERS.keys())
    if not (is_plain and _is_usable()):
        return None

    def slot(at: int) -> tuple[str, int]:
        kind, absent = kernel.parameters[at].kind, kernel.parameters[at].may_be_absent
        return "?" * absent + "[" * kind.endswith("[]") + _LETTERS[kind.removesuffix("[]")], at

    extras = [("t", -1)] * kernel.is_stateful
    slots = [*map(slot, kernel.inputs), *extras, *map(slot, form.keywords.values())]
    namespace, name = overload.name().split("::")
    number = core._register_boxed_kernels(
        namespace,
        name,
        kernel.function,
        len(kernel.parameters),
        slots,
        tuple(form.keywords),
        form.differentiate,
        form.run,
        _handles.OBJECTS,
    )
    if number < 0:
        return None
    if "int" in kinds:
        _private.differentiate_symbols(overload, form.differentiate)
    return number


@functools.cache
def _is_usable() -> bool:
    if torch.__version__ < "2.11":
        return False
    # The caller may be tracing, or in a mode. Those belong to its thread.
    verdict: list[bool] = []
    trial = threading.Thread(target=lambda: verdict.append(_passes_trial()))
    with contextlib.suppress(RuntimeError):  # Python starts no thread while it ends.
        trial.start()
        trial.join()
    return any(verdict)


def _passes_trial() -> bool:
    """Whether each kind of argument, and an exception, gets through an operator unchanged."""
    if not core._start_boxed_kernels(torch.ones(1, device="cpu")):
        return False

    class Arrived(Exception):
        pass

    def differentiate(*args: Any) -> None:
        raise Arrived(*args)

    types = {
        "Tensor": "t",
        "SymInt[]": "[i",
        "float?": "?f",
        "bool": "b",
        "str": "s",
        "ScalarType": "d",
    }
    _LIBRARY.define(f"_trial({', '.join(f'{name} a{at}' for at, name in enumerate(types))}) -> ()")
    slots = [(letters, -1 if at else 0) for at, letters in enumerate(types.values())]
    function = with_contract(print, x="T[_]")
    core._register_boxed_kernels(
        "tvm_ffi", "_trial", function, 1, slots, (), differentiate, print, {}
    )
    with contextlib.suppress(RuntimeError, SystemError):
        given = (
            torch.ones(1, device="cpu", requires_grad=True),
            [-1],
            0.5,
            True,
            "é",
            torch.bfloat16,
        )
        try:
            torch.ops.tvm_ffi._trial(*given)
        except Arrived as arrived:
            return arrived.args[0] is given[0] and arrived.args[1:] == given[1:]
    return False
