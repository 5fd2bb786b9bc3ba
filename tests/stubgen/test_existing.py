"""`--import`: packages that bind their own functions and classes."""

import textwrap

import pytest
from support import stubs
from support.process import script
from support.synthetic import function, object_type, signature

RECORDS = [
    *[
        object_type("ir.Span"),
        object_type("ir.Joined", "ir.Span"),
        object_type("ir.Raw", "ir.Span"),
    ],
    function("ir.Span", signature("ir.Span", "int")),
    function("ir.width", signature("ir.Raw", "ir.Span")),
    function("ir.except"),
    function("passes.run", signature("int", "ffi.String")),
    function("passes.fallback", signature("int", "int")),
    function("passes.wrapped", signature("int", "int")),
    function("lazy.f", signature("None")),
    function("unbound.f"),
]

SOURCES = {
    "__init__.py": """
        import os
        import tvm_ffi
        tvm_ffi.load_module(os.path.join(os.path.dirname(__file__), "libpkg.so"))
        from . import nodes, callbacks, transform, _ffi_api
    """,
    "nodes.py": """
        import tvm_ffi

        @tvm_ffi.register_object("ir.Span")
        class Span(tvm_ffi.Object): ...

        @tvm_ffi.register_object("ir.Joined")
        class _Joined(tvm_ffi.Object): ...
    """,
    "callbacks.py": '''
        from __future__ import annotations
        from collections.abc import Callable, Sequence
        from typing import TYPE_CHECKING, Optional
        import tvm_ffi
        from .nodes import Span
        if TYPE_CHECKING:
            from decimal import Decimal

        @tvm_ffi.register_global_func("ir.join")
        def join(spans: Sequence[Span], gap: Optional[float] = None, *more: str) -> list[int]:
            """Join them."""
            return []

        @tvm_ffi.register_global_func("ir.visit")
        def visit(visitor: Callable[[Span], bool], amount: Decimal) -> None: ...

        tvm_ffi.register_global_func("ir.bare", lambda a, b=1: a)
    ''',
    "_ffi_api.py": """
        import tvm_ffi
        tvm_ffi.init_ffi_api("ir", __name__)
        tvm_ffi.register_global_func("ir.late", len)
    """,
    "transform.py": """
        import os.path
        from collections import OrderedDict, deque as Queue
        from typing import TypeVar
        from tvm_ffi import init_ffi_api

        __all__ = ["Pass", "run"]
        T = TypeVar("T")
        LEVEL = 2
        CACHE = {}

        def fallback(): ...

        init_ffi_api("tvm.passes", __name__)

        def wrapped(text: str, *, twice=False) -> str:
            return text

        try:
            def first(items: list[T]) -> T:
                return items[0]
        except ImportError:
            first = None

        class Pass:
            def __init__(self, name):
                self.name: str = name
            @property
            def level(self) -> int:
                return LEVEL
    """,
    "lazy/__init__.py": "import tvm_ffi\ntvm_ffi.init_ffi_api('lazy', __name__)",
    "broken.py": "import tvm_ffi, no_such_module\ntvm_ffi.init_ffi_api('lazy', __name__)",
    "typed.py": "import tvm_ffi\ntvm_ffi.init_ffi_api('lazy', __name__)",
    "typed.pyi": "def f() -> None: ...",
}


@pytest.fixture
def root(tmp_path):
    stubs.library(tmp_path / "pkg/libpkg.so", RECORDS)
    (tmp_path / "pkg/lazy").mkdir()
    for name, text in SOURCES.items():
        (tmp_path / "pkg" / name).write_text(textwrap.dedent(text))
    return tmp_path


def test_each_binding_module_gets_a_stub(root):
    before = stubs.snapshot(root)
    summary = stubs.gen("--import", "pkg", path=[root]).stdout
    after = stubs.snapshot(root)
    assert before.items() <= after.items()
    assert after.keys() - before.keys() == {
        "pkg/_ffi_api.pyi",
        "pkg/transform.pyi",
        "pkg/lazy/__init__.pyi",
    }
    for note in [
        "does not import: pkg.broken (ModuleNotFoundError)",
        "has a stub of its own: pkg.typed",
        "no module binds the function (--package writes all): ir.late, passes.wrapped, unbound.f",
        "only getattr can reach it: ir.except",
        "for lack of a Python class: ir.Raw",
        "without annotations: ir.bare",
        "being no known type: Python's Decimal",
    ]:
        assert note in summary
    text = (root / "pkg/_ffi_api.pyi").read_text()
    for line in [
        "from pkg.nodes import Span as _Span\nfrom pkg.nodes import _Joined",
        "def Span(_0: IntLike, /) -> _Span: ...",
        "def width(_0: _Span | _Joined, /) -> _Span: ...",
        "spans: ListLike[_Span | _Joined],\n    gap: FloatLike | None = None,\n    /,",
        '*more: str,\n) -> Array[int]:\n    """Join them."""',
        "def visit(visitor: Callable[[_Span], BoolLike], amount: Any, /) -> None: ...",
        "def bare(a: object, b: object = 1, /) -> Any: ...",
    ]:
        assert line in text

    stubs.gen("--import", "pkg", "--check", path=[root])
    (root / "pkg/transform.py").write_text("")
    done = stubs.gen("--import", "pkg", "--check", path=[root], cwd=root, status=1)
    assert "left over: pkg/transform.pyi" in done.stdout


@pytest.mark.tooling
def test_hand_written_definitions_stay_visible(root):
    stubs.gen("--import", "pkg", "--out", root)
    good = "t.run('a') + t.fallback(1) + t.LEVEL + t.first([1]) + t.Pass(1).level, t.CACHE"
    good += ", t.wrapped('a', twice=1) + t.Pass(1).name, t.OrderedDict, t.Queue[int](), t.__all__"
    bad = ["t.run(1)", "t.wrapped(1)", "t.Pass('a').name + 1", "t.missing"]
    (root / "uses.py").write_text("\n".join(["import pkg.transform as t", good, *bad]))
    errors = [
        error for error in stubs.mypy(root, "uses.py") if not error[0].endswith("callbacks.py")
    ]
    assert [error[:2] for error in errors] == [("uses.py", line) for line in range(3, 7)], errors


def test_a_new_package_refers_to_the_hand_written_classes(root):
    for check in ([], ["--check"]):
        stubs.gen("--import", "pkg", "--package", "everything", "--out", root, *check)
    script(
        """
        from everything import ir, unbound
        import pkg
        assert issubclass(ir.Raw, pkg.nodes.Span) and unbound.f(1) == 1 and ir.bare(2) == 2
        """,
        path=[root],
    )
    assert not (root / "pkg/_ffi_api.pyi").exists()
