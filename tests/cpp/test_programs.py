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


@pytest.mark.tooling
def test_program_with_the_flags_of_a_distribution():
    """Parts of the headers ask not to be optimised, and must still mix with the rest."""
    source = Path(__file__).with_name("test_registration.cc")
    flags = ["-O2", "-flto", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2", "-Wformat-security"]
    program = native.build(source, program=True, flags=flags)
    done = subprocess.run([program], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
