"""The methods of `Error`."""

from __future__ import annotations

from tvm_ffi import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ErrorMembers:
    def __init__(self: Any, kind: str, message: str, backtrace: str) -> None:
        self.__move_handle_from__(core._new_error(kind, message, backtrace))

    @property
    def kind(self: Any) -> str:
        """The name of an exception class."""
        return core._error_texts(self)[0]

    @property
    def message(self: Any) -> str:
        """What went wrong."""
        return core._error_texts(self)[1]

    @property
    def backtrace(self: Any) -> str:
        """One line per frame, innermost first."""
        return core._error_texts(self)[2]

    @property
    def extra_context(self: Any) -> Any:
        """An object that native code attached, or None."""
        return core._error_context(self)

    def update_backtrace(self: Any, backtrace: str) -> None:
        """Replace the backtrace."""
        core._replace_backtrace(self, backtrace)

    def py_error(self: Any) -> BaseException:
        """The exception that a call would raise for this error."""
        return core._exception_for(self)

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return type(self), core._error_texts(self)


def _convert_to_ffi_error(error: BaseException) -> core.Error:
    converted: core.Error = core._round_trip(error)
    return converted
