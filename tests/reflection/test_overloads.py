"""Methods and constructors of `OverloadObjectDef`."""

from pathlib import Path

import numpy as np
import pytest
from support.dlpack import Producer

import tvm_ffi


@pytest.fixture(scope="module")
def tally(library):
    @tvm_ffi.register_object("overload_test.Tally")
    class Tally(tvm_ffi.Object):
        pass

    return Tally


def test_the_arguments_choose_the_overload(tally):
    assert [each.total for each in (tally(), tally(4), tally(2, 3), tally("||"))] == [0, 4, 6, 2]
    assert (tally(1).add(5), tally(1).add([7, 7])) == (6, 3)


def test_keywords_choose_the_overload(tally):
    assert (tally(each=3, count=2).total, tally(marks="|").total) == (6, 1)


def test_a_mismatch_lists_the_overloads(tally):
    with pytest.raises(TypeError, match="No matching overload") as caught:
        tally(1.5)
    assert "(float)" in str(caught.value) and "(count: int, each: int)" in str(caught.value)


def test_an_overload_that_fails_is_not_run_again(tally):
    counted = tally()
    with pytest.raises(TypeError, match="has no len"):
        counted.add(lambda: len(1))
    assert counted.total == 1


def test_a_tensor_is_exported_once(tally):
    producer = Producer()
    assert tally().size(producer) == tally().size(x=producer) == 4
    assert len(producer.streams) == 2


def test_a_value_converts_only_if_no_overload_takes_it_as_it_is(tally):
    assert (tally(Path("ab")).total, tally(np.array(5)).total) == (2, 5)
    assert tally().size(np.array(5)) == 1
