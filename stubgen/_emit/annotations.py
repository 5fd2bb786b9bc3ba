"""Maps a schema to two annotations: what a call accepts for it, and what comes back."""

import functools
from collections.abc import Iterable, Mapping

from .._model import Hint, Registry, Schema
from .._summary import Summary
from .classes import ANY, RUNTIME_CLASSES, ClassIndex

TYPING = "tvm_ffi.typing"

NONE = Hint("", "None")
ANYTHING = Hint("builtins", "object")
_STR, _BYTES, _BYTEARRAY = (Hint("builtins", name) for name in ("str", "bytes", "bytearray"))
_ERROR = RUNTIME_CLASSES["ffi.Error"]


def union(hints: Iterable[Hint]) -> Hint:
    flat = (member for hint in hints for member in (hint.args if hint.name == "|" else [hint]))
    members = sorted(dict.fromkeys(flat), key=lambda member: member == NONE)
    for widest in (ANYTHING, ANY):
        if widest in members:
            return widest
    return members[0] if len(members) == 1 else Hint("", "|", tuple(members))


_ALIASES = {
    "bool": "BoolLike",
    "int": "IntLike",
    "float": "FloatLike",
    "DataType": "DTypeLike",
    "Device": "DeviceLike",
    "void*": "PointerLike",
    "ffi.Tensor": "TensorLike",
    "string or path": "StrLike",
}

_ACCEPTED = {
    "Any": ANYTHING,
    "None": NONE,
    "ffi.Object": ANYTHING,
    "ffi.String": _STR,
    "const char*": _STR,
    "std::string": union([_STR, _BYTES, _BYTEARRAY]),
    "ffi.Bytes": union([_BYTES, _BYTEARRAY]),
    "TVMFFIByteArray*": union([_BYTES, _BYTEARRAY]),
    "ffi.Error": union([Hint("builtins", "BaseException"), _ERROR]),
}

_RETURNED = {
    "Any": ANY,
    "None": NONE,
    # Strings, shapes and None travel as objects too, and none of them is an `Object`.
    "ffi.Object": ANY,
    "UnchangedOr": ANY,
    "bool": Hint("builtins", "bool"),
    "int": Hint("builtins", "int"),
    "float": Hint("builtins", "float"),
    "ffi.String": _STR,
    "const char*": _STR,
    "std::string": _STR,
    "ffi.Bytes": _BYTES,
    "TVMFFIByteArray*": _BYTES,
    "DataType": Hint("tvm_ffi", "dtype"),
    "void*": Hint("ctypes", "c_void_p"),
}

_SEQUENCES = ("ffi.Array", "ffi.List")
_MAPPINGS = ("ffi.Map", "ffi.Dict")


def holds_tensor(schema: Schema) -> bool:
    if schema.origin == "ffi.Function":
        return False
    return schema.origin == "ffi.Tensor" or any(map(holds_tensor, schema.args))


def with_paths(schema: Schema) -> Schema:
    """Let the strings of a native parameter or field be paths too. A callback's stay strings."""
    if schema.hint or schema.origin == "ffi.Function":
        return schema
    if schema.origin in ("ffi.String", "const char*"):
        return schema._replace(origin="string or path")
    if schema.origin == "std::string":
        return Schema("Variant", (Schema("string or path"), Schema("ffi.Bytes")))
    return schema._replace(args=tuple(map(with_paths, schema.args)))


def _tuple(members: Iterable[Hint]) -> Hint:
    return Hint("builtins", "tuple", tuple(members) or (Hint("", "()"),))


def _array(member: Hint) -> Hint:
    return RUNTIME_CLASSES["ffi.Array"]._replace(args=(member,))


def _only_tensors(members: tuple[Schema, ...]) -> bool:
    return {member.origin for member in members} == {"ffi.Tensor"}


