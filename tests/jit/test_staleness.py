"""Whatever a build depends on, a change in it takes effect."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from support.external import missing

from tvm_ffi import cpp

pytestmark = pytest.mark.tooling


@pytest.fixture
def archive(source, tmp_path):
    """Return a function that builds `lib (x)/libread.a`, whose result the source returns."""
    source.with_suffix(".h").write_text("int Read(void);\n#define VALUE Read()\n")

    def build(value, folder="lib (x)", mode="rcs"):
        place = tmp_path / folder
        place.mkdir(exist_ok=True)
        (place / "read.c").write_text(f"int Read(void) {{ return {value}; }}\n")
        subprocess.run(["cc", "-fPIC", "-c", "read.c"], cwd=place, check=True)
        if mode:
            subprocess.run(["ar", mode, "libread.a", "read.o"], cwd=place, check=True)
        return place

    return build


@pytest.mark.parametrize(
    "flags",
    [
        "-L '{}' -l read",
        "'-L{}' -l:libread.a",
        "'-Wl,--whole-archive,{}/libread.a,--no-whole-archive'",
        "'-Wl,--library-path={}' -Xlinker --library=read",
        "-lread",
        "'@{}/flags'",
        "'{}/script.ld'",
    ],
)
def test_a_library_is_tracked_in_any_spelling(source, archive, monkeypatch, flags):
    folder = archive(1)
    (folder / "flags").write_text(f"'{folder}/libread.a'")
    (folder / "script.ld").write_text(f'INPUT("{folder}/libread.a")')
    if flags == "-lread":
        monkeypatch.setenv("LIBRARY_PATH", str(folder))
    options = {"sources": source, "extra_ldflags": flags.format(folder)}
    inode = os.stat(cpp.build("value", **options)).st_ino
    assert os.stat(cpp.build("value", **options)).st_ino == inode
    archive(2)
    assert cpp.load("value", **options).value() == 2


def test_a_member_of_a_thin_archive(source, archive):
    options = {"sources": [source, archive(1, mode="rcsT") / "libread.a"]}
    assert cpp.load("value", **options).value() == 1
    archive(2, mode=None)
    assert cpp.load("value", **options).value() == 2


def test_a_new_library_that_is_found_first(source, archive, tmp_path):
    options = {"extra_ldflags": [f"-L{tmp_path}/first", f"-L{archive(1)}", "-lread"]}
    assert cpp.load("value", sources=source, **options).value() == 1
    archive(2, "first")
    assert cpp.load("value", sources=source, **options).value() == 2


def test_nested_response_files(source, tmp_path):
    source.with_suffix(".h").write_text("")
    (tmp_path / "outer").write_text(f"@{tmp_path}/inner")
    for value in (1, 2):
        (tmp_path / "inner").write_text(f"-DVALUE={value}")
        assert cpp.load("value", sources=source, extra_cflags=f"@{tmp_path}/outer").value() == value


@pytest.mark.parametrize("forced", [False, True])
def test_a_precompiled_header(source, tmp_path, forced):
    header = source.with_suffix(".h")
    source.write_text(("" if forced else '#include "value.h"\n') + source.read_text())
    flags = ["-fPIC", "-O2", *(["-include", str(header)] if forced else [])]
    for value in (1, 2):
        header.write_text('#ifndef VALUE\n#include "inner.h"\n#endif\n')
        (tmp_path / "inner.h").write_text(f"#define VALUE {value}\n")
        subprocess.run(["cc", *flags[:2], header, "-o", f"{header}.gch"], check=True)
        assert cpp.load("value", sources=source, extra_cflags=flags).value() == value


@pytest.mark.parametrize("operand", [r'"\"{}\""', "#file", r'"\"{0.parent}" "/{0.name}\""'])
def test_a_file_that_the_assembler_embeds(source, tmp_path, operand):
    data = tmp_path / "my data é.bin"
    source.with_suffix(".h").write_text(
        f'#define EMBED(file) __asm__(".pushsection .rodata; blob: .incbin " {operand.format(data)}'
        ' "; .popsection")\n'
        f'EMBED("{data if operand == "#file" else ""}");\n'
        'extern const char blob __attribute__((visibility("hidden")));\n#define VALUE blob\n'
    )
    for value in (1, 2):
        data.write_bytes(bytes([value]))
        assert cpp.load("value", sources=source).value() == value
    inode = os.stat(cpp.build("value", sources=source)).st_ino
    assert os.stat(cpp.build("value", sources=source)).st_ino == inode


def test_a_version_script_counts_and_a_map_file_does_not(source, tmp_path):
    script = tmp_path / "exports"
    options = {"sources": source, "extra_ldflags": f"-Wl,--version-script={script},-Map=out.map"}
    script.write_text("{ global: *; };")
    inode = os.stat(cpp.build("value", **options)).st_ino
    assert os.stat(cpp.build("value", **options)).st_ino == inode
    script.write_text("{ local: *; };")
    assert not hasattr(cpp.load("value", **options), "value")


def test_a_changed_compiler(source, wrap_compiler):
    source.with_suffix(".h").write_text("")
    for value in (1, 2):
        wrap_compiler("CC", f'exec cc -DVALUE={value} "$@"')
        assert cpp.load("value", sources=source).value() == value


def test_another_compiler_of_the_same_name(source, tmp_path, monkeypatch):
    if not shutil.which("clang"):
        missing("clang is not installed")
    source.with_suffix(".h").write_text("#define VALUE __GNUC__\n")
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    assert cpp.load("value", sources=source).value() > 4
    (tmp_path / "bin/cc").symlink_to(shutil.which("clang"))
    assert cpp.load("value", sources=source).value() == 4


def test_a_changed_compiler_behind_its_driver(source, tmp_path):
    source.with_suffix(".h").write_text("")
    real = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    for value in (1, 2):
        (tmp_path / "cc1").write_text(f'#!/bin/sh\nexec {real} -DVALUE={value} "$@"\n')
        (tmp_path / "cc1").chmod(0o755)
        assert cpp.load("value", sources=source, extra_cflags=f"-B{tmp_path}").value() == value


def test_an_old_header_edited_in_place_with_its_times_kept(source):
    header = source.with_suffix(".h")
    time.sleep(2.1)  # Younger files are read every time.
    assert cpp.load("value", sources=source).value() == 1
    status = header.stat()
    header.write_text("#define VALUE 2\n")
    os.utime(header, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert cpp.load("value", sources=source).value() == 2


@pytest.mark.parametrize("name", ["value.c", "value.h", "lib (x)/libread.a"])
def test_the_output_never_replaces_an_input(source, archive, tmp_path, name):
    options = {"sources": source, "extra_ldflags": [f"-L{archive(1)}", "-lread"]}
    before = Path(tmp_path, name).read_bytes()
    with pytest.raises(ValueError, match="would overwrite an input"):
        cpp.build("value", **options, build_directory=tmp_path, output=name)
    assert Path(tmp_path, name).read_bytes() == before


def put(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#define VALUE {value}\n")


@pytest.fixture(params=["cc", "clang"])
def either_compiler(request, monkeypatch):
    if not shutil.which(request.param):
        missing(f"{request.param} is not installed")
    monkeypatch.setenv("CC", request.param)


PASTE = "#define TEXT(x) #x\n#define NAME(a, b) TEXT(a##b.h)\n"


@pytest.mark.parametrize(
    ("directive", "old", "new"),
    [
        ('#include "set.h"', "last/set.h", "set.h"),
        ("#include <set.h>", "last/set.h", "not yet/set.h"),
        ("#include <set.h>", "last/set.h", "on cpath/set.h"),
        ("#include <a/b/set.h>", "last/a/b/set.h", "first/a/b/set.h"),
        ("#include <../set>", "last/../set", "first/deep/../set"),
        (PASTE + "#include NAME(se, t)", "last/set.h", "first/set.h"),
    ],
)
def test_a_new_header_that_hides_another(
    source, tmp_path, monkeypatch, either_compiler, directive, old, new
):
    source.with_suffix(".h").write_text(f"{directive}\n")
    (tmp_path / "first/deep").mkdir(parents=True)
    (tmp_path / "last").mkdir()
    monkeypatch.setenv("CPATH", str(tmp_path / "on cpath"))
    folders = [tmp_path / name for name in ("not yet", "first/deep", "first")]
    options = {"extra_include_paths": folders, "extra_cflags": f"-isystem {tmp_path}/last"}
    for value, path in enumerate((old, new)):
        put(tmp_path / path, value)
        assert cpp.load("value", sources=source, **options).value() == value
    (tmp_path / new).unlink()
    assert cpp.load("value", sources=source, **options).value() == 0


@pytest.mark.parametrize(
    "test",
    [
        '#if __has_include("local.h")',
        '#if 1 && \\\r\n__has_include("local.h")',
        '#define HAS(x) __has_include(x)\n#if HAS("local.h")',
        PASTE + "#if __has_include(NAME(lo, cal))",
    ],
)
def test_a_header_that_is_only_tested_for(source, tmp_path, either_compiler, test):
    source.with_suffix(".h").write_text(
        f"{test}\n#define VALUE 2\n#else\n#define VALUE 1\n#endif\n"
    )
    assert cpp.load("value", sources=source).value() == 1
    (tmp_path / "local.h").touch()
    assert cpp.load("value", sources=source).value() == 2
    (tmp_path / "local.h").unlink()
    assert cpp.load("value", sources=source).value() == 1


def test_a_header_that_appears_during_the_build(source, tmp_path, wrap_compiler):
    put(tmp_path / "include/value.h", 1)
    header = source.with_suffix(".h")
    header.unlink()
    write = f"[ -e '{header}' ] || {{ sleep 0.05; echo '#define VALUE 2' > '{header}'; }}"
    wrap_compiler("CC", f'cc "$@" || exit 1\ncase "$*" in *value.c*) {write};; esac')
    for value in (1, 2):
        module = cpp.load("value", sources=source, extra_include_paths=tmp_path / "include")
        assert module.value() == value


@pytest.mark.parametrize("link", ["sdk", "sdk/part", "sdk/part/set.h"])
@pytest.mark.parametrize("flag", ["-I", "-isystem", "-MMD -isystem"])
def test_a_link_to_headers_is_pointed_elsewhere(source, tmp_path, link, flag):
    source.with_suffix(".h").write_text("#include <part/set.h>\n")
    link = tmp_path / "a long way" / link
    link.parent.mkdir(parents=True)
    for value in (1, 2):
        put(tmp_path / f"{value}/sdk/part/set.h", value)
        link.unlink(missing_ok=True)
        link.symlink_to(tmp_path / str(value) / link.relative_to(tmp_path / "a long way"))
        flags = f"{flag} '{tmp_path}/a long way/sdk'"
        assert cpp.load("value", sources=source, extra_cflags=flags).value() == value


def test_a_precompiled_header_whose_name_a_macro_makes(source, tmp_path):
    source.write_text("#include NAME(se, t)\n" + source.read_text())
    source.with_suffix(".h").write_text("")
    flags = ["-fPIC", "-O2", "-DTEXT(x)=#x", "-DNAME(a,b)=TEXT(a##b.h)"]
    for value in (1, 2):
        put(tmp_path / "set.h", value)
        subprocess.run(["cc", *flags, "set.h", "-o", "set.h.gch"], cwd=tmp_path, check=True)
        assert cpp.load("value", sources=source, extra_cflags=flags).value() == value


def test_assembly_and_what_it_includes(source, tmp_path, either_compiler):
    source.with_suffix(".h").write_text(
        'extern const char blob __attribute__((visibility("hidden")));\n#define VALUE blob\n'
    )
    (tmp_path / "blob.s").write_text(
        f'.section .note.GNU-stack,"",%progbits\n.data\n.include "{tmp_path}/inner"\n'
    )
    (tmp_path / "inner").write_text(f'.globl blob\nblob: .incbin "{tmp_path}/data"\n')
    for value in (1, 2):
        (tmp_path / "data").write_bytes(bytes([value]))
        assert cpp.load("value", sources=[source, tmp_path / "blob.s"]).value() == value


@pytest.mark.parametrize("call", ['exec "$(dirname "$0")/../inner" "$@"', "exec '{}/inner' \"$@\""])
def test_a_script_that_a_wrapper_calls(source, tmp_path, wrap_compiler, call):
    source.with_suffix(".h").write_text("")
    wrap_compiler("CC", call.format(tmp_path))
    for value in (1, 2):
        (tmp_path / "inner").write_text(f'#!/bin/sh\nexec cc -DVALUE={value} "$@"\n')
        (tmp_path / "inner").chmod(0o755)
        assert cpp.load("value", sources=source).value() == value


@pytest.mark.skipif(not shutil.which("ccache"), reason="ccache is not installed")
def test_ccache_does_not_bring_a_hidden_header_back(source, tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "ccache cc")
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "ccache"))
    monkeypatch.setenv("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime")
    source.with_suffix(".h").unlink()
    for value, folder in enumerate((tmp_path / "include", tmp_path)):
        put(folder / "value.h", value)
        module = cpp.load("value", sources=source, extra_include_paths=tmp_path / "include")
        assert module.value() == value
