"""Places each prefix in a package, and names what it holds."""

import itertools
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from . import _names
from ._errors import StubError
from ._model import Function, Hint, Library, Registry
from ._order import parents_first
from ._selection import Selection
from ._summary import Summary

FUNCTIONS = "_ffi_api"
TYPES = "_ffi_types"
EXPORTS = "_ffi_module"
LOADER = "_ffi_lib"
ALIASES = "_ffi_typing"
OPEN = "_ffi_open"

_RESERVED = frozenset({FUNCTIONS, TYPES, EXPORTS, LOADER, ALIASES, "_tvm_ffi", "_importlib"})
_TAKEN_AT_TOP = frozenset({"tvm_ffi", "typing_extensions", *sys.stdlib_module_names})


@dataclass
class Package:
    """One prefix. `functions` and `classes` go by their Python names, in the order of writing."""

    prefix: str
    parts: tuple[str, ...]
    functions: dict[str, Function] = field(default_factory=dict)
    classes: dict[str, str] = field(default_factory=dict)
    library: Library | None = None
    subpackages: frozenset[str] = frozenset()

    def module(self, name: str) -> str:
        return ".".join([*self.parts, name])

    def is_empty(self) -> bool:
        return not (self.functions or self.classes or self.library)

    def module_class(self) -> str:
        return module_class(self.prefix)


def module_class(prefix: str) -> str:
    """Name the class of a library's exports: `libadd_one.so` has `AddOneModule`."""
    words = re.findall(r"[A-Za-z0-9]+", prefix)
    name = "".join(word[0].upper() + word[1:] for word in words) + "Module"
    return name if name[0].isalpha() and words else "Lib" + name


def lay_out(
    registry: Registry, selection: Selection, root: str | None, summary: Summary
) -> list[Package]:
    """Return the packages under `root`, those that only hold others included, parents first."""
    functions = _names.by_prefix(selection.functions)
    types = _names.by_prefix(key for key in selection.types if key not in registry.classes)
    libraries = {_names.library_prefix(library.path): library for library in selection.libraries}
    if len(libraries) < len(selection.libraries):
        raise StubError("two libraries with exports have one name; generate them apart")
    children: dict[str, set[str]] = {"": set()}
    for prefix in (*functions, *types, *libraries):
        while prefix:
            children.setdefault(prefix, set())
            children.setdefault(parent := _names.split(prefix)[0], set()).add(prefix)
            prefix = parent

    root_parts = tuple(root.split(".")) if root else ()
    packages = [Package("", root_parts)]
    for package in packages:
        prefix = package.prefix
        names = _python_names(functions.get(prefix, []), _RESERVED, summary)
        package.functions = {names[name]: registry.functions[name] for name in names}
        names = _python_names(parents_first(registry, types.get(prefix, [])), _RESERVED, summary)
        package.classes = {name: key for key, name in names.items()}
        package.library = libraries.get(prefix)
        # Importing a subpackage would replace a class of the same name.
        taken = _RESERVED | package.classes.keys()
        if not package.parts:
            taken |= _TAKEN_AT_TOP
        folders = _python_names(sorted(children[prefix]), taken, summary)
        package.subpackages = frozenset(folders.values())
        packages += [Package(child, (*package.parts, name)) for child, name in folders.items()]
    return [Package("", root_parts[:n]) for n in range(1, len(root_parts))] + packages


def source_modules(files: Iterable[str], root: str | None) -> dict[str, tuple[str, ...]]:
    """Give each C++ file a module, in packages that mirror its folders."""
    entries: dict[PurePosixPath, set[PurePosixPath]] = defaultdict(set)
    for path in map(PurePosixPath, files):
        for each in (path, *path.parents[:-1]):
            entries[each.parent].add(each)
    modules = {PurePosixPath(): tuple(root.split(".")) if root else ()}
    for folder in sorted(entries):
        stems = {path: path.name if path in entries else path.stem for path in entries[folder]}
        # Of `norm.cc` and `norm.cu`, each keeps its suffix.
        counts = Counter(stems.values())
        stems = {path: path.name if counts[stem] > 1 else stem for path, stem in stems.items()}
        taken = _RESERVED if modules[folder] else _RESERVED | _TAKEN_AT_TOP
        names = _free_names(stems.values(), taken)
        modules |= {path: (*modules[folder], names[stem]) for path, stem in stems.items()}
    return {str(path): parts for path, parts in modules.items() if path not in entries}


def _free_names(names: Iterable[str], taken: frozenset[str]) -> dict[str, str]:
    return _names.assign(names, lambda name: _names.fits_module(name) and name not in taken)


def _python_names(names: list[str], taken: frozenset[str], summary: Summary) -> dict[str, str]:
    short = {name: _names.split(name)[1] for name in names}
    assigned = _free_names(short.values(), taken)
    for name in names:
        if assigned[short[name]] != short[name]:
            summary.renamed(name, assigned[short[name]])
    return {name: assigned[short[name]] for name in names}


def emitted_classes(packages: list[Package]) -> dict[str, Hint]:
    return {
        key: Hint(package.module(TYPES), name)
        for package in packages
        for name, key in package.classes.items()
    }


def home(packages: list[Package]) -> Package:
    """Choose the package for what all share: the innermost that holds them all, else the first."""
    filled = [package.parts for package in packages if not package.is_empty()]
    roots = sorted({parts[:1] for parts in filled if parts}) or [()]
    levels = zip(*(parts for parts in filled if parts[:1] == roots[0]), strict=False)
    common = tuple(names[0] for names in itertools.takewhile(lambda n: len(set(n)) == 1, levels))
    return next(package for package in packages if package.parts == common)
