"""torch tensors, through the native adapter and through DLPack, as an older torch goes."""

import contextlib
import weakref
from pathlib import Path

import numpy as np
import pytest
from support import native, process
from support.external import ROOT

import tvm_ffi

torch = pytest.importorskip("torch")

describe = tvm_ffi.convert(lambda t: (t.shape, t.strides, t.dtype, t.device, t.data_ptr()))
like = tvm_ffi.with_contract(lambda x, out: None, x="T[...] strided", out="out T[...]")
fill = tvm_ffi.with_contract(lambda x: np.from_dlpack(x).fill(7), x="mut float32[n]")


def twice(x, out):
    np.multiply(np.from_dlpack(x), 2, out=np.from_dlpack(out))


double = tvm_ffi.with_contract(twice, x="float32[n]", out="out float32[n]")
DTYPES = "bool uint8 int8 int16 int32 int64 uint16 uint32 uint64 float16 bfloat16 float32 float64 "
DTYPES += "complex64 complex128 float8_e4m3fn float8_e5m2 float8_e8m0fnu float4_e2m1fn_x2"


class Weight(torch.nn.Parameter):
    pass


class Listening(torch.overrides.TorchFunctionMode):
    def __init__(self):
        self.heard = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.heard.append(function)
        return function(*args, **(kwargs or {}))


@pytest.fixture(scope="module")
def lib():
    return tvm_ffi.load_module(native.build(Path(__file__).with_name("allocating.cc")))


@pytest.mark.tooling
@pytest.mark.parametrize(
    "fault", ["torch.Tensor._cdata = 0", "del torch._C._get_function_stack_at"]
)
def test_the_same_holds_where_the_adapter_declines(fault):
    source = f"""
        import sys, pytest, torch, tvm_ffi
        own = dict(vars(torch._C))
        {fault}
        tvm_ffi.from_dlpack(torch.ones(1))
        tvm_ffi.from_dlpack(torch.nn.Parameter(torch.ones(1)))
        vars(torch._C).update(own)
        if "_cdata" in vars(torch.Tensor):
            del torch.Tensor._cdata
        sys.exit(pytest.main([sys.argv[1], "-q", "-k", "not adapter", "-p", "no:cacheprovider"]))
    """
    process.script(source, __file__, path=[ROOT / "tests"])


@pytest.mark.parametrize("name", DTYPES.split())
def test_a_tensor_is_described_as_torch_exports_it(name):
    whole = torch.empty(4, 5, 6, dtype=getattr(torch, name))
    for x in (whole, whole[1:, ::2].permute(2, 0, 1), whole[1, 2, 3], whole.view(*[1] * 7, 120)):
        assert describe(x) == describe(tvm_ffi.from_dlpack(torch.to_dlpack(x)))
        assert (like(x).dtype, like(x).shape) == (x.dtype, x.shape)


def test_the_adapter_calls_no_python_method():
    tensors = [torch.ones(2), torch.nn.Parameter(torch.ones(2)), Weight(torch.ones(2))]
    describe(tensors[0])
    with Listening() as mode:
        tvm_ffi.convert(lambda *values: None)(*tensors, tensors)
        tvm_ffi.from_dlpack(tensors[0])
    assert mode.heard == []


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: [x], lambda x: {"key": [x]}])
def test_native_code_that_keeps_a_tensor_keeps_its_storage(lib, wrap):
    source = torch.arange(3.0)
    storage = weakref.ref(source.untyped_storage())
    lib.swap(wrap(source))
    source.data = source.data.half()
    assert storage() is not None
    assert tvm_ffi.structural_equal(lib.swap(None), wrap(np.arange(3, dtype="f4")))
    assert storage() is None


def test_a_callback_can_replace_the_storage_of_its_argument():
    source = torch.arange(3.0)
    storage = weakref.ref(source.untyped_storage())

    def replace(tensor):
        source.data = torch.zeros(1)
        return storage() is not None and np.from_dlpack(tensor).tolist()

    assert tvm_ffi.convert(replace)(source) == [0, 1, 2]


