"""`--stub-package`, and what the stubs of an existing package learn from its Python code."""

import textwrap
import zipfile

import pytest
from support import checkers, stubs
from support.process import python
from support.synthetic import STATIC, WRITABLE, field, function, method, object_type, schema
from support.synthetic import signature as sig

RECORDS = [
    object_type("ir.Span"),
    field("line"),
    field("note", "ffi.String", WRITABLE, "A remark."),
    field("column"),
    method("shifted", sig("ir.Span", "ir.Span", "int")),
    method("parse", sig("ir.Span", "ffi.String"), STATIC),
    method("render", sig("int", "ir.Span")),
    object_type("ir.Expr"),
    field("span", "ir.Span"),
    object_type("ir.Neg", "ir.Expr"),
    field("operand", "ir.Expr"),
    function("ir.Span", sig("ir.Span", "int", "ffi.String")),
    function("ir.Neg", sig("ir.Neg", "ir.Expr", "ir.Span")),
    function("ir.add", sig("ir.Expr", "ir.Expr", "ir.Expr", "ir.Span")),
    function("ir.pack", sig("ir.Expr", schema("ffi.Array", "ir.Expr"), "ir.Span", "int")),
    function("ir.width", sig("int", "ir.Span")),
    function("ir.by_name", sig("None", "int")),
    function("ir.passed_on", sig("None", "int")),
    function("ir.unused", sig("None", "int")),
]

SOURCES = {
    "__init__.py": """
        import os
        import tvm_ffi
        tvm_ffi.load_module(os.path.join(os.path.dirname(__file__), "libpkg.so"))
        from . import _ffi_api, _ffi_api as _core
        __version__ = "1.2.dev3"
        def version() -> str: return __version__
    """,
    "_ffi_api.py": """
        import tvm_ffi
        tvm_ffi.init_ffi_api("ir", __name__)
    """,
    "ir/__init__.py": "def depth() -> int: return 1",
    "ir/nodes.py": """
        import tvm_ffi
        from .. import _ffi_api as api

        @tvm_ffi.register_object("ir.Span")
        class Span(tvm_ffi.Object):
            column: bytes
            def __init__(self, line, text):
                self.__init_handle_by_constructor__(api.Span, line, text)
            def render(self) -> str: return ""
            def width(self):
                return api.width(self)
            @staticmethod
            def start():
                return Span(0, "")

        @tvm_ffi.register_object("ir.Expr")
        class Expr(tvm_ffi.Object): ...

        @tvm_ffi.register_object("ir.Neg")
        class Neg(Expr):
            span: "Span | None"
            def __neg__(self) -> Expr: return self

        Span.patched = property(lambda self: 1)
    """,
    "ops.py": """
        import pkg._ffi_api
        from tvm_ffi import get_global_func
        from ._ffi_api import pack as _pack

        def add(left, right, span=None):
            return pkg._ffi_api.add(left, convert(right), span)
        def convert(value): return value
        def pack(items: list[int], span=None, align=None):
            if span is None:
                span = convert(span)
            return _pack(items, span, align)
        def by_name(count):
            get_global_func("ir.by_name")(count)
    """,
    "passed_on.py": "from pkg import _core\ndef f(level): _core.passed_on(level)",
    "template.py": "_ffi_api.add({{ this is no Python",
}

USES = """\
import pkg, pkg.ir, pkg.ops
from pkg.ir.nodes import Expr, Neg, Span
def use(span: Span, expr: Expr, neg: Neg) -> None:
    print(pkg.version().upper(), pkg.ir.depth() + 1, pkg.ops.convert(1))
    print(span.line + 1, span.column.hex(), span.render().upper(), span.patched, neg.operand.span)
    print(span.shifted(1).line, Span.parse("a").note.upper(), span.width() + Span.start().line)
    span.note = "text"
    pkg._ffi_api.add(expr, 1, None)
    span.line = 1  # mistake
    span.note = 1  # mistake
    span.shifted("a")  # mistake
    expr.span.lines  # mistake
    pkg.ir.depth().upper()  # mistake
    pkg._ffi_api.width(None)  # mistake
    pkg._ffi_api.width(span=span)  # mistake
"""


@pytest.fixture
def site(tmp_path):
    package = tmp_path / "site/pkg"
    stubs.library(package / "libpkg.so", RECORDS)
    (package / "ir").mkdir()
    for name, text in SOURCES.items():
        (package / name).write_text(textwrap.dedent(text))
    (tmp_path / "user").mkdir()
    (tmp_path / "user/uses.py").write_text(USES)
    return package.parent


