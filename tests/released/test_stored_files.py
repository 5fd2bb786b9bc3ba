"""What a release wrote opens whole: its library, its stubs, a JSON graph and pickles.

Each folder holds the files of one release, and is never written again.
"""

import pickle
import platform
import shutil
from pathlib import Path

import pytest
from support import process, stubs

import tvm_ffi

HERE = Path(__file__).parent

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the library is for x86-64")

USE = """\
import numpy
import kept

item = kept.Item("a", count=2)
assert item.add() == 3 and item.add(step=4) == 7 and item.name == "a"
assert dict(kept.measure(["one", "three"], size=len)) == {"one": 3, "three": 5}
x = numpy.ones(2, "float32")
kept.load().scale(x)
kept.load().scale(x, by=3)
assert x.tolist() == [6, 6]
"""


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request):
    return HERE / request.param


def test_the_library_runs_through_its_stubs(release):
    process.script(USE, path=[release])


def test_the_library_reports_errors(release):
    source = """
        import kept, numpy, pytest
        with pytest.raises(ValueError, match="x must be a vector"):
            kept.load().scale(numpy.ones((1, 1), "float32"))
        with pytest.raises(TypeError, match="^Mismatched type on argument"):
            kept.measure(1, len)
    """
    process.script(source, path=[release])


@pytest.mark.tooling
def test_the_stubs_still_check(release, tmp_path):
    (tmp_path / "kept").symlink_to(release / "kept")
    (tmp_path / "use.py").write_text(USE + "item.add('1')\n")
    errors = stubs.mypy(tmp_path, "use.py") + stubs.pyright(tmp_path, "use.py")
    assert [error[:2] for error in errors] == [("use.py", USE.count("\n") + 1)] * 2


def test_the_generator_takes_the_stubs_for_its_own(release, tmp_path):
    copy = shutil.copytree(release, tmp_path / "copy")
    arguments = ["--lib", copy / "libkept.so", "--out", copy]
    report = process.python("-m", "tvm_ffi.stub.gen", *arguments, "--check", check=False)
    assert report.returncode == 0 or " 0 breaking changes" in report.stdout, report
    stubs.gen(*arguments)
    stubs.gen(*arguments, "--check")
    process.script(USE, path=[copy])


@pytest.mark.parametrize("name", ["graph.json", "values-2.pickle", "values-5.pickle"])
def test_stored_values(release, name):
    source = """
        import pathlib, pickle, sys, values
        from tvm_ffi.serialization import from_json_graph_str, to_json_graph_str

        file = pathlib.Path(sys.argv[1])
        if file.suffix == ".json":
            loaded, expected = from_json_graph_str(file.read_text()), values.native_values()
        else:
            loaded, expected = pickle.loads(file.read_bytes()), values.python_values()
            assert loaded.pop() is expected.pop()
        assert list(map(type, loaded[:7])) == list(map(type, expected[:7]))
        assert list(map(to_json_graph_str, loaded)) == list(map(to_json_graph_str, expected))
        assert loaded[0][3].same_as(loaded[0][4]) and loaded[6].same_as(values.Mood.keen)
    """
    process.script(source, release / name, path=[release, HERE])


def test_a_stored_schema(release):
    loaded = pickle.loads((release / "schema.pickle").read_bytes())
    assert loaded == tvm_ffi.core.TypeSchema.from_annotation(dict[str, list[int] | None])
    assert b"tvm_ffi.core" in pickle.dumps(loaded)
