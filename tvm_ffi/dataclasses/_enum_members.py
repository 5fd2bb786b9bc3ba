"""Finds the members that the body of an enum declares, and binds or creates each."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

from .. import _ffi_api, core
from .._reflection.annotations import own_annotations
from .._reflection.lineage import type_index
from ._annotations import is_class_var
from ._init import finish
from ._waiting import complete_now


class Entry(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __repr__(self) -> str:
        named = (f"{name}={value!r}" for name, value in self.kwargs.items())
        return f"entry({', '.join([*map(repr, self.args), *named])})"


def add_members(cls: type, value_type: type | None, existed: bool) -> None:
    """Replace each declaration by its member. `existed` says that the type is not new."""
    index = type_index(cls)
    state: Any = _ffi_api._EnumState(index)
    known = state.indexes
    for name, entry in _declarations(cls, value_type).items():
        label = f"{cls.__name__}.{name}"
        key = _value(label, entry, value_type) if value_type and entry else name
        if key not in known:
            if entry is None and existed:
                type_key = core.type_record(index).key
                raise RuntimeError(
                    f"{type_key!r} has no enum at string index {name!r}. "
                    f"Write `{name} = auto()` to add the member."
                )
            if entry is None and value_type is int:
                raise TypeError(f"{label} requires an integer: write `{name} = 1`")
            free = next(number for number in itertools.count(len(cls)) if number not in known)  # type: ignore[arg-type]
            number, text = (key, name) if isinstance(key, int) else (free, key)
            if text in known:
                raise ValueError(f"duplicate enum index: {label} would be a second {text!r}")
            try:
                member = _create(cls, number, text, entry or Entry((), {}), value_type)
            except TypeError as error:
                raise TypeError(
                    f"{label}: invalid enum entry, as its fields do not fit. {error}"
                ) from None
            _ffi_api._AddEnumMember(member)
        setattr(cls, name, known[key])


def _declarations(cls: type, value_type: type | None) -> dict[str, Entry | None]:
    """Map names to entries: None for a bare `ClassVar`, which come first."""
    annotations = own_annotations(cls)
    found: dict[str, Entry | None] = {
        name: None
        for name, annotation in annotations.items()
        if is_class_var(annotation) and name not in vars(cls)
    }
    for name, value in vars(cls).items():
        if isinstance(value, Entry):
            found[name] = value
        elif value_type and not (hasattr(value, "__get__") or callable(value)):
            found[name] = Entry((), {"value": value})
    return {name: entry for name, entry in found.items() if not name.startswith("_")}


def _value(label: str, entry: Entry, value_type: type) -> int | str:
    if "value" not in entry.kwargs:
        raise TypeError(f"{label} requires a {value_type.__name__} value: give `entry` a `value`")
    value: int | str = entry.kwargs["value"]
    if not isinstance(value, value_type) or isinstance(value, bool):
        raise TypeError(f"{label} value must be {value_type.__name__}, and {value!r} is none")
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise OverflowError(f"enum integer index of {label}: {value} lies outside int64")
    return value


def _create(cls: Any, number: int, text: str, entry: Entry, value_type: type | None) -> Any:
    complete_now(cls)
    given = {name: it for name, it in entry.kwargs.items() if not (value_type and name == "value")}
    if "__ffi_init_base__" in vars(cls):
        member = cls.__new__(cls)
        member.__ffi_init__(number, text, *entry.args, **given)
        finish(member)
        return member
    if entry.args:
        raise TypeError("C++-backed enum entries require the name of each field that they set")
    given.update(_int_index=number, _str_index=text)
    if value_type:
        given["value"] = number if value_type is int else text
    pairs = itertools.chain.from_iterable(given.items())
    return _ffi_api.MakeObjectFromPackedArgs(type_index(cls), *pairs)