def generate(site, out, *args, **options):
    return stubs.gen(
        "--import", "pkg", "--stub-package", "--out", out, *args, path=[site], **options
    )


def assert_only_the_mistakes_are_flagged(checker, site):
    user = site.parent / "user"
    found, report = checkers.flagged(checker, user, "uses.py", site=[site], untyped="pkg")
    assert found == checkers.marked(user / "uses.py"), report


def test_it_writes_beside_the_package_and_says_what_mypy_needs(site):
    before = stubs.snapshot(site)
    assert "follow_untyped_imports = true" in generate(site, site).stdout
    after = stubs.snapshot(site)
    assert before.items() <= after.items() and not list(site.rglob("__pycache__"))
    names = ("_ffi_api.pyi", "_ffi_open.pyi", "ir/nodes.pyi", "py.typed", "pyproject.toml")
    assert after.keys() - before.keys() == {f"pkg-stubs/{name}" for name in names}
    (site / "pkg/py.typed").touch()
    assert "mypy" not in generate(site, site).stdout
    assert after.items() <= stubs.snapshot(site).items()


@pytest.mark.tooling
@pytest.mark.parametrize("checker", checkers.NAMES)
def test_its_wheel_works_when_installed(site, tmp_path, checker):
    generate(site, tmp_path / "out")
    pip = ["-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation"]
    python(*pip, "--target", site, tmp_path / "out/pkg-stubs")
    assert (site / "pkg_stubs-1.2.dist-info").is_dir()
    assert_only_the_mistakes_are_flagged(checker, site)


@pytest.mark.tooling
def test_it_works_from_pyrights_typings_folder(site, tmp_path):
    generate(site, tmp_path / "user/typings")
    assert_only_the_mistakes_are_flagged("pyright", site)


@pytest.mark.tooling
@pytest.mark.parametrize("flags", [[], ["--stub-package", "--portable"]])
def test_members_are_also_declared_in_place_and_portably(site, flags):
    stubs.gen("--import", "pkg", "--out", site, *flags)
    assert_only_the_mistakes_are_flagged("mypy", site)


def test_parameters_take_their_names_and_none_from_the_wrappers(site):
    generate(site, site)
    text = (site / "pkg-stubs/_ffi_api.pyi").read_text()
    for line in [
        "def Span(line: IntLike, text: StrLike, /)",
        "def Neg(operand: Expr | IntLike, span: _Span, /)",
        "def add(left: Expr | IntLike, right: Expr | IntLike, span: _Span | None, /)",
        "def pack(items: ListLike[Expr | IntLike], span: _Span, align: IntLike, /)",
        "def width(span: _Span, /)",
        "def by_name(count: IntLike, /)",
        "def passed_on(level: IntLike, /)",
        "def unused(_0: IntLike, /)",
    ]:
        assert line in text


def test_the_settings_win_and_still_know_parameters_by_position(site):
    (site / "pyproject.toml").write_text(
        '[tool.tvm-ffi.stubgen]\nimport = "pkg"\nstub-package = true\nout = "."\n'
        '[tool.tvm-ffi.stubgen.overrides]\n"ir.add" = { names._0 = "a", types._2 = "ir.Neg" }\n'
    )
    stubs.gen(cwd=site)
    expected = "def add(a: Expr | IntLike, right: Expr | IntLike, span: _Neg, /)"
    assert expected in (site / "pkg-stubs/_ffi_api.pyi").read_text()


def test_a_new_name_is_no_breaking_drift_and_left_overs_go(site):
    generate(site, site)
    generate(site, site, "--check")
    ops = site / "pkg/ops.py"
    ops.write_text(ops.read_text().replace("left", "first"))
    report = generate(site, site, "--check", "--fail-on", "breaking").stdout
    assert "compatible: pkg._ffi_api.add: parameter 1 was named left, is first" in report
    (site / "pkg/ir/nodes.py").unlink()
    assert "left over" in generate(site, site, "--check", status=1).stdout
    generate(site, site)
    assert not (site / "pkg-stubs/ir").exists()


def test_a_module_of_one_file(tmp_path):
    (tmp_path / "one.py").write_text(
        "import tvm_ffi\ntvm_ffi.register_global_func('one.f', len)\ntvm_ffi.init_ffi_api('one')"
    )
    stubs.gen("--import", "one", "--stub-package", "--out", tmp_path)
    assert "def f(" in (tmp_path / "one-stubs/__init__.pyi").read_text()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--import", "pkg", "--package", "other"], "neither --lib nor --package"),
        (["--prefix", "ffi"], "needs --import"),
        (["--import", "json", "--prefix", "ffi"], "json binds no chosen function or class"),
    ],
)
def test_what_cannot_be_a_stub_package_is_refused(site, args, message):
    assert message in stubs.gen(*args, "--stub-package", "--out", site, status=2).stderr
    assert not list(site.glob("*-stubs"))


