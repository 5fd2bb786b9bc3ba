"""Calls everything public with empty handles, handles of the wrong type and odd arguments."""

import copy
import ctypes
import importlib
import itertools
import json
import pickle
import random

import pytest
from support.behaviour import library
from support.isolation import assert_survives, isolated

import tvm_ffi
from tvm_ffi import core

# These take addresses, which nobody can check, just as ctypes cannot.
UNCHECKABLE = {"__from_extern_c__", "__from_mlir_packed_safe_call__", "ffi.MakeFieldSetter"}
MODULES = ["", ".core", ".container", ".registry", ".structural", ".serialization", ".access_path"]
MODULES += [".stream", ".error", ".dataclasses"]


def objects():
    """Makers of one valid value of each class."""
    lib, path = library("ours"), tvm_ffi.access_path.AccessPath.root().attr("a")
    array = pytest.importorskip("numpy").zeros(2)
    return {
        "Array": lambda: tvm_ffi.Array([1, "some longer text"]),
        "List": lambda: tvm_ffi.List([1, None]),
        "Map": lambda: tvm_ffi.Map({1: 2}),
        "Dict": lambda: tvm_ffi.Dict(dict.fromkeys(range(9))),
        "Function": lambda: tvm_ffi.convert(lambda *args: None),
        "Tensor": lambda: tvm_ffi.from_dlpack(array),
        "Error": lambda: core.Error("ValueError", "why", ""),
        "Opaque": lambda: tvm_ffi.convert(object()),
        "Module": lambda: lib.table_module({}),
        "Box": lambda: lib.Box("a", 1),
        "Counter": lambda: lib.Counter(1),
        "AccessPath": lambda: lib.echo(path),
        "AccessStep": lambda: path.step,
        "StructuralKey": lambda: tvm_ffi.StructuralKey([1]),
        "VisitInterrupt": tvm_ffi.VisitInterrupt,
    }


def arguments():
    constants = [None, True, 0, -1, 1, 71, 999, 2**63 - 1, -(2**63), 2**70, 1.5, "", "x", b"\xff"]
    constants += ["ffi.Module", "ffi.reflection.AccessPath", (), ((None, None),), ((1, len),)]
    constants += [ctypes.c_void_p(), tvm_ffi.Shape([-1]), tvm_ffi.int8, tvm_ffi.device("cpu")]
    constants += [core.MISSING, core.KWARGS, tvm_ffi.Object.__new__(tvm_ffi.Object)]
    return {repr(value): lambda value=value: value for value in constants} | objects()


def calls(label, get, pool, counts, limit):
    """Cases that call `get()` with every choice of arguments, or with a seeded sample of them."""
    rng, names = random.Random(label), list(pool)

    def run(chosen):
        repr(get()(*[pool[name]() for name in chosen]))

    for count in counts:
        if len(names) ** count <= limit:
            choices = itertools.product(names, repeat=count)
        else:
            choices = [rng.choices(names, k=count) for _ in range(limit)]
        for chosen in choices:
            yield f"{label}({', '.join(chosen)})", lambda chosen=chosen: run(chosen)


def public(kind):
    found = {}
    for suffix in MODULES:
        module = importlib.import_module("tvm_ffi" + suffix)
        for name in dir(module):
            value = getattr(module, name)
            ours = str(getattr(value, "__module__", "")).startswith("tvm_ffi")
            if name[0] != "_" and ours and callable(value) and isinstance(value, type) == kind:
                found[name] = value
    return found


def uses(label, make, cls, pool):
    """Cases that use every attribute of what `make` returns."""
    lib = library("ours")
    for operation in (
        repr,
        str,
        hash,
        bool,
        list,
        copy.copy,
        copy.deepcopy,
        pickle.dumps,
        lib.echo,
    ):
        yield f"{operation}({label})", lambda operation=operation: operation(make())
    for name in set(dir(cls)) - UNCHECKABLE:
        if getattr(cls, name, None) is getattr(object, name, cls):
            continue
        yield f"{label}.{name} = 1", lambda name=name: setattr(make(), name, 1)
        yield f"del {label}.{name}", lambda name=name: delattr(make(), name)
        counts = range(3) if callable(getattr(cls, name, None)) else [0]
        get = lambda name=name: getattr(make(), name)  # noqa: E731
        yield from calls(f"{label}.{name}", get, pool, counts, 45)


