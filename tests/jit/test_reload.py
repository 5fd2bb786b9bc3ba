"""An edited library takes over the global functions of the one before it."""

import uuid
from pathlib import Path

import pytest
from support import process

import tvm_ffi
from tvm_ffi import cpp

pytestmark = pytest.mark.tooling

# In C, which compiles in a fraction of the time.
SOURCE = """\
#include <string.h>
#include <tvm/ffi/c_api.h>
static int Value(void* self, const TVMFFIAny* args, int count, TVMFFIAny* result) {{
  *result = (TVMFFIAny){{.type_index = kTVMFFIInt, .v_int64 = {value}}};
  return 0;
}}
static void Register(const char* name) {{
  TVMFFIObjectHandle function;
  TVMFFIFunctionCreate(0, Value, 0, &function);
  TVMFFIFunctionSetGlobal(&(TVMFFIByteArray){{name, strlen(name)}}, function, 0);
  TVMFFIObjectDecRef(function);
}}
__attribute__((constructor)) static void Start(void) {{ {calls} }}
"""


class Library:
    def __init__(self, folder):
        self.name = f"reload_{uuid.uuid4().hex}"
        self.source = folder / "value.c"

    def write(self, value, names=("f",)):
        calls = "".join(f'Register("{self.name}.{name}");' for name in names)
        self.source.write_text(SOURCE.format(value=value, calls=calls))

    def load(self, value, names=("f",), **options):
        self.write(value, names)
        cpp.load(self.name, sources=self.source, **options)

    def __getitem__(self, name):
        return tvm_ffi.get_global_func(f"{self.name}.{name}", allow_missing=True)


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path)


@pytest.mark.parametrize("folders", ["aaaa", "abca"])
def test_each_edit_takes_effect_and_so_does_going_back(library, folders, tmp_path):
    held = []
    for value, folder in zip((1, 2, 3, 1), folders, strict=True):
        library.load(value, build_directory=tmp_path / folder)
        held.append(library["f"])
    assert [function() for function in held] == [1, 2, 3, 1]


def test_load_module_goes_by_the_path(library, tmp_path):
    def build(value, folder):
        library.write(value)
        return cpp.build(library.name, sources=library.source, build_directory=tmp_path / folder)

    for value in (1, 2):
        tvm_ffi.load_module(build(value, "a"))
        assert library["f"]() == value
    with pytest.raises(RuntimeError, match="is already registered"):
        tvm_ffi.load_module(build(3, "b"))
    assert library["f"]() == 2


def test_names_that_an_edit_drops_stay_and_can_come_back(library):
    library.load(1, ("f", "g"))
    library.load(2, ("f",))
    assert (library["f"](), library["g"]()) == (2, 1)
    library.load(3, ("g",))
    assert (library["f"](), library["g"]()) == (2, 3)


def test_a_failed_load_changes_nothing(library):
    library.load(1)
    with pytest.raises(RuntimeError, match=r"\.f` is already registered"):
        library.load(2, ("f", "g", "f"))
    assert (library["f"](), library["g"]) == (1, None)
    library.load(3)
    assert library["f"]() == 3


def test_the_functions_of_others_are_left_alone(library, tmp_path):
    library.load(1)
    library.write(2)
    with pytest.raises(RuntimeError, match="is already registered"):
        cpp.load("another", sources=library.source)

    library.load(1)
    tvm_ffi.register_global_func(f"{library.name}.f", lambda: "mine", override=True)
    library.load(1)
    with pytest.raises(RuntimeError, match="is already registered"):
        library.load(3)
    assert library["f"]() == "mine"


def test_edited_text_replaces_functions_and_their_docs_but_no_class(library):
    def load(value, more=""):
        source = f"""#include <tvm/ffi/reflection/registry.h>
        struct Part : tvm::ffi::Object {{
          TVM_FFI_DECLARE_OBJECT_INFO_FINAL("{library.name}.Part", Part, tvm::ffi::Object);
        }};
        TVM_FFI_STATIC_INIT_BLOCK() {{
          using namespace tvm::ffi::reflection;
          GlobalDef().def("{library.name}.f", [](int x) {{ return x + {value}; }},
                          "Adds {value}.", arg("x") = 0);
          {more}
        }}"""
        cpp.load_inline(library.name, cpp_sources=source, extra_cflags=["-O0"])

    load(1)
    load(2, "ObjectDef<Part>();")
    assert library["f"](x=1) == 3 and "Adds 2." in library["f"].__doc__
    with pytest.raises(RuntimeError, match=r"Type `.*\.Part` is already registered"):
        load(3, "ObjectDef<Part>();")
    assert library["f"]() == 2


@pytest.fixture
def inner(source, tmp_path):
    """Return a function that builds a shared library, whose result the source returns."""
    source.with_suffix(".h").write_text("int Read(void);\n#define VALUE Read()\n")
    name = f"lib{uuid.uuid4().hex}"

    def build(value, folder="inner", suffix=".so", **options):
        (tmp_path / "inner.c").write_text(f"int Read(void) {{ return {value}; }}\n")
        place = {"build_directory": tmp_path / folder, "output": name + suffix}
        return Path(cpp.build(name, sources=tmp_path / "inner.c", **place, **options))

    return build


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("suffix", [".so", ".so.1"])
def test_a_linked_library_that_was_rebuilt_is_refused(source, inner, build_id, suffix):
    options = {"suffix": suffix, "extra_ldflags": f"-Wl,--build-id={build_id}"}
    for _ in range(2):
        assert cpp.load("value", sources=[source, inner(1, **options)]).value() == 1
    sources = [source, inner(2, **options)]
    with pytest.raises(RuntimeError, match=rf"needs {sources[1]}.*Restart the process"):
        cpp.load("value", sources=sources)
    load = "import sys, tvm_ffi.cpp as c; print(c.load('value', sources=sys.argv[1:]).value())"
    assert process.script(load, *sources).stdout == "2\n"


def test_so_is_one_that_another_library_needs(source, inner, tmp_path):
    (tmp_path / "middle.c").write_text("int Read(void);\nint Pass(void) { return Read(); }\n")
    source.with_suffix(".h").write_text("int Pass(void);\n#define VALUE Pass()\n")
    middle = cpp.build("middle", sources=[tmp_path / "middle.c", inner(1)])
    built = cpp.build("value", sources=[source, middle])
    assert tvm_ffi.load_module(built).value() == 1
    with pytest.raises(RuntimeError, match=f"needs {inner(2)}"):
        tvm_ffi.load_module(built)


def test_and_one_whose_name_the_process_knows_from_another_folder(source, inner):
    def load(library):
        flags = [f"-L{library.parent}", f"-l:{library.name}", f"-Wl,-rpath,{library.parent}"]
        return cpp.load("value", sources=source, extra_ldflags=flags).value()

    assert load(inner(1, "a")) == load(inner(1, "the same")) == 1
    with pytest.raises(RuntimeError, match=r"needs .*/b/lib"):
        load(inner(2, "b"))
