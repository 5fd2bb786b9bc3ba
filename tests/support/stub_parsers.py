"""What must hold for any input to the generator's two parsers. Fuzzers and tests share it."""

import ast
import warnings
from pathlib import Path

from support import synthetic
from tvm_ffi._reflection import schema, signature
from tvm_ffi.stub._blocks.bodies import Style
from tvm_ffi.stub._blocks.scaffold import Scaffold
from tvm_ffi.stub._blocks.source import Source
from tvm_ffi.stub._blocks.update import Update
from tvm_ffi.stub._drift.surface import surface
from tvm_ffi.stub._emit.annotations import Annotator
from tvm_ffi.stub._emit.classes import ClassIndex
from tvm_ffi.stub._emit.scope import Scope
from tvm_ffi.stub._emit.stubs import StubWriter
from tvm_ffi.stub._errors import StubError
from tvm_ffi.stub._model import Field, Function, ObjectType, Registry
from tvm_ffi.stub._summary import Summary

REGISTRY = Registry(
    {"p.f": Function("p.f", (signature.of_metadata(synthetic.signature("p.T", "int")),), "Doc.")},
    {
        "ffi.Object": ObjectType("ffi.Object", None),
        "p.T": ObjectType("p.T", fields=(Field("x", schema.field_schema("")),)),
    },
    builtin=frozenset({"ffi.Object"}),
)

_BEGIN, _END = "# tvm-ffi-stubgen(begin): ", "# tvm-ffi-stubgen(end)\n"
PIECES = [
    *(
        f"{_BEGIN}{kind}\n{_END}"
        for kind in ("import-section", "global/p", "global/p@.m", "export/m")
    ),
    f"class T:\n    {_BEGIN}object/p.T\n    {_END}",
    f"__all__ = [\n{_BEGIN}__all__\n{_END}]\n",
    f"{_BEGIN}import-section\r\nfrom a import b\r\n{_END}b\n",
    "# tvm-ffi-stubgen(import): a.b(alias = IntLike, type_checking_only)\n",
    "# tvm-ffi-stubgen(import-object): ffi.Object;False;_ffi_Object\n",
    "# tvm-ffi-stubgen(object): p.T(ty_map = a.T)\n",
    "# tvm-ffi-stubgen(file): mod(prefix = p)\n",
    *("from typing import TYPE_CHECKING\n", "int = f = 1\n", '"""Doc."""\n', "# é\n"),
]
FRAGMENTS = [
    *(_BEGIN, _END, "global/", "object/p.T", "import-section", "if x:\n", "    ", '"""', "\ufeff"),
    *(f"# tvm-ffi-stubgen({kind}): " for kind in ("import", "import-object", "ty-map", "object")),
    *("# coding: ", "latin-1", "utf-7"),
]


def check_metadata(text, doc=""):
    """Any metadata gives a stub that is valid, declares one function and keeps the doc as text."""
    schema.field_schema(text)
    function = Function("f", (signature.of_metadata(text),), doc)
    writer = StubWriter(Annotator(REGISTRY, ClassIndex(REGISTRY, {}), Summary()))
    stub = writer.functions(Scope("m", ["f"]), {"f": function}).encode()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        compile(stub, "stub", "exec")
    assert list(surface(stub, "", "m")) == ["f"]
    for node in ast.parse(stub).body:
        if not isinstance(node, ast.ImportFrom):
            (statement,) = node.body
            assert not doc.strip() or statement.value.value.split() == doc.split()


def _filled(content):
    source = Source(Path("/no such folder/api.py"), content)
    scaffold = Scaffold(REGISTRY, [source], "    ")
    scaffold.complete_files()
    (source,) = scaffold.sources.values()
    found = Update(REGISTRY, [source], Style("    ", False), Summary()).differences()
    return source, found[0].new if found else None


def _outside(source):
    owned = {n for block in source.directives.blocks for n in range(block.begin + 1, block.end)}
    return [line for n, line in enumerate(source.lines) if n not in owned]


def check_file(content):
    """A file is refused with a message, or is filled once and for all, inside its blocks only.

    Returns whether it was filled.
    """
    try:
        before, filled = _filled(content)
    except StubError as error:
        assert "api.py" in str(error)
        return False
    if filled is None:
        return False
    after, again = _filled(filled)
    assert again == filled
    assert _outside(after) == _outside(before)
    return True
