"""The four examples: built and type-checked anywhere, and run where there is a GPU."""

import functools
import shutil
import subprocess
import sys

import pytest
from support import cuda, native, process
from support.external import ROOT

pytestmark = pytest.mark.tooling

EXAMPLES = ["from_file", "embedded", "from_nvrtc", "from_triton"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    cuda.need_toolkit()

    @functools.cache
    def build(name, *arch):
        root = tmp_path_factory.mktemp(name) / "gpu"
        products = shutil.ignore_patterns("build", "add_one")
        folder = shutil.copytree(ROOT / "examples" / "gpu", root, ignore=products) / name
        if name == "embedded":
            settings = [
                f"-Dtvm_ffi_ROOT={native.package()}",
                f"-DPython_EXECUTABLE={sys.executable}",
            ]
            subprocess.run(["cmake", "-S.", "-Bbuild", *settings], cwd=folder, check=True)
            subprocess.run(["cmake", "--build", "build"], cwd=folder, check=True)
        else:
            cuda.need_package("triton" if name == "from_triton" else "cuda.bindings")
            process.python(
                folder / "build.py", *arch, env={"TRITON_CACHE_DIR": str(root / "cache")}
            )
        return folder

    return build


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_builds_and_imports_without_a_gpu(built, name):
    script = "from add_one import load; print(type(load()).__name__)"
    done = process.script(script, path=[built(name, "sm_90")], env={"CUDA_VISIBLE_DEVICES": ""})
    assert done.stdout == "AddOneModule\n"


@pytest.mark.parametrize(
    ("name", "mistake"),
    [("from_file", "load().load_add_one(b'')(x, 'y')"), ("embedded", "load().add_one(x, y='y')")],
)
def test_the_stubs_accept_the_example_and_catch_a_mistake(built, tmp_path_factory, name, mistake):
    folder = built(name, "sm_90")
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
    assert errors[0].endswith("[arg-type]")


@pytest.mark.gpu
@pytest.mark.parametrize("name", EXAMPLES)
def test_it_runs(torch, built, name):
    assert process.python(built(name) / "run.py").stdout == "[1.0, 2.0, 3.0, 4.0, 5.0]\n"


@pytest.mark.gpu
def test_the_program_in_the_manual_runs(torch, tmp_path):
    program = (ROOT / "docs" / "gpu.md").read_text().split("```python\n")[1].split("```")[0]
    done = process.script(program, env={"TVM_FFI_CACHE_DIR": str(tmp_path)})
    assert done.stdout == "[2.5, 2.5, 2.5, 2.5]\n"
