"""Launches of `cuda.kernel`, byte for byte. `test_kernel.py` gives these a fake driver."""

import ctypes
import gc
import math
import os
import struct
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.fake_launches import gpu, on_gpu, record

import tvm_ffi
from tvm_ffi.cpp.nvrtc import nvrtc_compile
from tvm_ffi.cuda import kernel

last = record()

SOURCE = """
template <typename T>
__global__ void scale(const T* __restrict__ x, T* out, long long n, float by) {}
template <typename T> __global__ void take(T value) {}
namespace demo { template <int kWidth, bool kFlag> __global__ void tile(float* y) {} }
enum class Order : unsigned char { kRows, kColumns };
struct Pair { float a, b; };
extern "C" __global__ void mixed(const int* a, void* b, short c, double d, bool e, Order f) {}
__global__ void wide(const float4* x, const Pair* pairs) {}
__global__ void by_value(Pair pair) {}
__global__ void nothing() {}
"""
SCALE = "scale<T><<<cdiv(n, 256), 256>>>(x, out, n, by)"


def make_scale(source=SOURCE):
    return kernel(source, SCALE, x="T=float16|float32[n]", out="out T[n]", by=2.0)


@pytest.fixture(scope="module")
def scale():
    return make_scale()


def test_no_compiler_is_at_hand():
    assert os.environ["PATH"] == ""


def test_a_launch(scale):
    x = gpu(1000)
    y = scale(x)
    assert (y.shape, y.dtype, y.device) == (x.shape, x.dtype, x.device)
    assert last.passed == struct.pack("=QQqf", x.data_ptr(), y.data_ptr(), 1000, 2)
    assert list(last.geometry) == [4, 1, 1, 256, 1, 1, 0]
    assert (last.symbol, last.device, last.stream) == (b"_Z5scaleIfEvPKT_PS0_xf", 0, 0)
    assert scale(by=3, out=y, x=x) is y and last.passed[24:] == struct.pack("f", 3)


def test_each_variant_is_loaded_once_for_each_device():
    scale, before = make_scale(), last.loads
    for _ in range(2):
        for dtype, symbol in (("float16", b"I6__halfE"), ("float32", b"IfE")):
            for index in (0, 1):
                assert scale(gpu(3, dtype=dtype, index=index)).device.index == index
                assert symbol in last.symbol and last.device == index
    assert last.loads == before + 4
    folders = os.listdir(os.environ["TVM_FFI_CACHE_DIR"])
    assert {name.split("_sm_")[1][:2] for name in folders if "scale" in name} == {"80", "90"}


def test_a_launch_runs_no_python(scale):
    x, events = gpu(3), []
    y = scale(x)
    sys.setprofile(lambda frame, event, _: events.append(event))
    scale(x, y, by=1.5)
    scale(x)
    sys.setprofile(None)
    assert "call" not in events


def test_the_stream_and_the_context_are_the_callers(scale):
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    driver.cuCtxPushCurrent_v2(ctypes.c_void_p(2))
    try:
        with tvm_ffi.use_raw_stream(tvm_ffi.device("cuda:0"), 77):
            scale(gpu(3))
            assert (last.device, last.stream) == (0, 77)
            kernel(SOURCE, "nothing<<<1, 1>>>();")()
            assert (last.device, last.stream, last.passed) == (1, 0, b"")
    finally:
        driver.cuCtxPopCurrent_v2(ctypes.byref(context))
    assert context.value == 2


def test_an_empty_grid_is_skipped(scale):
    before = last.launches
    assert scale(gpu(0)).shape == (0,)
    kernel(SOURCE, "nothing<<<dim3(1, n), 1024 // n>>>()", n=int)(0)
    assert last.launches == before


def test_the_contract_is_checked_first(scale):
    before, x = last.launches, gpu(3)
    for args, why in [
        ((np.ones(3, "float32"),), "x is on device cpu:0, but must be on cuda"),
        ((x, gpu(4)), "out has shape"),
        ((x, x), "overlaps x"),
        ((x, gpu(3, index=1)), "must be on cuda:0"),
    ]:
        with pytest.raises(ValueError, match=why):
            scale(*args)
    with pytest.raises(TypeError, match="by is of type str"):
        scale(x, by="2")
    assert last.launches == before


