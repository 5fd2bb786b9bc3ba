"""The properties of the dtype and blob fuzz targets, on a few seeded inputs and for devices too."""

import random

from support.behaviour import blob, library_with_blob

import tvm_ffi


def damaged(rng, data, pieces):
    at = rng.randrange(len(data) + 1)
    return data[:at] + rng.choice(pieces) + data[at + rng.randrange(3) :]


def test_a_dtype_is_refused_or_survives_being_stored():
    rng, accepted = random.Random(0), 0
    names = ["int8", "f32x4", "bfloat16xvscalex2", "bool", "float4_e2m1fn_x2", "fp8_e4m3fn"]
    pieces = ["", "0", "1", "256", "99999999999", "x", "x1", "vscalex", "-", " ", "\0", "é"]
    for _ in range(3000):
        try:
            dtype = tvm_ffi.dtype(damaged(rng, rng.choice(names), pieces))
        except ValueError:
            continue
        text = tvm_ffi.serialization.to_json_graph_str(dtype)
        loaded = tvm_ffi.serialization.from_json_graph_str(text)
        for part in ("type_code", "bits", "lanes"):
            assert getattr(loaded, part) == getattr(dtype, part), text
        accepted += 1
    assert 100 < accepted < 2000


def test_a_device_is_refused_or_has_the_index_that_was_written():
    rng, accepted = random.Random(0), 0
    pieces = ["", ":", "0", "7", "-", "4294967297", " junk", "\0", "é"]
    for _ in range(2000):
        name = damaged(rng, rng.choice(["cpu", "cuda:1", "vulkan:20"]), pieces)
        try:
            device = tvm_ffi.device(name)
        except ValueError:
            continue
        kind, _, index = name.partition(":")
        kind = "cpu" if kind == "c" else kind  # Apache TVM's name for a target that runs there.
        assert (device.type, device.index) == (kind, int(index or 0)), name
        accepted += 1
    assert 100 < accepted < 1500


def test_a_blob_is_refused_or_gives_a_module_that_can_be_searched(tmp_path):
    rng, accepted = random.Random(0), 0
    whole = blob((b"_lib", None, []), (b"_lib", None, []))
    for number in range(100):
        data = bytearray(whole)
        data[rng.randrange(len(data))] = rng.choice([0, 0, 1, 2, 255])
        (folder := tmp_path / str(number)).mkdir()
        try:
            module = tvm_ffi.load_module(library_with_blob(folder, bytes(data)))
        except (ValueError, RuntimeError):
            continue
        assert module.implements_function("main") and not module.implements_function("absent", True)
        accepted += 1
    assert 10 < accepted < 90
