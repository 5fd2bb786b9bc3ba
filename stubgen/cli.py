"""Fill the `# tvm-ffi-stubgen(begin)` blocks of Python files in place.

The exit status is 0 for success, 1 if --check finds drift or no path is given, and 2 for any
failure.
"""

import argparse
import gc
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from . import _check, _files, _overrides, _settings
from ._blocks import source
from ._blocks.bodies import Style
from ._blocks.scaffold import Init, Scaffold
from ._blocks.update import Update, read_sources
from ._coverage import coverage
from ._drift.report import diff
from ._errors import StubError, exit_status
from ._model import Registry
from ._registry.loading import load
from ._summary import Summary, counted

__all__ = ["main"]

_PROGRAM = "tvm-ffi-stubgen"


def _list(text: str) -> list[str]:
    return [item.strip() for item in text.split(";") if item.strip()]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=_PROGRAM, description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="files, or folders to search")
    lists = {"action": "extend", "type": _list, "default": [], "metavar": "A;B"}
    add("--imports", **lists, help="modules to import first")  # type: ignore[arg-type]
    add("--dlls", **lists, help="libraries to load, after the imports")  # type: ignore[arg-type]
    add("--sources", action="append", type=Path, metavar="DIR", help="C++ to take names from")
    add("--init-pypkg", metavar="NAME", help="add missing files and blocks for this distribution")
    add("--init-lib", metavar="NAME", help="... whose library has this name")
    add("--init-prefix", metavar="PREFIX", help="... and registers under this prefix")
    add("--indent", type=int, choices=range(1, 17), default=4, metavar="N", help="spaces per level")
    add("--target", choices=["python", "rust"], default="python", help="only python is supported")
    add("--portable", action="store_true", help="write blocks that check under apache-tvm-ffi too")
    add("--config", type=Path, metavar="FILE", help="apply the overrides in this TOML file")
    add("--coverage-out", type=Path, metavar="FILE", help="report on memory layouts, as JSON")
    add("--dry-run", action="store_true", help="write nothing")
    add("--verbose", action="store_true", help="show a diff per file, and the whole summary")
    _check.add_arguments(parser)
    return parser


def _init(arguments: argparse.Namespace) -> Init | None:
    values = (arguments.init_pypkg, arguments.init_lib, arguments.init_prefix)
    if not any(values):
        return None
    if not all(values):
        raise StubError("--init-pypkg, --init-lib and --init-prefix go together")
    if arguments.check:
        raise StubError("--check does not go with --init-*")
    if not arguments.paths:
        raise StubError("--init-* needs a PATH to create the files under")
    root = arguments.paths[0]
    return Init(root.parent if root.is_file() else root, *values[:2], values[2].removesuffix("."))


def _registry(arguments: argparse.Namespace, sources: list[source.Source]) -> Registry:
    imports = arguments.imports
    # The runtime registers its fixtures only when they are imported.
    if any("testing" in item.prefixes() for item in sources):
        imports = ["tvm_ffi.testing", *imports]
    return load(imports, list(map(Path, arguments.dlls)), [Path()])


def _write_coverage(path: Path, registry: Registry) -> None:
    old = _files.stored(path)
    if old and not (old.startswith(b"{") and b'"verdict"' in old):
        raise StubError(f"{path} is no report on memory layouts, so it is kept; move it away")
    report = (json.dumps(coverage(registry), indent=2) + "\n").encode()
    _files.write([_files.Difference(path, old, report, "")])


def _run(arguments: argparse.Namespace) -> int:
    if arguments.target != "python":
        raise StubError("--target rust is not supported: this generator writes Python")
    init = _init(arguments)
    paths = [path for path in arguments.paths if not init or path != init.root or path.exists()]
    sources = read_sources(_files.python_files(paths))
    table = _settings.read(arguments.config, required=True) if arguments.config else {}
    registry = _registry(arguments, sources)
    _overrides.apply(registry, table.get("overrides", {}), table.get("types", {}))
    if arguments.coverage_out and not (arguments.dry_run or arguments.check):
        _write_coverage(arguments.coverage_out, registry)
    if not arguments.paths:
        return 0

    style, summary = Style(" " * arguments.indent, arguments.portable), Summary()
    if arguments.sources:
        from ._sources import reading

        reading.complete(registry, arguments.sources, table.get("overrides", {}), summary)
    scaffold = Scaffold(registry, sources, style.indent)
    scaffold.complete_files()
    if init:
        scaffold.initialise(init)
    sources = list(scaffold.sources.values())
    if not any(item.directives.blocks for item in sources):
        if arguments.check and not sources:
            raise StubError("nothing to check: no file has a block")
        print("No file has a block to fill.")
        return 0
    update = Update(registry, sources, style, summary)
    found = update.differences()
    uncovered = update.uncovered(any(path.is_dir() for path in paths))
    if arguments.check:
        accepted = table.get("accept", [])
        return _check.check(found + uncovered, update.extent(), accepted, arguments, summary)
    return _write(found, arguments, summary)


def _write(found: list[_files.Difference], arguments: argparse.Namespace, summary: Summary) -> int:
    if not arguments.dry_run:
        _files.write(found)
    verb = "would be written" if arguments.dry_run else "written"
    for difference in found:
        print(
            *(diff(difference) if arguments.verbose else [f"{verb}: {difference.path}"]), sep="\n"
        )
    print(f"Blocks for {summary.totals()}: {counted(len(found), 'file')} {verb}.")
    for line in summary.lines(arguments.verbose):
        print(line)
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    parser = _parser()
    arguments = _check.parse(parser, sys.argv[1:] if argv is None else argv)
    if not (arguments.paths or arguments.coverage_out):
        parser.print_help()
        return 1
    return exit_status(_PROGRAM, lambda: _run(arguments))


# The entry point of the command, under the name that Apache's copy of it calls.
__main__ = main

if __name__ == "__main__":
    gc.disable()  # The model is large and lives until the end.
    sys.exit(main())