def test_the_geometry_and_its_limits():
    names = dict.fromkeys(["a", "b", "c", "x", "y", "z", "shared"], 1)
    f = kernel(SOURCE, "nothing<<<dim3(a, b, c), dim3(x, y, z), 2*shared>>>()", **names)
    for most in ([2**31 - 1, 65535, 65535, 4, 4, 64, 100], [1, 2, 3, 1024, 1, 1, 115712]):
        f(*most)
        assert list(last.geometry) == [*most[:6], 2 * most[6]]
    for given, why in [
        ({"a": 2**31}, "the grid's x is 2147483648, but this kernel can have at most 2147483647"),
        ({"a": 2**32 + 1}, "the grid's x"),
        ({"b": 65536}, "the grid's y"),
        ({"z": 65}, "the block's z"),
        ({"x": 64, "y": 32}, "threads in a block is 2048"),
        ({"shared": 115713}, "shared memory is 231426"),
        ({"c": -1}, "`c` is -1, but a grid needs at least 0"),
        ({"x": 0}, "`x` is 0, but a block needs at least 1"),
        ({"shared": -1}, "shared memory needs at least 0"),
        ({"shared": 2**62}, "does not fit 64 bits"),
    ]:
        with pytest.raises(ValueError, match=why):
            f(**given)


@pytest.mark.parametrize(
    ("name", "code", "good", "bad"),
    [
        ("bool", "?", [0, True], [2, -1]),
        ("int8", "b", [-128, 127], [-129, 128]),
        ("unsigned short", "H", [0, 65535], [-1, 65536]),
        ("int", "i", [-(2**31), 2**31 - 1], [-(2**31) - 1, 2**31]),
        ("int64_t", "q", [-(2**63), 2**63 - 1], [2**63]),
        ("size_t", "Q", [2**63 - 1, 2**64 - 1], [-1, 2**64, -(2**64)]),
        ("half", "e", [0.1, 65504.0, -math.inf], [1e5]),
        ("float", "f", [0.1, 3.4e38, math.inf, 1e-60], [3.5e38, -1e300]),
        ("double", "d", [0.1, -1e300], []),
    ],
)
def test_a_scalar_must_fit(name, code, good, bad):
    f = kernel(SOURCE, f"take<{name}><<<1, 1>>>(value)", value=float if code in "efd" else int)
    for value in good:
        f(value)
        assert last.passed == struct.pack(f"={code}", value)
    for value in bad:
        with pytest.raises(ValueError, match=r"`value` is .*, which does not fit the kernel's"):
            f(value)


def test_formulas_and_constants():
    kernel(SOURCE, "take<bfloat16><<<1, 1>>>(-1.5e0f)")()
    assert last.passed == struct.pack("f", -1.5)[2:]
    f = kernel(SOURCE, "take<float><<<1, 1>>>(2*n + 1)", n=int)
    f(3)
    assert last.passed == struct.pack("f", 7)
    with pytest.raises(ValueError, match="is 33554433, which does not fit the kernel's float32"):
        f(2**24)
    f = kernel(
        SOURCE,
        "mixed<<<1, 1>>>(a, b, (short)stride(a, 0), 2.5, b is None and true, order == 'c')",
        a="int32[n, d] last_contiguous",
        order=str,
        b="optional mut T[...]",
    )
    a, b = on_gpu(np.zeros((4, 6), "int32")[1:, 2:]), gpu(2)
    f(a, "c")
    assert last.passed == struct.pack("=QQhd?B", a.data_ptr(), 0, 6, 2.5, True, 1)
    f(a, "r", b)
    assert last.passed == struct.pack("=QQhd?B", a.data_ptr(), b.data_ptr(), 6, 2.5, False, 0)
    with pytest.raises(ValueError, match="`m` has no value in this call"):
        kernel(SOURCE, "take<int><<<1, 1>>>(m)", x="optional T[m]")()


def test_template_arguments_are_formulas():
    f = kernel(SOURCE, "demo::tile<d // 2, (d > 8)><<<1, 1>>>(y)", y="mut float32[d]")
    for d in [*range(4, 12), 4]:
        f(gpu(d))
        assert f"ILi{d // 2}ELb{d > 8:d}E".encode() in last.symbol


