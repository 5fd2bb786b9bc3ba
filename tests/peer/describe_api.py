"""Prints, as JSON, the public Python API of the tvm_ffi that it finds.

Given a file that another run printed, it looks up the names in that file instead.
"""

import importlib
import inspect
import json
import sys
from pathlib import Path
from typing import TypeVar

MODULES = """
    access_path config container core cpp cpp.dtype cpp.extension cpp.nvrtc dataclasses
    dataclasses.c_class dataclasses.common dataclasses.enum dataclasses.field dataclasses.py_class
    dataclasses.gen_abi_cpp error libinfo module registry serialization stream structural testing
    utils utils.embed_cubin utils.kwargs_wrapper utils.lockfile utils.unpack_dataclass
""".split()  # noqa: SIM905

# What CPython, Cython and the class machinery add. Other double-underscore names are protocols.
INCIDENTAL = """
    abstractmethods annotations dataclass_fields dataclass_params dict match_args module orig_bases
    parameters post_init pyx_vtable reduce_cython setstate setstate_cython slots weakref
""".split()  # noqa: SIM905


def parameters(function):
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None

    def default(value):
        if value is inspect.Parameter.empty:
            return None
        return repr(value) if isinstance(value, int | float | str | tuple | None) else "..."

    return [[p.name, p.kind.name, default(p.default)] for p in found]


def public_names(module):
    """Names that the module lists or defines, but not those that it only imports."""
    for name, value in vars(module).items():
        home = getattr(value, "__module__", "") or ""
        defined = home.startswith("tvm_ffi") and not isinstance(value, TypeVar)
        exported = module.__name__ == home or hasattr(module, "__path__") or not callable(value)
        if name in getattr(module, "__all__", ()) or (name[0] != "_" and defined and exported):
            yield name


def members(cls):
    for base in cls.__mro__:
        if base.__module__.startswith("tvm_ffi"):
            for name in vars(base):
                special = name.startswith("__") and name.strip("_") not in INCIDENTAL
                if name[0] != "_" or special:
                    yield name


def python_api():
    for name in ["tvm_ffi", *(f"tvm_ffi.{name}" for name in MODULES)]:
        module = importlib.import_module(name)
        for item in public_names(module):
            yield f"{name}:{item}"
            if isinstance(cls := getattr(module, item), type):
                yield from (f"{name}:{item}.{member}" for member in members(cls))


def look_up(path):
    """Describe what `module:attribute.member` names: its parameters, None, or "absent"."""
    module, _, attributes = path.partition(":")
    try:
        value = importlib.import_module(module)
        for name in attributes.split("."):
            value = getattr(value, name)
    except (ImportError, AttributeError):
        return "absent"
    name = attributes.rpartition(".")[2]
    by_keyword = not name.startswith("__") or name in ("__init__", "__dlpack__")
    return parameters(value) if inspect.isroutine(value) and by_keyword else None


paths = json.loads(Path(sys.argv[1]).read_text()) if sys.argv[1:] else python_api()
print(json.dumps({path: look_up(path) for path in paths}))
