"""`tvm_ffi.cuda.kernel` with real NVRTC and no GPU: its checks, its cache and its stubs."""

import functools
import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import cuda, native, process, stubs

import tvm_ffi
from tvm_ffi.cpp.nvrtc import NvrtcError
from tvm_ffi.cuda import Source, kernel

pytestmark = pytest.mark.tooling

HERE = Path(__file__).parent
SOURCE = """
template <typename T>
__global__ void scale(const T* x, T* out, int n, float by) { out[0] = T(float(x[n]) * by); }
template <int kWidth> __global__ void tile(float* y) { y[0] = kWidth; }
struct Pair { float a, b; };
__global__ void pairs(Pair* pointer, Pair value) {}
"""
PARAMETERS = {"x": "T[n]", "out": "out T[n]", "by": 2.0}
SCALE = "scale<T><<<cdiv(n, 256), 256>>>(x, out, n, by)"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    cuda.need_package("cuda.bindings")
    monkeypatch.setenv("TVM_FFI_CACHE_DIR", str(tmp_path / "the cache"))
    return tmp_path / "the cache"


@pytest.fixture
def compiles(monkeypatch):
    """Has an item for each run of NVRTC."""
    from cuda.bindings import nvrtc

    runs, real = [], nvrtc.nvrtcCompileProgram
    monkeypatch.setattr(nvrtc, "nvrtcCompileProgram", lambda *args: runs.append(1) or real(*args))
    return runs


def test_launches_on_a_fake_driver(tmp_path):
    (tmp_path / "libcuda.so.1").symlink_to(native.build(HERE / "launch_driver.c"))
    folders = os.pathsep.join([str(tmp_path), os.environ.get("LD_LIBRARY_PATH", "")])
    environment = {"LD_LIBRARY_PATH": folders.rstrip(os.pathsep), "PATH": ""}
    arguments = ["-q", "--tb=short", "-p", "no:cacheprovider", HERE / "faked_launches.py"]
    process.python("-m", "pytest", *arguments, env=environment)


@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "int64", np.float64, "float16", "bfloat16", "float8_e4m3fn"]
)
def test_each_dtype_has_its_type(dtype):
    assert kernel(SOURCE, SCALE, **PARAMETERS).compile("sm_90", T=dtype).startswith(b"\x7fELF")


def test_the_keywords_of_compile():
    tile = kernel(SOURCE, "tile<d * k><<<1, 1>>>(y)", y="mut float32[d]", k=3)
    assert b"_Z4tileILi21EE" in tile.compile("compute_80", d=7)
    assert b"_Z4tileILi7EE" in tile.compile("sm_80", d=7, k=1)
    scale = kernel(SOURCE, SCALE, **PARAMETERS | {"x": "T=float32|complex64[n]"})
    for function, values, why in [
        (tile, {}, r"`d \* k` has no value"),
        (tile, {"d": 1, "width": 2}, "no template argument names width"),
        (scale, {}, "give T as a keyword"),
        (scale, {"T": "int8"}, "T is int8, but must be float32 or complex64"),
        (scale, {"T": "complex64"}, "CUDA has no type for the dtype complex64"),
    ]:
        with pytest.raises(TypeError, match=why):
            function.compile("sm_90", **values)
    with pytest.raises(ValueError, match="looks like sm_90"):
        tile.compile("../90", d=1)


@pytest.mark.parametrize(
    ("call", "why"),
    [
        ("scale<T>(x, out, n)", "the kernel has 4 parameters, but the launch gives 3 arguments"),
        ("scale<T>(out, x, n, by)", "`x` is only read, .* 2 of the kernel is a pointer to float"),
        ("scale<T>(x, (float*)x, n, by)", "`x` is only read"),
        ("scale<T>(x, out, by, n)", "`by` is a real number, but parameter 3 of the kernel is int"),
        ("scale<T>(x, out, 1.0, by)", "`1.0` is a real number"),
        ("scale<T>(x, out, x, by)", "`x` is a tensor"),
        ("scale<T>(x, 0, n, by)", "`0` is a number"),
        ("scale<T>(x, out, nullptr, by)", "`nullptr` is a pointer"),
        ("scale<T>(x, out, (long)n, by)", "`n` is cast to long long"),
        ("scale<double>(x, out, n, by)", "`x` has dtype float32 .* a pointer to const double"),
        ("pairs(out, n)", "`out` has dtype float32 and no cast"),
        ("pairs((Pair*)out, n)", "`n` is a number, but parameter 2 of the kernel is another type"),
    ],
)
def test_the_arguments_are_checked_against_the_kernels_own(call, why):
    function = kernel(SOURCE, call.replace("(", "<<<1, 1>>>(", 1), **PARAMETERS)
    with pytest.raises(TypeError, match=why):
        function.compile("sm_90", T="float32")


