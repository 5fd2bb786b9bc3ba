"""The product works where users install it, away from the checkout."""

import shutil
from pathlib import Path

import pytest
from support.external import ROOT, missing

pytestmark = [pytest.mark.install, pytest.mark.tooling]


def check_main_job(environment):
    example = shutil.copytree(ROOT / "examples" / "quickstart", environment.folder.parent / "copy")
    output = environment.run(environment.python, example / "run.py").stdout
    assert str(ROOT) not in output
    for expected in (
        "def area(",
        "The area of a rectangle",
        "area: 12.0 scaled: 48.0",
        "centroid: 3.0 4.0 distance: 5.0",
        "ValueError: ",
        "Success: no issues found",
        'mistakes.py:5: error: Argument 2 to "area" has incompatible type "str"',
        'mistakes.py:6: error: Unexpected keyword argument "zoom"',
        'mistakes.py:7: error: Property "x" defined in "Point" is read-only',
        "Found 3 errors",
    ):
        assert expected in output


def test_the_main_job_from_a_wheel(installed):
    check_main_job(installed)


def test_the_main_job_from_a_git_url(new_environment):
    if not (ROOT / ".git").exists():
        missing("this is not a git checkout")
    check_main_job(new_environment().install(f"git+{ROOT.as_uri()}", "filelock", "mypy"))


def test_the_commands_are_installed(installed):
    commands = installed.folder / "bin"
    folder = Path(installed.run(commands / "tvm-ffi-config", "--cmakedir").stdout.strip())
    assert folder.is_relative_to(installed.folder)
    assert (folder / "tvm_ffi-config.cmake").is_file()
    assert "--dlls" in installed.run(commands / "tvm-ffi-stubgen", "--help").stdout


def test_python_started_in_an_unbuilt_checkout_uses_the_installed_build(installed, tmp_path):
    unbuilt = shutil.ignore_patterns("*.so", "include", "lib", "share", "__pycache__")
    shutil.copytree(ROOT / "tvm_ffi", tmp_path / "tvm_ffi", ignore=unbuilt)
    code = (
        "import tvm_ffi, tvm_ffi.libinfo as info\n"
        "print(tvm_ffi.convert([7])[0], tvm_ffi.__file__, info.find_include_path(), sep='\\n')"
    )
    done = installed.run(installed.python, "-c", code, cwd=tmp_path)
    number, package, include = done.stdout.splitlines()
    assert number == "7"
    assert Path(package).is_relative_to(tmp_path)
    assert Path(include).is_relative_to(installed.folder)
