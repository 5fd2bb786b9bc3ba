"""Library modules, modules defined by clients, imports, blobs and the system library."""

import ctypes
import json

import pytest
from support.behaviour import blob, library_with_blob

import tvm_ffi


@pytest.fixture
def text_loader(lib):
    """Turns a blob record of kind `text` into a module whose functions return that text."""

    def load(data):
        return lib.table_module({data.decode(): lambda: data, "helper": lambda: data})

    tvm_ffi.register_global_func("ffi.Module.load_from_bytes.text", load)
    yield
    tvm_ffi.remove_global_func("ffi.Module.load_from_bytes.text")


def test_library(lib):
    module = lib.module
    assert (module.kind, module.get_property_mask(), module.imports) == ("library", 3, ())
    assert module.is_runnable() and not module.is_compilation_exportable()
    assert module.implements_function("add_one") and not module.implements_function("absent")
    assert isinstance(module["add_one"], tvm_ffi.Function)
    schema = json.loads(module.get_function_metadata("add_one")["type_schema"])
    assert schema["named_args"]["params"] == [{"type": "DLTensor*"}]
    assert module.get_function_metadata("absent") is None
    assert (module.inspect_source(), module.get_write_formats()) == ("", ())
    with pytest.raises(AttributeError, match=r"^Module has no function 'absent'"):
        module.absent()
    with pytest.raises(RuntimeError, match="does not support"):
        module.write_to_file("unwritten.so")


@pytest.mark.parametrize("name", ["absent.so", "no_format", "unknown.format"])
def test_unloadable_file(tmp_path, name):
    with pytest.raises(RuntimeError):
        tvm_ffi.load_module(tmp_path / name)


def test_loader_for_another_format(lib):
    def load(path, kind):
        return lib.table_module({"main": lambda: [path, kind]})

    tvm_ffi.register_global_func("ffi.Module.load_from_file.plan", load, override=True)
    assert tvm_ffi.load_module("some.plan")() == ["some.plan", "plan"]


def test_module_subclass(lib):
    written = []
    module = lib.table_module({"main": lambda x: x + 1, "write": lambda *a: written.extend(a)})
    assert (type(module), module.kind, module(1)) == (tvm_ffi.Module, "table", 2)
    assert module.is_binary_serializable()
    assert (module.inspect_source("ll"), module.get_write_formats()) == ("source as ll", ["txt"])
    assert module.get_function_doc("main") == "about main"
    assert module.get_function_metadata("main") is None
    module.write_to_file("out.txt", "txt")
    assert written == ["out.txt", "txt"]


def test_imports_are_searched_depth_first_on_request(lib):
    root, left = lib.table_module({}), lib.table_module({})
    left.import_module(lib.table_module({"which": lambda: "deep"}))
    root.import_module(left)
    root.import_module(lib.table_module({"which": lambda: "right"}))
    assert root.imports[0].same_as(left) and len(root.imports) == 2
    assert not root.implements_function("which") and root.get_function_doc("which") is None
    assert root.implements_function("which", query_imports=True)
    assert root.get_function("which", query_imports=True)() == "deep"
    assert root.get_function_doc("which", query_imports=True) == "about which"
    with pytest.raises(RuntimeError, match=r"(?i)cycl"):
        left.import_module(root)
    root.clear_imports()
    assert len(root.imports) == 0


def test_blob_with_the_library_as_root(tmp_path, text_loader):
    data = blob((b"_lib", None, [1, 2]), (b"text", b"one", [2]), (b"text", b"two", []))
    module = tvm_ffi.load_module(library_with_blob(tmp_path, data))
    one, two = module.imports
    assert (module.kind, one.one(), two.two()) == ("library", b"one", b"two")
    assert one.imports[0].same_as(two)
    assert module() == b"one"


def test_blob_with_another_root(tmp_path, text_loader):
    data = blob((b"text", b"root", [1]), (b"_lib", None, [2]), (b"text", b"leaf", []))
    module = tvm_ffi.load_module(library_with_blob(tmp_path, data))
    assert (module.kind, module.imports[0]()) == ("table", b"leaf")


def test_blob_without_a_loader(tmp_path):
    data = blob((b"_lib", None, [1]), (b"cuneiform", b"x", []))
    with pytest.raises(RuntimeError, match="cuneiform"):
        tvm_ffi.load_module(library_with_blob(tmp_path, data))


def test_library_falls_back_on_the_global_table(tmp_path):
    module = tvm_ffi.load_module(library_with_blob(tmp_path, blob((b"_lib", None, []))))
    with pytest.raises(RuntimeError, match="helper"):
        module()
    tvm_ffi.register_global_func("helper", lambda x: -x)
    try:
        assert module(1) == -1
    finally:
        tvm_ffi.remove_global_func("helper")


def test_context_symbol(lib, tmp_path):
    lib.add_context_symbol("__behaviour_context", ctypes.c_void_p(0x1230))
    module = tvm_ffi.load_module(library_with_blob(tmp_path, blob((b"_lib", None, []))))
    assert module.context().value == lib.context_symbols()["__behaviour_context"].value == 0x1230


def test_system_library(lib):
    lib.add_system_answer(f"__tvm_ffi_{lib.prefix}_private")
    lib.add_system_answer("__tvm_ffi_common")
    prefixed = tvm_ffi.system_lib(f"{lib.prefix}_")
    assert prefixed.private() == prefixed.common() == tvm_ffi.system_lib().common() == 42
    assert not tvm_ffi.system_lib().implements_function("private")
    assert prefixed.same_as(tvm_ffi.system_lib(f"{lib.prefix}_"))