@pytest.mark.parametrize(
    ("launch", "column", "why"),
    [
        ("", 1, "the name of a kernel"),
        ("k(x)", 2, "expected `<<<grid, block>>>`"),
        ("k<T<<<1, 1>>>(x)", 2, "template arguments first"),
        ("k<<<1, 1>>>", 12, r"expected `>>>\(arguments\)`"),
        ("k<<<1>>>(x)", 6, "expected a grid, a block"),
        ("k<<<1, 1, 0, 0>>>(x)", 14, "The stream is the caller's"),
        ("k<<<dim3(1, 2, 3, 4), 1>>>(x)", 5, "one to three"),
        ("k<<<(n + 255) / 256, 1>>>(x)", 15, "write `//`"),
        ("k<<<m, 1>>>(x)", 5, "do not settle m"),
        ("k<U><<<1, 1>>>(x)", 3, "do not settle U"),
        ("k<<<by, 1>>>(x)", 5, "the parameter by is no integer"),
        ("k<<<1, 1>>>(x,, n)", 15, "expected a value"),
        ("k<<<1, 1>>>(n n)", 15, "expected an operator"),
        ("k<<<1, 1>>>(x + 1)", 13, "the parameter x is no integer"),
        ("k<<<1, 1>>>((x)", 15, r"expected `\)`"),
        ("k<<<1, 1>>>((int)x)", 18, "neither is a number"),
        ("k<<<1, 1>>>(é)", 13, "ASCII"),
        (f"k<<<{'(' * 99}1{')' * 99}, 1>>>()", 38, "at most 32 levels"),
        pytest.param("k" + " " * 10**7, 4097, "at most 4096 bytes", id="oversized"),
    ],
)
def test_a_malformed_launch(launch, column, why):
    with pytest.raises(ValueError, match=f"the launch, at column {column}: .*{why}"):
        kernel(SOURCE, launch, **PARAMETERS)


def test_what_a_ready_image_needs(cubin):
    for image, launch, why in [
        (cubin, "k<<<1, 1>>>(x, n)", r"as in `\(int\)n`"),
        (cubin, "k<<<1, 1>>>((int)by)", "is a real number"),
        (cubin, "k<T><<<1, 1>>>()", "has no templates"),
        (cubin[:-1], "k<<<1, 1>>>()", "truncated"),
        (b"", "k<<<1, 1>>>()", "empty"),
    ]:
        with pytest.raises(ValueError, match=why):
            kernel(image, launch, **PARAMETERS)


def test_a_compile_error_gives_the_users_line(tmp_path):
    path = tmp_path / "my kernél.cu"
    path.write_bytes(("\ufeff" + SOURCE.replace("* by", "* oops")).replace("\n", "\r\n").encode())
    with pytest.raises(NvrtcError, match=r'my kernél\.cu\(3\): error: identifier "oops"'):
        kernel(path, SCALE, **PARAMETERS).compile("sm_90", T="float16")
    with pytest.raises(NvrtcError, match='"absent" is undefined'):
        kernel(SOURCE, "absent<<<1, 1>>>()").compile("sm_90")


