"""The generator removes and overwrites only what it wrote, and text stays text."""

import ast
import re
import shutil
from pathlib import Path

import pytest
from support import stubs
from support.process import script
from support.synthetic import function, signature

ARGS = ["--lib", "build/libg.so", "--out", "src"]
BLOCK = "# tvm-ffi-stubgen(begin): global/geo\n# tvm-ffi-stubgen(end)\n"


def build(project, *names):
    stubs.library(project / "build/libg.so", [function(name) for name in names])


def append(path, text):
    path.write_text(path.read_text() + text)


@pytest.fixture
def project(tmp_path):
    build(tmp_path, "geo.f", "old.deep.f")
    stubs.gen(*ARGS, cwd=tmp_path)
    return tmp_path


def test_what_is_removed_is_named(project):
    before = stubs.snapshot(project)
    build(project, "renamed.f")
    output = stubs.gen(*ARGS, cwd=project).stdout
    gone = before.keys() - stubs.snapshot(project).keys()
    assert set(re.findall("^removed: (.*)", output, re.MULTILINE)) == gone
    assert [path.name for path in (project / "src").iterdir()] == ["renamed"]


@pytest.mark.parametrize(
    "name", ["geo/_ffi_api.pyi", "geo/__init__.py", "old/deep/_ffi_api.py", "old/__init__.py"]
)
def test_an_edited_file_is_kept(project, name):
    append(project / "src" / name, "MINE = 1\n")
    build(project, "geo.g", "old.f")
    before = stubs.snapshot(project)
    assert f"src/{name} was edited" in stubs.gen(*ARGS, cwd=project, status=2).stderr
    stubs.gen(*ARGS, "--check", cwd=project, status=1)
    assert stubs.snapshot(project) == before
    (project / "src" / name).unlink()
    stubs.gen(*ARGS, cwd=project)


def test_line_ends_are_no_edit(project):
    for file in (project / "src").rglob("*.py*"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert "0 files written" in stubs.gen(*ARGS, cwd=project).stdout
    build(project, "geo.g")
    stubs.gen(*ARGS, cwd=project)
    assert not (project / "src/old").exists()


def test_copies_links_and_filled_placeholders_stay(project):
    shutil.copytree(project / "src/old", project / "src/backup")
    shutil.copy(project / "src/geo/_ffi_api.pyi", project / "src/geo/before.pyi")
    (project / "src/geo/link.pyi").symlink_to("_ffi_api.pyi")
    append(project / "src/old/__init__.py", "MINE = 1\n")
    before = stubs.snapshot(project)
    build(project, "geo.f")
    stubs.gen(*ARGS, cwd=project)
    gone = before.keys() - stubs.snapshot(project).keys()
    assert {str(Path(name).parent) for name in gone} == {"src/old/deep"}


@pytest.mark.parametrize("second", ["two/libk.so", "libother.so"])
@pytest.mark.parametrize("shared", [[], ["common.f"]])
def test_another_runs_files_stay(tmp_path, second, shared):
    for library, name in (("one/libk.so", "one.f"), (second, "two.f")):
        stubs.library(tmp_path / library, list(map(function, [name, *shared])))
        output = stubs.gen("--lib", library, "--out", "src", cwd=tmp_path).stdout
    assert (tmp_path / "src/one/_ffi_api.pyi").exists()
    assert ("kept, from other settings" in output) == bool(shared)


def test_files_without_a_checksum_are_checked_and_updated(project):
    def downgrade():
        for file in (project / "src").rglob("*.py*"):
            file.write_text(
                re.sub(
                    r"# (Libraries|File|isort): .*\n|\n# A checksum(.|\n)*", "", file.read_text()
                )
            )

    sealed = (project / "src/geo/_ffi_api.pyi").read_text()
    downgrade()
    stubs.gen(*ARGS, "--check", cwd=project)
    stubs.gen(*ARGS, cwd=project)
    assert (project / "src/geo/_ffi_api.pyi").read_text() == sealed
    downgrade()
    shutil.copy(project / "src/geo/_ffi_api.py", project / "src/geo/mine.py")
    build(project, "geo.f")
    assert "left over: src/old/deep" in stubs.gen(*ARGS, "--check", cwd=project, status=1).stdout
    stubs.gen(*ARGS, cwd=project)
    assert (project / "src/geo/mine.py").exists() and not (project / "src/old").exists()


def test_a_failed_write_leaves_no_partial_file(project):
    build(project, "geo.g", "old.deep.g")
    before = stubs.snapshot(project)
    code = """
        import resource, sys
        from tvm_ffi.stub import gen
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
        sys.exit(gen.main(sys.argv[1:]))
    """
    assert "File too large" in script(code, *ARGS, cwd=project, check=False).stderr
    assert stubs.snapshot(project) == before


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("api.py", []),
        ("geo/_ffi_api.py", ["--init-pypkg=p", "--init-lib=g", "--init-prefix=geo."]),
    ],
)
def test_a_file_saved_during_the_run_is_kept(tmp_path, name, flags):
    build(tmp_path, "geo.f")
    (tmp_path / "geo").mkdir()
    (tmp_path / name).write_text(BLOCK)
    (tmp_path / "slow.py").write_text(f"with open({name!r}, 'a') as f: f.write('MINE = 1')")
    args = [".", "--imports", "slow", "--dlls", "build/libg.so", *flags]
    assert f"{name} changed during the run" in stubs.cli(*args, cwd=tmp_path, status=2).stderr
    assert (tmp_path / name).read_text() == BLOCK + "MINE = 1"
    assert not list(tmp_path.rglob(".*"))


