"""Checks the arguments of a launch against the parameters of its kernel."""

from __future__ import annotations

from collections.abc import Sequence

from tvm_ffi._reflection.signature import Signature
from tvm_ffi._values.dtype import dtype
from tvm_ffi.cuda._launch import POINTER, Kind, Launch, Part
from tvm_ffi.cuda._types import SCALARS, Slot


def require_types(
    launch: Launch, signature: Signature, slots: Sequence[Slot], dtypes: Sequence[str | None]
) -> None:
    """`dtypes` has that of each tensor among the arguments, or None where it is unknown."""
    _require_count(launch, len(slots))
    remaining = iter(dtypes)
    for number, (part, slot) in enumerate(zip(launch.arguments, slots, strict=True), 1):
        if part.kind is Kind.TENSOR:
            fault = _tensor_fault(part, signature, slot, next(remaining))
        elif part.kind is Kind.NULL:
            fault = None if slot.is_pointer else "is a pointer"
        else:
            fault = _number_fault(part, signature, slot)
        if fault:
            raise TypeError(
                f"{launch.name}: `{launch.show(part)}` {fault}, "
                f"but parameter {number} of the kernel is {slot}"
            )


def slots_of_image(launch: Launch, signature: Signature) -> list[Slot]:
    """An image does not say its types, so the launch must."""
    if launch.templates:
        why = "a compiled image has no templates. Give the symbol of its kernel"
        raise launch.error(launch.templates[0].begin, why)
    slots = []
    for part in launch.arguments:
        if part.kind in (Kind.TENSOR, Kind.NULL):
            slots.append(Slot("void", is_pointer=True, writes=True))
            continue
        if part.cast is None:
            why = f"an image does not say its types. Give one, as in `(int){launch.show(part)}`"
            raise launch.error(part.begin, why)
        slots.append(Slot(part.cast))
        if fault := _number_fault(part, signature, slots[-1]):
            raise launch.error(part.begin, f"this {fault}, and cannot be passed as {slots[-1]}")
    return slots


def require_sizes(launch: Launch, slots: Sequence[Slot], sizes: Sequence[int]) -> None:
    _require_count(launch, len(sizes))
    for number, (part, slot, size) in enumerate(
        zip(launch.arguments, slots, sizes, strict=True), 1
    ):
        if (own := 8 if slot.is_pointer else dtype(slot.dtype).itemsize) != size:
            raise TypeError(
                f"{launch.name}: `{launch.show(part)}` has {own} bytes, "
                f"but parameter {number} of the kernel has {size}"
            )


def _require_count(launch: Launch, count: int) -> None:
    if count != len(launch.arguments):
        raise TypeError(
            f"{launch.name}: the kernel has {count} parameters, "
            f"but the launch gives {len(launch.arguments)} arguments"
        )


def _tensor_fault(part: Part, signature: Signature, slot: Slot, given: str | None) -> str | None:
    contract = signature.parameters[int(part.detail or 0)].contract
    if not slot.is_pointer:
        return "is a tensor"
    if slot.writes and contract and contract.mode == "read":
        return "is only read, as its contract says neither `mut` nor `out`"
    if part.cast != POINTER and given and slot.dtype not in (given, "void"):
        return f"has dtype {given} and no cast"
    return None


def _number_fault(part: Part, signature: Signature, slot: Slot) -> str | None:
    is_real = part.kind is Kind.REAL or (
        part.kind is Kind.NUMBER
        and any(
            s.origin == "float" for s in signature.parameters[int(part.detail or 0)].schema.walk()
        )
    )
    if slot.is_pointer or slot.dtype not in SCALARS:
        return "is a number"
    if part.cast not in (None, slot.dtype):
        return f"is cast to {Slot(str(part.cast))}"
    return "is a real number" if is_real and not dtype(slot.dtype).is_float else None
