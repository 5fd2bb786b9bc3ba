"""Fuzzes the type schema parser: `python tests/fuzz/type_schema.py -max_total_time=180`."""

import json
import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
with atheris.instrument_imports(include=["tvm_ffi.stub", "tvm_ffi._reflection"]):
    from support.stub_parsers import check_metadata

KEYS = ["type", "args", "named_args", "return", "params", "fallback"]
ORIGINS = [
    *("Any", "None", "int", "float", "ffi.String", "DataType", "void*", "ffi.Tensor", "ffi.Shape"),
    *("Optional", "Variant", "Tuple", "tuple", "ffi.Array", "std::array", "ffi.Map", "p.T"),
    *("ffi.Function", "Expected", "UnchangedOr", "ObjectRValueRef"),
]


def value(data, depth=0):
    """Build JSON that is mostly schemas, which random text would rarely be."""
    kind = data.ConsumeIntInRange(0, 7 if depth < 40 else 2)
    count = data.ConsumeIntInRange(0, 3)
    if kind == 0:
        return data.PickValueInList([None, True, -1, 0.5, 1e999, "self", "a", "args"])
    if kind == 1:
        return data.ConsumeUnicode(count * 3)
    if kind == 2:
        return {"type": data.PickValueInList(ORIGINS)}
    items = [value(data, depth + 1) for _ in range(count)]
    if kind == 3:
        return items
    if kind == 4:
        return {data.PickValueInList(KEYS): item for item in items}
    return {"type": data.PickValueInList(ORIGINS), "args": items}


def run(raw):
    data = atheris.FuzzedDataProvider(raw)
    if data.ConsumeBool():
        check_metadata(json.dumps({"type_schema": value(data)}), data.ConsumeUnicode(40))
        check_metadata(raw.decode("utf-8", "replace"))
        return
    names = [str(value(data, 40)) for _ in range(data.ConsumeIntInRange(0, 4))]
    entries = {
        "type_schema": {"type": "ffi.Function", "args": [value(data) for _ in [None, *names]]},
        "arg_names": names,
        "arg_defaults": {name: value(data) for name in names if data.ConsumeBool()},
    }
    check_metadata(json.dumps({key: json.dumps(item) for key, item in entries.items()}))


if __name__ == "__main__":
    atheris.Setup(sys.argv, run)
    atheris.Fuzz()
