"""Tensors that are not plain memory give the right values or an error, by every route."""

import gc
import warnings
import weakref

import pytest
from support import process
from support.dlpack import Producer

import tvm_ffi

np = pytest.importorskip("numpy")

ignore = tvm_ffi.convert(lambda *values: None)
ROUTES = {
    "argument": lambda tensor: (kept := [], tvm_ffi.convert(kept.append)(tensor), kept[0])[2],
    "container": lambda tensor: tvm_ffi.Map({"key": [tensor]})["key"][0],
    "result": lambda tensor: tvm_ffi.convert(lambda: tensor)(),
    "from_dlpack": tvm_ffi.from_dlpack,
    "with requirements": lambda tensor: tvm_ffi.from_dlpack(tensor, require_alignment=1),
}


@pytest.fixture(params=ROUTES)
def route(request):
    return ROUTES[request.param]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(params=["with the exchange table", "without"])
def as_given(request, torch):
    """Return a function that makes a tensor go the way of a recent torch, or of an old one."""
    if request.param != "without":
        return lambda tensor: tensor

    def retype(tensor):
        members = {"__dlpack_c_exchange_api__": None}
        if type(tensor) is torch.Tensor:
            members["__torch_function__"] = torch.nn.Parameter.__torch_function__
        tensor.__class__ = type("Old", (type(tensor),), members)
        return tensor

    return retype


def resized(tensor, size):
    tensor.untyped_storage().resize_(size)
    return tensor


def test_lazy_views_are_refused(torch, route, as_given):
    lazy = torch.tensor([1 + 2j]).conj()
    for tensor, remedy in ((lazy.imag, "resolve_neg"), (lazy.conj().conj(), "resolve_conj")):
        values = tensor.tolist()
        with pytest.raises(BufferError, match=remedy):
            route(as_given(tensor))
        assert torch.from_dlpack(route(getattr(tensor, remedy)())).tolist() == values


def test_tensors_without_memory_are_refused(torch, route, as_given):
    from torch._subclasses.fake_tensor import FakeTensorMode

    with FakeTensorMode():
        fakes = [torch.ones(8), torch.ones(8)[2:]]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        masked = torch.masked.masked_tensor(torch.ones(1), torch.tensor([True]))
        freed = [resized(torch.ones(8)[start:], size) for start in (0, 4) for size in (0, 16, 31)]
        for tensor in (*fakes, masked, *freed, torch._efficientzerotensor(3)):
            with pytest.raises(BufferError, match="memory"):
                route(as_given(tensor))
    for tensor in (torch.ones(0), torch.ones(4)[4:], torch.ones(1).expand(9), torch.ones(8)[1::2]):
        assert route(as_given(tensor)).shape == tensor.shape


def test_tensors_inside_torchs_transforms_are_refused(torch, route):
    for transform in (torch.func.functionalize, torch.vmap):
        with pytest.raises((BufferError, RuntimeError), match=r"memory|storage"):
            transform(route)(torch.ones(2, 2))


def test_a_capsule_without_memory_is_refused(route):
    producer = Producer()
    producer.address = None
    with pytest.raises(BufferError, match="memory"):
        route(producer)


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: [x], tvm_ffi.from_dlpack])
def test_a_deleter_in_python_does_not_disturb_a_failing_call(wrap):
    deleted = []
    producer = Producer(deleter=deleted.append)
    with pytest.raises(TypeError, match="Mismatched"):
        tvm_ffi.get_global_func("ffi.ModuleGetKind")(wrap(producer))
    gc.collect()
    assert len(deleted) == 1


def test_a_kept_tensor_owns_the_storage_that_it_came_with(torch, route, as_given):
    source = torch.arange(3.0)
    storage = weakref.ref(source.untyped_storage())
    kept = route(as_given(source))
    source.data = source.data.half()
    assert storage() is not None and np.asarray(kept).tolist() == [0, 1, 2]
    del kept
    assert storage() is None


def test_negative_strides_never_reach_torch(torch):
    process.script("""
        import numpy, pytest, torch, tvm_ffi
        backwards = numpy.arange(3.0)[::-1]
        result = tvm_ffi.convert(lambda *both: both)(torch.ones(1), backwards)[1]
        assert numpy.from_dlpack(result).tolist() == [2, 1, 0]
        assert tvm_ffi.convert_func(lambda x: x.strides, tensor_cls=torch.Tensor)(backwards) == [-1]
        with pytest.raises(BufferError, match="negative strides"):
            torch.from_dlpack(result)
        assert torch.from_dlpack(result, copy=True).tolist() == [2, 1, 0]
    """)


@pytest.mark.parametrize("base", [np.int64, np.float32, np.bool_])
def test_numpy_scalars_stay_numbers_when_they_gain_dlpack(base):
    cls = type("Scalar", (base,), {"__dlpack__": print, "__dlpack_device__": lambda _: (1, 0)})
    back = tvm_ffi.Array([cls(1)])[0]
    assert back == 1 and type(back) is type(base(1).item())


@pytest.mark.parametrize(
    ("kind", "device", "expected"),
    [(1, "cpu", None), (2, "cuda", 64), (3, "cuda", None), (13, "cuda", 64), (10, "rocm", 64)],
)
def test_a_producer_is_told_the_stream_unless_it_is_the_default(route, kind, device, expected):
    producer = Producer(kind)
    route(producer)
    with tvm_ffi.use_raw_stream(tvm_ffi.device(device, 0), 64):
        route(producer)
    assert producer.streams == [None, expected]


def test_a_producer_is_told_the_stream_that_another_argument_brings():
    class Leader(Producer):
        def __tvm_ffi_env_stream__(self):
            return 64

    before, after = Producer(2), Producer(2)
    ignore(before, Leader(2), after)
    assert before.streams[-1] == after.streams[-1] == 64


def test_an_old_torch_gets_its_table_from_the_addon(torch, tmp_path):
    (tmp_path / "torch_c_dlpack_ext.py").write_text(
        "import torch\ntorch.Tensor.__dlpack_c_exchange_api__ = torch.table\n"
    )
    code = """
        import torch, tvm_ffi
        torch.table = torch.Tensor.__dlpack_c_exchange_api__
        del torch.Tensor.__dlpack_c_exchange_api__
        assert isinstance(tvm_ffi.convert(lambda x: x)(torch.ones(1)), torch.Tensor)
    """
    process.script(code, path=[tmp_path])
