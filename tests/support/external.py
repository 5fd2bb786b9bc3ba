"""Finds the peer and the real clients, which `make external` installs apart from us."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXTERNAL = Path(os.environ.get("TVM_FFI_TEST_EXTERNAL", ROOT / ".external"))
EVERYTHING = bool(os.environ.get("TVM_FFI_TEST_EVERYTHING"))


def external(name):
    """Return a folder of `.external`, such as `peer` or `clients`, or skip the test."""
    folder = EXTERNAL / name
    if not folder.is_dir():
        missing(f"{name} is not installed: run `make external`")
    return folder


def missing(reason):
    """Skip the test, except in the full check, where nothing may go untested unnoticed."""
    if EVERYTHING:
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)
