"""With both distributions installed, Python and the tools choose the same one, and say which."""

import re
import shutil
import sys

import pytest
from support.external import ROOT, external

pytestmark = [pytest.mark.install, pytest.mark.tooling]

APACHE = {"TVM_FFI_RUNTIME": "apache"}
CHECKERS = {
    "mypy": ["mypy", "--python-executable"],
    "pyright": ["pyright", "--pythonpath"],
    "pyrefly": ["pyrefly", "check", "--preset=default", "--python-interpreter-path"],
    "ty": ["ty", "check", "--python"],
}
# The peer has neither `tvm_ffi.typing` nor `with_contract`.
TYPED = """\
import tvm_ffi
from tvm_ffi.typing import IntLike
right: IntLike = len(tvm_ffi.Array([1])) + id(tvm_ffi.with_contract)
wrong: IntLike = "1"
"""


@pytest.fixture(scope="module")
def peer():
    return next(external("wheels").glob("apache_tvm_ffi-0.1.16-*.whl"))


@pytest.fixture(scope="module")
def both(new_environment, wheel, peer):
    return new_environment().install(wheel).install(peer)


@pytest.fixture
def alone(new_environment, wheel):
    return new_environment().install(wheel)


def import_error(environment, code="import tvm_ffi", **options):
    done = environment.run(environment.python, "-c", code, check=False, **options)
    assert done.returncode == 1
    last = done.stderr.splitlines()[-1]
    assert last.startswith("ImportError: ")
    return last


def diagnosis(environment, status=0, **options):
    done = environment.run(environment.python, "-m", "tvm_ffi", check=False, **options)
    assert (done.returncode, done.stderr) == (status, ""), done.stdout
    return " ".join(done.stdout.split())


def check_types(environment, checker, **options):
    (environment.folder.parent / "typed.py").write_text(TYPED)
    command = [sys.executable, "-m", *CHECKERS[checker], environment.python, "typed.py"]
    done = environment.run(*command, check=False, **options)
    assert set(re.findall(r"typed\.py:(\d+)", done.stdout)) == {"4"}, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("value", "runtime"), [("", "ours"), ("typed", "ours"), ("apache", "peer")]
)
def test_the_variable_selects(both, value, runtime):
    assert both.runtime(TVM_FFI_RUNTIME=value) == runtime


def test_an_unknown_value_is_an_error_for_those_who_import_us(both):
    message = import_error(both, TVM_FFI_RUNTIME="Apache")
    assert "'Apache'" in message and "'apache'" in message
    assert both.run(both.python, "-c", "import json", TVM_FFI_RUNTIME="Apache").stderr == ""


def test_a_value_that_comes_too_late_is_not_ignored(both):
    code = "import os; os.environ['TVM_FFI_RUNTIME'] = 'apache'; import tvm_ffi"
    assert "before Python starts" in import_error(both, code)


def test_asking_for_a_peer_that_is_absent(alone):
    assert "apache-tvm-ffi is not installed" in import_error(alone, **APACHE)
    assert "apache-tvm-ffi is not installed" in diagnosis(alone)


def test_pythonpath_still_comes_first(both):
    assert both.runtime(PYTHONPATH=external("peer")) == "peer"


def test_we_win_from_a_later_site_folder(new_environment, both, peer):
    overlay = new_environment().install(peer)
    (overlay.site / "base.pth").write_text(f"import site; site.addsitedir({str(both.site)!a})\n")
    assert overlay.runtime() == "ours"


def test_python_started_in_a_checkout(both, tmp_path):
    unbuilt = shutil.ignore_patterns("*.so", "include", "lib", "share", "__pycache__")
    shutil.copytree(ROOT / "tvm_ffi", tmp_path / "tvm_ffi", ignore=unbuilt)
    assert both.runtime(cwd=tmp_path) == "ours"
    assert both.runtime(cwd=tmp_path, **APACHE) == "peer"


def test_a_process_that_never_imports_us_loads_one_module_and_sees_no_warning(
    new_environment, both
):
    def modules(environment):
        code = "import sys; print(*sys.modules, len(sys.meta_path))"
        done = environment.run(environment.python, "-X", "dev", "-W", "error", "-c", code)
        assert done.stderr == ""
        return {name for name in done.stdout.split() if not name.startswith("encodings.")}

    plain = new_environment()
    (plain.site / "any.pth").write_text("import sys\n")
    assert modules(both) ^ modules(plain) == {"_tvm_ffi_typed"}


def test_an_isolated_build_does_not_see_us(both, tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "probe"\nbackend-path = ["."]\n'
    )
    (tmp_path / "probe.py").write_text(
        "from importlib.util import find_spec\nraise SystemExit('found %s' % find_spec('tvm_ffi'))"
    )
    assert "found None" in both.pip("wheel", tmp_path, check=False).stderr


@pytest.mark.parametrize("checker", CHECKERS)
def test_checkers_see_our_types(both, checker):
    check_types(both, checker)