def test_the_cache_follows_headers_and_flags(tmp_path, compiles, cache, monkeypatch):
    first, second = tmp_path / "first", tmp_path / "sécond one"
    (second / "sub").mkdir(parents=True)
    first.mkdir()
    (second / "sub" / "outer.h").write_text('#include "inner.h"\n#include <hidden.h>\n')
    (second / "sub" / "inner.h").write_text("#define INNER 1\n")
    (second / "hidden.h").write_text("#define HIDDEN 10\n")
    text = "#include <sub/outer.h>\n__global__ void k(int* y) { *y = INNER + HIDDEN + FLAG; }"

    def stored(flag=100):
        source = Source(text, flags=[f"-DFLAG={flag}", f"-I{second}"], include_folders=[first])
        code = kernel(source, "k<<<1, 1>>>(y)", y="out int32[]").compile("compute_90")
        return next(number for number in range(111, 999) if b" %d;" % number in code)

    assert (stored(), stored(), len(compiles)) == (111, 111, 1)
    (second / "sub" / "inner.h").write_text("#define INNER 2\n")
    assert stored() == 112
    (first / "hidden.h").write_text("#define HIDDEN 20\n")
    assert (stored(), stored(200)) == (122, 222)
    (first / "unrelated.h").touch()
    assert (stored(), len(compiles)) == (122, 4)
    for product in cache.glob("*/kernel.bin"):
        product.write_bytes(product.read_bytes()[:-9])
    assert (stored(), len(compiles)) == (122, 5)

    monkeypatch.setenv("TVM_FFI_CACHE_DIR", str(cache.rename(tmp_path / "shipped")))
    monkeypatch.setenv("TVM_FFI_DISABLE_JIT", "1")
    (first / "hidden.h").write_text("#define HIDDEN 30\n")
    with pytest.raises(RuntimeError, match=r"hidden\.h has changed"):
        stored()
    shutil.rmtree(first), shutil.rmtree(second)
    assert (stored(), len(compiles)) == (122, 5)


def test_a_header_that_a_macro_names(tmp_path):
    text = "#define NAME(x) #x\n#include NAME(made.h)\n__global__ void k(int* y) { *y = VALUE; }"
    source = Source(text, include_folders=[tmp_path / "include"])
    (tmp_path / "include").mkdir()
    for value in (12345, 54321):
        (tmp_path / "include" / "made.h").write_text(f"#define VALUE {value}\n")
        assert b"%d" % value in kernel(source, "k<<<1, 1>>>(y)", y="out int32[]").compile(
            "compute_90"
        )


def test_macros_do_not_disturb_the_check():
    source = Source("#define Of 1\n__global__ void f(int* y) { *y = k + Of; }", flags=["-Dk=2"])
    assert kernel(source, "f<<<1, 1>>>(y)", y="out int32[]").compile("sm_90")


def test_instructions_of_one_architecture():
    source = Source('__global__ void k() { asm("wgmma.fence.sync.aligned;"); }', arch_specific=True)
    assert kernel(source, "k<<<1, 128>>>()").compile("sm_90")
    with pytest.raises(NvrtcError):
        kernel(source.text, "k<<<1, 128>>>()").compile("sm_90")


def test_processes_compile_once():
    script = f"""
import tvm_ffi
from cuda.bindings import nvrtc
real = nvrtc.nvrtcCompileProgram
nvrtc.nvrtcCompileProgram = lambda *args: print("compiled") or real(*args)
tvm_ffi.cuda.kernel({SOURCE!r}, {SCALE!r}, **{PARAMETERS}).compile("sm_90", T="float16")
"""
    command = [sys.executable, "-c", script]
    children = [subprocess.Popen(command, stdout=subprocess.PIPE, cwd=HERE) for _ in range(3)]
    assert b"".join(child.communicate()[0] for child in children) == b"compiled\n"
    assert [child.returncode for child in children] == [0] * 3


def test_it_is_an_ordinary_function(tmp_path):
    scale = kernel(SOURCE, SCALE, "n > 0", **PARAMETERS)
    assert type(scale) is tvm_ffi.Function and scale.__name__ == "scale"
    assert str(inspect.signature(scale)) == "(x: 'T[n] @cuda', out: 'out T[n]' = None, by=2.0)"
    assert SCALE in scale.__doc__ and "where ``n > 0``" in scale.__doc__
    (tmp_path / "mine.py").write_text(
        "import tvm_ffi\ntvm_ffi.register_global_func('demo.scale', "
        f"tvm_ffi.cuda.kernel({SOURCE!r}, {SCALE!r}, 'n > 0', **{PARAMETERS}))"
    )
    stubs.gen("--import", "mine", "--out", "out", cwd=tmp_path, path=[tmp_path])
    text = (tmp_path / "out" / "demo" / "_ffi_api.pyi").read_text()
    assert all(part in text for part in ('"out T[n]"', "= 2.0", '"where n > 0"', "Launches"))


def test_it_is_a_torch_operator():
    torch = pytest.importorskip("torch")

    @functools.cache
    def get():
        return kernel(SOURCE, SCALE, x="T[n]", out="out T[n]", by=2.0)

    compiled = torch.compile(lambda x: get()(x, by=3.0), fullgraph=True, backend="eager")
    x = torch.ones(5, device="meta")
    assert compiled(x).shape == tvm_ffi.torch.op(get())(x).shape == (5,)
