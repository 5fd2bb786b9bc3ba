"""The origins of type schemas, other than type keys. A new one is a row of this table."""

from typing import NamedTuple

from tvm_ffi.core import TypeIndex

# The type indices of what has none.
COMPOSITE = -2
UNKNOWN = -3


class Origin(NamedTuple):
    name: str
    """What a simplified `Schema` calls it."""
    python: str
    """What `TypeSchema` and the runtime's converter call it."""
    type_index: int
    arity: int | None = 0
    """The number of its arguments, or None for any number."""
    synonyms: tuple[str, ...] = ()
    like: str | None = None
    """The origin whose annotations it takes, if it needs none of its own."""


# Of the rows that share a Python name, the first is what that name means.
ORIGINS = (
    Origin("Any", "Any", TypeIndex.ANY, synonyms=("ffi.OpaquePyObject",)),
    Origin("None", "None", TypeIndex.NONE),
    Origin("int", "int", TypeIndex.INT),
    Origin("ffi.BigInt", "int", TypeIndex.INT, like="int"),
    Origin("bool", "bool", TypeIndex.BOOL),
    Origin("float", "float", TypeIndex.FLOAT),
    Origin("void*", "ctypes.c_void_p", TypeIndex.OPAQUE_PTR),
    Origin("DataType", "dtype", TypeIndex.DATA_TYPE),
    Origin("Device", "Device", TypeIndex.DEVICE),
    Origin("ffi.Object", "Object", TypeIndex.OBJECT),
    Origin("ObjectRValueRef", "Object", TypeIndex.OBJECT, 1),
    Origin("ffi.String", "str", TypeIndex.STR, synonyms=("ffi.SmallStr",)),
    Origin("std::string", "str", TypeIndex.STR),
    Origin("const char*", "str", TypeIndex.STR),
    Origin("ffi.Bytes", "bytes", TypeIndex.BYTES, synonyms=("ffi.SmallBytes",)),
    Origin("TVMFFIByteArray*", "bytes", TypeIndex.BYTES),
    Origin("ffi.Function", "Callable", TypeIndex.FUNCTION, None, ("std::function",)),
    Origin("ffi.Tensor", "Tensor", TypeIndex.TENSOR, synonyms=("DLTensor*",)),
    Origin("ffi.Array", "Array", TypeIndex.ARRAY, 1, ("std::vector", "std::array")),
    Origin("ffi.Map", "Map", TypeIndex.MAP, 2, ("std::map", "std::unordered_map")),
    Origin("ffi.List", "List", TypeIndex.LIST, 1),
    Origin("ffi.List", "list", UNKNOWN, 1),
    Origin("ffi.Dict", "Dict", TypeIndex.DICT, 2),
    Origin("ffi.Dict", "dict", UNKNOWN, 2),
    Origin("Tuple", "tuple", UNKNOWN, None, ("std::tuple",)),
    Origin("Optional", "Optional", COMPOSITE, 1, ("std::optional",)),
    Origin("Variant", "Union", COMPOSITE, None, ("std::variant",)),
    Origin("Expected", "Union", COMPOSITE, 2),
    Origin("UnchangedOr", "Any", TypeIndex.ANY, 1),
)

BY_SPELLING = {
    spelling: origin
    for origin in reversed(ORIGINS)
    for spelling in (origin.name, origin.python, *origin.synonyms)
}
