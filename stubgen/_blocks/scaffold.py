"""Adds the files, classes and empty blocks that `--init-*` and `(file): mod` ask for."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .. import _names
from .._emit.classes import RUNTIME_CLASSES
from .._emit.literals import docstring, string
from .._errors import StubError
from .._model import Registry
from .._order import parents_first
from .directives import WORD
from .source import Source


class Init(NamedTuple):
    root: Path
    distribution: str
    library: str
    prefix: str


def _block(kind: str, indent: str = "") -> list[str]:
    return [f"{indent}# {WORD}(begin): {kind}", f"{indent}# {WORD}(end)"]


def _import(path: str, alias: str) -> str:
    return f"# {WORD}(import): {path}(alias = {alias})"


def types_without_block(registry: Registry, sources: Iterable[Source]) -> list[str]:
    settled = set(registry.builtin)
    for source in sources:
        settled |= {*source.directives.targets("object"), *source.directives.skipped}
    return [key for key in registry.types if key not in settled]


class Scaffold:
    def __init__(self, registry: Registry, sources: list[Source], indent: str) -> None:
        self._registry, self._indent = registry, indent
        self.sources = {source.path.resolve(): source for source in sources}
        wanted = set(types_without_block(registry, sources)) - registry.classes.keys()
        self._missing = _names.by_prefix(wanted)
        # Where each type's class is, or will be, as a module and a name.
        self._homes = {key: hint[:2] for key, hint in RUNTIME_CLASSES.items()}
        self._homes |= {key: cls.hint[:2] for key, cls in registry.classes.items()}
        for source in sources:
            for block in (b for b in source.directives.blocks if b.kind == "object"):
                self._homes[block.target] = (source.module(), source.class_of(block).name)

    def complete_files(self) -> None:
        """Give each file that says `(file): mod(prefix = p)` the classes that it lacks."""
        for path, source in self.sources.items():
            for prefix in source.directives.prefixes:
                keys = self._claim(prefix, source.module())
                lines = self._section(source) + self._classes(keys, source.module())
                source = self.sources[path] = source.extended(lines) if keys else source

    def initialise(self, init: Init) -> None:
        functions = _names.by_prefix(self._registry.functions)
        known = {*functions, *(_names.split(key)[0] for key in self._registry.types)}
        prefixes = sorted(prefix for prefix in known if _names.is_under(prefix, init.prefix))
        if not prefixes:
            raise StubError(
                f"nothing matched the prefix {init.prefix!r}; is its library in --dlls?"
            )
        if bad := [prefix for prefix in prefixes if not _names.is_dotted_name(prefix)]:
            raise StubError(
                f"{bad[0]!r} cannot be a package; tvm_ffi.stub.gen renames such prefixes"
            )
        covered = {
            p for source in self.sources.values() for p in source.directives.targets("global")
        }
        claimed = {prefix: self._claim(prefix, f"{prefix}._ffi_api") for prefix in prefixes}
        for prefix, keys in claimed.items():
            if keys or (prefix in functions and prefix not in covered):
                folder = init.root.joinpath(*prefix.split("."))
                self._add_api(folder / "_ffi_api.py", init, prefix, keys, prefix not in covered)
                package = self._open(folder / "__init__.py", f"The package {prefix}.")
                if "_ffi_api" not in package.directives.targets("export"):
                    self._extend(package, ["", *_block("export/_ffi_api")])

    def _open(self, path: Path, doc: str) -> Source:
        if path.resolve() in self.sources:
            return self.sources[path.resolve()]
        if path.exists():
            return Source(path, path.read_bytes())
        return Source(path, b"").extended(docstring(doc))

    def _extend(self, source: Source, lines: list[str]) -> None:
        if not source.directives.skip_file:
            self.sources[source.path.resolve()] = source.extended(lines)

    def _section(self, source: Source) -> list[str]:
        return (
            [] if source.directives.targets("import-section") else ["", *_block("import-section")]
        )

    def _add_api(self, path: Path, init: Init, prefix: str, keys: list[str], bind: bool) -> None:
        source = self._open(path, f"The functions and classes of {prefix}.")
        lines = self._section(source)
        if prefix == init.prefix and b"_FFI_LOAD_LIB" not in source.content:
            lines.append(_import("tvm_ffi.libinfo.load_lib_module", "_FFI_LOAD_LIB"))
            lines.append(
                f"LIB = _FFI_LOAD_LIB({string(init.distribution)}, {string(init.library)})"
            )
        lines += _block(f"global/{prefix}") if bind else []
        lines += self._classes(keys, f"{prefix}._ffi_api")
        if not source.directives.targets("__all__") and b"__all__" not in source.content:
            lines += ["", "", "__all__ = [", *_block("__all__", self._indent), "]"]
        self._extend(source, lines)

    def _claim(self, prefix: str, module: str) -> list[str]:
        keys = parents_first(self._registry, self._missing.pop(prefix, []))
        if bad := [key for key in keys if not _names.is_dotted_name(key)]:
            raise StubError(f"{bad[0]!r} cannot be a class; add `# {WORD}(object): KEY(skip)`")
        self._homes |= {key: (module, _names.split(key)[1]) for key in keys}
        return keys

    def _classes(self, keys: list[str], module: str) -> list[str]:
        return [line for key in keys for line in self._class(key, module)]

    def _class(self, key: str, module: str) -> list[str]:
        ancestors = self._registry.lineage(self._registry.types[key].parent)
        parent = next(type_.key for type_ in ancestors if type_.key in self._homes)
        (home, base), name = self._homes[parent], self._homes[key][1]
        lines = ["", ""]
        if home != module:
            alias = "_" + parent.replace(".", "_")
            lines.append(_import(f"{home}.{base}", alias))
            base = alias
        if self._registry.is_enum(key):
            lines.append(f"class {name}({base}, type_key={string(key)}):")
        else:
            lines.append(_import("tvm_ffi.register_object", "_FFI_REG_OBJ"))
            lines += [f"@_FFI_REG_OBJ({string(key)})", f"class {name}({base}):"]
        doc = docstring(self._registry.types[key].doc.strip() or f"The type {key}.")
        lines += [self._indent + line if line else "" for line in doc]
        return [*lines, "", *_block(f"object/{key}", self._indent)]
