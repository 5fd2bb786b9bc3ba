"""Damaged files give an error that says where, and every number survives being stored."""

import json
import math
import random
import struct
import sys
from pathlib import Path

import pytest
from support.behaviour import blob, library_with_blob
from support.isolation import assert_survives, isolated

import tvm_ffi
from tvm_ffi.serialization import from_json_graph_str, to_json_graph_str


def graph(*nodes, root=0):
    return json.dumps({"root_index": root, "nodes": [{"type": t, "data": d} for t, d in nodes]})


@isolated
def test_deep_json():
    for text in ("[" * 200_000, '{"a":' * 200_000):
        for read in (tvm_ffi.get_global_func("ffi.json.Parse"), from_json_graph_str):
            with pytest.raises(ValueError, match=r"line \d+|column \d+|offset \d+"):
                read(text)


@pytest.mark.parametrize(
    "node",
    [
        ("ffi.Array", [0]),
        ("ffi.List", [0]),
        ("ffi.Map", [0, 0]),
        ("ffi.Array", [7]),
        ("ffi.Array", [-1]),
        ("ffi.Map", [0]),
        ("ffi.Bytes", "!!!!"),
        ("ffi.Bytes", "AAA"),
        ("ffi.Bytes", "A=AA"),
        ("Device", [2, 2**32 + 1]),
        ("Device", [2**32 + 2, 1]),
        ("Device", [2]),
        ("DataType", "int99999999999"),
        ("ffi.BigInt", "12x"),
    ],
)
def test_damaged_graph(node):
    with pytest.raises(ValueError, match=r"(?i)node\D{0,3}0"):
        from_json_graph_str(graph(node))


def test_every_number_round_trips():
    rng = random.Random(0)
    numbers = [1e-310, 5e-324, -0.0, 1e22, 2.0**63, sys.float_info.max, math.inf, -math.inf]
    numbers += [struct.unpack("d", rng.randbytes(8))[0] for _ in range(2000)]
    numbers += [math.nan, -(2**63), 2**63 - 1, 2**63, -(10**400)]
    loaded = from_json_graph_str(to_json_graph_str(numbers))
    assert list(map(repr, loaded)) == list(map(repr, numbers))


@isolated
def test_graph_of_every_type_with_the_wrong_data():
    shapes = [None, 0, -1, "", "x", [], [0], [0, 0], {}, {"parent": 0, "step": 0, "depth": 9}]
    shapes += [{"kind": 99, "key": 0}, {"key": 0, "hash_i64": 0}]
    shapes += [{"entries": 0, "indexes": 0, "attrs": 0}]
    shapes += [{"reverse_visit_pattern": 0, "prev_error_context": 0}]

    def use(text):
        value = from_json_graph_str(text)
        repr(value), hash(value), tvm_ffi.structural_hash(value), to_json_graph_str(value)

    texts = [
        graph(("None", None), (key, data), root=1)
        for key in tvm_ffi.registry.get_registered_type_keys()
        for data in shapes
    ]
    assert_survives(((text, lambda text=text: use(text)) for text in texts), succeeding=30)


@pytest.mark.parametrize(
    "data",
    [
        blob(),
        blob((b"_lib", None, [0])),
        blob((b"_lib", None, [5])),
        struct.pack("<Q", 2**60),
        struct.pack("<QQ", 8, 2**61),
        struct.pack("<Q", 20) + blob((b"_lib", None, []))[8:],
    ],
    ids=["empty", "cycle", "absent_import", "huge_size", "huge_count", "cut_short"],
)
@isolated
def test_damaged_blob(data):
    with pytest.raises((ValueError, RuntimeError)):
        tvm_ffi.load_module(library_with_blob(Path.cwd(), data))
