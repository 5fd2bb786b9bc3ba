"""Builds and runs each C++ unit test."""

import subprocess
from pathlib import Path

import pytest
from support import native

SOURCES = sorted(Path(__file__).parent.glob("test_*.cc"))


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(
            source, id=source.stem, marks=[pytest.mark.threads] * ("thread" in source.stem)
        )
        for source in SOURCES
    ],
)
def test_program(source):
    done = subprocess.run([native.build(source, program=True)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
