"""The reference pages name what exists, and the Python one names all that is public."""

import re
from types import ModuleType

from support.external import ROOT

import tvm_ffi


def test_each_public_python_name_is_listed():
    listed = set(re.findall(r"^::: tvm_ffi\.(\w+)$", read("python-reference.md"), re.MULTILINE))
    public = {name for name in tvm_ffi.__all__ if not name.startswith("_")} - {"LIB"}
    unlisted = [n for n in public - listed if not isinstance(getattr(tvm_ffi, n), ModuleType)]
    assert unlisted == []


def test_each_cpp_name_and_header_exists():
    headers = list((ROOT / "cpp" / "include").rglob("*.h"))
    code = re.sub(r"//.*", "", "".join(header.read_text() for header in headers))
    spans = re.findall(r"`([^`]+)`", read("cpp-reference.md"))
    files = [span for span in spans if span.endswith(".h")]
    assert [name for name in files if not any(header.match(name) for header in headers)] == []
    calls = (span.partition("(")[0] for span in spans if span not in files)
    names = {name for call in calls for name in re.findall(r"\b[A-Za-z]\w+", call)}
    assert len(names) > 150
    assert names - set(re.findall(r"\w+", code)) == {"load_module", "dataclasses"}


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")
