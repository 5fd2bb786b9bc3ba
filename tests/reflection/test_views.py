"""`TypeSchema`, `inspect`, dataclasses, the generator and the runtime read the registry alike."""

import inspect
import json
import re
from collections.abc import Callable
from typing import Any

import pytest
from support.external import ROOT
from support.isolation import isolated
from support.process import script

import tvm_ffi
from tvm_ffi import Object, core, testing
from tvm_ffi._reflection import origins, schema
from tvm_ffi.core import TypeSchema
from tvm_ffi.dataclasses import field, fields, is_dataclass, py_class
from tvm_ffi.stub import lib_state
from tvm_ffi.stub._model import Default, Passing
from tvm_ffi.stub._registry import reader

CLASSES = [it for it in vars(testing).values() if isinstance(it, type) and is_dataclass(it)]
VALUES = [None, True, 1, 1.5, "a", "int8", "cpu:0", b"a", len, (1, 2), {1: 2}]


@pytest.mark.parametrize("spelling", origins.BY_SPELLING)
def test_the_runtime_reads_each_origin_as_python_does(spelling):
    origin = origins.BY_SPELLING[spelling]
    count = 2 if origin.arity is None else origin.arity
    written = {"type": spelling, "args": [{"type": "int"}] * count}
    view = TypeSchema.from_json_obj(written)
    assert view.origin == origin.python

    def verdicts(node):
        convert = tvm_ffi.get_global_func("ffi._MakeConverter")(node)
        for value in VALUES:
            try:
                yield repr(convert(value))
            except TypeError:
                yield "refused"

    direct, through_python = list(verdicts(written)), list(verdicts(view.to_json()))
    if origin.python == "Any":  # which may be wider than what the runtime knows
        assert "refused" not in through_python
    else:
        assert direct == through_python and "refused" in direct


def test_python_knows_every_origin_of_the_runtime():
    source = (ROOT / "cpp" / "runtime" / "members" / "schema.cc").read_text()
    tables = source[source.index("kOrigins[]") : source.index("bool Has(")]
    type_keys = {"ffi.OpaquePyObject"}  # which the runtime needs no row for
    assert set(re.findall(r'"([^"]+)"', tables)) | type_keys == origins.BY_SPELLING.keys()


@isolated  # Other tests register functions whose metadata is damaged.
def test_functions_have_the_same_parameters_in_every_view():
    infos = {i.schema.name: i for group in lib_state.collect_global_funcs().values() for i in group}
    checked = 0
    for name in core.list_global_func_names():
        function, (stub,) = tvm_ffi.get_global_func(name), reader.read_function(name).signatures
        if stub.untyped or core.python_callable(function):
            continue
        shown = inspect.signature(function).parameters.values()
        listed = infos[name].schema.named_args["params"]
        assert len(shown) == len(listed) == len(stub.parameters), name
        for parameter, declared in zip(shown, stub.parameters, strict=True):
            assert (parameter.default is parameter.empty) == (declared.default is Default.REQUIRED)
        checked += 1
    assert checked > 100


@pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: cls.__name__)
def test_classes_have_the_same_fields_in_every_view(cls):
    info = cls.__tvm_ffi_type_info__
    stub, state = (
        reader.read_types()[info.type_key],
        lib_state.object_info_from_type_key(info.type_key),
    )
    own = fields(cls)[len(fields(cls)) - len(info.fields) :]
    for declared, described, stubbed, listed in zip(
        own, info.fields, stub.fields, state.fields, strict=True
    ):
        assert declared is described.dataclass_field
        assert declared.name == described.name == stubbed.name == listed.name
        assert described.frozen == listed.frozen == (not stubbed.writable)
        assert (declared.init, declared.kw_only) == (described.c_init, described.c_kw_only)
        assert str(declared._ty_schema) == str(described.ty) == listed.repr()
    if stub.constructors and stub.constructors[0].from_fields:
        shown = list(inspect.signature(cls.__ffi_init__).parameters.values())[1:]
        assert [(p.name, p.kind is p.KEYWORD_ONLY, p.default is p.empty) for p in shown] == [
            (p.name, p.passing is Passing.KEYWORD, p.default is Default.REQUIRED)
            for p in stub.constructors[0].parameters
        ]
        assert {p.name for p in shown} == {each.name for each in state.init_fields}


@pytest.mark.parametrize(
    "options",
    [
        *({name: False} for name in ("init", "repr", "compare", "hash")),
        *({name: True} for name in ("frozen", "kw_only")),
        *({"structural_eq": role} for role in ("ignore", "def-simple", "def-pattern")),
        {"default": 5},
    ],
    ids=str,
)
def test_each_option_survives_the_registry(options):
    body = {"__annotations__": {"it": int}, "it": field(**options)}
    cls = py_class(f"view_test.{options}")(type(Object)("Holder", (Object,), body))
    (described,) = cls.__tvm_ffi_type_info__.fields
    for name, value in options.items():
        assert getattr(described, name if name == "frozen" else f"c_{name}") == value


@pytest.mark.parametrize(
    "written",
    [
        {"type": "ffi.Function", "args": [{"type": "int"}]},
        {"type": "std::function", "args": [{"type": "int"}, []]},
        {"type": "ffi.Function", "named_args": {"return": [{"type": "int"}], "params": []}},
    ],
)
def test_every_spelling_of_a_function_without_parameters(written):
    assert str(TypeSchema.from_json_obj(written)) == "Callable[[], int]"
    assert schema.field_schema(json.dumps({"type_schema": written})).args == (schema.Schema("int"),)


def test_a_list_is_kept_by_a_field_and_copied_by_a_call():
    @py_class("view_test.Bag")
    class Bag(Object):
        items: list[int]

        @tvm_ffi.method
        def each(self, extra: list[int], then: Callable[..., Any]) -> list[int]: ...

        @tvm_ffi.method
        def total(self, *numbers: int) -> int: ...

    stub = reader.read_types()["view_test.Bag"]
    (each,), (total,) = (method.signatures for method in stub.methods)
    assert (stub.fields[0].schema.origin, each.result.origin) == ("ffi.List", "ffi.Array")
    assert total.rest is not None and total.result.origin == "int"


def test_importing_the_package_loads_nothing_slow():
    source = """
        import sys
        before = set(sys.modules)
        import tvm_ffi
        assert not {"inspect", "json", "typing"} & (sys.modules.keys() - before)
    """
    script(source)
