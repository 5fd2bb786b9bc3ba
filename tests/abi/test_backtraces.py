"""Errors carry the native frames that they passed, with files and lines where those are known."""

import traceback
from pathlib import Path

import pytest
from support import native

import tvm_ffi

SOURCE = Path(__file__).with_name("frames.cc")


@pytest.fixture(scope="module")
def library():
    return tvm_ffi.load_module(native.build(SOURCE))


def native_frames(call, *args):
    with pytest.raises(ZeroDivisionError if args else ValueError) as caught:
        call(*args)
    frames = traceback.extract_tb(caught.tb)
    return [frame.name for frame in frames if "Outer" in frame.name or "Inner" in frame.name]


def test_a_native_error(library):
    outer, inner = native_frames(library.fail)
    assert "Outer" in outer
    assert "Inner" in inner


def test_an_error_from_a_callback(library):
    [outer] = native_frames(library.call, lambda: 1 / 0)
    assert "OuterCall" in outer


def test_the_limit_keeps_the_innermost_frames(library, monkeypatch):
    monkeypatch.setenv("TVM_TRACEBACK_LIMIT", "1")
    [inner] = native_frames(library.fail)
    assert "Inner" in inner
