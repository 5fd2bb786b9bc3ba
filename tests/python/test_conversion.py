"""The shortcuts that conversion takes give the same values as the general routes."""

import collections
import itertools

import pytest

import tvm_ffi


def described(tensor):
    return tensor.data_ptr(), tensor.shape, tensor.dtype, tensor.device, tensor.is_contiguous()


def test_numpy_arrays_match_their_own_export(named):
    np = pytest.importorskip("numpy")
    views = [lambda a: a, lambda a: a.T, lambda a: a[::-1, 1::2], lambda a: a[1, 2, ...]]
    for letter, view in itertools.product("?bBhHiIlLqQefd", views):
        array = view(np.arange(12).reshape(3, 4).astype(letter))
        direct, exported = named.echo(array), tvm_ffi.from_dlpack(array.__dlpack__())
        assert described(direct) == described(exported) and direct.strides == exported.strides
    for letter in "FD":
        array = np.array([1 + 2j], letter)
        back = np.from_dlpack(named.echo(array))
        assert back.dtype == array.dtype and back == array


def test_numpy_arrays_that_dlpack_cannot_describe_are_refused(named):
    np = pytest.importorskip("numpy")
    unaligned = np.zeros(3, [("a", "u1"), ("b", "<f4")])["b"]
    for array in (np.zeros(2, ">i4"), np.array(["a"]), np.zeros(2, "M8[s]"), unaligned):
        with pytest.raises(BufferError):
            named.echo(array)


def test_torch_tensor_outlives_its_python_object():
    torch = pytest.importorskip("torch")
    source = torch.arange(6.0).reshape(2, 3).t().requires_grad_()
    tensor = tvm_ffi.from_dlpack(source)
    assert described(tensor) == described(tvm_ffi.from_dlpack(source, require_alignment=4))
    del source
    assert torch.from_dlpack(tensor).tolist() == [[0, 3], [1, 4], [2, 5]]
    with pytest.raises((BufferError, RuntimeError)):
        tvm_ffi.from_dlpack(torch.eye(2).to_sparse())


def test_class_that_gains_a_protocol_is_looked_at_again(named):
    class Base:
        pass

    class Late(Base):
        pass

    value = Late()
    assert named.echo(value) is value
    Base.__tvm_ffi_int__ = lambda self: 7
    assert named.echo(value) == 7


def test_shared_lists_convert_in_linear_time(named):
    value = [1]
    for _ in range(200):
        value = [value, value]
    result = named.echo(value)
    for _ in range(200):
        result = result[1]
    assert result == [1]


def test_list_that_contains_itself_is_named(named):
    value = list(range(1000))
    value.append(value)
    with pytest.raises(RecursionError, match="contains itself"):
        named.echo(value)


def test_dict_subclass_keeps_its_own_order(named):
    entries = collections.OrderedDict(a=1, b=2)
    entries.move_to_end("a")
    assert list(named.echo(entries)) == list(tvm_ffi.Dict(entries)) == ["b", "a"]


@pytest.mark.parametrize("bits", [29, 30, 31, 62, 63, 64, 127, 128])
def test_ints_at_each_boundary(named, bits):
    numbers = [sign * (2**bits + step) for sign in (1, -1) for step in (-1, 0, 1)]
    assert [named.echo(number) for number in numbers] == numbers == list(named.echo(numbers))


@pytest.mark.parametrize("value", [object(), lambda: None], ids=["opaque", "callable"])
def test_python_object_is_found_again_in_a_container(value):
    items = tvm_ffi.List([object(), len, value])
    assert value in items and items.index(value) == 2 and items.count(value) == 1
    items.remove(value)
    with pytest.raises(ValueError, match="is not in List"):
        items.index(value)
    for others in (0, 20):
        table = tvm_ffi.Dict({value: 1, **dict.fromkeys(range(others))})
        table[value] += 1
        assert table[value] == 2 and len(table) == others + 1 and object() not in table


def test_complex_tensor_can_be_printed():
    tensor = tvm_ffi.from_dlpack(pytest.importorskip("numpy").zeros(2, "complex64"))
    assert (repr(tensor), tensor.dtype.bits) == ("complex64[2]@cpu:0", 64)
