"""The examples of docs/cpp.md, built as one library."""

import re

import numpy as np
import pytest
from support import native
from support.external import ROOT

import tvm_ffi


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    source = tmp_path_factory.mktemp("manual") / "manual.cc"
    page = (ROOT / "docs" / "cpp.md").read_text()
    source.write_text("\n".join(re.findall(r"```cpp\n(.*?)```", page, re.DOTALL)))
    return tvm_ffi.load_module(native.build(source))


def test_scale_follows_strides(library):
    items = np.arange(4, dtype=np.float32)
    library.scale(items[::-2], by=3)
    assert items.tolist() == [0, 3, 2, 9]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_dot(library, dtype):
    x = np.array([0.1, -2, 6e-8, 300], dtype)
    expected = float((x.astype(np.float32) * x[::-1].astype(np.float32)).sum(dtype=np.float64))
    assert list(library.dot(x, x[::-1])) == [pytest.approx(expected, rel=1e-12), 4]
    assert library.dot(x, x[::-1], how=1)[0] == pytest.approx(expected / 4)
    with pytest.raises(ValueError, match=r"\[4\] vs. \[2\]"):
        library.dot(x, x[:2])
