"""Generated packages: their layout, that they run, and the care taken with files."""

import ast
import shutil
import signal
from pathlib import Path

import pytest
from support import stubs
from support.external import external
from support.process import script
from support.shapes import USE_SHAPES
from support.synthetic import action, field, function, metadata, object_type, schema, signature

EXPECTED = Path(__file__).with_name("expected")

GEOMETRY = [
    function("geo.area", signature("float", "float", "int")),
    function("geo.solid.volume", signature("float", "geo.solid.Cube")),
    object_type("geo.Zone"),
    object_type("geo.Box", "geo.Zone"),
    field("side"),
    object_type("geo.Arc"),
    object_type("geo.solid.Cube", "geo.Box"),
    object_type("geo.Dice", "geo.solid.Cube"),
    function("other.ping", signature("None")),
]


@pytest.fixture
def geometry(tmp_path):
    return stubs.library(tmp_path / "build" / "libgeo.so", GEOMETRY)


def test_stubs_match_the_expected_ones(shapes):
    for name in ("shapes/_ffi_api.pyi", "shapes/_ffi_types.pyi", "shapes/_ffi_module.pyi"):
        assert stubs.body(shapes / name) == stubs.body(EXPECTED / name)


def test_the_packages_run(shapes):
    pytest.importorskip("numpy")
    script(USE_SHAPES, shapes / "libshapes.so", path=[shapes])


@pytest.mark.tooling
def test_portable_stubs_run_and_check_under_the_peer(shapes_library, tmp_path):
    library = shutil.copy(shapes_library, tmp_path)
    stubs.gen("--lib", library, "--out", tmp_path, "--portable")
    quick = {"TVM_FFI_DISABLE_TORCH_C_DLPACK": "1"}
    without_torch = "\n    import sys; sys.modules['torch'] = None"
    for path in ([tmp_path], [tmp_path, external("peer")]):
        script(without_torch + USE_SHAPES, library, path=path, env=quick)
    uses = "import origin, shapes\norigin.ints([1])[0].bit_length()\nshapes.area(width=1)\n"
    (tmp_path / "uses.py").write_text(uses)
    errors = stubs.pyright(tmp_path, ".", peer=True) + stubs.mypy(tmp_path, ".", peer=True)
    assert {error[:2] for error in errors} == {("uses.py", 3)}


@pytest.mark.client
def test_keywords_work_under_the_peer_as_the_stubs_say(shapes):
    uses = """
    import pytest
    assert area(height=3, width=2) == 6 and area(width=2) == 2
    for wrong in ({"depth": 1}, {"width": 1}):
        with pytest.raises(TypeError, match=next(iter(wrong))):
            area(1, **wrong)
    with pytest.raises(TypeError, match="width"):
        area(height=1)
    """
    source = "\n    import sys; sys.modules['torch'] = None" + USE_SHAPES + uses
    for path in ([shapes], [shapes, external("peer")]):
        script(source, shapes / "libshapes.so", path=path)


def test_layout_and_order(geometry, tmp_path):
    done = stubs.gen(
        "--lib", geometry, "--prefix", "geo", "--package", "a.b", "--out", tmp_path / "o"
    )
    assert "2 functions, 5 classes" in done.stdout
    modules = ["__init__.py", "_ffi_api.py", "_ffi_api.pyi", "_ffi_types.py", "_ffi_types.pyi"]
    expected = {f"a/b/{folder}/{name}" for folder in ("geo", "geo/solid") for name in modules}
    expected |= {"a/__init__.py", "a/b/__init__.py", "a/b/geo/_ffi_lib.py"}
    assert set(stubs.snapshot(tmp_path / "o")) == expected
    body = ast.parse((tmp_path / "o/a/b/geo/_ffi_types.pyi").read_text()).body
    classes = [node.name for node in body if isinstance(node, ast.ClassDef)]
    assert classes == ["Arc", "Zone", "Box", "Dice"]
    # The two packages derive from each other.
    script(
        """
        from a.b.geo.solid import Cube, volume
        from a.b.geo import Box, Dice, area
        assert issubclass(Dice, Cube) and issubclass(Cube, Box) and area(1, 2) == 2
        """,
        path=[tmp_path / "o"],
    )


def test_a_class_declares_the_members_of_ancestors_outside_the_prefixes(geometry, tmp_path):
    stubs.gen("--lib", geometry, "--prefix", "geo.solid", "--out", tmp_path)
    assert "def side(self) -> int" in (tmp_path / "geo/solid/_ffi_types.pyi").read_text()
    assert not (tmp_path / "geo/_ffi_types.pyi").exists()
    script("from geo.solid import Cube; assert hasattr(Cube, 'side')", path=[tmp_path])


def test_both_spellings_of_a_schema_give_one_stub(tmp_path):
    records = [
        function("new.f", signature("bool", "int")),
        function("new.g", signature("int")),
        function("old.f", metadata(schema("ffi.Function", "bool", "int"))),
        function("old.g", metadata(schema("ffi.Function", "int"))),
    ]
    stubs.gen("--lib", stubs.library(tmp_path / "libf.so", records), "--out", tmp_path)
    for prefix in ("new", "old"):
        text = stubs.body(tmp_path / prefix / "_ffi_api.pyi")
        assert text.endswith("def f(_0: IntLike, /) -> bool: ...\ndef g() -> int: ...\n")


