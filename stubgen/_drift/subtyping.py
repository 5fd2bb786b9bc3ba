"""Judges whether every value of one annotation is a value of another."""

from collections.abc import Callable, Iterable

from .._model import Hint
from .surface import alternatives

Bases = Callable[[Hint], Iterable[Hint]]
"""Gives all the ancestors of a class."""

_WIDER = {
    "bool": ("int", "float", "BoolLike", "IntLike", "FloatLike"),
    "int": ("float", "BoolLike", "IntLike", "FloatLike"),
    "float": ("FloatLike",),
    "str": ("StrLike", "DTypeLike", "DeviceLike"),
    "StrLike": ("DTypeLike", "DeviceLike"),
    "dtype": ("str", "StrLike", "DTypeLike"),
    "None": ("PointerLike",),
    "BoolLike": ("IntLike", "FloatLike"),
    "IntLike": ("BoolLike", "FloatLike"),
    "TorchLike": ("TensorLike",),
    "TypedFunction": ("Function",),
    "Function": ("Callable",),
    "Tensor": ("TensorLike",),
    "Device": ("DeviceLike",),
    "c_void_p": ("PointerLike",),
}
# Apache's generator, and people, write the abstract classes for what we name exactly.
_WIDER_GENERIC = {
    **dict.fromkeys(("Array", "list"), ("Sequence", "ListLike")),
    **dict.fromkeys(("Map", "dict"), ("Mapping", "MapLike")),
    **dict.fromkeys(("Sequence", "MutableSequence"), ("ListLike",)),
    **dict.fromkeys(("Mapping", "MutableMapping"), ("MapLike",)),
    "List": ("Sequence", "MutableSequence", "ListLike"),
    "Dict": ("Mapping", "MutableMapping", "MapLike"),
    "TypedFunction": ("Callable",),
}


def is_subtype(narrow: Hint, wide: Hint, bases: Bases) -> bool:
    """`Any` counts as the widest type: a change from or to it may hide anything."""
    return all(
        any(_is_plain_subtype(member, other, bases) for other in alternatives(wide))
        for member in alternatives(narrow)
    )


def _is_plain_subtype(narrow: Hint, wide: Hint, bases: Bases) -> bool:
    if narrow == wide or (wide.module, wide.name) in (("typing", "Any"), ("builtins", "object")):
        return True
    if narrow[:2] != wide[:2] and wide.name not in _WIDER_GENERIC.get(narrow.name, ()):
        is_wider = wide.name in _WIDER.get(narrow.name, ())
        return is_wider or wide[:2] in {base[:2] for base in bases(narrow)}
    if not wide.args:
        return True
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
