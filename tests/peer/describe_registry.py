"""Prints, as JSON, the built-in registry as the C ABI shows it. The arguments name the columns."""

import ctypes
import json
import struct
import sys

import tvm_ffi

runtime = ctypes.CDLL(tvm_ffi.libinfo.find_libtvm_ffi())
runtime.TVMFFIGetTypeInfo.restype = runtime.TVMFFIGetTypeAttrColumn.restype = ctypes.c_void_p


def read(address, layout):
    return struct.unpack(layout, ctypes.string_at(address, struct.calcsize(layout)))


def text(address):
    return ctypes.string_at(*read(address, "PN")).decode()


def span(name):
    return (ctypes.c_char_p * 2)(name.encode(), len(name))


def has_entry(column, index):
    data, size, begin = read(column, "Pii")
    return 0 <= index - begin < size and read(data + 16 * (index - begin), "i") != (0,)


def describe_type(key):
    index = ctypes.c_int32()
    assert runtime.TVMFFITypeKeyToIndex(span(key), ctypes.byref(index)) == 0
    _, depth, ancestors, field_count, method_count, fields, methods = read(
        runtime.TVMFFIGetTypeInfo(index), "ii16xP8xiiPP"
    )
    fields = [fields + 120 * i for i in range(field_count)]
    return {
        "ancestors": [text(read(ancestors + 8 * i, "P")[0] + 8) for i in range(depth)],
        # Flags, size, alignment and offset.
        "fields": [[text(field), *read(field + 48, "4q")] for field in fields],
        "methods": [text(methods + 72 * i) for i in range(method_count)],
        "attrs": [name for name, column in columns.items() if has_entry(column, index.value)],
    }


def built_in(names):
    return [str(name) for name in names if not name.startswith("testing.")]


columns = {name: at for name in sys.argv[1:] if (at := runtime.TVMFFIGetTypeAttrColumn(span(name)))}
names = built_in(tvm_ffi.registry.list_global_func_names())
functions = {name: tvm_ffi.get_global_func_metadata(name) for name in names}
types = {key: describe_type(key) for key in built_in(tvm_ffi.registry.get_registered_type_keys())}
print(json.dumps({"functions": functions, "types": types, "columns": list(columns)}))
