"""The stubs of `tvm_ffi` itself."""

import ast
import re
from pathlib import Path

import pytest
from support import stubs
from support.external import ROOT

import tvm_ffi

pytestmark = pytest.mark.tooling


def test_the_generated_stub_has_not_drifted():
    stubs.gen("--check", "--config", ROOT / "pyproject.toml")


def misread_names():
    """Yield the cached functions, the aliases in quotes, and the members that `auto()` numbers."""
    package = Path(tvm_ffi.__file__).parent
    for file in {*package.rglob("*.py"), *(package / "stub").rglob("*.py")}:
        module = ".".join(("tvm_ffi", *file.relative_to(package).with_suffix("").parts))
        for node in ast.parse(file.read_bytes()).body:
            name = f"{module.removesuffix('.__init__')}.{getattr(node, 'name', '')}"
            if any("cache" in ast.unparse(item) for item in getattr(node, "decorator_list", [])):
                yield name
            elif alias := re.match(r"(\w+): TypeAlias = ['\"]", ast.unparse(node)):
                yield name + alias[1]
            elif isinstance(node, ast.ClassDef):
                members = re.findall(r"(\w+) = (?:enum\.)?auto\(\)", ast.unparse(node))
                yield from (f"{name}.{member}" for member in members)


def test_stubtest_passes(tmp_path):
    allowed = Path(__file__).with_name("allowlist.txt").read_text()
    allowed += "".join(f"({re.escape(name)})?\n" for name in misread_names())
    (tmp_path / "allowlist.txt").write_text(allowed)
    stubs.stubtest(tmp_path, "tvm_ffi", allowlist=tmp_path / "allowlist.txt")
