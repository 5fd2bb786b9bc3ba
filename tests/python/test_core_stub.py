"""`core.pyi` declares nanobind's functions as they are. stubtest cannot read their signatures."""

import ast
import re
from pathlib import Path

from tvm_ffi import core

STUB = ast.parse(Path(core.__file__).with_name("core.pyi").read_bytes())


def outline(function):
    """The parameters with their kinds and whether they have defaults, but not their types."""
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    function.args.defaults = [ast.Constant(...) for _ in function.args.defaults]
    return ast.unparse(function.args)


def bound(namespace):
    for name, value in namespace.items():
        if type(value).__name__ in ("nb_func", "nb_method"):
            [(text, *_)] = value.__nb_signature__
            yield name, outline(ast.parse(re.sub(r"\\=?\d+", "...", text) + ": ...").body[0])


def declared(body):
    return {node.name: outline(node) for node in body if isinstance(node, ast.FunctionDef)}


def test_functions():
    native, stub = dict(bound(vars(core))), declared(STUB.body)
    assert {"type_record", "list_type_keys", "_complete"} <= native.keys()
    assert {name: stub.get(name) for name in native} == native
    assert [name for name in stub if not hasattr(core, name)] == []


def test_classes():
    classes = {n.name: n.body for n in STUB.body if isinstance(n, ast.ClassDef)}
    for name in ("FieldRecord", "MethodRecord", "TypeRecord", "FieldGetter", "FieldSetter"):
        members, stub = vars(getattr(core, name)), declared(classes[name])
        properties = {key: "self" for key, value in members.items() if isinstance(value, property)}
        assert stub == properties | dict(bound(members))
