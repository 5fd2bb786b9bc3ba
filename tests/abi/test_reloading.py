"""A library whose file has changed can be loaded again, and the old code keeps working."""

from pathlib import Path

import pytest
from support import native, process

SOURCE = Path(__file__).with_name("edition.cc")


@pytest.fixture(scope="module")
def editions():
    return [native.build(SOURCE, flags=[f"-DEDITION={edition}"]) for edition in (1, 2)]


@pytest.mark.parametrize(
    "update", ["os.replace(shutil.copy(new, 'next'), path)", "shutil.copy(new, path)"]
)
def test_a_changed_file(editions, update):
    process.script(
        f"""
        import os, shutil, sys, tvm_ffi
        path, closures = 'library.so', []
        for new in sys.argv[1:] * 3:
            {update}
            closures.append(tvm_ffi.load_module(path, keep_module_alive=False).closure())
        assert [closure() for closure in closures] == [1, 2] * 3
        """,
        *editions,
    )


def test_a_failing_static_initialiser():
    library = native.build(SOURCE, flags=["-DEDITION=0"])
    process.script(
        """
        import sys, pytest, tvm_ffi
        for _ in range(2):
            with pytest.raises(ValueError, match='no such edition.*libedition.so'):
                tvm_ffi.load_module(sys.argv[1])
        """,
        library,
    )