@pytest.mark.parametrize("setting", [contextlib.nullcontext, torch.inference_mode, "device"])
@pytest.mark.parametrize("alignment", [4, 4096])
def test_a_result_is_torchs_own(setting, alignment):
    kernel = tvm_ffi.with_contract(
        lambda x, out: None, x="T[n]", out=f"out T[n, 2] align={alignment}"
    )
    x = torch.ones(3)
    with torch.device("meta") if setting == "device" else setting():
        result = kernel(x)
    assert result.untyped_storage().resizable() and result.data_ptr() % alignment == 0
    assert (result.device, result.is_inference()) == (x.device, setting is torch.inference_mode)


def test_the_adapter_lets_native_code_allocate_torchs_own(lib):
    x = torch.ones(6)
    assert lib.like(x).untyped_storage().resizable() and lib.like(x[:0]).shape == (0,)
    halves = lib.halves(x)
    assert [half.tolist() for half in halves] == [[0, 2, 4], [1, 3, 5]]
    assert halves[0].untyped_storage() is halves[1].untyped_storage()
    halves[0].set_(torch.zeros(1))
    assert halves[0].tolist() == [0, 2, 4]
    with pytest.raises((MemoryError, RuntimeError), match="allocate"):
        lib.like(x[:1].expand(2**58))


def test_a_write_raises_the_version():
    weight, buffer = torch.ones(2, requires_grad=True), torch.full((2,), 2.0)
    loss = (weight * buffer).sum()
    fill(buffer[1:])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    x, out = torch.ones(2), torch.ones(2)
    double(x, out)
    tvm_ffi.with_contract(lambda x: None, x="mut list T[n]")([out])
    assert (x._version, out._version) == (0, 2)


def test_a_failing_body_raises_the_version_and_a_refusal_does_not():
    failing, x = tvm_ffi.with_contract(lambda x: 1 / 0, x="mut T[2]"), torch.ones(3)
    with pytest.raises(ValueError, match="shape"):
        failing(x)
    assert x._version == 0
    with pytest.raises(ZeroDivisionError):
        failing(x[1:])
    assert x._version == 1


def test_an_inference_tensor_can_be_written():
    with torch.inference_mode():
        fill(x := torch.ones(2))
    fill(x)
    assert x.tolist() == [7, 7]


def test_a_gradient_is_never_cut():
    x = torch.ones(2, requires_grad=True)
    with pytest.raises(RuntimeError, match="register_autograd"):
        (double(x) + x).sum().backward()
    with pytest.raises(RuntimeError, match="leaf"):
        fill(x)
    with torch.no_grad():
        assert double(x).tolist() == [2, 2]
    with torch.autograd.forward_ad.dual_level(), pytest.raises((RuntimeError, NotImplementedError)):
        double(torch.autograd.forward_ad.make_dual(torch.ones(2), torch.ones(2)))


def test_tracers_and_transforms_see_the_call():
    from torch.fx.experimental.proxy_tensor import make_fx

    def model(x):
        return double(x) + 1

    x = torch.ones(2)
    for traced in (make_fx(model)(x), torch.fx.symbolic_trace(model), torch.vmap(model)):
        given = torch.full((1, 2), 3.0)
        assert traced(given if not hasattr(traced, "graph") else given[0]).sum() == 14
    assert double(x.to("meta")).is_meta
    assert double(torch.tensor([1j, 2j]).conj().imag[:1]).tolist() == [-2]


def test_a_meta_tensor_is_refused_without_a_contract():
    with pytest.raises(BufferError, match="meta"):
        describe(torch.ones(2, device="meta"))


def test_modes_see_the_call():
    x = torch.ones(2)
    with Listening() as mode:
        double(x)
    assert any("twice" in str(each) for each in mode.heard)
