"""A function refuses the arguments that break its contract, and says why."""

import numpy as np
import pytest
from support import process
from support.external import external

import tvm_ffi


def ones(*shape, dtype="float32"):
    return np.ones(shape, dtype)


def frozen(array):
    array.flags.writeable = False
    return array


def message(kind, function, *args, **kwargs):
    with pytest.raises(kind) as caught:
        function(*args, **kwargs)
    assert caught.type is kind
    return str(caught.value)


@pytest.mark.parametrize(
    ("args", "kind", "text"),
    [
        (
            (ones(2, 64), ones(3)),
            ValueError,
            "weight has shape [3], but must be [d], and x makes d = 64",
        ),
        ((ones(2), ones(2, 2)), ValueError, "weight has shape [2, 2], but must be [d], of rank 1"),
        ((ones(), ones(1)), ValueError, "x has shape [], but must be [..., d], of rank 1 or more"),
        (
            (ones(5, 2), ones(2), ones(4, 2)),
            ValueError,
            "out has shape [4, 2], but must be [..., d], and x makes ... = [5]",
        ),
        (
            (ones(2, dtype="complex64"), ones(2)),
            TypeError,
            "x has dtype complex64, but must be float16 or float32",
        ),
        (
            (ones(2), ones(2, dtype="float16")),
            TypeError,
            "weight has dtype float16, but must be T, and x makes T = float32",
        ),
        (
            (ones(2, 3).T, ones(2)),
            ValueError,
            "x has strides [1, 3] for shape [3, 2], but must be contiguous",
        ),
        (
            (ones(2), ones(2), frozen(ones(2))),
            ValueError,
            "out is read-only, but must be writable, since it is marked `out`",
        ),
        ((ones(2), None), TypeError, "weight is None, but must be a tensor: T[d]"),
        ((ones(2), [1.5]), TypeError, "weight is of type list, but must be a tensor: T[d]"),
        (
            (range(2), ones(2)),
            TypeError,
            "x is of type range, but must be a tensor: T=float16|float32[..., d]",
        ),
        ((ones(2), 1.5), TypeError, "weight is of type float, but must be a tensor: T[d]"),
    ],
)
def test_the_message_says_what_came_and_what_was_wanted(lib, args, kind, text):
    like = tvm_ffi.get_global_func("contracts.like")
    assert message(kind, like, *args) == f"contracts.like: {text}"


def test_devices(lib, declare):
    cuda0, cuda1 = lib.pretend([1], "cuda:0"), lib.pretend([1], "cuda:1")
    assert message(ValueError, lib.add, cuda0) == "add: x is on device cuda:0, but must be on cpu"
    f = declare(x="T[n]", y="T[n]")
    f(cuda1, cuda1)
    wanted = "f: y is on device cuda:1, but must be on cuda:0, as x is"
    assert message(ValueError, f, cuda0, cuda1) == wanted
    assert "x is on device cpu:0" in message(
        ValueError, declare(x="T[n]", y="T[n] @cuda"), ones(1), cuda0
    )


def test_inputs_decide_even_after_an_out(lib):
    assert message(ValueError, lib.repeat, ones(5), ones(2), 3) == (
        "repeat: out has shape [5], but must be [n*times], and x makes n = 2, "
        "and the call makes times = 3"
    )


def test_a_formula_can_teach_a_size(declare):
    f = declare(x="T[2*d+1]", y="T[d]")
    f(ones(7), ones(3))
    assert message(ValueError, f, ones(7), ones(4)).endswith("and x makes d = 3")
    assert message(ValueError, f, ones(6), ones(3)).endswith("and no size d gives that")
    assert message(ValueError, f, ones(0), ones(0)).endswith("and no size d gives that")


def test_a_formula_waits_for_later_arguments(declare):
    f = declare(x="T[h*d]", y="T[h+m]", z="T[m]", w="T[d]")
    f(ones(6), ones(3), ones(1), ones(3))
    assert "x has shape [7]" in message(ValueError, f, ones(7), ones(3), ones(1), ones(3))


def test_integer_parameters(lib):
    assert "n is -1, but is a size" in message(ValueError, lib.count, -1)
    assert "n is of type float, but must be an integer" in message(TypeError, lib.count, 2.0)
    assert "64 bits" in message(OverflowError, lib.count, 2**70)
    assert len(lib.count(np.int8(2), ones(2))) == 2
    assert lib.repeat(None, ones(2), np.array(3)).tolist() == [1] * 6


def test_sizes_never_overflow(lib, declare):
    huge = lib.pretend([2**32], "cpu")
    square = declare(x="T[n]", y="T[n*n]")
    assert "y has shape [0]" in message(ValueError, square, huge, ones(0))
    assert "does not fit 64 bits" in message(ValueError, lib.repeat, None, ones(4), 2**62)
    assert "too large" in message(ValueError, lib.count, 2**61)
    assert "too large" in message(ValueError, declare(x="T[n]", y="out T[0, n, n]"), huge)
    assert "is negative" in message(ValueError, declare(x="T[n]", y="out T[n-2]"), ones(1))
    assert "hides d" in message(ValueError, declare(x="T[n, n*d]", y="out T[d]"), ones(0, 0))
    with pytest.raises(MemoryError):
        lib.count(2**50)


