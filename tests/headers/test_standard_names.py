"""Sources get the same names with our headers as with Apache's, and need no macro for it."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import native
from support.external import missing

pytestmark = pytest.mark.tooling

WITH_FUNCTION_H = """
struct Owner : std::enable_shared_from_this<Owner> {};
int Basics(std::vector<std::string> words, std::optional<std::tuple<int>> extra) {
  int total = INT_MAX - std::numeric_limits<int>::max() + std::isdigit('x');
  std::function<void(int&)> count = [&](int& sum) { sum += std::max(1, std::get<0>(*extra)); };
  count(std::ref(total));
  std::unique_ptr<int[]> sole = std::make_unique<int[]>(words.size());
  std::weak_ptr<Owner> weak = std::make_shared<Owner>()->shared_from_this();
  std::ostringstream text;
  text << std::hex << std::strlen(words[0].c_str());
  std::cout << text.str() << std::static_pointer_cast<void>(weak.lock()) << std::endl;
  return total;
}
"""
WITH_A_CONTAINER = """
int Containers(std::unordered_map<std::string, int> ranks, std::array<int, 3> items) {
  std::vector<int> copied;
  std::transform(items.begin(), items.end(), std::back_inserter(copied), std::negate<>());
  std::stable_sort(copied.begin(), copied.end());
  auto positive = std::bind(std::less<>(), 0, std::placeholders::_1);
  return std::all_of(items.begin(), items.end(), positive) + std::invoke(positive, ranks["a"]);
}
"""
WITH_WHOLE_HEADERS = """
void Rest(std::vector<int> items, std::shared_ptr<int> shared) {
  std::ranges::sort(items);
  std::ranges::destroy_at(std::assume_aligned<4>(shared.get()));
  std::cout << std::setw(4) << std::quoted("text");
}
"""
WHOLE = ["algorithm", "functional", "iomanip", "memory"]
EVERYTHING = WITH_FUNCTION_H + WITH_A_CONTAINER + WITH_WHOLE_HEADERS

# TVM_FFI_TEST_COMPILERS names more of them, separated as in PATH: other releases of GCC, above all.
MORE = filter(None, os.environ.get("TVM_FFI_TEST_COMPILERS", "").split(os.pathsep))


@pytest.fixture(params=["g++", "clang++", *MORE])
def complaints(request):
    compiler = shutil.which(request.param) or missing(f"{request.param} is not installed")

    def compile_text(headers, text, *flags, standard="c++20"):
        source = "".join(f"#include <{header}>\n" for header in headers) + text
        command = [compiler, f"-std={standard}", "-Wall", "-Wextra", "-fsyntax-only", *flags]
        command += [f"-I{native.package() / 'include'}", "-xc++", "-"]
        done = subprocess.run(command, input=source, capture_output=True, text=True)
        return done.stderr or done.returncode

    return compile_text


@pytest.mark.parametrize("standard", ["c++17", "c++20"])
def test_with_function_h(complaints, standard):
    assert not complaints(["tvm/ffi/function.h"], WITH_FUNCTION_H, standard=standard)


@pytest.mark.parametrize(
    ("header", "standard"), [("container/tensor.h", "c++17"), ("reflection/registry.h", "c++20")]
)
def test_with_a_container(complaints, header, standard):
    text = WITH_FUNCTION_H + WITH_A_CONTAINER
    assert not complaints([f"tvm/ffi/{header}"], text, standard=standard)


def test_a_macro_brings_the_whole_headers(complaints):
    assert not complaints(["tvm/ffi/function.h"], EVERYTHING, "-DTVM_FFI_WHOLE_STD_HEADERS")


def test_the_whole_headers_need_no_macro(complaints):
    assert not complaints(["tvm/ffi/container/tensor.h"], EVERYTHING)


def test_the_whole_headers_can_follow_their_parts(complaints):
    assert not complaints(["tvm/ffi/tvm_ffi.h", *WHOLE], EVERYTHING)


def test_an_export_needs_no_more_than_function_h(complaints):
    text = """
    std::string Twice(std::string text) { return text + text; }
    TVM_FFI_DLL_EXPORT_TYPED_FUNC(plain, Twice);
    TVM_FFI_DLL_EXPORT_TYPED_FUNC(named, Twice, "A doc.", tvm::ffi::reflection::arg("text") = "a");
    """
    assert not complaints(["tvm/ffi/function.h"], text)


def included(root, header):
    """Return what the files under `root` include, as the preprocessor meets them."""
    command = ["g++", "-std=c++17", f"-I{root}", "-E", "-dI", "-xc++", "-"]
    done = subprocess.run(
        command, input=f"#include <{header}>\n", capture_output=True, text=True, check=True
    )
    found, file = set(), ""
    for marker, name in re.findall(r'^# \d+ "(.*)"|^#include [<"](.*)[>"]', done.stdout, re.M):
        file = marker or file
        if name and file.startswith(str(root)):
            found.add(name)
    return found


@pytest.mark.client
def test_each_header_brings_what_apaches_does():
    ours, theirs = (native.package(peer) / "include" for peer in (False, True))
    headers = [str(path.relative_to(theirs)) for path in theirs.glob("tvm/**/*.h")]
    headers = [header for header in headers if "/cuda/" not in header]
    # These of ours define nothing, so it is enough that what they include has come.
    aliases = {f"tvm/ffi/{name}.h" for name in ("error", "memory", "type_traits", "dtype")}
    brought = {alias: included(ours, alias) for alias in aliases}

    def lacking(header):
        came = {header, "tvm/ffi/container/container_detail.h", *included(ours, header)}
        names = included(theirs, header) - came
        return {name for name in names if name not in aliases or brought[name] - came}

    assert len(headers) > 40
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = dict(zip(headers, pool.map(lacking, headers), strict=True))
    assert {header: names for header, names in found.items() if names} == {}


def test_only_standard_headers_and_attributes_are_used():
    texts = {path.name: path.read_text() for path in (native.package() / "include").rglob("*.h")}
    assert [name for name, text in texts.items() if re.search(r"<bits/|optimize ?\(", text)] == []
