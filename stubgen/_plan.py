"""Decides which files a run of `tvm_ffi.stub.gen` consists of, and their text."""

from pathlib import Path

from . import _header, _layout, _names
from ._emit import bindings, members
from ._emit.annotations import TYPING, Annotator
from ._emit.classes import ClassIndex
from ._emit.loader import loader, location
from ._emit.scope import Scope
from ._emit.stubs import StubWriter, export_names
from ._errors import StubError
from ._files import Output, Plan
from ._layout import ALIASES, EXPORTS, FUNCTIONS, LOADER, TYPES, Package
from ._model import Binding, Function, Registry
from ._selection import Selection, select
from ._settings import Settings
from ._summary import Summary


def plan(registry: Registry, settings: Settings, summary: Summary) -> Plan:
    for failure in registry.failed_imports:
        summary.note("not written, as the binding module does not import", failure)
    selection = select(registry, settings.prefixes, summary)
    bound = _existing_modules(registry, settings)
    if bound:
        selection = _unbound(registry, selection, summary)
    packages = _layout.lay_out(registry, selection, settings.package, summary)
    planner = _Planner(registry, settings, packages, summary)
    if not all(package.is_empty() for package in packages):
        planner.add_packages()
    for module_bindings in bound.values():
        planner.add_existing(module_bindings)
    return planner.plan


def _root(module: str) -> str:
    return module.partition(".")[0]


def _existing_modules(registry: Registry, settings: Settings) -> dict[str, list[Binding]]:
    """Find the imported packages' own modules that bind the chosen prefixes."""
    roots = set() if settings.package else set(map(_root, settings.imports))
    modules = {
        binding.module
        for binding in registry.bindings
        if _root(binding.module) in roots
        and any(_names.is_under(binding.prefix, prefix) for prefix in settings.prefixes or [""])
    }
    return {m: [b for b in registry.bindings if b.module == m] for m in sorted(modules)}


def _unbound(registry: Registry, selection: Selection, summary: Summary) -> Selection:
    """An existing package gets no new neighbours, except for what `--lib` added."""
    reachable = {_names.join(b.prefix, name) for b in registry.bindings for name in b.names}
    functions = [name for name in selection.functions if name not in reachable]
    types = [key for key in selection.types if key not in registry.classes]
    for names, lack in ((functions, "no module binds the function"), (types, "it has no class")):
        for name in set(names) - registry.from_libraries:
            summary.note(f"not written, as {lack} (--package writes all)", name)
    return Selection(
        [name for name in functions if name in registry.from_libraries],
        [key for key in types if key in registry.from_libraries],
        selection.libraries,
    )


