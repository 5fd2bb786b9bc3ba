"""Says which exception class each kind of native error becomes."""

from __future__ import annotations

from tvm_ffi import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import TracebackType
    from typing import Any, TypeVar, overload

    _Class = TypeVar("_Class", bound=type[BaseException])

if TYPE_CHECKING:

    @overload
    def register_error(name_or_cls: _Class, cls: None = None) -> _Class: ...
    @overload
    def register_error(name_or_cls: str | None, cls: _Class) -> _Class: ...
    @overload
    def register_error(
        name_or_cls: str | None = None, cls: None = None
    ) -> Callable[[_Class], _Class]: ...


def register_error(
    name_or_cls: str | type[BaseException] | None = None, cls: type[BaseException] | None = None
) -> Any:
    """Raise native errors of one kind as `cls(message)`. The kind defaults to the class's name.

    Works as a call, as a decorator with a kind, and as a bare decorator.
    """

    def register(error_class: _Class) -> _Class:
        if not (isinstance(error_class, type) and issubclass(error_class, BaseException)):
            raise TypeError(f"Expected an exception class, not {error_class!r}")
        kind = name_or_cls if isinstance(name_or_cls, str) else error_class.__name__
        core.ERROR_NAME_TO_TYPE[kind] = error_class
        core.ERROR_TYPE_TO_NAME[error_class] = kind
        return error_class

    if name_or_cls is not None and not isinstance(name_or_cls, str):
        return register(name_or_cls)
    return register if cls is None else register(cls)


class TracebackManager:
    """Adds native frames to Python tracebacks."""

    def append_traceback(
        self, tb: TracebackType | None, filename: str, lineno: int, func: str
    ) -> TracebackType:
        """Return a traceback that has one more frame, outside those of `tb`."""
        line = f'  File "{filename}", line {lineno}, in {func}'.replace("\n", " ")
        outer = core.Error("RuntimeError", "", line).py_error().__traceback__
        assert outer is not None
        outer.tb_next = tb
        return outer


for _class in (
    AssertionError,
    AttributeError,
    BufferError,
    IndexError,
    KeyError,
    MemoryError,
    NotImplementedError,
    OverflowError,
    RecursionError,
    RuntimeError,
    TypeError,
    ValueError,
):
    register_error(_class)
