"""What `core` asks once a call or an assignment has raised `TypeError`.

Reading a schema needs modules that are slow to import, so that waits until a value calls for it.
"""

from __future__ import annotations

from tvm_ffi import core


def after_call(
    function: core.Function, args: tuple[object, ...], error: TypeError
) -> tuple[object, ...] | None:
    """Return the arguments for another try, or None to let the error stand."""
    if any(map(core._ambiguous_origin, args)):
        from tvm_ffi._conversion import everyday

        if (converted := everyday.arguments(function, args)) is not None:
            return converted
    from tvm_ffi._conversion import mismatch

    mismatch.reword(error, function, args)
    return None


def after_write(owner: int, offset: int, value: object) -> tuple[object] | None:
    """Do the same for the value of a field."""
    if not core._ambiguous_origin(value):
        return None
    from tvm_ffi._conversion import everyday

    return everyday.field_value(owner, offset, value)