@pytest.mark.parametrize(
    ("view", "fits"),
    [
        (ones(4, 6), {"", "last_contiguous", "strided"}),
        (ones(4, 6)[:, :3], {"last_contiguous", "strided"}),
        (ones(4, 6)[:, ::2], {"strided"}),
        (ones(4, 6)[::-1], {"last_contiguous", "strided"}),
        (ones(4, 6)[:1, :3], {"", "last_contiguous", "strided"}),
        (ones(4, 6)[:, ::6], {"last_contiguous", "strided"}),
        (ones(4, 6)[:0, ::2], {"", "last_contiguous", "strided"}),
        (np.broadcast_to(ones(), (2, 2)), {"strided"}),
    ],
)
@pytest.mark.parametrize("layout", ["", "last_contiguous", "strided"])
def test_layouts(declare, view, fits, layout):
    f = declare(x=f"float32[n, d] {layout}")
    if layout in fits:
        assert f(view) is None
    else:
        assert "must be contiguous" in message(ValueError, f, view)


def test_alignment(declare):
    f, raw = declare(x="uint8[n] align=32"), ones(96, dtype="uint8")
    aligned = raw[-raw.ctypes.data % 32 :]
    f(aligned)
    f(aligned[1:][:0])
    assert "multiple of 32 bytes" in message(ValueError, f, aligned[16:])


def test_read_only_memory_is_never_written(lib):
    data = bytes(8)
    for array in (np.frombuffer(data, "float32"), frozen(np.zeros(2, "float32"))):
        moved = tvm_ffi.core.ObjectRValueRef(tvm_ffi.from_dlpack(array))
        for tensor in (array, tvm_ffi.from_dlpack(array), moved):
            assert "x is read-only" in message(ValueError, lib.fill, tensor, 1.0)
        assert lib.add(array).tolist() == [0, 0]


def test_optional_tensors(lib, declare):
    assert lib.add(ones(2), None).tolist() == [1, 1]
    assert lib.add(ones(2), ones(2)).tolist() == [2, 2]
    assert "bias has shape [3]" in message(ValueError, lib.add, ones(2), ones(3))
    f = declare(x="optional T[n]", y="T[n]")
    f(None, ones(2))
    assert declare(x="T[n]", y="optional T[n]", z="out T[n]")(ones(2)).shape == (2,)
    assert "x makes n = 3" in message(ValueError, f, ones(3), ones(2))


def test_the_number_of_arguments(lib):
    assert "`times` is missing" in message(TypeError, lib.repeat, ones(1), ones(1))
    assert "at most 2 but got 3" in message(TypeError, lib.count, 1, None, None)


def test_methods_and_constructors(classes):
    offset = classes["Offset"](np.array(2, "float32"))
    assert offset.apply(ones(2)).tolist() == [3, 3]
    assert "start has shape [1]" in message(ValueError, classes["Offset"], ones(1))
    text = message(TypeError, offset.apply, ones(2, dtype="int8"))
    assert text.startswith("contracts.Offset.apply: x has dtype int8")


def test_a_contract_chooses_the_overload(classes):
    picker = classes["Picker"]()
    assert [picker.pick(ones(2)), picker.pick(ones(2, 2, dtype="int8"))] == [1, 2]
    assert "x has shape [], but must be [n]" in message(ValueError, picker.pick, ones())
    assert "No matching overload" in message(TypeError, picker.pick, "text")
    assert picker.only(ones(3)).shape == (3,)


def test_it_also_chooses_among_methods_that_only_share_a_name(classes):
    offset = classes["Offset"](ones())
    assert offset.like(ones(2)).shape == (2,)
    assert offset.like(x=ones(2, 3)).shape == (3,)
    assert "x has shape [], but must be [n]" in message(ValueError, offset.like, ones())


def test_callers_in_c_are_checked_and_get_what_was_allocated(lib):
    x, low = np.arange(4, dtype="float32"), ones(2)
    assert "bias has shape" in message(ValueError, lib.call_with_views, lib.add, [x, low])
    assert lib.call_with_views(lib.add, [x, None, x.copy()]) is None
    assert np.from_dlpack(lib.call_with_views(lib.add, [x])).tolist() == [0, 1, 2, 3]
    half, high = lib.call_with_views(lib.split, [x, low])
    assert (half, low.tolist(), np.from_dlpack(high).tolist()) == (2, [0, 1], [2, 3])


@pytest.mark.client
def test_the_function_checks_itself_on_the_peer(library_path):
    source = """
        import sys, numpy as np, tvm_ffi
        assert not hasattr(tvm_ffi, "with_contract")
        lib, x = tvm_ffi.load_module(sys.argv[1]), np.ones(2, "float32")
        print(np.from_dlpack(lib.add(x, x)).tolist())
        try:
            lib.add(x, x[:1])
        except ValueError as error:
            print(error)
    """
    assert process.script(source, library_path, path=[external("peer")]).stdout.splitlines() == [
        "[2.0, 2.0]",
        "add: bias has shape [1], but must be [d], and x makes d = 2",
    ]
