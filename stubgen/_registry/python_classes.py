"""Describes the hand-written classes that are bound to the registry's types."""

import sys
from collections.abc import Mapping
from types import FunctionType

import tvm_ffi
from tvm_ffi import core
from tvm_ffi._reflection import fields, lineage

from .._model import Hint, PythonClass
from .._names import is_dotted_name
from .packages import hand_written_file


def bound_classes() -> dict[str, type]:
    records = map(core.type_record, core.list_type_keys())
    classes = {r.key: core._bound_class(r.index) for r in records if r.parent_key is not None}
    classes["Device"] = type(tvm_ffi.device("cpu"))
    return {key: cls for key, cls in classes.items() if cls is not None}


def read_classes(classes: dict[str, type]) -> dict[str, PythonClass]:
    """Describe the classes that a stub can import by name."""
    keys = {cls: key for key, cls in classes.items()}
    return {
        key: _describe(key, cls, keys)
        for key, cls in classes.items()
        if _is_importable(cls) and not _is_the_runtimes(key, cls)
    }


def _is_importable(cls: type) -> bool:
    return (
        hand_written_file(cls.__module__) is not None
        and is_dotted_name(f"{cls.__module__}.{cls.__qualname__}")
        and vars(sys.modules[cls.__module__]).get(cls.__qualname__) is cls
    )


def _is_the_runtimes(key: str, cls: type) -> bool:
    """These load lazily and from private modules, so the emitter has their public names."""
    return cls.__module__.split(".")[0] == "tvm_ffi" and (key == "Device" or key.startswith("ffi."))


def _describe(key: str, cls: type, keys: Mapping[type, str]) -> PythonClass:
    arguments = (Hint("typing", "Any"),) * len(getattr(cls, "__parameters__", ()))
    described = PythonClass(
        Hint(cls.__module__, cls.__qualname__, arguments),
        frozenset(keys[base] for base in cls.__mro__ if base in keys),
        hand_written_file(cls.__module__) or "",
    )
    if key == "Device":
        return described
    own, record = vars(cls), core.type_record(key)
    attached = {f.name for f in record.fields if isinstance(own.get(f.name), core.FFIProperty)}
    attached |= own.keys() & {method.name for method in record.methods}
    routines = set()
    # Checkers make a dataclass's constructor from its annotations, so it gets neither.
    if not hasattr(cls, "__ffi_is_dataclass__"):
        attached |= own.keys() & {"__init__"}
        routines = {n for n in own if n[:1] != "_" and type(own[n]) in (FunctionType, property)}
    inherited = {name for base in cls.__mro__[1:] for name in _annotations(base)}
    frozen = {f.name for f in lineage.all_fields(key) if fields.is_on(f, "frozen")}
    return described._replace(
        attached=frozenset(attached - inherited),
        routines=frozenset(routines - inherited - _annotations(cls).keys()),
        frozen=frozenset(n for n in frozen if isinstance(getattr(cls, n, None), core.FFIProperty)),
        shadowed=frozenset(frozen & _redefined(cls)),
    )


def _redefined(cls: type) -> set[str]:
    """The names to which a subclass gives a plain value."""
    below: list[type] = type.__subclasses__(cls)
    names = {n for sub in below for n, value in vars(sub).items() if not hasattr(value, "__get__")}
    return names.union(*map(_redefined, below))


def _annotations(cls: type) -> Mapping[str, object]:
    """Return the class's own annotations, without evaluating any."""
    if sys.version_info >= (3, 14):
        import annotationlib

        return annotationlib.get_annotations(cls, format=annotationlib.Format.STRING)
    else:
        import inspect

        return inspect.get_annotations(cls)
