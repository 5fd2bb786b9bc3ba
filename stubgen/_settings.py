"""The settings of a run, from `[tool.tvm-ffi.stubgen]` and the command line."""

import os
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._errors import StubError
from ._names import is_dotted_name

TABLE = "[tool.tvm-ffi.stubgen]"

_KINDS: dict[str, tuple[type, ...]] = {
    "lib": (list, str),
    "import": (list, str),
    "sources": (list, str),
    "prefix": (list, str),
    "package": (str,),
    "out": (str,),
    "lib-dir": (str,),
    "portable": (bool,),
    "stub-package": (bool,),
    "accept": (list,),
    "overrides": (dict,),
    "types": (dict,),
}
_KIND_NAMES = {list: "a list", str: "a string", bool: "true or false", dict: "a table"}


@dataclass
class Settings:
    libraries: list[Path] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    prefixes: list[str] = field(default_factory=list)
    package: str | None = None
    out: Path | None = None
    lib_dir: str | None = None
    portable: bool = False
    stub_package: bool = False
    overrides: dict[str, Any] = field(default_factory=dict)
    types: dict[str, Any] = field(default_factory=dict)
    accept: list[str] = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)

    @property
    def has_only_sources(self) -> bool:
        return bool(self.sources) and not (self.libraries or self.imports)

    def source(self) -> str:
        """Tell this run's files from those of another run in the same folder."""
        words = [f"--lib {path.name}" for path in self.libraries]
        words += [f"--import {name}" for name in self.imports]
        if self.has_only_sources:
            words += [f"--sources {source_name(folder) or '.'}" for folder in self.sources]
        words += [f"--prefix {prefix}" for prefix in self.prefixes]
        return " ".join([*words, *([f"--package {self.package}"] if self.package else [])])


def source_name(folder: Path) -> str:
    """Name a folder of sources alike on every machine. A project's own has its checkout's name."""
    is_project = any((folder / name).exists() for name in ("pyproject.toml", ".git"))
    return "" if is_project else os.path.basename(os.path.abspath(folder))


def resolve(flags: Mapping[str, Any], config: Path | None) -> Settings:
    """Lay the flags that were given over the table.

    A table that names its own libraries or imports describes another run than flags that do.
    """
    file = config or Path("pyproject.toml")
    table = read(file, required=bool(config))
    if not config and all(source.keys() & {"lib", "import"} for source in (flags, table)):
        table = {}

    def strings(key: str) -> list[str]:
        value = flags.get(key, table.get(key, []))
        values = [value] if isinstance(value, str) else value
        if not all(isinstance(item, str) and item and "\0" not in item for item in values):
            raise StubError(f"the setting {key} takes strings that are not empty, not {value!r}")
        return list(dict.fromkeys(values))

    def paths(key: str) -> list[Path]:
        base = Path() if key in flags else file.parent
        return [base / os.path.expanduser(item) for item in strings(key)]

    settings = Settings(
        paths("lib"),
        strings("import"),
        sorted({prefix.removesuffix(".") for prefix in strings("prefix")}),
        next(iter(strings("package")), None),
        next(iter(paths("out")), None),
        next(iter(strings("lib-dir")), None),
        flags.get("portable", table.get("portable", False)),
        flags.get("stub-package", table.get("stub-package", False)),
        table.get("overrides", {}),
        table.get("types", {}),
        table.get("accept", []),
        paths("sources"),
    )
    _check(settings)
    return settings


def read(file: Path, *, required: bool) -> dict[str, Any]:
    """Return the file's table, with its keys and their kinds checked."""
    table = _read_table(file) if required or file.is_file() else None
    if table is None and required:
        raise StubError(f"{file} has no {TABLE} table")
    if problems := table_problems(table or {}, _KINDS, f"{file}: {TABLE}"):
        raise StubError("\n".join(problems))
    if not all(isinstance(name, str) for name in (table or {}).get("accept", [])):
        raise StubError(f"{file}: {TABLE}: accept takes strings")
    return table or {}


def _read_table(file: Path) -> dict[str, Any] | None:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        table: Any = tomllib.loads(file.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise StubError(f"{file} is not valid TOML in UTF-8: {error}") from None
    for key in ("tool", "tvm-ffi", "stubgen"):
        if key not in table:
            return None
        if not isinstance(table := table[key], dict):
            raise StubError(f"{file}: {TABLE} must be a table")
    return dict(table)


def _check(settings: Settings) -> None:
    if not (settings.libraries or settings.imports or settings.sources or settings.prefixes):
        raise StubError(f"nothing to read: give --lib, --import or --sources, or set {TABLE}")
    if settings.package and not is_dotted_name(settings.package):
        raise StubError(f"the package {settings.package!r} is not a name that Python can import")
    if settings.stub_package and (settings.package or settings.libraries or not settings.imports):
        raise StubError("--stub-package needs --import, and goes with neither --lib nor --package")
    entries = (entry for entry in settings.overrides.values() if isinstance(entry, dict))
    if settings.portable and any("contract" in entry for entry in entries):
        raise StubError("an override's contract needs with_contract, so it cannot be --portable")
    if settings.lib_dir and os.path.isabs(settings.lib_dir):
        raise StubError(f"lib-dir is relative to the import root, not {settings.lib_dir!r}")
    if settings.out and settings.out.exists() and not settings.out.is_dir():
        raise StubError(f"the output folder {settings.out} is a file")


def table_problems(table: object, kinds: Mapping[str, tuple[type, ...]], where: str) -> list[str]:
    """Name each key of a table that is unknown or holds the wrong kind of value."""
    if not isinstance(table, dict):
        return [f"{where} must be a table"]
    problems = []
    for key, value in table.items():
        if key not in kinds:
            hint = suggestion(key, kinds) or f" (the settings are {', '.join(kinds)})"
            problems.append(f"{where} has no setting {key!r}{hint}")
        elif not isinstance(value, kinds[key]):
            wanted = " or ".join(_KIND_NAMES[kind] for kind in kinds[key])
            problems.append(f"{where}: {key} must be {wanted}, not {value!r}")
    return problems


def suggestion(word: str, choices: Collection[str]) -> str:
    import difflib

    close = difflib.get_close_matches(word, choices, 1)
    return f" (did you mean {close[0]!r}?)" if close else ""