@pytest.mark.parametrize(
    "statement",
    [
        "tvm_ffi.Function()()",
        "tvm_ffi.Tensor().shape",
        "skipping(lib.Box).width",
        "skipping(lib.Box).area()",
        "len(skipping(tvm_ffi.Array))",
        "skipping(tvm_ffi.Module).kind",
        "box = lib.Box('a', 1); lib.echo(box._move()); box.width",
        "lib.Box.width.__get__(lib.Counter(1))",
    ],
)
@isolated
def test_empty_handle_raises(statement):
    def skipping(base):
        return type(base)("Skipping", (base,), {"__init__": lambda self: None})()

    with pytest.raises((ValueError, TypeError)):
        exec(statement, {"tvm_ffi": tvm_ffi, "lib": library("ours"), "skipping": skipping})


@isolated
def test_methods_of_instances_that_were_never_initialised():
    pool, lib = arguments(), library("ours")
    classes = public(True) | {"Box": lib.Box, "Counter": lib.Counter}
    classes |= {f"iterator of {n}": type(iter(pool[n]())) for n in ("Array", "List", "Map", "Dict")}
    few = {name: pool[name] for name in ("None", "0", "'x'", "List")}
    cases = []
    for name, cls in classes.items():
        cases += calls(name, lambda cls=cls: cls, pool, range(3), 45)
        cases += uses(f"empty {name}", lambda cls=cls: cls.__new__(cls), cls, few)
    assert len(cases) > 5000
    assert_survives(cases, succeeding=3500)


@isolated
def test_methods_of_wrappers_around_another_type():
    makers, lib, cases = objects(), library("ours"), []
    for name, other in itertools.product(makers, ["Counter", "Array", "Map"]):

        def make(name=name, other=other):
            wrapper = makers[name]()
            wrapper.__init_handle_by_constructor__(lib.echo, makers[other]())
            return wrapper

        cases += uses(f"{name} holding {other}", make, type(makers[name]()), {"0": int})
    assert_survives(cases, succeeding=1100)


@isolated
def test_methods_with_odd_arguments():
    pool = arguments()
    cases = [case for n, make in objects().items() for case in uses(n, make, type(make()), pool)]
    assert_survives(cases, succeeding=7000)


@isolated
def test_python_functions_with_odd_arguments():
    pool, cases = arguments(), []
    for name, function in public(False).items():
        cases += calls(name, lambda function=function: function, pool, range(4), 60)
    assert_survives(cases, succeeding=700)


@isolated
def test_registry_functions_with_odd_arguments():
    pool, cases = arguments(), []
    for name in sorted(set(tvm_ffi.registry.list_global_func_names()) - UNCHECKABLE):
        if name.startswith("ffi."):
            schema = json.loads(tvm_ffi.get_global_func_metadata(name)["type_schema"])
            counts = [len(schema["named_args"]["params"])] if "named_args" in schema else range(4)
            function = tvm_ffi.get_global_func(name)
            cases += calls(name, lambda function=function: function, pool, counts, 500)
    assert len(cases) > 10_000
    assert_survives(cases, succeeding=4000)


@isolated
def test_visitor_kept_beyond_its_traversal():
    kept, pool = [], arguments()
    tvm_ffi.structural_visit([1], (int, lambda value, visitor: kept.append(visitor)))
    tvm_ffi.structural_mutate([1], (int, lambda value, mutator: kept.append(mutator)))
    cases = [c for v in kept for c in uses(type(v).__name__, lambda v=v: v, type(v), pool)]
    assert len(kept) == 2
    assert_survives(cases, succeeding=700)
