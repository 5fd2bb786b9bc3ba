"""Null references, implicit conversions and C++ enums reach Python and the stubs."""

import json
import shutil
from pathlib import Path

import pytest
from support import native, stubs
from support.external import external
from support.process import script

PRELUDE = """\
import tvm_ffi
from declared import Length, Route, Unit
import declared as d
length = Length(1.0)
"""
GOOD = [
    "d.strict(length)",
    "d.nullable(None)",
    "d.converting(length).size",
    "d.converting(2.5).size",
    "d.nested([1.5, length], {'a': None})",
    "Route(None).detour = None",
    "d.other(Unit.mile).name.upper()",
    "assert d.other() == Unit.mile and d.other(unit=Unit.mile).value == 1",
    "assert Length(1.0, Unit.mile).unit == Unit.mile and length.unit == Unit.metre",
]
BAD = [
    "d.strict(None)",
    "d.strict(2.5)",
    "d.nullable(2.5)",
    "d.converting(None)",
    "d.converting('2.5')",
    "d.nested([None], {})",
    "d.nested([], {'a': 1.5})",
    "d.tensor(None)",
    "d.other(2)",
    "d.other(length)",
    "Unit.yard",
]
RUN = """
    import json, sys
    prelude, statements = json.loads(sys.argv[1])
    exec(prelude, names := {})
    for statement in statements:
        try:
            exec(statement, names)
        except (TypeError, ValueError, AttributeError):
            print(statement)
"""


@pytest.fixture(scope="module")
def library():
    return native.build(Path(__file__).with_name("declared.cc"))


@pytest.fixture(scope="module")
def root(library, tmp_path_factory):
    root = tmp_path_factory.mktemp("declared")
    stubs.gen("--lib", shutil.copy(library, root), "--out", root)
    return root


def test_the_runtime_refuses_the_bad_statements(root):
    assert script(RUN, json.dumps([PRELUDE, GOOD + BAD]), cwd=root).stdout.splitlines() == BAD


@pytest.mark.tooling
@pytest.mark.parametrize("checker", [stubs.mypy, stubs.pyright])
def test_a_checker_refuses_the_same(root, checker):
    lines = [*PRELUDE.splitlines(), *GOOD, *BAD]
    (root / "uses.py").write_text("\n".join(lines) + "\n")
    errors = checker(root, "uses.py", "declared")
    assert {file for file, _, _ in errors} == {"uses.py"}
    assert list(dict.fromkeys(lines[line - 1] for _, line, _ in errors)) == BAD


def test_an_enum_field_is_copied_compared_and_stored(root):
    source = """
        import copy, gc, pickle
        from declared import Length, Unit
        length = Length(2.0, Unit.mile)
        gc.collect()
        assert repr(length) == "declared.Length(size=2, unit=declared.Unit.mile)", repr(length)
        for same in (copy.deepcopy(length), pickle.loads(pickle.dumps(length))):
            assert same.unit == Unit.mile
    """
    script(source, cwd=root)


def test_two_libraries_may_expose_one_enum(root, tmp_path):
    text = Path(__file__).with_name("declared.cc").read_text()
    source = tmp_path / "second.cc"
    source.write_text(
        text[: text.index("struct LengthObj")]
        + "}\nTVM_FFI_DLL_EXPORT_TYPED_FUNC(mile, [] { return declared::Unit::kMile; });\n"
    )
    check = """
        import sys, declared, tvm_ffi
        assert tvm_ffi.load_module(sys.argv[1]).mile() == declared.Unit.mile
    """
    script(check, native.build(source), cwd=root)


@pytest.mark.client
def test_the_library_runs_on_apaches_runtime(library):
    source = """
        import json, sys, tvm_ffi
        library = tvm_ffi.load_module(sys.argv[1])
        metadata = tvm_ffi.get_global_func_metadata("declared.nullable")
        assert json.loads(metadata["type_schema"])["named_args"]["params"] == [
            {"type": "declared.Length"}
        ]
        assert '"nullable":true' in metadata["exact_schema"]
        other = tvm_ffi.get_global_func("declared.other")
        assert other(other(1)).same_as(other(1609))
    """
    script(source, library, path=[external("peer")])
