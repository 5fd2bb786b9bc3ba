"""Sets the fresh files against the stored ones, or against those of an earlier release."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .. import _header
from .._errors import StubError
from .._files import Difference, Extent, stored
from . import base
from .api import Change, Versions
from .surface import Surface
from .tree import Reader, Tree, outer_first

_BLOCK = b"tvm-ffi-stubgen(begin)"

Lookup = Callable[[base.Parts], bytes | None]


class Drift(NamedTuple):
    path: Path
    change: Change


def _declares(suffix: str, content: bytes | None) -> bool:
    """The bindings and loaders that come with the stubs declare nothing of the API."""
    return suffix == ".pyi" or (suffix == ".py" and _BLOCK in (content or b""))


def _reader(lookup: Lookup) -> Reader:
    def read(module: str) -> tuple[bytes, str] | None:
        top, *rest = module.split(".")
        for first, suffix in ((f"{top}-stubs", ".pyi"), (top, ".pyi"), (top, ".py")):
            *folders, last = first, *rest
            for parts in ((*folders, last, f"__init__{suffix}"), (*folders, last + suffix)):
                if (content := lookup(parts)) is not None:
                    return content, parts[-1]
        return None

    return read


class Analysis:
    def __init__(self, found: Sequence[Difference], extent: Extent) -> None:
        self._found, self._extent = found, extent
        self._roots = [root.absolute() for root in dict.fromkeys(extent.roots)]
        self._fresh = {item.path.absolute(): item.new for item in found}
        paths = [*extent.files, *(item.path for item in found)]
        self._tops = {self._key(path)[0].partition(".")[0] for path in paths}
        self._new = Tree(_reader(self._on_disk(self._fresh)))

    def _root(self, path: Path) -> Path:
        holders = set(path.absolute().parents).intersection(self._roots) or {path.absolute().parent}
        return max(holders, key=lambda root: len(root.parts))

    def _key(self, path: Path) -> base.Key:
        return base.key(path.absolute().relative_to(self._root(path)).parts)

    def _on_disk(self, instead: dict[Path, bytes | None]) -> Lookup:
        def lookup(parts: base.Parts) -> bytes | None:
            is_ours = base.key(parts)[0].partition(".")[0] in self._tops
            paths = (root.joinpath(*parts) for root in self._roots if is_ours)
            contents = (instead[path] if path in instead else stored(path) for path in paths)
            return next((content for content in contents if content is not None), None)

        return lookup

    def _drifts(self, lookup: Lookup, paths: dict[str, Path], has_sources: bool) -> list[Drift]:
        """Without the old sources of a hand-written package, only its stubs say what it held."""
        is_whole = has_sources or len(self._roots) == 1
        old = Tree(_reader(lookup))
        versions = Versions(old, self._new, list(paths), self._extent.bases)
        changes = {
            c: path for name, path in paths.items() for c in versions.changes(name, is_whole)
        }
        return [Drift(path, change) for change, path in changes.items()]

    def against_stored(self) -> list[Drift]:
        drifts, paths = [], {}
        for item in self._found:
            problems = list(_problems(item))
            drifts += [Drift(item.path, change) for change in problems]
            if not problems and _declares(item.path.suffix, item.new):
                paths[self._key(item.path)[0]] = item.path
        today, fresh = self._on_disk({}), {self._key(i.path) for i in self._found if i.old is None}

        def lookup(parts: base.Parts) -> bytes | None:
            return None if (base.key(parts)[0], ".pyi") in fresh else today(parts)

        return drifts + self._drifts(lookup, paths, has_sources=False)

    def against(self, name: str) -> list[Drift]:
        fresh = ((p, self._fresh.get(p.absolute()) or stored(p)) for p in self._extent.files)
        paths = {self._key(path): path for path, text in fresh if _declares(path.suffix, text)}
        everything = base.read(name, [*self._roots[:1], Path()])
        files: dict[base.Parts, bytes] = {}
        for root in set(map(self._root, paths.values())):
            files |= base.under_root(everything, paths, root)
        earlier = self._earlier(files, paths)
        if not earlier:
            raise StubError(f"{name} holds no stubs of {', '.join(sorted(self._tops))}")
        for parts in earlier.values():
            if error := _syntax_error(files[parts]):
                raise StubError(f"{'/'.join(parts)} in {name} is not valid Python: {error.msg}")
        today = self._on_disk({})
        has_sources = {base.key(p)[0].partition(".")[0] for p in files if p[-1] == "__init__.py"}

        packages = {name for key in earlier for name in outer_first(key[0].rpartition(".")[0])}

        def lookup(parts: base.Parts) -> bytes | None:
            """A stub package lacks the modules that re-export its names, so today's stand in."""
            module, suffix = base.key(parts)
            if parts in files or suffix == ".pyi" or module.partition(".")[0] in has_sources:
                return files.get(parts)
            if parts[-1] == "__init__.py" and module in packages:
                return today(parts) or b""
            return None if (module, ".pyi") in paths else today(parts)

        places = {key: self._roots[0].joinpath(*parts) for key, parts in earlier.items()} | paths
        return self._drifts(
            lookup, {key[0]: places[key] for key in sorted(places)}, bool(has_sources)
        )

    def _earlier(
        self, files: dict[base.Parts, bytes], paths: dict[base.Key, Path]
    ) -> dict[base.Key, base.Parts]:
        """Choose the base's files that this run stands for, those that are gone included."""
        declaring = {base.key(p): p for p in files if _declares(base.key(p)[1], files[p])}
        sources = {
            key: h and h.source for key, p in declaring.items() for h in [_header.parse(files[p])]
        }
        own = {sources[key] for key in paths if key in sources}

        def is_gone(key: base.Key) -> bool:
            if sources[key]:
                return sources[key] in own
            is_near = key[0].partition(".")[0] in self._tops and None in own
            return is_near and _BLOCK in files[declaring[key]] and not self._new.read(key[0])

        return {key: parts for key, parts in declaring.items() if key in paths or is_gone(key)}


def _syntax_error(content: bytes) -> SyntaxError | None:
    try:
        Surface(content, "", "")
    except SyntaxError as error:
        return error
    return None


def _problems(difference: Difference) -> Iterator[Change]:
    path, old, _, prefix, remark = difference
    if remark:
        yield Change(prefix, remark, False)
    elif old is None and path.suffix == ".py" and path.with_suffix(".pyi").exists():
        yield Change(path.name, "is missing, so its stub's names cannot be imported", True)
    elif old and path.suffix in (".py", ".pyi") and (error := _syntax_error(old)):
        yield Change(path.name, "is not valid Python", True, error.lineno or 1)
