"""A contract means as much on an overload or a constructor as on a plain function."""

from pathlib import Path

import numpy as np
import pytest
from support import native

import tvm_ffi

WRITES = {
    "overload": lambda cls, x: cls().use(x),
    "overload by keyword": lambda cls, x: cls().use(x=x),
    "constructor": lambda cls, x: cls(x),
    "constructor by keyword": lambda cls, x: cls(x=x),
}


@pytest.fixture(scope="module")
def writer():
    tvm_ffi.load_module(native.build(Path(__file__).with_name("writer.cc")))
    return tvm_ffi.register_object("written.Writer")(type("Writer", (tvm_ffi.Object,), {}))


@pytest.fixture(params=WRITES)
def write(request, writer):
    return lambda x: WRITES[request.param](writer, x)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_a_write_raises_the_version(torch, write):
    write(x := torch.ones(1))
    assert (x.item(), x._version) == (7, 1)


def test_a_read_does_not(torch, writer):
    writer().use(x := torch.ones(1, dtype=torch.float64))
    assert x._version == 0


def test_a_gradient_is_never_cut(torch, write):
    weight = torch.ones(1, requires_grad=True)
    with pytest.raises((RuntimeError, TypeError), match="gradient"):
        write(doubled := weight * 2)
        doubled.sum().backward()
    with torch.no_grad():
        write(weight)
    assert weight.item() == 7


def test_a_jax_array_is_never_written(write):
    x = pytest.importorskip("jax.numpy").ones(1)
    with pytest.raises(ValueError, match="x is read-only"):
        write(x)
    assert x.tolist() == [1]


def test_read_only_memory_reaches_only_an_overload_that_reads(writer):
    writer().use(np.frombuffer(bytes(8), np.float64))
    with pytest.raises(TypeError, match="must be float64"):
        writer().use(np.frombuffer(constant := bytes(8), np.float32))
    assert not any(constant)


def test_a_tensor_is_exported_once(writer):
    exports = []

    class Producer:
        def __dlpack__(self, **options):
            exports.append(options)
            return np.ones(1, np.float32).__dlpack__(**options)

    writer().use(Producer())
    assert len(exports) == 1


def test_an_integer_that_is_too_wide_is_only_unequal(writer):
    assert [writer() == n for n in (7, 8, 2**70)] == [True, False, False]
    assert tvm_ffi.with_contract(lambda x, k: k, x="T[n]", k=int)(np.ones(1), 2**70) == 2**70