@pytest.mark.parametrize("last", ["ours", "peer"])
def test_either_copy_of_the_commands_serves_either_runtime(new_environment, wheel, peer, last):
    first, second = (peer, wheel) if last == "ours" else (wheel, peer)
    environment = new_environment().install(first).install(second)
    commands = environment.folder / "bin"
    for variables, package in (({}, "tvm_ffi_typed/tvm_ffi"), (APACHE, "tvm_ffi")):
        folder = environment.run(commands / "tvm-ffi-config", "--includedir", **variables).stdout
        assert folder.strip() == str(environment.site / package / "include")
        usage = environment.run(commands / "tvm-ffi-stubgen", "--help", **variables).stdout
        assert "--dlls" in usage and ("--portable" in usage) == (not variables)

    environment.pip("uninstall", "--yes", "apache-tvm-ffi")
    assert "`python -m tvm_ffi.config`" in diagnosis(environment)
    assert (
        "tvm_ffi_typed"
        in environment.run(environment.python, "-m", "tvm_ffi.config", "--libdir").stdout
    )


@pytest.mark.parametrize(
    ("variables", "package"), [({}, "tvm_ffi_typed/tvm_ffi"), (APACHE, "tvm_ffi")]
)
def test_cmake_finds_the_same_one_under_site_packages(both, tmp_path, variables, package):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(p CXX)\n"
        "find_package(tvm_ffi CONFIG REQUIRED)\n"
        "get_target_property(library tvm_ffi::shared IMPORTED_LOCATION)\n"
        'file(WRITE found.txt "${library}")\n'
    )
    options = [f"-DCMAKE_PREFIX_PATH={both.site}", f"-DPython_EXECUTABLE={both.python}"]
    both.run("cmake", "-S", tmp_path, "-B", tmp_path / "build", *options, **variables)
    assert (tmp_path / "found.txt").read_text() == str(both.site / package / "lib/libtvm_ffi.so")


def test_the_diagnosis_names_both(both):
    ours, theirs = diagnosis(both), diagnosis(both, **APACHE)
    assert ours.startswith("In use: tvm-ffi-typed ") and "Also here: apache-tvm-ffi 0.1.16" in ours
    assert f"Library: {both.site}/tvm_ffi_typed/tvm_ffi/lib/libtvm_ffi.so" in ours
    assert (
        theirs.startswith("In use: apache-tvm-ffi 0.1.16") and "Also here: tvm-ffi-typed" in theirs
    )
    assert ours.endswith("No problem found.") and theirs.endswith("No problem found.")


def test_the_diagnosis_finds_a_lost_file_and_a_newer_peer(alone):
    (alone.site / "tvm_ffi_typed/tvm_ffi/include/tvm/ffi/any.h").unlink()
    (alone.site / "apache_tvm_ffi-0.2.0.dist-info").mkdir()
    (alone.site / "apache_tvm_ffi-0.2.0.dist-info/METADATA").write_text("Version: 0.2.0\n")
    text = diagnosis(alone, status=1)
    assert "any.h: run `pip install --force-reinstall" in text and "0.2.0 is newer" in text


@pytest.mark.parametrize("lost", ["core.*.so", "lib/libtvm_ffi.so", "registry.py", "__init__.py"])
def test_a_damaged_install_gives_the_remedy_and_not_the_peer(both, lost):
    [file] = (both.site / "tvm_ffi_typed" / "tvm_ffi").glob(lost)
    kept = file.rename(file.with_name("kept"))
    try:
        assert "pip install --force-reinstall" in import_error(both)
        assert both.runtime(**APACHE) == "peer"
    finally:
        kept.rename(file)


def test_a_target_folder(new_environment, wheel, peer, tmp_path):
    environment, target = new_environment(), {"PYTHONPATH": tmp_path / "my target é"}
    environment.install("--target", target["PYTHONPATH"], wheel)
    assert environment.runtime(**target) == "ours"
    assert diagnosis(environment, **target).endswith("No problem found.")
    usage = environment.run(environment.python, "-m", "tvm_ffi.stub.gen", "--help", **target)
    assert "--lib" in usage.stdout
    check_types(environment, "mypy", **target)
    assert "'other'" in import_error(environment, TVM_FFI_RUNTIME="other", **target)

    environment.install(peer)
    assert environment.runtime(**target) == "ours"
    assert environment.runtime(**target, **APACHE) == "peer"

    environment.install("--target", target["PYTHONPATH"], "--no-deps", peer)
    assert environment.runtime(**target) == "peer"
    ours_first = f"{target['PYTHONPATH']}/tvm_ffi_typed:{target['PYTHONPATH']}"
    assert environment.runtime(PYTHONPATH=ours_first) == "ours"


def test_an_editable_install(new_environment, peer):
    environment = new_environment().install("--editable", ROOT).install(peer)
    source = environment.run(environment.python, "-c", "import tvm_ffi; print(tvm_ffi.__file__)")
    assert source.stdout == f"{ROOT}/tvm_ffi/__init__.py\n"
    assert environment.runtime() == "ours"
    assert environment.runtime(**APACHE) == "peer"
    assert diagnosis(environment).endswith("No problem found.")
    for checker in ("mypy", "ty"):
        check_types(environment, checker)
