"""`keep_gil` is an entry of the metadata, however that is spaced, and not a piece of its text."""

import pytest
from support import native, synthetic

import tvm_ffi

METADATA = {
    '{"keep_gil":true}': False,
    '{"a": 1, "keep_gil" : true}': False,
    '{"keep_gil":false}': True,
    '{"other":{"keep_gil":true}}': True,
    '{"keep_gil":true': True,
}


@pytest.fixture(scope="module")
def functions(tmp_path_factory):
    names = {text: f"gil_mark.f{number}" for number, text in enumerate(METADATA)}
    records = [synthetic.function(name, text) for text, name in names.items()]
    path = tmp_path_factory.mktemp("marks") / "libmarks.so"
    tvm_ffi.load_module(synthetic.library(native.build(synthetic.SOURCE), path, records))
    return {text: tvm_ffi.get_global_func(name) for text, name in names.items()}


@pytest.mark.parametrize("text", METADATA)
def test_mark(functions, text):
    assert functions[text].release_gil == METADATA[text]
    assert functions[text](1, 2) == 2
