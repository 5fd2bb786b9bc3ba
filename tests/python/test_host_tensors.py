"""A CPU tensor as an array: the buffer protocol, numpy, copies and pickles."""

import copy
import hashlib
import io
import pickle
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.dlpack import Producer

import tvm_ffi

np = pytest.importorskip("numpy")


@st.composite
def arrays(draw):
    shape = draw(st.lists(st.integers(0, 4), max_size=3))
    array = np.arange(int(np.prod(shape))).astype(draw(st.sampled_from("?bBhHiIlLefdFD")))
    steps = [slice(None, None, draw(st.sampled_from([1, 2, -1]))) for _ in shape]
    return array.reshape(shape)[(*steps, ...)].transpose(draw(st.permutations(range(len(shape)))))


def described(array):
    return array.dtype, array.shape, array.tolist()


@settings(derandomize=True, deadline=None, database=None)
@given(arrays())
def test_every_way_out_gives_numpys_own_values(array):
    tensor = tvm_ffi.from_dlpack(array)
    assert memoryview(tensor).tobytes() == array.tobytes()
    for view in (np.asarray(tensor), tensor.__array__()):
        assert described(view) == described(array)
        assert array.size == 0 or view.ctypes.data == array.ctypes.data
    for other in (
        np.array(tensor),
        tensor.__array__(copy=True),
        np.from_dlpack(tensor, copy=True),
        np.asarray(pickle.loads(pickle.dumps(tensor))),
        np.asarray(copy.deepcopy(tensor)),
    ):
        assert described(other) == described(array) and not np.shares_memory(other, array)


def test_a_buffer_keeps_the_memory_even_if_its_tensor_is_emptied():
    array = np.arange(3.0)
    tensor, alive = tvm_ffi.from_dlpack(array), weakref.ref(array)
    view = memoryview(tensor)
    tvm_ffi.core.CObject().__move_handle_from__(tensor)
    del array
    assert alive() is not None and view.tolist() == [0, 1, 2]
    view.release()
    assert alive() is None
    with pytest.raises(ValueError):
        memoryview(tensor)


def test_a_read_only_tensor_gives_read_only_views_and_writable_copies():
    tensor = tvm_ffi.from_dlpack(np.frombuffer(b"abcd", "uint8"))
    assert memoryview(tensor).readonly and not np.asarray(tensor).flags.writeable
    with pytest.raises(TypeError):
        io.BytesIO(b"wxyz").readinto(tensor)
    assert np.from_dlpack(tensor, copy=True).flags.writeable


def test_a_consumer_of_plain_bytes_needs_a_contiguous_tensor():
    array = np.arange(4, dtype="uint8")
    assert hashlib.md5(tvm_ffi.from_dlpack(array)).digest() == hashlib.md5(array).digest()
    with pytest.raises(BufferError, match="contiguous"):
        hashlib.md5(tvm_ffi.from_dlpack(array[::2]))


def test_the_byte_offset_counts():
    producer = Producer(offset=16)
    tensor = tvm_ffi.from_dlpack(producer)
    assert tensor.data_ptr() == producer.address + 16
    assert np.asarray(tensor).tolist() == np.asarray(copy.deepcopy(tensor)).tolist() == [4, 5, 6, 7]


def test_a_dtype_that_numpy_lacks_is_copied_but_not_viewed():
    tensor = tvm_ffi.from_dlpack(Producer(dtype=(0, 4, 1)))
    back = pickle.loads(pickle.dumps(tensor))
    assert back.dtype == "int4" and tvm_ffi.structural_equal(back, tensor)
    with pytest.raises(TypeError, match="int4"):
        np.asarray(tensor)


@pytest.mark.parametrize(
    "use", [memoryview, np.asarray, pickle.dumps, lambda tensor: tensor.__dlpack__(copy=True)]
)
def test_a_gpu_tensor_is_refused(use):
    with pytest.raises((BufferError, TypeError), match="not on the CPU"):
        use(tvm_ffi.from_dlpack(Producer(device=2)))


def test_a_damaged_pickle_is_refused():
    tensor = tvm_ffi.from_dlpack(np.zeros(2))
    state = tensor.__getstate__()
    for bad in ((3,), (-2,), (2**61 + 2,), (2**32, 2**32)):
        with pytest.raises(ValueError):
            tensor.__setstate__({**state, "shape": bad})
