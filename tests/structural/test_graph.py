import json
import pickle
import random
from pathlib import Path

import pytest
from structural import ir

from tvm_ffi import Array, List, Object, convert, structural_equal, structural_hash
from tvm_ffi.dataclasses import py_class
from tvm_ffi.serialization import from_json_graph_str, to_json_graph_str

STORED = Path(__file__).parent / "stored"


@py_class("graph.Ratio")
class Ratio(Object):
    top: int
    bottom: int

    def __data_to_json__(self):
        return {"text": f"{self.top}/{self.bottom}"}

    @staticmethod
    def __data_from_json__(data):
        top, bottom = map(int, data["text"].split("/"))
        return Ratio(top // bottom, 1)


def load(*nodes, root=None):
    nodes = [{"type": key, "data": data} for key, data in nodes]
    root = len(nodes) - 1 if root is None else root
    return from_json_graph_str(json.dumps({"root_index": root, "nodes": nodes}))


def test_the_format():
    pair = ir.Tagged("a", b"\1\2", 3)
    assert to_json_graph_str([pair, pair], {"rev": 1}) == (
        '{"root_index":4,"nodes":[{"type":"ffi.String","data":"a"},'
        '{"type":"ffi.Bytes","data":"AQI="},{"type":"None"},{"type":"ir.Tagged","data":'
        '{"a":0,"b":1,"count":3,"weight":0.0,"flag":false,"note":2}},'
        '{"type":"ffi.Array","data":[3,3]}],"metadata":{"rev":1}}'
    )


def test_random_values_round_trip_with_their_sharing():
    for seed in range(200):
        value = ir.random_value(seed)
        text = to_json_graph_str(value)
        loaded = from_json_graph_str(text)
        assert to_json_graph_str(loaded) == text
        assert structural_hash(loaded, True) == structural_hash(value, True)


@pytest.mark.parametrize("name", ["apache-0.1.16.json", "apache-0.1.16.pickle"])
def test_stored_samples_open_whole(name):
    data = (STORED / name).read_bytes()
    value = pickle.loads(data) if name.endswith("pickle") else from_json_graph_str(data.decode())
    assert structural_equal(value["scalars"], ir.scalars())
    assert value["function"].body.a.same_as(value["function"].body.b)
    assert structural_hash(value) == 1651346850271988825
    assert (
        to_json_graph_str(value, {"rev": 1}).encode()
        == (STORED / "apache-0.1.16.json").read_bytes()
    )


def test_a_graph_saved_by_an_editor_opens():
    value = ir.random_value(3)
    text = json.dumps(json.loads(to_json_graph_str(value)), indent=1, sort_keys=True)
    loaded = from_json_graph_str("\ufeff" + text.replace("\n", "\r\n"))
    assert to_json_graph_str(loaded) == to_json_graph_str(value)


def test_depth_has_no_limit():
    chain = None
    for _ in range(100_000):
        chain = Array([chain])
    text = to_json_graph_str(chain)
    assert to_json_graph_str(from_json_graph_str(text)) == text


def test_nodes_may_come_in_any_order_and_unused_ones_are_not_read():
    assert list(load(("ffi.Array", [2, 2]), ("unknown", 0), ("int", 4), root=0)) == [4, 4]


def test_an_absent_field_takes_its_default():
    assert load(("int", 1), ("ir.Tagged", {"a": 0, "b": 0, "retired": 9})).count == 0
    with pytest.raises(
        TypeError, match=r"Required field `b` not set in type `ir\.Pair` \(in node 1"
    ):
        load(("int", 1), ("ir.Pair", {"a": 0}))


def test_hooks_replace_the_fields():
    assert '"data":{"text":"6\\/3"}' in to_json_graph_str(Ratio(6, 3))
    assert from_json_graph_str(to_json_graph_str([Ratio(6, 3)]))[0].top == 2
    with pytest.raises(ZeroDivisionError):
        load(("graph.Ratio", {"text": "1/0"}))


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (("unknown", {}), "Cannot find type `unknown`"),
        (("ffi.Function", {}), "cannot be made from data"),
        (("int", "1"), "expected an integer but found a string"),
        (("ffi.Array", [0, 1]), "node 1 contains itself"),
        (("ffi.Array", [2]), "invalid node index 2"),
        (("ffi.Array", [[0]]), "expected an integer but found an array"),
        (("ffi.Map", [0]), "even number"),
        (("ffi.Bytes", "!!!!"), "Invalid base64 encoding"),
        (("Device", [2, 2**32 + 1]), "index 4294967297 is out of range"),
        (("ir.Colour", "blue"), "no instance with index blue"),
        (("ir.Level", 11), "no instance with index 11"),
        (("ir.Tagged", {"a": 0, "b": 0, "count": 0.5}), "expected an integer"),
    ],
)
def test_a_damaged_node_is_named(node, message):
    with pytest.raises(ValueError, match=rf"{message}.* \(in node 1\)$"):
        load(("int", 0), node)


@pytest.mark.parametrize("text", ["1", "{}", '{"root_index": 0}', '{"root_index": 0, "nodes": []}'])
def test_a_damaged_envelope(text):
    with pytest.raises(ValueError, match=r"^Invalid JSON Object Graph"):
        from_json_graph_str(text)


def test_randomly_damaged_graphs_are_read_or_refused():
    rng, refused = random.Random(0), 0
    for seed in range(300):
        graph = json.loads(to_json_graph_str(ir.random_value(seed)))
        victim, donor = rng.choices(graph["nodes"], k=2)
        part = rng.choice(["type", "data"])
        victim[part] = donor.get(part)
        try:
            to_json_graph_str(from_json_graph_str(json.dumps(graph)))
        except (ValueError, TypeError) as error:
            assert "(in node " in str(error)
            refused += 1
    assert 100 < refused < 300


def test_what_cannot_be_stored():
    ring = List([])
    ring.append(ir.Pair(ring, 0))
    with pytest.raises(ValueError, match=r"`ffi\.List` contains itself"):
        to_json_graph_str(ring)
    ring.clear()
    with pytest.raises(TypeError, match=r"`ffi\.Function` does not support ToJSONGraph"):
        to_json_graph_str([convert(len)])
