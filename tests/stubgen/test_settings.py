"""`[tool.tvm-ffi.stubgen]`: where the settings come from, and the overrides."""

import pytest
from support import stubs
from support.synthetic import WRITABLE, field, function, method, object_type, signature

RECORDS = [
    function("geo.area", signature("ffi.Object", "Any", "geo.Span")),
    function("geo.scale", signature("None", "int", "int", names=["x", "by"])),
    function("geo.packed"),
    function("geo.shift", signature("geo.Expr", "geo.Expr", "geo.Span", "geo.Path")),
    *map(object_type, ["geo.Span", "geo.Path", "geo.Expr"]),
    field("value", "Any", WRITABLE),
    method("__ffi_init__", signature("geo.Expr", "int"), 4),
    method("walk", signature("None", "geo.Expr", "ffi.Function")),
]

TABLE = '[tool.tvm-ffi.stubgen]\nlib = ["build/libgeo.so"]\nout = "src"\n'

OVERRIDES = """
[tool.tvm-ffi.stubgen.overrides]
"geo.area" = { names = ["sides", "span"], types = { sides = "list[float]", return = "float" } }
"geo.scale" = { names = { x = "size" }, nullable = ["by"] }
"geo.packed".signature = ["(mode: Literal['a', 'b'] = 'a') -> str", "(*rest: int) -> geo.Expr"]
"geo.Expr.value" = { type = "dtype", nullable = true }
"geo.Expr.__init__".names = ["value"]
"geo.Expr.walk".types._0 = "Callable[[dict[str, int]], Shape]"

[tool.tvm-ffi.stubgen.types]
"geo.Span".nullable = true
"geo.Expr".accepts = "int | list[geo.Expr]"
"geo.Path".as = "pathlib.Path"
"""


@pytest.fixture
def project(tmp_path):
    stubs.library(tmp_path / "build/libgeo.so", RECORDS)
    return tmp_path


def test_overrides(project):
    (project / "pyproject.toml").write_text(TABLE + OVERRIDES)
    stubs.gen(cwd=project)
    text = "".join(
        (project / "src/geo" / f).read_text() for f in ("_ffi_api.pyi", "_ffi_types.pyi")
    )
    for line in [
        "def area(sides: ListLike[FloatLike], span: Span | None, /) -> float:",
        "def scale(size: IntLike, /, by: IntLike | None) -> None:",
        'def packed(mode: Literal["a", "b"] = "a", /) -> str:',
        "def packed(*rest: IntLike) -> Expr:",
        "def shift(_0: Expr | IntLike | ListLike[Expr], _1: Span | None, _2: Path, /) -> Expr:",
        "from pathlib import Path",
        "def value(self) -> dtype | None:",
        "def value(self, value: DTypeLike | None) -> None:",
        "def __init__(self, value: IntLike, /) -> None:",
        "def walk(self, _0: Callable[[Map[str, int]], ListLike[IntLike]], /) -> None:",
    ]:
        assert line in text


def test_the_table_and_the_flags_are_the_same_settings(project):
    stubs.gen("--lib", "build/libgeo.so", "--out", "src", "--package", "app", cwd=project)
    saved = "\ufeff" + (TABLE + 'package = "app"\n').replace("\n", "\r\n")
    (project / "pyproject.toml").write_bytes(saved.encode())
    stubs.gen("--check", cwd=project)
    stubs.gen("--check", "--config", project / "pyproject.toml")
    stubs.gen("--check", "--package", "other", cwd=project, status=1)


def test_a_table_for_other_libraries_is_left_out(project):
    (project / "pyproject.toml").write_text(TABLE + OVERRIDES)
    stubs.library(project / "libnew.so", [function("new.f")])
    stubs.gen("--lib", "libnew.so", cwd=project)
    assert (project / "new/_ffi_api.pyi").exists() and not (project / "src").exists()


@pytest.mark.parametrize(
    ("text", "problems"),
    [
        (
            "prefixes = []\nportable = 1",
            ["did you mean 'prefix'", "portable must be true or false"],
        ),
        ("prefix = [1]", ["prefix takes strings"]),
        ("prefix = [", ["pyproject.toml is not valid TOML"]),
        ('overrides.geo.area.names = ["a"]', ["a name with dots needs quotes"]),
        (
            """
            [tool.tvm-ffi.stubgen.overrides]
            "geo.arae".names = []
            "geo.area".names = ["one"]
            "geo.scale".nullable = ["z"]
            "geo.packed".signature = "(x: int) -> int: import os"
            "geo.shift".types.return = "geo.Exrp"
            "geo.Expr.value".type = "__import__('os').abort()"
            "geo.Expr.walk".names = ["class"]
            "geo.Expr.__init__".rename = []
            [tool.tvm-ffi.stubgen.types]
            "geo.Spam".nullable = true
            """,
            [
                "\"geo.arae\": matches nothing (did you mean 'geo.area'?)",
                "names has 1 entries for 2 parameters",
                "there is no parameter 'z'; it has x, by",
                "is not a signature",
                "(did you mean 'geo.Expr'?)",
                "a type is made of names",
                "'class' is repeated, or cannot name a parameter",
                "has no setting 'rename'",
                'types."geo.Spam": matches nothing',
            ],
        ),
    ],
)
def test_bad_settings_are_all_reported(project, text, problems):
    (project / "pyproject.toml").write_text(TABLE + text)
    message = stubs.gen(cwd=project, status=2).stderr
    assert [problem for problem in problems if problem not in message] == []
    assert not (project / "src").exists()
