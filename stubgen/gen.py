"""Write typed stubs for what libraries and Python packages register, or C++ sources export.

Without --lib and --import, the settings come from [tool.tvm-ffi.stubgen] in pyproject.toml.
The exit status is 0 for success, 1 if --check finds drift, and 2 for any failure.
"""

import argparse
import gc
import sys
from collections.abc import Sequence
from pathlib import Path

from . import _check, _files, _settings
from ._errors import exit_status
from ._model import Registry
from ._plan import plan
from ._registry.loading import load
from ._summary import Summary, counted

__all__ = ["main"]

_SETTINGS = (
    *("lib", "import", "sources", "prefix"),
    *("package", "out", "lib-dir", "portable", "stub-package"),
)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m tvm_ffi.stub.gen", description=__doc__, allow_abbrev=False
    )
    add = parser.add_argument
    add("--lib", action="append", metavar="FILE", help="a library to load; may be repeated")
    add("--import", action="append", metavar="MODULE", help="a module to import; may be repeated")
    add(
        "--sources",
        action="append",
        metavar="DIR",
        help="C++ and CUDA files to take names and docs from, or alone, exports; may be repeated",
    )
    add("--prefix", action="append", metavar="NAME", help="cover only the names under these")
    add("--package", metavar="NAME", help="put the generated packages inside this one")
    add("--out", metavar="DIR", help="the import root to write to (default: the current folder)")
    add(
        "--lib-dir",
        dest="lib-dir",
        metavar="DIR",
        help="where the libraries lie once installed, relative to the import root",
    )
    add(
        "--portable",
        action="store_const",
        const=True,
        help="write stubs that also check and run under apache-tvm-ffi",
    )
    add(
        "--stub-package",
        dest="stub-package",
        action="store_const",
        const=True,
        help="write the stubs of an imported package PKG to DIR/PKG-stubs, and nothing into PKG",
    )
    add("--config", type=Path, metavar="FILE", help="read the settings from this TOML file")
    add("--verbose", action="store_true", help="list every name in the closing summary")
    _check.add_arguments(parser)
    return parser


def _registry(settings: _settings.Settings, summary: Summary) -> Registry:
    if settings.sources:
        from ._sources import reading
    if settings.has_only_sources:
        registry = reading.alone(settings.sources, summary)
    else:
        registry = load(settings.imports, settings.libraries, [settings.out or Path()])
    if settings.overrides or settings.types:
        from . import _overrides

        _overrides.apply(registry, settings.overrides, settings.types)
    if settings.sources and not settings.has_only_sources:
        reading.complete(registry, settings.sources, settings.overrides, summary)
    return registry


def _run(arguments: argparse.Namespace) -> int:
    flags = {key: value for key in _SETTINGS if (value := getattr(arguments, key)) is not None}
    settings = _settings.resolve(flags, arguments.config)
    summary = Summary()
    planned = plan(_registry(settings, summary), settings, summary)
    found = _files.differences(planned, summary)
    if arguments.check:
        return _check.check(found, planned.extent(), settings.accept, arguments, summary)
    _files.write(found)
    for path in (difference.path for difference in found if difference.new is None):
        print(f"removed: {path}")
    written = sum(difference.new is not None for difference in found)
    removed = f", {len(found) - written} removed" if written < len(found) else ""
    print(f"Stubs for {summary.totals()}: {counted(written, 'file')} written{removed}.")
    for line in summary.lines(arguments.verbose):
        print(line)
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    arguments = _check.parse(_parser(), sys.argv[1:] if argv is None else argv)
    return exit_status("tvm_ffi.stub.gen", lambda: _run(arguments))


if __name__ == "__main__":
    gc.disable()  # The model is large and lives until the end.
    sys.exit(main())
