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


@pytest.mark.parametrize("operand", [r'"\"{}\""', "#file"])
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
