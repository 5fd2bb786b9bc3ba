"""Tells the behavioural tests which implementation they are running against."""

import os

import pytest

ON_PEER = bool(os.environ.get("TVM_FFI_TEST_PEER"))


def differs(reason):
    """Mark a test of behaviour in which we depart from the peer on purpose."""
    return pytest.mark.skipif(ON_PEER, reason=f"differs: {reason}")
