"""Lists what the peer has and we lack, in Python and in the built-in registry."""

import json
from pathlib import Path

import pytest
from support import process
from support.external import external

import tvm_ffi

pytestmark = pytest.mark.client

# Each entry covers the names that begin with it, and is explained in docs/switching.md.
LACKING = {
    "tvm_ffi.dataclasses.py_class:on_fields_resolved",
}

COLUMNS = """
    __any_hash__ __any_equal__ __ffi_new__ __ffi_init__ __ffi_convert__ __ffi_shallow_copy__
    __ffi_type_final__ __ffi_type_mutable__ __ffi_repr__ __ffi_hash__ __ffi_eq__ __ffi_compare__
    __ffi_enum__ __ffi_enrich_visit_error__ __s_equal__ __s_hash__ __s_visit__ __s_mutate__
    __s_maybe_inplace_mutate__ __data_to_json__ __data_from_json__
""".split()  # noqa: SIM905


def describe(subject, *args, peer=False):
    script = Path(__file__).with_name(f"describe_{subject}.py")
    return json.loads(process.python(script, *args, path=[external("peer")] * peer).stdout)


def lacking_parameters(theirs, ours):
    """Yield the parameters that cannot be passed to us as they are passed to the peer."""
    theirs, ours = ([p for p in found if p[0] not in ("self", "cls")] for found in (theirs, ours))
    kinds = {kind for _, kind, _ in ours}
    by_name = {
        name: (position, kind, default) for position, (name, kind, default) in enumerate(ours)
    }
    if all(kind.startswith("VAR_") for _, kind, _ in theirs) and theirs:
        return  # Such a signature does not say what is accepted.
    for position, (name, kind, default) in enumerate(theirs):
        if kind.startswith("VAR_"):
            present = kind in kinds or len(ours) > position
        elif kind == "POSITIONAL_ONLY":
            present = len(ours) > position
        elif name in by_name:
            our_position, our_kind, our_default = by_name[name]
            placed = kind == "KEYWORD_ONLY" or (our_position, our_kind) == (position, kind)
            present = placed and (
                default in (None, our_default) or (default == "..." and our_default)
            )
        else:
            present = {"VAR_POSITIONAL", "VAR_KEYWORD"} <= kinds
        if not present:
            yield name


def test_public_names_and_parameters(tmp_path):
    theirs = describe("api", peer=True)
    assert len(theirs) > 1000
    (tmp_path / "names.json").write_text(json.dumps(theirs))
    lacking = []
    for path, ours in describe("api", tmp_path / "names.json").items():
        if ours == "absent" != theirs[path]:
            lacking.append(path)
        elif isinstance(ours, list) and isinstance(theirs[path], list):
            lacking += [f"{path}({name})" for name in lacking_parameters(theirs[path], ours)]
    assert [path for path in lacking if not path.startswith(tuple(LACKING))] == []
    assert {entry for entry in LACKING if any(p.startswith(entry) for p in lacking)} == LACKING


@pytest.fixture(scope="module")
def registries():
    return describe("registry", *COLUMNS, peer=True), describe("registry", *COLUMNS)


def arity(metadata):
    schema = json.loads(metadata["type_schema"])
    return len(schema["named_args"]["params"]) if "named_args" in schema else None


def test_functions(registries):
    theirs, ours = (registry["functions"] for registry in registries)
    assert len(theirs) >= 100
    assert sorted(theirs.keys() - ours.keys()) == []
    typed = [name for name in theirs if arity(theirs[name]) is not None]
    assert [name for name in typed if arity(ours[name]) != arity(theirs[name])] == []


def test_functions_have_parameter_names_and_docs(registries):
    functions = registries[1]["functions"]
    assert [name for name in functions if not tvm_ffi.core.global_func_record(name).doc] == []
    names = {name: json.loads(data.get("arg_names", "[]")) for name, data in functions.items()}
    assert [name for name in functions if len(names[name]) < (arity(functions[name]) or 0)] == []


def test_types(registries):
    theirs, ours = (registry["types"] for registry in registries)
    assert sorted(theirs.keys() - ours.keys()) == []
    assert {key: ours[key]["ancestors"] for key in theirs} == {
        k: v["ancestors"] for k, v in theirs.items()
    }
    lacking = [
        (key, member)
        for key in theirs
        for part in ("fields", "methods", "attrs")
        for member in theirs[key][part]
        if member not in ours[key][part]
    ]
    assert lacking == []


def test_columns(registries):
    assert [registry["columns"] for registry in registries] == [COLUMNS, COLUMNS]
