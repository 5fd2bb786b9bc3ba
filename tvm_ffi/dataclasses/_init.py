"""The constructors of dataclasses. The native one is used wherever nothing must run around it."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from .. import _ffi_api, core
from .._classes import members
from .._reflection.lineage import type_index

Init = Callable[..., None]


def install_init(cls: Any, wanted: bool, adapt: Callable[[Init], Init] | None = None) -> None:
    """Give `cls` the reflected constructor, unless it has its own or is to have none."""
    native: Any = members.make_init(core.type_record(type_index(cls)))
    if native is not None and adapt is not None:
        native = adapt(native)
    if native is not None:
        cls.__ffi_init__ = native
    if "__init__" in vars(cls):
        return
    if native is None or not wanted:
        # An enum's inherited `__init__` refuses already, and has the signature of a look-up.
        if cls.__init__.__qualname__ != "Enum.__init__":
            cls.__init__ = _refuse
    elif hasattr(cls, "__post_init__") or getattr(cls, "__ffi_init_properties__", None):

        @signed_as(native, cls)
        def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
            native(self, *args, **kwargs)
            # Called through `super()`, the rest of the object is not there yet.
            if core._type_index_of(self) == index:
                finish(self)

        index = type_index(cls)
        cls.__init__ = __init__
    else:
        cls.__init__ = native


def finish(obj: Any) -> None:
    """Compute the `init_property` fields of a new object, then run its `__post_init__`."""
    computed: Mapping[str, Callable[[Any], Any]] = getattr(obj, "__ffi_init_properties__", {})
    for name, compute in computed.items():
        stored_field(type(obj), name).set(obj, compute(obj))
    if hasattr(obj, "__post_init__"):
        obj.__post_init__()


def stored_field(cls: type, name: str) -> core.FFIProperty:
    """Return the field of that name, which a subclass may hide behind a member of its own."""
    found = (vars(base).get(name) for base in cls.__mro__)
    return next(member for member in found if isinstance(member, core.FFIProperty))


def signed_as(native: Init, cls: type) -> Callable[[Init], Init]:
    """Make a wrapper show the parameters of the constructor that it calls."""

    def decorate(wrapper: Init) -> Init:
        wrapper.__qualname__ = f"{cls.__qualname__}.__init__"
        with contextlib.suppress(ValueError):
            wrapper.__signature__ = inspect.signature(native)  # type: ignore[attr-defined]
        return wrapper

    return decorate


def starting_blank(written: Init) -> Init:
    """Let a hand-written `__init__` of a `py_class` assign fields from its first line."""

    @functools.wraps(written)
    def __init__(self: core.Object, /, *args: Any, **kwargs: Any) -> None:
        if not self.__chandle__():
            blank = core.type_attr(type_index(type(self)), "__ffi_new__")
            self.__init_handle_by_constructor__(blank)
        written(self, *args, **kwargs)

    return __init__


def init_base(self: core.Object, base_index: int, /, *args: Any, **kwargs: Any) -> None:
    """Do the work of `super().__init__(...)`: store the base's fields in the existing object."""
    _ffi_api._InitInheritedFields(self, base_index, args, kwargs)


def _refuse(self: object, /, *args: Any, **kwargs: Any) -> None:
    if hasattr(self, "__ffi_init_base__") and self.__chandle__():  # type: ignore[attr-defined]
        return
    raise TypeError(
        f"`{type(self).__name__}` cannot be constructed directly. "
        "Give it an __init__, or use a function that makes one."
    )
