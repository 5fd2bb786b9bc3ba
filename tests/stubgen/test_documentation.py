"""`help`, `repr`, Sphinx and mkdocstrings show the names, types and docs of a generated package."""

import html
import re

import pytest
from support.process import python, script

MKDOCS = """\
site_name: Shapes
plugins:
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [tvm_ffi.stub.griffe_extension]
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
"""


def test_help_dir_and_repr(shapes):
    source = """
        import sys, shapes, tvm_ffi
        module = tvm_ffi.load_module(sys.argv[1])
        help(shapes), help(module)
        print(shapes.area, module, module.rank, "rank" in dir(module))
    """
    (library,) = shapes.glob("*.so")
    shown = " ".join(script(source, library, cwd=shapes).stdout.replace("|", "").split())
    for text in (
        "Multiply the sides. ``area(width: float, height: float = 1.0) -> float``",
        "Something to draw.",
        "What it is called. ``name: str``",
        "``__init__(start: int, step: int = 1)``",
        "``plus(self, _0: str, /) -> str``",
        "rank Count the axes. ``rank(tensor: Tensor) -> int``",
        "<ffi.Function shapes.area(width: float, height: float = 1.0) -> float>",
        "<ffi.Module library: bare, kind, rank> <ffi.Function rank(tensor: Tensor) -> int> True",
    ):
        assert text in shown


@pytest.mark.tooling
def test_sphinx(shapes, tmp_path):
    (tmp_path / "conf.py").write_text(
        "extensions = ['sphinx.ext.autodoc']\nautoclass_content='both'"
    )
    (tmp_path / "index.rst").write_text(".. automodule:: shapes\n  :members:\n  :undoc-members:")
    python("-m", "sphinx", "-W", "-b", "text", tmp_path, tmp_path / "out", path=[shapes])
    shown = " ".join((tmp_path / "out" / "index.txt").read_text().split())
    for text in (
        'area(width, height=1.0) Multiply the sides. "area(width: float, height: float = 1.0) ->',
        'class shapes.Counter(start, step=1) "__init__(start: int, step: int = 1)"',
        'static zero() A new one. "zero() -> shapes.Counter"',
        'property name What it is called. "name: str"',
    ):
        assert text in shown


@pytest.mark.tooling
def test_mkdocstrings(shapes, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "index.md").write_text("::: shapes\n\n::: origin.tensor\n")
    (tmp_path / "mkdocs.yml").write_text(MKDOCS)
    python("-m", "mkdocs", "build", "--strict", cwd=tmp_path, path=[shapes])
    page = re.sub(r"<[^>]*>", "", (tmp_path / "site" / "index.html").read_text())
    shown = " ".join(html.unescape(page).split())
    for text in (
        "area(width: FloatLike, height: FloatLike = 1.0) -> float Multiply the sides.",
        "name: str property What it is called.",
        "plus(_0: StrLike) -> str",
        "origin.tensor(_0: TensorLike) -> Tensor",
    ):
        assert text in shown
