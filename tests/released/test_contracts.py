"""A library with the contracts of release 0.2.0 still loads, checks and has its stubs."""

import platform
import shutil
from pathlib import Path

import pytest
from support import process, stubs

RELEASE = Path(__file__).parent / "0.2.0"

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the library is for x86-64")


def test_it_allocates_and_checks():
    source = """
        import contracted, numpy as np, pytest
        x = np.ones((2, 3), "float32")
        for shift in (contracted.shift, contracted.load().shift):
            assert shift(x, x[0], scale=2).tolist() == [[3] * 3] * 2
            with pytest.raises(ValueError, match=r"bias has shape \\[2\\], but must be \\[d\\]"):
                shift(x, x[0, :2], x.copy())
        assert contracted.Tiler().tile(x[0], 2).shape == (6,)

        # Its sizes are named by words that have a meaning now.
        x, y = np.ones((1, 7, 2), "float32"), np.ones((5, 2, 4, 1), "float32")
        assert contracted.words(x, y).shape == (2, 6, 4)
        assert "[min, 2*max+1, if]" in contracted.words.__doc__
        with pytest.raises(ValueError, match="no size max"):
            contracted.words(x[:, 1:], y)
    """
    process.script(source, path=[RELEASE])


def test_its_stubs_have_not_drifted(tmp_path):
    shutil.copytree(RELEASE / "contracted", tmp_path / "contracted")
    arguments = ["--lib", shutil.copy(RELEASE / "libcontracted.so", tmp_path), "--out", tmp_path]
    report = process.python("-m", "tvm_ffi.stub.gen", *arguments, "--check", check=False)
    assert report.returncode == 0 or " 0 breaking changes" in report.stdout, report
    stubs.gen(*arguments)
