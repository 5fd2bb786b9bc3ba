"""Decides which files a run of `tvm_ffi.stub.gen` consists of, and their text."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from . import _header, _layout, _names
from ._emit import bindings, keywords, members
from ._emit.annotations import TYPING, Annotator
from ._emit.classes import ClassIndex
from ._emit.loader import loader, location
from ._emit.scope import Scope
from ._emit.stubs import StubWriter
from ._errors import StubError
from ._existing import distribution, modules, open_classes, sources
from ._files import Output, Plan
from ._layout import ALIASES, EXPORTS, FUNCTIONS, LOADER, OPEN, TYPES, Package
from ._model import Registry
from ._selection import Selection, select
from ._settings import Settings
from ._summary import Summary

if TYPE_CHECKING:
    from ._existing.stubs import ModuleStub


def plan(registry: Registry, settings: Settings, summary: Summary) -> Plan:
    if settings.has_only_sources:
        planner = _Planner(registry, settings, [], summary)
        planner.add_sources()
        return planner.plan
    for failure in registry.failed_imports:
        summary.note("not written, as the binding module does not import", failure)
    selection = select(registry, settings.prefixes, summary)
    overridden = {*settings.overrides, *settings.types}
    if bound := modules.own_bindings(registry, settings):
        from ._existing import calls, recovery

        recovery.recover(registry, calls.CallIndex(registry).in_packages(bound), overridden)
    existing = [] if settings.package else modules.choose(registry, settings)
    if settings.stub_package and not existing:
        names = ", ".join(settings.imports)
        raise StubError(f"nothing matched: {names} binds no chosen function or class")
    if settings.stub_package or any(module.bindings for module in existing):
        # Code that runs has no place in a stub package.
        kept = frozenset() if settings.stub_package else registry.from_libraries
        selection = _unbound(registry, selection, kept, summary)
    packages = _layout.lay_out(registry, selection, settings.package, summary)
    planner = _Planner(registry, settings, packages, summary)
    if not all(package.is_empty() for package in packages):
        planner.add_packages()
    distributed = {module.package: module for module in existing if settings.stub_package}
    planner.open_classes(distributed)
    for module in existing:
        planner.add_existing(module)
    for module in distributed.values():
        planner.add_stub_package(module)
    return planner.plan


def _unbound(
    registry: Registry, selection: Selection, kept: frozenset[str], summary: Summary
) -> Selection:
    """An existing package gets no new neighbours, except for the `kept` names."""
    reachable = {_names.join(b.prefix, name) for b in registry.bindings for name in b.names}
    functions = [name for name in selection.functions if name not in reachable]
    types = [key for key in selection.types if key not in registry.classes]
    for names, lack in ((functions, "no module binds the function"), (types, "it has no class")):
        for name in set(names) - kept:
            summary.note(f"not written, as {lack} (--package writes all)", name)
    return Selection(
        [name for name in functions if name in kept],
        [key for key in types if key in kept],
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
        self.plan = Plan(bases=self._classes.bases(), roots=[self._out])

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

                suffix = ".pyi" if self._settings.stub_package else ".py"
                self._add(folder / f"{ALIASES}{suffix}", "", text())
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
        if not self._settings.portable:
            text += keywords.in_loader(self._packages, self._registry, made)
        self._add(folder / f"{LOADER}.py", "", text)
        places = (location(self._settings, path)[0] for path in self._settings.libraries)
        self.plan.libraries = " ".join(places)
        self.plan.folders.append(self._out.joinpath(*(self._settings.package or "").split(".")))
        for package in self._packages:
            self._add_init(package)
            self._add_modules(package, writer, home.module(LOADER), made)

    def _add_init(self, package: Package) -> None:
        if not package.parts:
            return
        folder = self._out.joinpath(*package.parts)
        _refuse_to_hide(folder)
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
        portable = self._settings.portable
        if package.functions:
            source = folder / f"{FUNCTIONS}.py"
            module = package.module(FUNCTIONS)
            if _is_users(source):
                self._summary.note("kept as written, so it must bind the functions", str(source))
                text = self._restated(module, source).text(writer, package.functions)
            else:
                self._add(source, prefix, bindings.functions(package, loader, portable))
                text = writer.functions(Scope(module, package.functions), package.functions)
            self._add(source.with_suffix(".pyi"), prefix, text)
        if package.classes:
            self._add(folder / f"{TYPES}.py", prefix, bindings.types(package, loader))
            self._add(folder / f"{TYPES}.pyi", prefix, writer.types(package, made))
        if library := package.library:
            index = self._registry.libraries.index(library)
            text = bindings.exports(package, library, loader, index, portable)
            self._add(folder / f"{EXPORTS}.py", prefix, text)
            text = writer.exports(package.module(EXPORTS), package.module_class(), prefix, library)
            self._add(folder / f"{EXPORTS}.pyi", prefix, text)

    def add_sources(self) -> None:
        """Plan a module for each C++ file with exports."""
        libraries = {library.source: library for library in self._registry.libraries}
        root, prefixes = self._settings.package, self._settings.prefixes or [""]
        depth = len(root.split(".")) if root else 0
        modules = {
            file: parts
            for file, parts in _layout.source_modules(libraries, root).items()
            if any(_names.is_under(".".join(parts[depth:]), prefix) for prefix in prefixes)
        }
        if not modules:
            raise StubError(f"nothing matched the prefix {prefixes[0]!r}")
        for file, parts in modules.items():
            home = parts[: depth or min(1, len(parts) - 1)]
            writer = self._writer(self._out.joinpath(*home), ".".join([*home, ALIASES]))
            path, name = self._out.joinpath(*parts), _layout.module_class(parts[-1])
            text = writer.exports(".".join(parts), name, ".".join(parts), libraries[file])
            self._add(path.with_suffix(".pyi"), "", text)
            self._add(path.with_suffix(".py"), "", bindings.source_exports(libraries[file], name))
        packages = {parts[:n] for parts in modules.values() for n in range(1, len(parts))}
        for folder in (self._out.joinpath(*parts) for parts in sorted(packages)):
            _refuse_to_hide(folder)
            self.plan.placeholders.append(folder / "__init__.py")
        self.plan.folders.append(self._out.joinpath(*(root or "").split(".")))

    def _restated(self, module: str, source: Path) -> "ModuleStub":
        from ._existing.stubs import ModuleStub

        return ModuleStub(module, source, self._registry, self._summary)

    def open_classes(self, packages: Collection[str]) -> None:
        self._classes.open = open_classes.choose(self._registry, packages)
        for package in packages:
            if text := open_classes.text(self._registry, self._classes.open, package):
                self._add(self._out / distribution.folder(package) / f"{OPEN}.pyi", "", text)

    def add_existing(self, module: modules.Module) -> None:
        """Plan the stub of a hand-written module, if the registry adds anything to it."""
        top, path = self._place(module)
        self.plan.folders.append(top)
        self.plan.roots.append(module.root)
        if self._settings.stub_package:
            top = self._out / distribution.folder(module.package)
        own = module.file.with_suffix(".pyi") if self._settings.stub_package else path
        if module.file.suffix != ".py" or _is_users(own):
            self._summary.note("not written, as the module has a stub of its own", module.name)
            return
        stub = self._restated(module.name, module.file)
        for key in module.classes:
            stub.add_class(key, freeze=self._settings.stub_package)
        if module.bindings or stub.adds_members():
            in_package = self._settings.stub_package or module.name != module.file.stem
            writer = self._writer(top, f"{module.package}.{ALIASES}" if in_package else ALIASES)
            text = stub.text(writer, module.functions(self._registry, self._summary))
            self._add(path, module.prefix, text)

    def _place(self, module: modules.Module) -> tuple[Path, Path]:
        """Return the top folder of the package's stubs, and the path of this module's."""
        first, *rest = sources.relative_path(module.name, module.file).with_suffix(".pyi").parts
        if self._settings.stub_package:
            top = self._out / distribution.folder(module.name).parts[0]
            return top, top.joinpath(*rest or ["__init__.pyi"])
        root = self._settings.out or module.root
        return (root / first if rest else root), root.joinpath(first, *rest)

    def add_stub_package(self, module: modules.Module) -> None:
        """Complete the stub package that holds the module's stub."""
        package, top = module.package, self._out / distribution.folder(module.package)
        folder = module.root.joinpath(*package.split("."))
        for place in {top, self._place(module)[0]}:
            if (
                marker := Output(place / "py.typed", distribution.MARKER, "")
            ) not in self.plan.outputs:
                self.plan.outputs.append(marker)
        declared = self._registry.versions.get(package, "")
        version = distribution.version(module.root, module.file, declared)
        self._add(top / "pyproject.toml", "", distribution.project(package, version))
        # Pyright reads no stub from a package that has a stub package.
        for _, file in sources.modules(package, folder, ".pyi"):
            path = top / file.relative_to(folder)
            if all(output.path != path for output in self.plan.outputs):
                self._add(path, "", sources.text(file))
        self._summary.advice += distribution.advice(package, top, (folder / "py.typed").exists())


def _refuse_to_hide(folder: Path) -> None:
    if (rival := folder.with_suffix(".py")).exists():
        raise StubError(f"the package {folder} would hide {rival}; choose a --package")


def _is_users(path: Path) -> bool:
    return path.exists() and _header.read(path) is None
