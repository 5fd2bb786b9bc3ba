"""The behavioural suite describes the peer too, and a library built with our headers runs there."""

import pytest
from support import process
from support.behaviour import FOLDER, library_path
from support.external import external

pytestmark = pytest.mark.client


def test_behavioural_suite_passes_on_the_peer():
    path = [external("peer")]
    found = process.script("import tvm_ffi; print(tvm_ffi.__file__)", path=path).stdout
    assert found.startswith(str(path[0]))
    env = {"TVM_FFI_TEST_PEER": "1", "TVM_FFI_TEST_LIBRARY": str(library_path("ours"))}
    options = ["-q", "-p", "no:cacheprovider", "--tb=short"]
    process.python("-m", "pytest", *options, FOLDER, path=path, env=env, timeout=1200)
