"""A field's record, with its flags decoded."""

from __future__ import annotations

from tvm_ffi import core
from tvm_ffi.core import FieldFlag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Each option, with its flag and the value that the option has when the flag is set.
_SWITCHES = {
    "frozen": (FieldFlag.WRITABLE, False),
    "init": (FieldFlag.INIT_OFF, False),
    "kw_only": (FieldFlag.KW_ONLY, True),
    "repr": (FieldFlag.REPR_OFF, False),
    "compare": (FieldFlag.COMPARE_OFF, False),
    "hash": (FieldFlag.HASH_OFF, False),
}
# Of several flags on one field, the first decides.
STRUCTURAL_ROLES = {
    "ignore": FieldFlag.STRUCTURAL_IGNORE,
    "def-simple": FieldFlag.STRUCTURAL_DEF_SIMPLE,
    "def-pattern": FieldFlag.STRUCTURAL_DEF_PATTERN,
    "def": FieldFlag.STRUCTURAL_DEF_PATTERN,
}


def _has(record: core.FieldRecord | core.MethodRecord, flag: int) -> bool:
    return record.flags & int(flag) != 0  # An enum's own `&` is several times slower.


def is_on(record: core.FieldRecord, option: str) -> bool:
    """Read a switch such as `frozen` or `kw_only`."""
    flag, when_set = _SWITCHES[option]
    return _has(record, flag) == when_set


def has_default(record: core.FieldRecord) -> bool:
    return _has(record, FieldFlag.HAS_DEFAULT)


def may_default_to_object(field: core.FieldRecord) -> bool:
    return has_default(field) and (has_factory(field) or isinstance(field.default, core.CObject))


def has_factory(record: core.FieldRecord) -> bool:
    """Whether `record.default` is a function that makes the default."""
    return has_default(record) and _has(record, FieldFlag.DEFAULT_FROM_FACTORY)


def is_static(record: core.MethodRecord) -> bool:
    return _has(record, core.MethodFlag.STATIC)


def options(record: core.FieldRecord) -> dict[str, Any]:
    """Return the keywords of `dataclasses.field` that would declare this field."""
    roles = (role for role, flag in STRUCTURAL_ROLES.items() if _has(record, flag))
    return {
        **{option: is_on(record, option) for option in _SWITCHES},
        "structural_eq": next(roles, None),
        "default": core.MISSING if has_factory(record) else record.default,
        "default_factory": record.default if has_factory(record) else core.MISSING,
    }


def encode(field: Any) -> tuple[int, object]:
    """The reverse of `options`, which `field` has as attributes: the flags and the default."""
    flags: int = STRUCTURAL_ROLES.get(field.structural_eq, 0)
    for option, (flag, when_set) in _SWITCHES.items():
        flags |= flag if bool(getattr(field, option)) == when_set else 0
    if callable(field.default_factory):
        return flags | FieldFlag.HAS_DEFAULT | FieldFlag.DEFAULT_FROM_FACTORY, field.default_factory
    return flags | (0 if field.default is core.MISSING else FieldFlag.HAS_DEFAULT), field.default
