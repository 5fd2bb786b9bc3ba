"""The stubs of `tvm_ffi` itself."""

from pathlib import Path

import pytest
from support import stubs
from support.external import ROOT

pytestmark = pytest.mark.tooling


def test_the_generated_stub_has_not_drifted():
    stubs.gen("--check", "--config", ROOT / "pyproject.toml")


def test_stubtest_passes(tmp_path):
    stubs.stubtest(tmp_path, "tvm_ffi", allowlist=Path(__file__).with_name("allowlist.txt"))