class _Planner:
    def __init__(
        self, registry: Registry, settings: Settings, packages: list[Package], summary: Summary
    ) -> None:
        self._registry, self._settings, self._summary = registry, settings, summary
        self._packages = packages
        self._out = settings.out or Path()
        self._classes = ClassIndex(registry, _layout.emitted_classes(packages))
        self._writers: dict[str, StubWriter] = {}
        self.plan = Plan(bases=self._classes.bases())

    def _add(self, path: Path, prefix: str, text: str) -> None:
        header = _header.Header(self._settings.source(), prefix).text()
        self.plan.outputs.append(Output(path, f"{header}\n{text}".encode(), prefix))

    def _writer(self, folder: Path, aliases: str) -> StubWriter:
        """Return a writer whose stubs, if portable, import the module `aliases` in `folder`."""
        portable = self._settings.portable
        typing = aliases if portable else TYPING
        if typing not in self._writers:
            annotator = Annotator(self._registry, self._classes, self._summary, typing)
            self._writers[typing] = StubWriter(annotator, portable)
            if portable:
                from ._emit.portable import aliases as text

                self._add(folder / f"{ALIASES}.py", "", text())
        return self._writers[typing]

    def _members(self, key: str) -> members.Members:
        """A class also declares the members of the ancestors that the stubs leave out."""
        type_ = self._registry.types[key]
        base = self._classes.nearest(type_.parent)
        for skipped in self._registry.lineage(type_.parent):
            if skipped.key == base:
                break
            own = type_.member_names()
            type_ = type_._replace(
                fields=(*(f for f in skipped.fields if f.name not in own), *type_.fields),
                methods=(*(m for m in skipped.methods if m.name not in own), *type_.methods),
            )
        found = members.members_of(self._registry, type_._replace(parent=base), self._summary)
        for new, old in found.renamed().items():
            self._summary.renamed(f"{key}.{old}", new)
        return found

    def add_packages(self) -> None:
        home = _layout.home(self._packages)
        folder = self._out.joinpath(*home.parts)
        writer = self._writer(folder, home.module(ALIASES))
        made = {key: self._members(key) for p in self._packages for key in p.classes.values()}
        text = loader(self._settings, home, self._registry, self._classes, made)
        self._add(folder / f"{LOADER}.py", "", text)
        places = (location(self._settings, path, self._out)[0] for path in self._settings.libraries)
        self.plan.libraries = " ".join(places)
        self.plan.folders.append(self._out.joinpath(*(self._settings.package or "").split(".")))
        for package in self._packages:
            self._add_init(package)
            self._add_modules(package, writer, home.module(LOADER), made)

    def _add_init(self, package: Package) -> None:
        if not package.parts:
            return
        folder = self._out.joinpath(*package.parts)
        if (rival := folder.with_suffix(".py")).exists():
            raise StubError(f"the package {folder} would hide {rival}; choose a --package")
        path = folder / "__init__.py"
        if package.is_empty():
            self.plan.placeholders.append(path)
        elif _is_users(path):
            self._summary.note("kept as written, so the re-exports are yours to add", str(path))
        else:
            self._add(path, package.prefix, bindings.init(package))

    def _add_modules(
        self, package: Package, writer: StubWriter, loader: str, made: dict[str, members.Members]
    ) -> None:
        folder, prefix = self._out.joinpath(*package.parts), package.prefix
        if package.functions:
            source = folder / f"{FUNCTIONS}.py"
            module = package.module(FUNCTIONS)
            if _is_users(source):
                self._summary.note("kept as written, so it must bind the functions", str(source))
                text = _beside(writer, module, source, package.functions)
            else:
                self._add(source, prefix, bindings.functions(package, loader))
                text = writer.functions(Scope(module, package.functions), package.functions)
            self._add(source.with_suffix(".pyi"), prefix, text)
        if package.classes:
            self._add(folder / f"{TYPES}.py", prefix, bindings.types(package, loader))
            self._add(folder / f"{TYPES}.pyi", prefix, writer.types(package, made))
        if package.library:
            named = export_names(package.library.exports)
            for name, function in named.items():
                if name != function.name:
                    self._summary.renamed(_names.join(prefix, function.name), name)
            index = self._registry.libraries.index(package.library)
            text = bindings.exports(package, named, loader, index)
            self._add(folder / f"{EXPORTS}.py", prefix, text)
            self._add(folder / f"{EXPORTS}.pyi", prefix, writer.exports(package, named))

    def add_existing(self, module_bindings: list[Binding]) -> None:
        """Plan the stub of a hand-written module that calls `init_ffi_api`."""
        prefix, module, file, _ = module_bindings[0]
        source, parts = Path(file), module.split(".")
        depth = len(parts) + (source.stem == "__init__")
        root = self._settings.out or source.parents[depth - 1]
        path = root.joinpath(*source.parts[-depth:]).with_suffix(".pyi")
        top = root / parts[0] if depth > 1 else root
        self.plan.folders.append(top)
        if source.suffix != ".py" or _is_users(path):
            self._summary.note("not written, as the module has a stub of its own", module)
        else:
            writer = self._writer(top, f"{parts[0]}.{ALIASES}" if depth > 1 else ALIASES)
            self._add(path, prefix, _beside(writer, module, source, self._bound(module_bindings)))

    def _bound(self, module_bindings: list[Binding]) -> dict[str, Function]:
        functions = {}
        for binding in module_bindings:
            for name in binding.names:
                function = self._registry.functions[_names.join(binding.prefix, name)]
                if _names.fits_module(name):
                    functions[name] = function
                else:
                    self._summary.note("left out, as only getattr can reach it", function.name)
        return dict(sorted(functions.items()))


def _is_users(path: Path) -> bool:
    return path.exists() and _header.read(path) is None


def _beside(writer: StubWriter, module: str, source: Path, functions: dict[str, Function]) -> str:
    from ._emit.handwritten import carry

    carried = carry(source, functions)
    return writer.functions(Scope(module, [*functions, *carried.names]), functions, carried.lines)
