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
    family: str
    """Which values a call can pass for it: one of those in `cpp/python/conversion/wants.cc`."""
    arity: int | None = 0
    """The number of its arguments, or None for any number."""
    synonyms: tuple[str, ...] = ()
    like: str | None = None
    """The origin whose annotations it takes, if it needs none of its own."""


# Of the rows that share a Python name, the first is what that name means.
ORIGINS = (
    Origin("Any", "Any", TypeIndex.ANY, "any", synonyms=("ffi.OpaquePyObject",)),
    Origin("None", "None", TypeIndex.NONE, "none"),
    Origin("int", "int", TypeIndex.INT, "integer"),
    Origin("ffi.BigInt", "int", TypeIndex.INT, "integer", like="int"),
    Origin("bool", "bool", TypeIndex.BOOL, "integer"),
    Origin("float", "float", TypeIndex.FLOAT, "real"),
    Origin("void*", "ctypes.c_void_p", TypeIndex.OPAQUE_PTR, "pointer"),
    Origin("DataType", "dtype", TypeIndex.DATA_TYPE, "dtype"),
    Origin("Device", "Device", TypeIndex.DEVICE, "device"),
    Origin("ffi.Object", "Object", TypeIndex.OBJECT, "object"),
    Origin("ObjectRValueRef", "Object", TypeIndex.OBJECT, "moved", 1),
    Origin("ffi.String", "str", TypeIndex.STR, "text", synonyms=("ffi.SmallStr",)),
    Origin("std::string", "str", TypeIndex.STR, "file name"),
    Origin("const char*", "str", TypeIndex.STR, "text"),
    Origin("ffi.Bytes", "bytes", TypeIndex.BYTES, "bytes", synonyms=("ffi.SmallBytes",)),
    Origin("TVMFFIByteArray*", "bytes", TypeIndex.BYTES, "bytes"),
    Origin("ffi.Function", "Callable", TypeIndex.FUNCTION, "function", None, ("std::function",)),
    Origin("ffi.Tensor", "Tensor", TypeIndex.TENSOR, "tensor", synonyms=("DLTensor*",)),
    Origin("ffi.Array", "Array", TypeIndex.ARRAY, "sequence", 1, ("std::vector", "std::array")),
    Origin("ffi.Map", "Map", TypeIndex.MAP, "mapping", 2, ("std::map", "std::unordered_map")),
    Origin("ffi.List", "List", TypeIndex.LIST, "sequence", 1),
    Origin("ffi.List", "list", UNKNOWN, "sequence", 1),
    Origin("ffi.Dict", "Dict", TypeIndex.DICT, "mapping", 2),
    Origin("ffi.Dict", "dict", UNKNOWN, "mapping", 2),
    Origin("Tuple", "tuple", UNKNOWN, "tuple", None, ("std::tuple",)),
    Origin("Optional", "Optional", COMPOSITE, "either", 1, ("std::optional",)),
    Origin("Variant", "Union", COMPOSITE, "either", None, ("std::variant",)),
    Origin("Expected", "Union", COMPOSITE, "either", 2),
    Origin("UnchangedOr", "Any", TypeIndex.ANY, "any", 1),
)

BY_SPELLING = {
    spelling: origin
    for origin in reversed(ORIGINS)
    for spelling in (origin.name, origin.python, *origin.synonyms)
}
