"""The examples: built and type-checked anywhere, and run where there is a GPU."""

import shutil
import subprocess
import sys

import pytest
from support import cuda, native, process
from support.external import ROOT

pytestmark = pytest.mark.tooling

EXAMPLES = ROOT / "examples" / "gpu"
PRINTED = "[1.0, 2.0, 3.0, 4.0, 5.0]\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """That of the example `embedded`, built."""
    cuda.need_toolkit()
    products = shutil.ignore_patterns("build", "add_one")
    copy = shutil.copytree(
        EXAMPLES / "embedded", tmp_path_factory.mktemp("gpu") / "p", ignore=products
    )
    settings = [f"-Dtvm_ffi_ROOT={native.package()}", f"-DPython_EXECUTABLE={sys.executable}"]
    subprocess.run(["cmake", "-S.", "-Bbuild", *settings], cwd=copy, check=True)
    subprocess.run(["cmake", "--build", "build"], cwd=copy, check=True)
    return copy


@pytest.fixture
def from_triton(tmp_path):
    cuda.need_package("triton")
    script, variables = EXAMPLES / "from_triton" / "run.py", {"TRITON_CACHE_DIR": str(tmp_path)}
    return lambda *arch: process.python(script, *arch, env=variables).stdout


def test_they_load_without_a_gpu(folder, from_triton):
    script = "from add_one import load; print(type(load()).__name__)"
    done = process.script(script, path=[folder], env={"CUDA_VISIBLE_DEVICES": ""})
    assert done.stdout == "AddOneModule\n"
    assert from_triton("sm_90").startswith("<ffi.Function add_one(x: 'float32[n] @cuda'")


def test_the_stubs_accept_the_example_and_catch_a_mistake(folder, tmp_path_factory):
    mistake = "load().add_one()"
    text = (folder / "run.py").read_text()
    (folder / "wrong.py").write_text(f"{text}{mistake}\n")
    # Reading torch would take mypy a minute.
    (folder / "mypy.ini").write_text(
        "[mypy]\nstrict = True\nfollow_imports = silent\n"
        "[mypy-torch.*]\nfollow_imports = skip\nfollow_imports_for_stubs = True\n"
        "ignore_missing_imports = True\n"
    )
    cache = f"--cache-dir={tmp_path_factory.getbasetemp() / 'gpu-mypy'}"
    done = process.python("-m", "mypy", cache, "wrong.py", cwd=folder, check=False)
    errors = [line for line in done.stdout.splitlines() if ": error:" in line]
    assert len(errors) == 1, done.stdout + done.stderr
    assert errors[0].startswith(f"wrong.py:{len(text.splitlines()) + 1}:")
    assert errors[0].endswith("[call-overload]")


@pytest.mark.gpu
def test_they_run(torch, folder, from_triton):
    assert process.python(folder / "run.py").stdout == from_triton() == PRINTED


@pytest.mark.gpu
@pytest.mark.parametrize("heading", ["# GPU kernels", "## Host code of your own"])
def test_the_programs_in_the_manual_run(torch, tmp_path, heading):
    section = (ROOT / "docs" / "gpu.md").read_text().partition(heading)[2]
    program = section.split("```python\n")[1].split("```")[0]
    done = process.script(program, env={"TVM_FFI_CACHE_DIR": str(tmp_path)})
    assert done.stdout == "[2.5, 2.5, 2.5, 2.5]\n"
