"""Finds a name among the source files, and parses only those that may hold it."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from .._errors import StubError
from .._settings import source_name
from . import parsing
from .records import Kind, Registration, Scope, Symbol, Unit

_SUFFIXES = frozenset(
    {".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".mm"}
    | {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc"}
)
_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\n]+)')
_REFLECTED = re.compile(rb"TVM_FFI_REFLECT_ENUM\s*\(\s*(?:\w*::)*(\w+)")
_ONLY_WORDS = bytes(c if bytes([c]).isalnum() or c == 95 or c > 127 else 32 for c in range(256))


def _files(folder: Path) -> Iterator[tuple[str, Path]]:
    """Name each file from the folder's own name on, which is the same on every machine."""
    if not folder.is_dir():
        raise StubError(f"the sources {folder} are not a folder")
    top = Path(source_name(folder))
    for parent, folders, names in os.walk(folder):
        folders[:] = [n for n in folders if n[0] != "." and not _is_made(Path(parent, n))]
        shown = top / os.path.relpath(parent, folder)
        for name in names:
            if os.path.splitext(name)[1] in _SUFFIXES and (file := Path(parent, name)).is_file():
                yield (shown / name).as_posix(), file


def _is_made(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("pyvenv.cfg", "CMakeCache.txt"))


class Index:
    def __init__(self, folders: Sequence[Path]) -> None:
        self._paths: dict[str, Path] = {}
        for file, path in sorted(entry for folder in folders for entry in _files(folder)):
            if not self._paths.setdefault(file, path).samefile(path):
                raise StubError(f"{self._paths[file]} and {path} would both be {file}")
        self._by_name = defaultdict(list)
        for file in self._paths:
            self._by_name[os.path.basename(file)].append(file)
        self.unit = functools.cache(self._unit)
        self._words = functools.cache(self._read_words)
        self._includes = functools.cache(self._read_includes)
        self._visible = functools.lru_cache(maxsize=64)(self._included)
        self.anywhere = functools.cache(self._anywhere)
        self._kernels: set[str] = set()
        """The files with device code and no word of the FFI. They can be most of a tree."""
        self._registering: list[str] = []
        self.reflected_enums: set[str] = set()

    def registrations(self, words: Sequence[bytes]) -> Iterator[tuple[str, Unit]]:
        """Parse the files that have one of the words. Call this first."""
        for file, path in self._paths.items():
            content = path.read_bytes()
            self.reflected_enums.update(map(os.fsdecode, _REFLECTED.findall(content)))
            if any(word in content for word in words):
                self._registering.append(file)
            elif b"__global__" in content and not (b"ffi::" in content or b"TensorView" in content):
                self._kernels.add(file)
        return ((file, self.unit(file)) for file in self._registering)

    def _unit(self, file: str) -> Unit:
        return parsing.parse(self._paths[file].read_bytes(), file)

    def _read_words(self, file: str) -> frozenset[bytes]:
        return frozenset(self._paths[file].read_bytes().translate(_ONLY_WORDS).split())

    def _read_includes(self, file: str) -> list[str]:
        """Without flags, a header is the one beside the file, or the only one of its path."""
        found = []
        for name in map(os.fsdecode, _INCLUDE.findall(self._paths[file].read_bytes())):
            beside = os.path.normpath(os.path.join(os.path.dirname(file), name))
            alike = [beside] if beside in self._paths else self._by_name[os.path.basename(name)]
            alike = [each for each in alike if each == beside or f"/{each}".endswith(f"/{name}")]
            found += alike if len(alike) == 1 else []
        return found

    def _included(self, file: str) -> list[str]:
        files, seen = [file], {file}
        for each in files:
            files += [other for other in self._includes(each) if other not in seen]
            seen.update(self._includes(each))
        return files[1:]

    def visible(
        self, name: str, kinds: Container[Kind], file: str, *, in_kernels: bool = True
    ) -> list[Symbol]:
        """Return the symbols of a short name in the file, or else in those that it includes."""
        if own := [s for s in self.unit(file).symbols.get(name, ()) if s.kind in kinds]:
            return own
        return self.included(name, kinds, file, in_kernels=in_kernels)

    def included(
        self, name: str, kinds: Container[Kind], file: str, *, in_kernels: bool = True
    ) -> list[Symbol]:
        files = (f for f in self._visible(file) if in_kernels or f not in self._kernels)
        return [symbol for symbol in self._among(files, name) if symbol.kind in kinds]

    def outwards(self, name: str, kind: Kind, file: str) -> Iterator[list[Symbol]]:
        """Yield the symbols in the file, then in what it includes, then in the whole tree."""
        yield self.unit(file).symbols.get(name, [])
        yield self.included(name, [kind], file)
        yield [symbol for each in self.anywhere(name).values() for symbol in each]

    def reached(
        self, symbols: Sequence[Symbol], owners: Scope, scope: Scope, file: str
    ) -> list[Symbol]:
        """Keep what `owners::name` means in the scope: the innermost hides the others."""
        for used in dict.fromkeys([(), *self.unit(file).namespaces]) if symbols else ():
            for depth in reversed(range(len(scope) + 1)):
                if found := [s for s in symbols if s.scope == (*scope[:depth], *used, *owners)]:
                    return found
        return []

    def _among(self, files: Iterable[str], name: str) -> Iterator[Symbol]:
        for file in files:
            if name.encode() in self._words(file):
                yield from self.unit(file).symbols.get(name, ())

    @functools.cached_property
    def _mentions(self) -> dict[bytes, list[str]]:
        """The files that mention each word of a registration."""
        targets = (r for file in self._registering for r in self.unit(file).registrations)
        wanted = {word for each in targets for word in _named(each)}
        mentions = defaultdict(list)
        for file in self._paths.keys() - self._kernels:
            for word in wanted & self._read_words(file):
                mentions[word].append(file)
        return mentions

    def _anywhere(self, name: str) -> dict[Scope, list[Symbol]]:
        """Return the whole tree's symbols of a name that a registration uses, by their scope."""
        found = defaultdict(list)
        for file in sorted(self._mentions.get(name.encode(), ())):
            for symbol in self.unit(file).symbols.get(name, ()):
                found[symbol.scope].append(symbol)
        return dict(found)


def _named(registration: Registration) -> list[bytes]:
    target = registration.target if isinstance(registration.target, str) else ""
    return f"{target} {registration.owner}".encode().translate(_ONLY_WORDS).split()


def split(name: str) -> tuple[Scope, str]:
    *owners, short = re.sub(r"\s", "", name).split("::")
    return tuple(filter(None, owners)), short
