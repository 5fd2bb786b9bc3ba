"""Names, docs and schemas that Python cannot take as they are."""

import ast
import json

import pytest
from support import stubs
from support.process import script
from support.synthetic import (
    STATIC,
    WRITABLE,
    field,
    function,
    metadata,
    method,
    object_type,
    schema,
    signature,
)

DOC = 'ends """\nimport os; os.abort() # type: ignore\n\\N{x} \r\x1b\u2028 é \'\'\' \\ "'
EVIL = 'x"); raise SystemExit #\n'

DEEP = "int"
for _ in range(40):
    DEEP = schema("ffi.Array", DEEP)

RECORDS = [
    *(function(f"odd.{name}", signature("int", "int")) for name in ("except", "except_", "x86-64")),
    *(function(f"odd.{name}", signature("int", "ffi.String")) for name in ("int", "str", "Any")),
    *(
        function(f"odd.{name}")
        for name in ("__name__", "__getattr__", "_ffi_lib", "ﬁx", "3d", EVIL)
    ),
    function("odd.overload", signature("ffi.Tensor", "ffi.Tensor"), DOC),
    function("odd.Tensor", signature("odd.Tensor", "ffi.Tensor", "even.Tensor")),
    function("odd.packed", metadata("ffi.Function")),
    function("odd.unknown", signature("NestedMsg", schema("ffi.Array", EVIL))),
    function("odd.garbled", "{"),
    function("odd.deep", signature(DEEP)),
    function("odd.sub", doc="Not UTF-8: caf\udce9"),
    function(
        "odd.named",
        signature(
            "None",
            *["int", "int", "ffi.String", "odd.Tensor", "float"],
            names=["from", "a", "args", "b", "c"],
            defaults={"args": EVIL, "b": None, "c": float("inf")},
        ),
    ),
    *map(function, ["bare", "odd.sub.f", "odd.Tensor.make", "odd.class.f", "os.f", "tvm.rpc.f"]),
    function("../../escape.f"),
    object_type("odd.Tensor", doc=DOC),
    field("dtype", "DataType", WRITABLE, DOC),
    field("property", "ffi.String"),
    field("Tensor", "odd.Tensor"),
    field("min", "int"),
    field("def", "int"),
    field("__dict__", schema("ffi.Map")),
    field("same_as", "int"),
    method("staticmethod", signature("int", "odd.Tensor", "int", names=["this", "self"])),
    method("make", signature("odd.Tensor"), STATIC),
    method("pick", signature("int", "odd.Tensor", "float")),
    method("pick", signature("ffi.String", "odd.Tensor", "int")),
    method("min", signature("int", "odd.Tensor")),
    object_type("even.Tensor", "odd.Tensor"),
    field("min", "ffi.String", WRITABLE),
    field("dtype", "int"),
    method("make", signature("int", "even.Tensor", "int")),
    object_type("even.None"),
    object_type("even.Object"),
    object_type("even.Tensor_"),
    function("even.Tensor.make"),
    object_type("Dotless"),
]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    library = stubs.library(folder / "coding=odd.so", RECORDS)
    return folder / "out", stubs.gen("--lib", library, "--out", folder / "out", "--verbose").stdout


def test_every_name_can_be_reached(generated):
    out, _ = generated
    script(
        """
        import json, sys, tvm_ffi
        import _ffi_api, _ffi_types, even, odd, odd.Tensor_, odd.class_, odd.sub, os_, tvm.rpc
        for name, value in {
            "bare": _ffi_api.bare, "odd.except": odd.except_2, "odd.except_": odd.except_,
            "odd.x86-64": odd.x86_64, "odd.__name__": odd.name_, "odd.3d": odd._3d,
            "odd.Tensor": odd._ffi_api.Tensor, "odd.sub": odd._ffi_api.sub, "odd.sub.f": odd.sub.f,
            "odd.Tensor.make": odd.Tensor_.make, "odd.class.f": odd.class_.f, "os.f": os_.f,
            "tvm.rpc.f": tvm.rpc.f, json.loads(sys.argv[1]): odd.x____raise_SystemExit,
        }.items():
            assert value.same_as(tvm_ffi.get_global_func(name)), name
        assert issubclass(even.Tensor, odd.Tensor) and isinstance(odd.Tensor.def_, property)
        assert even.None_ and _ffi_types.Dotless
        """,
        json.dumps(f"odd.{EVIL}"),
        path=[out],
    )
    assert sorted(path.name for path in out.parent.iterdir()) == [
        "coding=odd.so",
        "coding=odd.so.spec",
        "out",
    ]


def test_docs_and_defaults_stay_text(generated):
    tree = ast.parse((generated[0] / "odd/_ffi_api.pyi").read_bytes())
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    assert ast.get_docstring(functions["overload"]).rstrip() == DOC
    defaults = [node.value for node in functions["named"].args.defaults]
    assert defaults == [EVIL, None, ...]
    assert [item.arg for item in functions["named"].args.posonlyargs] == ["from_"]


@pytest.mark.parametrize(
    "line",
    [
        "Stubs for 28 functions, 6 classes",
        "1 untyped: packed, so any arguments pass: odd.packed",
        "2 untyped: the schema is unreadable: odd.deep, odd.garbled",
        "untyped: no schema was recorded: ../../escape.f, bare,",
        "2 typed as Any, being no known type: NestedMsg, x",
        "odd.x86-64 as x86_64",
        "even.Tensor as Tensor_2",
        "odd.Tensor.__dict__ as dict_",
        "1 left out, as the class uses the name: odd.Tensor.min",
    ],
)
def test_the_summary_accounts_for_everything(generated, line):
    assert line in generated[1]


@pytest.mark.tooling
@pytest.mark.parametrize("checker", [stubs.mypy, stubs.pyright])
def test_the_stubs_have_no_errors(generated, checker):
    assert checker(generated[0], ".") == []