def test_pointers_to_vectors_and_casts():
    f = kernel(SOURCE, "wide<<<1, 1>>>(x, (const Pair*)p)", x="float32[n]", p="T[_] host")
    memory = np.zeros(16, "float32")
    memory = memory[-memory.ctypes.data % 16 // 4 :]
    pinned = on_gpu(memory, device_type=3)
    f(on_gpu(memory), pinned)
    assert last.passed == struct.pack("QQ", *[memory.ctypes.data] * 2)
    with pytest.raises(ValueError, match=r"x is not aligned: .* 16 bytes"):
        f(on_gpu(memory[1:]), pinned)
    with pytest.raises(ValueError, match="p is in host memory that is not pinned"):
        f(on_gpu(memory), memory)


def test_a_dtype_that_no_template_follows_is_checked_in_each_call():
    f = kernel(SOURCE, "demo::tile<1, false><<<1, 1>>>(y)", y="mut float32|int32[d]")
    for _ in range(2):
        f(gpu(1))
        with pytest.raises(TypeError, match=r"`y` has dtype int32 .* is a pointer to float"):
            f(gpu(1, dtype="int32"))


def test_a_ready_image():
    image, x = nvrtc_compile(SOURCE, arch="sm_90"), gpu(5, dtype="int32")

    def call(arguments, name="mixed", code=image):
        kernel(code, f"{name}<<<n, 32>>>({arguments})", x="int32[n]", by=0.5)(x)

    call("x, nullptr, int16(n), static_cast<double>(by), (bool) 1, (unsigned char)(n + 1)")
    assert last.passed == struct.pack("=QQhd?B", x.data_ptr(), 0, 5, 0.5, True, 6)
    with pytest.raises(TypeError, match="`n` has 4 bytes, but parameter 3 of the kernel has 2"):
        call("x, x, (int)n, (double)by, (bool)1, (uint8_t)1")
    with pytest.raises(TypeError, match="the kernel has 6 parameters, but the launch gives 1"):
        call("x")
    with pytest.raises(ValueError, match="no kernel with the symbol nothing"):
        call("", "nothing")
    with pytest.raises(RuntimeError, match="cuModuleLoadData failed: CUDA_ERROR_INVALID_IMAGE"):
        call("", code=b"not an image")


def fill(y, n):
    tl.store(y, n)  # noqa: F821


def test_an_image_from_triton(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget

    globals()["tl"] = triton.language
    source = triton.compiler.ASTSource(triton.jit(fill), {"y": "*i32", "n": "i32"})
    image = triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["cubin"]
    y = kernel(image, "fill<<<1, 128>>>(y, (int)n, nullptr, nullptr)", n=int, y="out int32[1]")(7)
    assert last.passed == struct.pack("=QiQQ", y.data_ptr(), 7, 0, 0)


def test_a_failed_launch_is_an_error(scale):
    last.fail_with = 719
    try:
        with pytest.raises(RuntimeError, match="scale: cuLaunchKernel failed"):
            scale(gpu(1))
    finally:
        last.fail_with = 0


def test_a_compile_error_reaches_the_first_call():
    with pytest.raises(tvm_ffi.cpp.nvrtc.NvrtcError, match=r"kernel\.cu\(2\): error"):
        make_scale("\nnonsense;" + SOURCE)(gpu(1))


def test_threads_compile_once(monkeypatch):
    from cuda.bindings import nvrtc

    compiles, real = [], nvrtc.nvrtcCompileProgram
    monkeypatch.setattr(nvrtc, "nvrtcCompileProgram", lambda *a: compiles.append(1) or real(*a))
    scale, before = make_scale(f"{SOURCE}// for threads"), last.launches
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(scale, [gpu(3)] * 200))
    assert (len(compiles), last.launches) == (1, before + 200)


def test_what_was_compiled_ahead_is_all_that_production_needs(monkeypatch):
    source = f"{SOURCE}// ahead of time"
    make_scale(source).compile("sm_90", T="float16")
    monkeypatch.setenv("TVM_FFI_DISABLE_JIT", "1")
    for name in ("cuda.bindings.nvrtc", "cuda.pathfinder", "filelock"):
        monkeypatch.setitem(sys.modules, name, None)
    make_scale(source)(gpu(1, dtype="float16"))
    with pytest.raises(RuntimeError, match=r"scale<float> for sm_90 .* TVM_FFI_DISABLE_JIT is set"):
        make_scale(source)(gpu(1))


def test_as_a_global_function_it_outlives_its_wrapper():
    tvm_ffi.register_global_func("faked.scale", make_scale())
    gc.collect()
    y = tvm_ffi.get_global_func("faked.scale")(x=gpu(7), by=4.0)
    assert last.passed[8:] == struct.pack("=Qqf", y.data_ptr(), 7, 4)
    function = make_scale()
    function(gpu(1))
    watched = weakref.ref(function.compile.__self__)
    del function
    gc.collect()
    assert watched() is None