def test_a_module_that_is_nested_too_deeply_is_refused(site):
    with (site / "pkg/_ffi_api.py").open("a") as file:
        file.write("TOTAL = " + " + ".join(["1"] * 900))
    assert "_ffi_api.py: it is nested too deeply" in generate(site, site, status=2).stderr


OWN_WORK = {
    "dynamic.py": "globals()['twice'] = lambda n: 2 * n",
    "dynamic.pyi": "def twice(n: int) -> int: ...",
    "blocks.py": """
        from typing import TYPE_CHECKING
        from tvm_ffi import Object, register_object as _FFI_REG_OBJ
        @_FFI_REG_OBJ("ir.Old")
        class Old(Object):
            # tvm-ffi-stubgen(begin): object/ir.Old
            size: str
            if TYPE_CHECKING:
                def grow(self) -> None: ...
            # tvm-ffi-stubgen(end)
        @_FFI_REG_OBJ("ir.Whole")
        class Whole(Object): ...
        Made = _FFI_REG_OBJ("ir.Made")(type("Made", (Object,), {"__module__": __name__}))
    """,
}
OWN_USES = """\
import pkg.dynamic
from pkg import _ffi_api
from pkg.blocks import Old
from pkg.ir.nodes import Neg, Span
def use(old: Old, span: Span, neg: Neg) -> None:
    print(pkg.dynamic.twice(2) + old.size + old.grow(1))
    inner: Neg = neg.operand
    print(neg.operand.operand, -neg.operand, _ffi_api.add(neg, neg, span).span.line + 1)
    pkg.dynamic.twice("2")  # mistake
    old.size = 1  # mistake
    span.column = b""  # mistake
    neg.operand.span.lines  # mistake
"""


@pytest.mark.tooling
@pytest.mark.parametrize("checker", checkers.NAMES)
def test_it_hides_nothing_and_skips_no_class_silently(site, checker):
    more = [object_type("ir.Old"), field("size"), method("grow", sig("int", "ir.Old", "int"))]
    more += [object_type("ir.Whole"), object_type("ir.Made")]
    stubs.library(site / "pkg/libpkg.so", [*RECORDS, *more])
    for name, text in OWN_WORK.items():
        (site / "pkg" / name).write_text(textwrap.dedent(text))
    (site.parent / "user/uses.py").write_text(OWN_USES)
    summary = generate(site, site).stdout
    assert "declares every member: ir.Whole" in summary
    assert "no class statement for it: ir.Made" in summary
    assert_only_the_mistakes_are_flagged(checker, site)


@pytest.mark.tooling
def test_the_members_of_a_namespace_package_install_together(tmp_path):
    site, user = tmp_path / "site", tmp_path / "user"
    user.mkdir()
    uses = []
    for name in ("fast", "slow"):
        (folder := site / "acme" / name).mkdir(parents=True)
        (folder / "py.typed").touch()
        (folder / "__init__.py").write_text("__version__ = '1.2'\ndef plain(x: int) -> None: ...")
        (folder / "api.py").write_text(
            "import tvm_ffi\ndef _one() -> int: return 1\n"
            f"tvm_ffi.register_global_func('{name}.one', _one)\n"
            f"tvm_ffi.init_ffi_api('{name}', __name__)"
        )
        stubs.gen("--import", f"acme.{name}", "--stub-package", cwd=tmp_path, path=[site])
        pip = ["-m", "pip", "wheel", "--no-deps", "--no-index", "--no-build-isolation"]
        python(*pip, tmp_path / "acme-stubs" / name, cwd=tmp_path)
        with zipfile.ZipFile(tmp_path / f"acme_{name}_stubs-1.2-py2.py3-none-any.whl") as wheel:
            wheel.extractall(site)
        uses += [f"import acme.{name}.api", f"acme.{name}.plain(acme.{name}.api.one())"]
        uses += [f"acme.{name}.api.one(1)  # mistake", f"acme.{name}.plain('1')  # mistake"]
    (user / "uses.py").write_text("\n".join(uses))
    for checker in ("mypy", "pyright"):
        assert_only_the_mistakes_are_flagged(checker, site)