@pytest.mark.parametrize("place", ["beside the stubs", "under an import root", "elsewhere"])
def test_the_library_is_found_after_a_move(place, tmp_path):
    before, after = tmp_path / "one two", tmp_path / "thrée"
    folder = {"beside the stubs": "src/geo/lib", "under an import root": "site/pkg"}.get(place, "b")
    library = stubs.library(before / folder / "libgeo.so", GEOMETRY)
    stubs.gen("--lib", library, "--out", "src", cwd=before, path=[before / "site"])
    assert str(tmp_path).encode() not in b"".join(f.read_bytes() for f in before.rglob("*.py*"))
    before.rename(after)
    site = (after / "site").rename(tmp_path / "far") if "root" in place else after
    script("import other; assert other.ping() == 0", path=[after / "src", site])


def test_lib_dir_names_the_installed_place(geometry, tmp_path):
    stubs.gen("--lib", geometry, "--out", tmp_path / "src", "--lib-dir", "geo/lib")
    done = script("import geo", path=[tmp_path / "src"], check=False)
    assert "ImportError: geo._ffi_lib needs geo/lib/libgeo.so" in done.stderr
    geometry.parent.rename(tmp_path / "src/geo/lib")
    script("import geo; assert geo.area() == 0", path=[tmp_path / "src"])


def test_only_changed_files_are_replaced_and_left_overs_go(geometry, tmp_path):
    out = tmp_path / "out"
    stubs.gen("--lib", geometry, "--out", out, env={"PYTHONHASHSEED": "1"})
    first = stubs.snapshot(out)
    assert "0 files written" in stubs.gen("--lib", geometry, "--out", out).stdout
    assert stubs.snapshot(out) == first
    stubs.library(geometry, [function("geo.area", signature("int")), *GEOMETRY[1:-1]])
    stubs.gen("--lib", geometry, "--out", out)
    second = stubs.snapshot(out)
    assert [name for name in second if second[name] != first[name]] == ["geo/_ffi_api.pyi"]
    assert second["geo/_ffi_api.pyi"][1] != first["geo/_ffi_api.pyi"][1]
    assert not (out / "other").exists()


def test_runs_that_share_a_folder_leave_each_other_alone(geometry, tmp_path):
    second = stubs.library(tmp_path / "libsecond.so", [function("second.f")])
    runs = [[geometry, "--prefix", "geo"], [geometry, "--prefix", "other"], [second]]
    for check in ([], ["--check"]):
        for run in runs:
            stubs.gen("--lib", *run, "--package", "app", "--out", tmp_path, *check)
    script("from app import geo, other, second; assert second.f(1) == 1", path=[tmp_path])


def test_a_users_files_are_kept(geometry, tmp_path):
    (tmp_path / "geo").mkdir()
    (tmp_path / "geo/__init__.py").write_text("from ._ffi_api import *\nMINE = 1\n")
    (tmp_path / "geo/notes.pyi").write_text("x: int\n")
    before = stubs.snapshot(tmp_path)
    assert "kept as written" in stubs.gen("--lib", geometry, "--out", tmp_path).stdout
    assert before.items() <= stubs.snapshot(tmp_path).items()
    script("import geo; assert geo.area(geo.MINE) == 1", path=[tmp_path])

    (tmp_path / "geo/_ffi_types.pyi").write_text("class Mine: ...\n")
    before = stubs.snapshot(tmp_path)
    done = stubs.gen("--lib", geometry, "--out", tmp_path, status=2)
    assert "_ffi_types.pyi was not generated" in done.stderr
    assert stubs.snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("end", "words"),
    [
        (action("signal", signal.SIGABRT), "crashed (Aborted"),
        (action("signal", signal.SIGKILL), "crashed (Killed"),
        (action("exit", 0), "exited with status 0"),
    ],
)
def test_a_library_that_ends_the_process_leaves_the_stubs_whole(geometry, tmp_path, end, words):
    stubs.gen("--lib", geometry, "--out", tmp_path / "out")
    before = stubs.snapshot(tmp_path / "out")
    stubs.library(geometry, [GEOMETRY[0], end])
    done = stubs.gen("--lib", geometry, "--out", tmp_path / "out", status=2)
    assert words in done.stderr and f"while loading {geometry}" in done.stderr
    assert stubs.snapshot(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([], "nothing to read"),
        (["--lib", "libnone.so"], "libnone.so does not exist"),
        (["--lib", "text.so"], "loading text.so failed"),
        (["--import", "no_such_module"], "No module named 'no_such_module'"),
        (["--import", "json"], "nothing matched"),
        (["--lib", "build/libgeo.so", "--prefix", "ge"], "prefix 'ge' (did you mean 'geo'?)"),
        (["--lib", "build/libgeo.so", "--package", "../up"], "not a name that Python can import"),
        (["--lib", "build/libgeo.so", "--out", "text.so"], "text.so is a file"),
        (["--lib", "build/libgeo.so", "--format", "json"], "go with --check"),
    ],
)
def test_failures_name_their_cause(geometry, tmp_path, args, words):
    (tmp_path / "text.so").write_text("no library")
    before = stubs.snapshot(tmp_path)
    assert words in stubs.gen(*args, cwd=tmp_path, status=2).stderr
    assert stubs.snapshot(tmp_path) == before
