"""`TypeSchema`, and the fixture functions whose schemas it reads."""

import json
from collections.abc import Callable
from typing import Any

import pytest

import tvm_ffi
from tvm_ffi import Map, testing
from tvm_ffi.core import TypeSchema


@pytest.mark.parametrize(
    ("annotation", "text"),
    [
        (list, "List[Any]"),
        (tuple, "tuple"),
        (tuple[()], "tuple[()]"),
        (tuple[int, ...], "Array[int]"),
        (dict[str, Any], "Dict[str, Any]"),
        (Map[str, testing.TestIntPair], "Map[str, testing.TestIntPair]"),
        (int | str | None, "int | str | None"),
        (Callable[[int], None], "Callable[[int], None]"),
        (Callable[..., int], "Callable[..., int]"),
        (tvm_ffi.Module, "ffi.Module"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_annotation_prints_and_survives_json(annotation, text):
    schema = TypeSchema.from_annotation(annotation)
    assert str(schema) == schema.output_repr() == text
    assert str(TypeSchema.from_json_str(json.dumps(schema.to_json()))) == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("schema_packed", "Callable[..., Any]"),
        ("schema_no_args", "Callable[[], int]"),
        ("schema_id_opt_str", "Callable[[str | None], str | None]"),
        ("schema_tensor_view_input", "Callable[[Tensor], None]"),
        ("schema_variant_mix", "Callable[[int | str | Array[int]], int | str | Array[int]]"),
    ],
)
def test_the_schema_of_a_cpp_function(name, text):
    metadata = tvm_ffi.get_global_func_metadata(f"testing.{name}")
    assert str(TypeSchema.from_json_str(metadata["type_schema"])) == text


def test_older_spellings_and_fallbacks():
    old = {"type": "std::function", "args": [{"type": "int"}, [{"type": "std::string"}]]}
    assert str(TypeSchema.from_json_obj(old)) == "Callable[[str], int]"
    assert str(TypeSchema.from_json_obj({"type": "Unknown", "fallback": {"type": "int"}})) == "int"


def test_values_are_checked_and_converted():
    schema = TypeSchema.from_annotation(list[float])
    converted = tvm_ffi.core._to_py_class_value(schema.convert((1,)))
    assert isinstance(converted, tvm_ffi.List) and type(converted[0]) is float
    with pytest.raises(TypeError, match=r"type check failed for List\[float\]: element \[0\]"):
        schema.check_value(["a"])
    with pytest.raises(TypeError, match="unknown TypeSchema origin: 'Unknown'"):
        TypeSchema("Unknown").check_value(1)


def test_subtypes():
    derived = TypeSchema("testing.TestObjectDerived")
    assert derived.is_subtype_of(testing.TestObjectBase) and derived.is_subtype_of(tvm_ffi.Object)
    assert not derived.is_subtype_of(testing.TestIntPair)
    assert not TypeSchema("int").is_subtype_of(tvm_ffi.Object)


@pytest.mark.parametrize("origin", ["Optional", "Union", "Map"])
def test_the_number_of_arguments_is_checked(origin):
    with pytest.raises(ValueError, match=f"{origin} must have"):
        TypeSchema(origin, (TypeSchema("int"),) * (2 if origin == "Optional" else 1))
