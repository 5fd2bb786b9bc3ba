"""The kernels of `examples/kernels` agree with numpy, on the CPU and on a GPU."""

import subprocess
import types

import numpy as np
import pytest
from support import cuda, native, process
from support.external import ROOT

import tvm_ffi

EXAMPLE = ROOT / "examples" / "kernels"
RNG = np.random.default_rng(0)


def normal(*shape, dtype="float32"):
    return RNG.standard_normal(shape).astype(dtype)


@pytest.fixture(scope="module")
def cuda_library(tmp_path_factory):
    cuda.need_toolkit()
    path, package = tmp_path_factory.mktemp("cuda") / "libkernels.so", native.package()
    command = ["nvcc", "-std=c++17", "-shared", "-Xcompiler=-fPIC", f"-I{package / 'include'}"]
    command += [EXAMPLE / "src" / "kernels.cu", f"-L{package / 'lib'}", "-ltvm_ffi", "-o", path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return tvm_ffi.load_module(path)


@pytest.fixture(scope="module")
def cpu_library():
    return tvm_ffi.load_module(native.build(EXAMPLE / "src" / "kernels.cc"))


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def on(request):
    """A library, and the conversions to its device and back."""
    if request.param == "cpu":
        return types.SimpleNamespace(
            lib=request.getfixturevalue("cpu_library"), put=np.copy, get=np.asarray
        )
    torch = cuda.need_gpu()
    return types.SimpleNamespace(
        lib=request.getfixturevalue("cuda_library"),
        put=lambda array: torch.from_numpy(array).cuda(),
        get=lambda tensor: tensor.cpu().numpy(),
    )


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float16", 2e-3)])
@pytest.mark.parametrize("shape", [(100,), (2, 3, 64), (0, 8)])
def test_rmsnorm(on, dtype, tolerance, shape):
    x, weight = normal(*shape, dtype=dtype), normal(shape[-1], dtype=dtype)
    wide = x.astype("float64")
    wanted = wide / np.sqrt((wide**2).mean(-1, keepdims=True) + 0.01) * weight
    y = on.get(on.lib.rmsnorm(on.put(x), on.put(weight), eps=0.01))
    assert y.dtype == dtype
    np.testing.assert_allclose(y, wanted, rtol=tolerance, atol=1e-6)


@pytest.mark.parametrize("k", [0, 3, 40])
def test_topk(on, k):
    x = normal(2, 3, 40).round(1)
    x[0, 0, 5] = np.nan
    order = np.argsort(-x, kind="stable")[..., :k]
    values, indices = map(on.get, on.lib.topk(on.put(x), k))
    np.testing.assert_array_equal(indices, order, strict=True)
    np.testing.assert_array_equal(values, np.take_along_axis(x, order, -1), strict=True)
    with pytest.raises(ValueError, match="k = 41"):
        on.lib.topk(on.put(x), 41)


def test_axpy(on):
    y, x = normal(4, 6), normal(3, 4)
    wanted, updated = y.copy(), on.put(y)
    wanted[:, ::2] += 0.5 * x.T
    assert on.lib.axpy(updated[:, ::2], on.put(x).T, 0.5) is None
    np.testing.assert_allclose(on.get(updated), wanted, atol=1e-6)


@pytest.mark.tooling
def test_the_cuda_version_compiles_and_refuses_host_memory(cuda_library):
    with pytest.raises(ValueError, match="x is on device cpu:0, but must be on cuda"):
        cuda_library.rmsnorm(normal(2), normal(2))


def test_the_cache():
    source = """
        import sys, numpy as np, tvm_ffi
        tvm_ffi.load_module(sys.argv[1])

        @tvm_ffi.register_object("my_kernels.Cache")
        class Cache(tvm_ffi.Object): ...

        keys, values, queries = np.random.default_rng(0).standard_normal((3, 5, 64), "float32")
        for policy, name, kept in [(0, "drop_oldest", slice(2, 5)), (1, "drop_newest", slice(3))]:
            cache = Cache(3, policy)
            assert cache.when_full.name == name and not cache.attend(queries).any()
            cache.append(keys, values)
            weights = np.exp(queries @ keys[kept].T / 8)
            wanted = weights / weights.sum(-1, keepdims=True) @ values[kept]
            np.testing.assert_allclose(cache.attend(queries), wanted, atol=1e-5)
            assert cache.length() == 3
    """
    process.script(source, native.build(EXAMPLE / "src" / "cache.cc"))


@pytest.fixture(scope="module")
def paged():
    library = tvm_ffi.load_module(native.build(EXAMPLE / "src" / "paged.cc"))
    planner = type("DecodePlanner", (tvm_ffi.Object,), {})
    return library.append_paged, tvm_ffi.register_object("my_kernels.DecodePlanner")(planner)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("layout", [0, 1])
def test_the_paged_cache(paged, dtype, layout):
    append, planner = paged[0], paged[1](4, layout)
    table, lengths = np.int32([[5, 0, 3], [2, -1, -1], [-1, -1, -1]]), np.int32([10, 3, 0])
    both = np.zeros((6, 2, 2, 4, 8) if layout else (6, 2, 4, 2, 8), dtype)
    caches, q = (both[:, 0], both[:, 1]), normal(3, 6, 8, dtype=dtype)
    wanted = np.zeros((3, 6, 8))
    for at, length in enumerate(lengths[:2]):
        keys, values = normal(2, length + 1, 2, 8, dtype=dtype)
        places = np.arange(length)
        slots = np.int64([*(table[at, places // 4] * 4 + places % 4), -1])
        append(keys, values, slots, *caches, layout)
        keys, values = (np.float64(each[:-1]).repeat(3, 1) for each in (keys, values))
        weights = np.exp(np.einsum("hd,nhd->hn", np.float64(q[at]), keys) / 8**0.5)
        wanted[at] = np.einsum("hn,nhd->hd", weights / weights.sum(-1, keepdims=True), values)
    planner.plan(table, lengths)
    np.testing.assert_allclose(planner.run(q, *caches), wanted, atol=3e-3)
    np.testing.assert_allclose(planner.run(q, *caches, out=q), wanted, atol=3e-3)


def test_the_planner_refuses_what_its_plan_does_not_fit(paged):
    planner, cache, q = paged[1](4), normal(3, 4, 2, 8), normal(1, 4, 8)
    for table, length, args, why in [
        ([0, 3], 5, (q, cache, cache), "self.pages_needed = 4"),
        ([0, -1], 5, (q, cache, cache), "self.pages_needed = 4294967296"),
        ([0, 1], 9, (q, cache, cache), "self.longest = 9"),
        ([0, 1], 5, (normal(2, 4, 8), cache, cache), "self.batch = 1"),
        ([0, 1], 5, (normal(1, 3, 8), cache, cache), "hq % h == 0"),
        ([0, 1], 5, (q, cache[:, :2], cache[:, :2]), "self.page_size = 4"),
    ]:
        planner.plan(np.int32([table]), np.int32([length]))
        with pytest.raises(ValueError, match=why):
            planner.run(*args)
    with pytest.raises(ValueError, match="page_size = 0"):
        paged[1](0)


@pytest.mark.parametrize(("shape", "block"), [((2, 3, 70), 32), ((64,), 16), ((2, 0), 128)])
def test_the_block_quantiser(shape, block):
    library = tvm_ffi.load_module(native.build(EXAMPLE / "src" / "quantize.cc"))
    x, d = normal(*shape), shape[-1]
    codes, scales = library.quantize(x, block=block)
    padded = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, -d % block)])
    blocks = padded.reshape(*shape[:-1], -(-d // block), block)
    np.testing.assert_array_equal(scales, abs(blocks).max(-1) / np.float32(127))
    np.testing.assert_array_equal(codes, np.rint(blocks / scales[..., None]).reshape(padded.shape))
    again = library.dequantize(codes, scales, d, "float16")
    assert again.dtype == np.float16 and again.shape == shape
    np.testing.assert_allclose(again, x, atol=0.02)
    with pytest.raises(ValueError, match="does not hold"):
        library.dequantize(codes, scales, codes.shape[-1] + 1)
