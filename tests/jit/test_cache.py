"""When a build runs again, and what other builds can see meanwhile."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import process

from tvm_ffi import cpp, load_module

pytestmark = pytest.mark.tooling


@pytest.fixture
def compiled(tmp_path, wrap_compiler):
    """Return a function that names what was compiled or linked since its last call."""
    log = tmp_path / "commands"
    for variable, program in (("CC", "cc"), ("CXX", "c++")):
        wrap_compiler(variable, f'echo "$*" >> \'{log}\'; exec {program} "$@"')

    def take():
        commands = [line.split() for line in log.read_text().splitlines()] if log.exists() else []
        log.unlink(missing_ok=True)
        return sorted(
            Path(words[words.index("-c") + 1]).name if "-c" in words else "link"
            for words in commands
            if "-E" not in words
        )

    return take


def test_a_hit_starts_no_process(source):
    path = cpp.build("value", sources=source)
    done = process.script(
        """
        import sys
        import tvm_ffi.cpp
        sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print("started"))
        print(tvm_ffi.cpp.build("value", sources=sys.argv[1]))
        """,
        source,
    )
    assert done.stdout.splitlines() == [path]


def test_an_edited_header_takes_effect_whatever_its_timestamp(source):
    header = source.with_suffix(".h")
    first = cpp.load("value", sources=source)
    times = header.stat().st_atime_ns, header.stat().st_mtime_ns
    for value in (2, 3, 1):
        header.write_text(f"#define VALUE {value}\n")
        os.utime(header, ns=times)
        assert cpp.load("value", sources=source).value() == value
        assert first.value() == 1


def test_an_edited_source_takes_effect_in_a_fixed_directory(source, tmp_path):
    options = {"sources": source, "build_directory": tmp_path / "fixed"}
    assert cpp.load("value", **options).value() == 1
    source.write_text(source.read_text().replace("= VALUE", "= VALUE + 10"))
    assert cpp.load("value", **options).value() == 11


def test_new_code_has_its_own_inline_variables(source, tmp_path):
    code = tmp_path / "inline.cc"
    for value in (1, 2):
        code.write_text(f'inline int kept = {value};\nextern "C" int Read() {{ return kept; }}\n')
        source.with_suffix(".h").write_text("int Read(void);\n#define VALUE Read()\n")
        assert cpp.load("value", sources=[source, code]).value() == value


@pytest.mark.parametrize("name", ["two words", "é日本", "a#b:c", "$HOME `x` 'y'"])
def test_headers_are_tracked_in_any_folder(source, tmp_path, name):
    folder = tmp_path / name
    folder.mkdir()
    header = source.with_suffix(".h").rename(folder / "value.h")
    options = {"sources": source, "extra_include_paths": [folder], "build_directory": folder / name}
    path = cpp.build(name, **options)
    inode = os.stat(path).st_ino
    assert cpp.load(name, **options).value() == 1
    assert os.stat(path).st_ino == inode
    header.write_text("#define VALUE 2\n")
    assert cpp.load(name, **options).value() == 2


def test_only_what_changed_is_compiled(source, tmp_path, compiled):
    other = tmp_path / "other.c"
    other.write_text("int other;\n")
    cpp.build("value", sources=[source, other])
    assert compiled() == ["link", "other.c", "value.c"]
    source.touch()
    cpp.build("value", sources=[source, other])
    assert compiled() == []
    other.write_text("int other = 1;\n")
    cpp.build("value", sources=[source, other])
    assert compiled() == ["link", "other.c"]


def test_changed_flags_take_effect_in_a_fixed_directory(source, tmp_path):
    source.with_suffix(".h").write_text("")
    for value in (1, 2):
        options = {"extra_cflags": [f"-DVALUE={value}"], "build_directory": tmp_path / "fixed"}
        assert cpp.load("value", sources=source, **options).value() == value


def test_a_changed_static_library_is_linked_again(source, tmp_path):
    source.with_suffix(".h").write_text("int Read(void);\n#define VALUE Read()\n")
    for value in (1, 2):
        (tmp_path / "read.c").write_text(f"int Read(void) {{ return {value}; }}\n")
        member = cpp.build("read", sources=tmp_path / "read.c", output="read.o")
        subprocess.run(["ar", "rcs", tmp_path / "libread.a", member], check=True)
        flags = [f"-L{tmp_path} -lread"]
        assert cpp.load("value", sources=source, extra_ldflags=flags).value() == value


@pytest.mark.parametrize("pattern", ["*.so", "*.o", "*.stamp"])
def test_truncated_files_are_made_again(source, pattern):
    path = Path(cpp.build("value", sources=source))
    whole = {file: file.read_bytes() for file in path.parent.glob(pattern)}
    for file, content in whole.items():
        file.write_bytes(content[: len(content) // 2])
    assert cpp.load("value", sources=source).value() == 1
    assert whole
    assert {file: file.stat().st_size for file in whole} == {f: len(c) for f, c in whole.items()}


def test_an_edit_during_the_build_is_not_lost(source, wrap_compiler):
    header = source.with_suffix(".h")
    edit = f"case \"$*\" in *value.c*) sleep 0.05; echo '#define VALUE 2' > '{header}';; esac"
    wrap_compiler("CC", f'cc "$@" || exit 1\n{edit}')
    assert cpp.load("value", sources=source).value() == 1
    assert cpp.load("value", sources=source).value() == 2


def test_a_killed_build_leaves_the_old_library_whole(source, tmp_path, wrap_compiler, monkeypatch):
    folder = tmp_path / "fixed"
    path = cpp.build("value", sources=source, build_directory=folder)
    source.with_suffix(".h").write_text("#define VALUE 2\n")
    # This linker writes the start of its output, which is its last argument, and kills the build.
    wrap_compiler("CXX", 'for output; do :; done; printf half > "$output"; kill -9 $PPID')
    build = (
        "import sys, tvm_ffi.cpp as c; c.build('value', sources=sys.argv[1], build_directory='.')"
    )
    assert process.script(build, source, cwd=folder, check=False).returncode == -signal.SIGKILL
    assert load_module(path).value() == 1

    monkeypatch.delenv("CXX")
    assert cpp.load("value", sources=source, build_directory=folder).value() == 2
    assert not [entry for entry in folder.iterdir() if entry.is_dir()]


def test_parallel_processes_build_once(source, compiled):
    load = "import sys, tvm_ffi.cpp as c; print(c.load('value', sources=sys.argv[1]).value())"
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda _: process.script(load, source).stdout, range(4))
    assert list(results) == ["1\n"] * 4
    assert compiled() == ["link", "value.c"]


def test_threads_that_share_a_directory_each_load_their_own_code(source, tmp_path):
    source.with_suffix(".h").write_text("")

    def load(value):
        options = {"extra_cflags": f"-DVALUE={value}", "build_directory": tmp_path / "shared"}
        return cpp.load("value", sources=source, **options).value()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(load, range(4))) == [0, 1, 2, 3]


def test_unrelated_files_in_searched_folders_cause_no_build(source, tmp_path, compiled):
    cpp.build("value", sources=source)
    assert compiled() == ["link", "value.c"]
    for name in ("other.h", "notes.txt", "value.o", "value.c~"):
        (tmp_path / name).touch()
    (tmp_path / "build").mkdir()
    cpp.build("value", sources=source)
    assert compiled() == []


def test_each_spelling_of_a_path_is_the_same_entry(source, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(tmp_path)
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path)
    built = cpp.build("value", sources=source, extra_include_paths=tmp_path)
    monkeypatch.setenv("TVM_FFI_DISABLE_JIT", "1")
    for folder in (".", "link", "below/..", f"{tmp_path}//link/"):
        sources = [f"{folder}/value.c", source]
        assert cpp.build("value", sources=sources, extra_include_paths=folder) == built


@pytest.mark.parametrize(("value", "home"), [("{}/xdg", "xdg"), ("xdg", ".cache"), ("", ".cache")])
def test_the_cache_follows_xdg(source, tmp_path, monkeypatch, value, home):
    monkeypatch.delenv("TVM_FFI_CACHE_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", value.format(tmp_path))
    assert Path(cpp.build("value", sources=source)).parents[1] == tmp_path / home / "tvm-ffi"


def test_an_interrupt_ends_the_compiler(source, cache, wrap_compiler):
    wrap_compiler(
        "CC", 'case "$*" in *value.c*) kill -INT $PPID; exec sleep 100;; esac; exec cc "$@"'
    )
    build = "import sys, tvm_ffi.cpp as c; c.build('value', sources=sys.argv[1])"
    build = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {build}"
    assert "KeyboardInterrupt" in process.script(build, source, check=False, timeout=60).stderr
    assert not [*cache.glob("*/.tvm-ffi-partial-*")]
