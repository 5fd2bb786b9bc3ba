import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import native, process

from tvm_ffi import config, libinfo


def configured(capsys, *flags):
    config.main(flags)
    return capsys.readouterr().out.splitlines()


def test_each_path_holds_what_it_promises(capsys):
    for flag, content in {
        "--includedir": "tvm/ffi/c_api.h",
        "--dlpack-includedir": "dlpack/dlpack.h",
        "--cmakedir": "tvm_ffi-config.cmake",
        "--libdir": "libtvm_ffi.so",
        "--sourcedir": "include/tvm/ffi/c_api.h",
        "--libfiles": "",
        "--cython-lib-path": "",
    }.items():
        [path] = configured(capsys, flag)
        assert Path(path, content).is_file(), flag


def test_the_loaded_runtime_is_the_one_reported():
    assert libinfo.find_libtvm_ffi() in Path("/proc/self/maps").read_text()


def test_flags_come_in_a_fixed_order_and_survive_a_shell(capsys, monkeypatch):
    folder = "/my (old) é/include"
    monkeypatch.setattr(libinfo, "find_include_path", lambda: folder)
    lines = configured(capsys, "--ldflags", "--libs", "--cxxflags")
    library_folder = Path(libinfo.find_libtvm_ffi()).parent
    assert [shlex.split(line) for line in lines] == [
        [f"-I{folder}", "-std=c++20"],
        ["-ltvm_ffi"],
        [f"-L{library_folder}"],
    ]


def test_the_module_runs_as_a_command():
    assert process.python("-m", "tvm_ffi.config", "--libs").stdout == "-ltvm_ffi\n"
    assert "--includedir" in process.python("-m", "tvm_ffi.config").stdout
    assert process.python("-m", "tvm_ffi.config", "--unknown", check=False).returncode == 2


@pytest.mark.parametrize("name", ["apache-tvm-ffi", "tvm-ffi-typed", "tvm_ffi"])
def test_our_libraries_answer_to_each_of_our_names(name):
    library = libinfo.load_lib_ctypes(name, "tvm_ffi", "RTLD_LOCAL")
    assert library._name == libinfo.find_libtvm_ffi()


def test_the_search_order(tmp_path, monkeypatch):
    (tmp_path / "my_dist-1.dist-info").mkdir()
    (tmp_path / "my_dist-1.dist-info" / "METADATA").write_text("Name: my-dist\nVersion: 1\n")
    (tmp_path / "my_dist-1.dist-info" / "RECORD").write_text("recorded/libfound.so,,\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path / "environment"))
    library = native.build(Path(__file__).parents[2] / "examples" / "c_abi" / "kernel.c")
    places = [tmp_path / name for name in ("recorded", "extra", "my_dist/lib", "environment")]
    for place in places:
        place.mkdir(parents=True)
        shutil.copy(library, place / "libfound.so")

    def load():
        return libinfo.load_lib_ctypes("my-dist", "found", "RTLD_LOCAL", [tmp_path / "extra"])

    for place in places:
        assert load()._name == str(place / "libfound.so")
        (place / "libfound.so").unlink()
    with pytest.raises(RuntimeError, match=f"(?s)libfound.so.*{re.escape(str(places[1]))}"):
        load()
