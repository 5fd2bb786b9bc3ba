"""A library whose file has changed can be loaded again, and the old code keeps working."""

from pathlib import Path

import pytest
from support import native, process

SOURCE = Path(__file__).with_name("edition.cc")


@pytest.fixture(scope="module")
def editions():
    return [native.build(SOURCE, flags=[f"-DEDITION={edition}"]) for edition in (1, 2)]


@pytest.mark.parametrize(
    "update",
    [
        "os.replace(shutil.copy(new, 'next'), path)",
        "Path(path).unlink(True); shutil.copy(new, path)",
    ],
)
def test_a_changed_file(editions, update):
    process.script(
        f"""
        import os, shutil, sys, tvm_ffi
        from pathlib import Path
        path, closures = 'library.so', []
        for new in sys.argv[1:] * 3:
            {update}
            closures.append(tvm_ffi.load_module(path, keep_module_alive=False).closure())
        assert [closure() for closure in closures] == [1, 2] * 3
        """,
        *editions,
    )


def test_a_file_that_was_only_touched_loads_again():
    source = """
        import os, shutil, sys, tvm_ffi
        tvm_ffi.load_module(shutil.copy(sys.argv[1], 'library.so'))
        os.utime('library.so', (1, 1))
        assert tvm_ffi.load_module('library.so').closure()() == 1
    """
    process.script(source, native.build(SOURCE, flags=["-DEDITION=1", "-Wl,--build-id=sha1"]))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_file_written_in_place_is_refused(build_id):
    flag = f"-Wl,--build-id={build_id}"
    editions = [native.build(SOURCE, flags=[f"-DEDITION={n}", flag]) for n in (1, 2)]
    process.script(
        """
        import os, shutil, sys, pytest, tvm_ffi
        tvm_ffi.load_module(shutil.copy(sys.argv[1], 'library.so'), keep_module_alive=False)
        shutil.copy(sys.argv[2], 'library.so')
        with pytest.raises(RuntimeError, match='overwritten in place.*rename'):
            tvm_ffi.load_module('library.so')
        os._exit(0)  # The exit handlers of the damaged library would crash.
        """,
        *editions,
    )


def test_one_path_takes_many_files_that_differ_only_in_content(editions):
    process.script(
        """
        import os, shutil, sys, tvm_ffi
        descriptors = os.listdir('/proc/self/fd')
        for turn in range(40):
            shutil.copy(sys.argv[1 + turn % 2], 'library.so')
            os.utime('library.so', (1, 1))
            for path in ('./library.so', 'library.so', os.getcwd() + '/./library.so'):
                module = tvm_ffi.load_module(path, keep_module_alive=False)
                assert module.closure()() == 1 + turn % 2
            os.unlink('library.so')
        assert os.listdir('/proc/self/fd') == descriptors
        """,
        *editions,
    )


def test_a_library_stays_mapped_from_its_file_when_its_module_goes(editions):
    process.script(
        """
        import sys, tvm_ffi
        def mapped():
            return [line for line in open('/proc/self/maps') if 'libedition.so' in line]
        module = tvm_ffi.load_module(sys.argv[1], keep_module_alive=False)
        before = mapped()
        del module
        assert before and mapped() == before
        """,
        editions[0],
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
