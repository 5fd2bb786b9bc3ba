"""A mistake in a source gives one error, which says what to do."""

import re
import shutil
import subprocess

import pytest
from support import native
from support.external import missing

pytestmark = pytest.mark.tooling

PRELUDE = """\
#include <tvm/ffi/tvm_ffi.h>
#include <tvm/ffi/extra/stl.h>
using namespace tvm::ffi;
template <int> struct Odd {};
template <typename T> struct HolderObj : Object {
  T field;
  TVM_FFI_DECLARE_OBJECT_INFO_FINAL("rejected.Holder", HolderObj, Object);
};
enum class Elsewhere { kOne };
"""
NO_TRAITS = "this type cannot be passed to or from other languages"
# T stands for a type of the case's own, since a compiler complains of each type only once.
CASES = [
    ("void F(int, const T&) {} TVM_FFI_DLL_EXPORT_TYPED_FUNC(parameter, F);", NO_TRAITS),
    ("T F() { return {}; } TVM_FFI_DLL_EXPORT_TYPED_FUNC(result, F);", NO_TRAITS),
    ('void F() { reflection::GlobalDef().def("f", [](T* p) { return p; }); }', NO_TRAITS),
    ("auto f = Function::FromTyped([](Array<T> items) { return items; });", NO_TRAITS),
    ("auto f = Function::FromTyped([](Map<String, T> items) { return items; });", NO_TRAITS),
    ("auto f = Function::FromTyped([](Optional<T> item) { return item; });", NO_TRAITS),
    ("auto f = Function::FromTyped([](Tuple<int, T> items) { return items; });", NO_TRAITS),
    ("auto f = Function::FromTyped([](Variant<int, T> item) { return item; });", NO_TRAITS),
    ("auto f = Function::FromTyped([](std::vector<T> items) { return items; });", NO_TRAITS),
    ("auto f = Function::FromTyped([](TypedFunction<void(T)> g) { g({}); });", NO_TRAITS),
    (
        'void F() { reflection::ObjectDef<HolderObj<T>>().def_ro("x", &HolderObj<T>::field); }',
        NO_TRAITS,
    ),
    ("void F(Function f) { f(1, T{}); }", NO_TRAITS),
    ("T F(Any value) { return value.cast<T>(); }", NO_TRAITS),
    ("void F(TensorView x) { x.data<T>(); }", "this type has no dtype"),
    ("void F(TensorView x) { x.accessor<float, 2>()(0); }", "one index for each axis"),
    (
        'TVM_FFI_REFLECT_ENUM(Elsewhere, "a.B", {"one", Elsewhere::kOne});',
        "in the namespace of its enum",
    ),
]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_each_mistake_gives_one_error(compiler):
    """All cases share one source, since most of the time goes into reading the headers."""
    lines = [
        f"namespace case{number} {{ using T = Odd<{number}>; {text} }}"
        for number, (text, _) in enumerate(CASES)
    ]
    command = [shutil.which(compiler) or missing(f"{compiler} is not installed"), "-std=c++17"]
    command += ["-fsyntax-only", f"-I{native.package() / 'include'}", "-xc++", "-"]
    source = PRELUDE + "\n".join(lines)
    output = subprocess.run(command, input=source, capture_output=True, text=True).stderr
    errors = re.findall(r": error: (.*)", output)
    expected = [words for _, words in CASES]
    found = [next((words for words in expected if words in error), error) for error in errors]
    assert sorted(found) == sorted(expected), output
