"""Chooses the hand-written modules that get a stub."""

from dataclasses import dataclass, field
from pathlib import Path

from .. import _names
from .._model import Binding, Function, Registry
from .._settings import Settings
from .._summary import Summary
from . import sources


@dataclass
class Module:
    name: str
    file: Path
    prefix: str
    bindings: list[Binding] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    """The keys of the types whose classes it defines."""

    @property
    def package(self) -> str:
        """The outermost package around it that is no namespace package, if there is one."""
        parts = sources.relative_path(self.name, self.file).parts
        for depth in range(1, len(parts)):
            if any(self.root.joinpath(*parts[:depth]).glob("__init__.*")):
                return ".".join(parts[:depth])
        return _root(self.name)

    @property
    def root(self) -> Path:
        return sources.import_root(self.name, self.file)

    def functions(self, registry: Registry, summary: Summary) -> dict[str, Function]:
        functions = {}
        for binding in self.bindings:
            for name in binding.names:
                function = registry.functions[_names.join(binding.prefix, name)]
                if _names.fits_module(name):
                    functions[name] = function
                else:
                    summary.note("left out, as only getattr can reach it", function.name)
        return dict(sorted(functions.items()))


def _root(module: str) -> str:
    return module.partition(".")[0]


def own_bindings(registry: Registry, settings: Settings) -> list[Binding]:
    """Return the calls of `init_ffi_api` that the imported packages make."""
    roots = set(map(_root, settings.imports))
    return [binding for binding in registry.bindings if _root(binding.module) in roots]


def choose(registry: Registry, settings: Settings) -> list[Module]:
    """Find the imported packages' own modules that bind the chosen prefixes."""

    def is_chosen(prefix: str) -> bool:
        return any(_names.is_under(prefix, root) for root in settings.prefixes or [""])

    modules: dict[str, Module] = {}
    for binding in own_bindings(registry, settings):
        module = Module(binding.module, Path(binding.file), binding.prefix)
        modules.setdefault(module.name, module).bindings.append(binding)
    modules = {n: m for n, m in modules.items() if any(is_chosen(b.prefix) for b in m.bindings)}
    roots = set(map(_root, settings.imports))
    for key, cls in sorted(registry.classes.items()):
        prefix = _names.split(key)[0]
        if registry.is_clients(key) and _root(cls.hint.module) in roots and is_chosen(prefix):
            module = Module(cls.hint.module, Path(cls.file), prefix)
            modules.setdefault(module.name, module).classes.append(key)
    return [modules[name] for name in sorted(modules)]
