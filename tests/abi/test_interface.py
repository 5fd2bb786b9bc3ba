"""The binary interface as the compiler and the dynamic linker see it."""

import json
import subprocess
from pathlib import Path

import pytest
from support import native

HERE = Path(__file__).parent
EXPORTS = json.loads((HERE / "exports.json").read_text())


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def symbols(library, *flags):
    lines = output("nm", "--dynamic", *flags, library).splitlines()
    return {line.split()[-1]: line.split()[-2] for line in lines}


def runtime():
    return native.package() / "lib" / "libtvm_ffi.so"


@pytest.mark.tooling
def test_layouts():
    flags = ["-fno-access-control", "-Wno-invalid-offsetof"]
    assert native.build(HERE / "layout.cc", flags=flags).exists()


def test_the_runtime_exports_the_interface_and_nothing_else():
    assert len(EXPORTS["c"]) == 50
    assert set(symbols(runtime(), "--defined-only")) == {*EXPORTS["c"], *EXPORTS["c++"]}


def test_the_runtime_has_the_name_that_clients_ask_for_and_needs_no_python():
    dynamic = output("readelf", "--dynamic", runtime())
    assert "soname: [libtvm_ffi.so]" in dynamic
    assert "python" not in dynamic.lower()
    assert not [name for name in symbols(runtime(), "--undefined-only") if "Py" in name[:3]]


def test_the_c_functions():
    program = native.build(HERE / "c_functions.c", program=True)
    done = subprocess.run([program], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "all checks passed\n"), done.stderr
