"""Judges whether every value of one annotation is a value of another."""

from collections.abc import Mapping

from .._model import Hint
from .surface import alternatives

_WIDER = {
    "bool": ("int", "float", "BoolLike", "IntLike", "FloatLike"),
    "int": ("float", "BoolLike", "IntLike", "FloatLike"),
    "float": ("FloatLike",),
    "str": ("StrLike", "DTypeLike", "DeviceLike"),
    "StrLike": ("DTypeLike", "DeviceLike"),
    "dtype": ("str", "StrLike"),
    "None": ("PointerLike",),
    "BoolLike": ("IntLike", "FloatLike"),
    "IntLike": ("BoolLike", "FloatLike"),
    "TorchLike": ("TensorLike",),
    "TypedFunction": ("Function",),
}


def is_subtype(narrow: Hint, wide: Hint, bases: Mapping[Hint, Hint]) -> bool:
    """`Any` counts as the widest type: a change from or to it may hide anything."""
    return all(
        any(_is_plain_subtype(member, other, bases) for other in alternatives(wide))
        for member in alternatives(narrow)
    )


def _is_plain_subtype(narrow: Hint, wide: Hint, bases: Mapping[Hint, Hint]) -> bool:
    if narrow == wide or (wide.module, wide.name) in (("typing", "Any"), ("builtins", "object")):
        return True
    if (narrow.module, narrow.name) != (wide.module, wide.name):
        if narrow in bases:
            return _is_plain_subtype(bases[narrow], wide, bases)
        return wide.name in _WIDER.get(narrow.name, ())
    if narrow.name == "Literal":
        return set(narrow.args) <= set(wide.args)
    if len(narrow.args) != len(wide.args):
        return False
    pairs = list(zip(narrow.args, wide.args, strict=True))
    if pairs and "[]" in (pairs[0][0].name, pairs[0][1].name):
        # A function's parameters vary the other way.
        pairs[0] = (wide.args[0], narrow.args[0])
        pairs = pairs[1:] if wide.args[0].name == "..." else pairs
    return all(is_subtype(first, second, bases) for first, second in pairs)