class Annotator:
    def __init__(
        self,
        registry: Registry,
        classes: ClassIndex,
        summary: Summary,
        typing: str = TYPING,
        spellings: Mapping[str, Hint] | None = None,
    ) -> None:
        """`typing` names the module with the aliases: the runtime's, or a portable copy.

        `spellings` gives the annotation of some origins outright.
        """
        self._spellings = spellings or {}
        self.registry, self.classes, self.summary, self.typing = registry, classes, summary, typing
        self.accepted = functools.cache(self._accepted)
        self.returned = functools.cache(self._returned)

    def alias(self, name: str, *args: Hint) -> Hint:
        return Hint(self.typing, name, args)

    def _accepted(self, schema: Schema, torch: bool = False, convert: bool = True) -> Hint:
        """With `torch`, only torch tensors qualify. `convert` admits implicit conversions."""
        origin, args = schema.origin, schema.args

        def each(schemas: Iterable[Schema]) -> list[Hint]:
            return [self.accepted(item, torch, convert) for item in schemas]

        if chosen := schema.hint or self._spellings.get(origin):
            return chosen
        if schema.also_takes:
            others = [item for item in schema.also_takes if convert or item.origin == "None"]
            return union(each([schema._replace(also_takes=()), *others]))
        if torch and origin == "ffi.Tensor":
            return self.alias("TorchLike", self.alias("TorchT"))
        if origin in _ALIASES:
            return self.alias(_ALIASES[origin])
        if origin == "TVMFFIByteArray*":
            self.summary.note("typed as bytes, but only C can pass it (take Bytes)", origin)
        if origin in _ACCEPTED:
            return _ACCEPTED[origin]
        if origin in _SEQUENCES or origin == "ffi.Shape":
            return self.alias("ListLike", *each(args or [Schema("int")]))
        if origin in _MAPPINGS:
            return self.alias("MapLike", *each(args))
        if origin == "Tuple":
            members = each(args)
            returned = [_array(members[0])] if _only_tensors(args) else []
            return union([_tuple(members), *returned])
        if origin == "Variant":
            return union(
                each(filter(holds_tensor, args) if torch and holds_tensor(schema) else args)
            )
        if origin == "ObjectRValueRef":
            return union([*each(args), Hint("tvm_ffi.core", "ObjectRValueRef")])
        if origin == "Expected":
            return union([*each(args), _ACCEPTED["ffi.Error"]])
        if origin == "UnchangedOr":
            return each(args)[0]
        if origin == "ffi.Function":
            return self._callback(args, convert)
        return self._accepted_object(schema, convert)

    def _callback(self, args: tuple[Schema, ...], convert: bool) -> Hint:
        """The library calls it, so its parameters come back and its result is passed in."""
        if not args:
            return Hint("collections.abc", "Callable", (Hint("", "..."), ANYTHING))
        parameters = Hint("", "[]", tuple(self.returned(arg, False, convert) for arg in args[1:]))
        result = ANYTHING if args[0].origin == "None" else self.accepted(args[0], False, convert)
        return Hint("collections.abc", "Callable", (parameters, result))

    def _accepted_object(self, schema: Schema, convert: bool) -> Hint:
        type_ = self.registry.types.get(schema.origin)
        if stand_in := self._stand_in(schema, convert):
            hints = [self.accepted(stand_in, False, False)]
        elif key := self._class_key(schema.origin):
            hints = self.classes.accepted(key)
        else:
            return ANY
        if type_ and type_.accepts and convert:
            hints.append(self.accepted(type_.accepts, False, False))
        return union([*hints, NONE] if type_ and type_.nullable else hints)

    def _returned(self, schema: Schema, torch: bool = False, convert: bool = True) -> Hint:
        """With `torch`, the call had a torch argument, so its tensors come back as torch's."""
        origin, args = schema.origin, schema.args
        if chosen := schema.hint or self._spellings.get(origin):
            return chosen
        if origin in _RETURNED:
            return _RETURNED[origin]
        if torch and origin == "ffi.Tensor":
            return self.alias("TorchT")
        if origin == "ffi.Function" and args:
            parameters = Hint("", "[]", tuple(self.accepted(a, False, convert) for a in args[1:]))
            return self.alias("TypedFunction", parameters, self.returned(args[0], False, convert))
        members = tuple(self.returned(arg, torch, convert) for arg in args)
        if origin in _SEQUENCES and members[0] in self.classes.open.values():
            members = (ANY,)  # A list that is made from it would take no other item.
        if origin in _SEQUENCES or origin in _MAPPINGS:
            return RUNTIME_CLASSES[origin]._replace(args=members)
        if origin == "Tuple":
            # It is an Array, which torch.cat and its kin refuse though they take a tuple.
            return _array(members[0]) if torch and _only_tensors(args) else _tuple(members)
        if origin in ("Variant", "ObjectRValueRef"):
            return union(members)
        if origin == "Expected":
            return union([*members, _ERROR])
        return self._returned_object(schema, convert)

    def _returned_object(self, schema: Schema, convert: bool) -> Hint:
        if stand_in := self._stand_in(schema, convert):
            hint = self.returned(stand_in, False, False)
        else:
            key = self._class_key(schema.origin)
            hint = self.classes.open.get(key, self.classes.by_key[key]) if key else ANY
        type_ = self.registry.types.get(schema.origin)
        return union([hint, NONE]) if type_ and type_.nullable else hint

    def _stand_in(self, schema: Schema, convert: bool) -> Schema | None:
        """Return what is written in place of the class. It is not expanded again, so none loops."""
        type_ = self.registry.types.get(schema.origin)
        if type_ and type_.spelling and (convert or type_.spelling.hint):
            return type_.spelling
        return None if schema.origin in self.classes.by_key else schema.fallback

    def _class_key(self, origin: str) -> str | None:
        if origin in self.classes.by_key:
            return origin
        if origin in self.registry.types:
            self.summary.note("typed as an ancestor, for lack of a Python class", origin)
            return self.classes.nearest(origin)
        self.summary.note("typed as Any, being no known type", origin)
        return None
