"""The values that each release stores. Run under a release, this writes that release's folder.

Usage: python values.py FOLDER, with FOLDER on PYTHONPATH, after building and generating there:

    c++ -std=c++17 -Os -s -shared -fPIC kept.cc $(tvm-ffi-config --cflags) -o FOLDER/libkept.so
    python -m tvm_ffi.stub.gen --lib FOLDER/libkept.so --out FOLDER
"""

import pickle
import sys
from pathlib import Path

import kept

import tvm_ffi
from tvm_ffi.access_path import AccessPath
from tvm_ffi.dataclasses import Enum, auto, py_class
from tvm_ffi.serialization import to_json_graph_str


@py_class("kept.Note", structural_eq="tree")
class Note(tvm_ffi.Object):
    text: str
    item: kept.Item | None = None


class Mood(Enum, type_key="kept.Mood"):
    calm = auto()
    keen = auto()


def native_values():
    item = kept.Item("é", 3, [1.5, None, b"a longer run of bytes"])
    return [
        tvm_ffi.Array([True, -(2**70), "a longer run of text", item, item]),
        tvm_ffi.List([tvm_ffi.Map({"k": [1]}), tvm_ffi.Dict({2: float("inf")})]),
        tvm_ffi.Shape([2, 3]),
        tvm_ffi.dtype("int8x4"),
        tvm_ffi.device("cuda:1"),
        Note("note", item),
        Mood.keen,
    ]


def python_values():
    text, data = tvm_ffi.Array(["a longer run of text", b"a longer run of bytes"])
    path = AccessPath.root().attr("a").array_item(1)
    return [*native_values(), text, data, path, tvm_ffi.DLDeviceType.kDLCUDA, tvm_ffi.Array]


def schema():
    return tvm_ffi.core.TypeSchema.from_annotation(dict[str, list[int] | None])


if __name__ == "__main__":
    sys.modules["values"] = sys.modules[__name__]
    Note.__module__ = Mood.__module__ = "values"
    folder = Path(sys.argv[1])
    (folder / "graph.json").write_text(to_json_graph_str(native_values()) + "\n")
    for protocol in (2, 5):
        (folder / f"values-{protocol}.pickle").write_bytes(pickle.dumps(python_values(), protocol))
    (folder / "schema.pickle").write_bytes(pickle.dumps(schema()))
