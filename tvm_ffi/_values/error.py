"""The methods of `Error` that are written in Python."""

from __future__ import annotations

from tvm_ffi import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ErrorMembers:
    def __reduce__(self: Any) -> tuple[Any, ...]:
        return type(self), (self.kind, self.message, self.backtrace)


def _convert_to_ffi_error(error: BaseException) -> core.Error:
    converted: core.Error = core._round_trip(error)
    return converted