def test_a_coverage_report_replaces_only_another(project):
    for _ in range(2):
        stubs.cli("--coverage-out", "coverage.json", cwd=project)
    (project / "coverage.json").write_text('{"files": {}}')
    assert "is kept" in stubs.cli("--coverage-out", "coverage.json", cwd=project, status=2).stderr
    assert (project / "coverage.json").read_text() == '{"files": {}}'


def test_text_stays_text_in_every_encoding(tmp_path):
    values = ["¥", "+MARKER) -> str: ... #", "‾\\¢〜−表é😀"]  # noqa: RUF001
    names = ["a", "b", "c"]
    types = signature(
        *["ffi.String"] * 4, names=names, defaults=dict(zip(names, values, strict=True))
    )
    stubs.library(tmp_path / "libg.so", [function("geo.f", types, "¥")])
    encodings = ["shift_jis", "euc_jp", "cp932", "iso2022_jp", "gbk", "big5", "cp1252", "ascii"]
    heads = {name: f"# coding: {name}\n".encode() for name in encodings}
    heads["cp932"] += b"# \x87\x90 is a second spelling of \x81\xe0\n"
    for name, head in heads.items():
        (tmp_path / f"{name}_api.py").write_bytes(head + BLOCK.encode())
    ascii_terminal = {"PYTHONIOENCODING": "ascii"}
    stubs.cli(".", "--dlls", "libg.so", "--verbose", cwd=tmp_path, env=ascii_terminal)
    for name, head in heads.items():
        content = (tmp_path / f"{name}_api.py").read_bytes()
        (node,) = (n for n in ast.walk(ast.parse(content)) if isinstance(n, ast.FunctionDef))
        assert [default.value for default in node.args.defaults] == values, name
        assert ast.get_docstring(node) == "¥" and content.startswith(head)
    stubs.cli(".", "--dlls", "libg.so", "--check", cwd=tmp_path)


def test_a_name_that_the_encoding_lacks_is_refused(tmp_path):
    stubs.library(tmp_path / "libg.so", [function("geo.größe")])
    (tmp_path / "api.py").write_text("# coding: ascii\n" + BLOCK)
    done = stubs.cli("api.py", "--dlls", "libg.so", cwd=tmp_path, status=2)
    assert "would not be valid Python in ascii" in done.stderr
    assert (tmp_path / "api.py").read_text() == "# coding: ascii\n" + BLOCK
