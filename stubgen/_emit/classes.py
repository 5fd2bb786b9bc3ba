"""Which Python class stands for each type key."""

from collections.abc import Mapping

from .._model import Hint, Registry

ANY = Hint("typing", "Any")
OBJECT = Hint("tvm_ffi", "Object")

RUNTIME_CLASSES = {
    "Device": Hint("tvm_ffi", "Device"),
    "ffi.Object": OBJECT,
    "ffi.Array": Hint("tvm_ffi", "Array", (ANY,)),
    "ffi.List": Hint("tvm_ffi", "List", (ANY,)),
    "ffi.Map": Hint("tvm_ffi", "Map", (ANY, ANY)),
    "ffi.Dict": Hint("tvm_ffi", "Dict", (ANY, ANY)),
    "ffi.Function": Hint("tvm_ffi", "Function"),
    "ffi.Module": Hint("tvm_ffi", "Module"),
    "ffi.Shape": Hint("tvm_ffi", "Shape"),
    "ffi.Tensor": Hint("tvm_ffi", "Tensor"),
    "ffi.Error": Hint("tvm_ffi.core", "Error"),
    "ffi.Enum": Hint("tvm_ffi.dataclasses", "Enum"),
    "ffi.IntEnum": Hint("tvm_ffi.dataclasses", "IntEnum"),
    "ffi.StrEnum": Hint("tvm_ffi.dataclasses", "StrEnum"),
    "ffi.StructuralKey": Hint("tvm_ffi.structural", "StructuralKey"),
    "ffi.StructuralMutator": Hint("tvm_ffi.structural", "StructuralMutator"),
    "ffi.StructuralVisitor": Hint("tvm_ffi.structural", "StructuralVisitor"),
    "ffi.VisitInterrupt": Hint("tvm_ffi.structural", "VisitInterrupt"),
    "ffi.reflection.AccessPath": Hint("tvm_ffi.access_path", "AccessPath"),
    "ffi.reflection.AccessStep": Hint("tvm_ffi.access_path", "AccessStep"),
}


class ClassIndex:
    def __init__(self, registry: Registry, emitted: Mapping[str, Hint]) -> None:
        """Combine the runtime's classes, the hand-written ones and those that this run emits."""
        self._registry = registry
        written = {key: cls.hint for key, cls in registry.classes.items()}
        self.by_key = {**RUNTIME_CLASSES, **written, **emitted}
        self._strays = self._find_strays()
        self.open: dict[str, Hint] = {}
        """What a result is typed as, where that is not its class itself."""

    def nearest(self, key: str | None) -> str:
        """Return the key itself if it has a class, else the closest ancestor that does."""
        lineage = (type_.key for type_ in self._registry.lineage(key))
        return next((found for found in lineage if found in self.by_key), "ffi.Object")

    def accepted(self, key: str) -> list[Hint]:
        """Return the classes whose instances a parameter of this type takes."""
        # A package may have its own subclass of Module, say, but any Module will do.
        own = RUNTIME_CLASSES.get(key) or self.by_key[key]
        return [own, *(self.by_key[stray] for stray in self._strays.get(key, []))]

    def _find_strays(self) -> dict[str, list[str]]:
        """Find hand-written classes that do not derive from the class of a C++ ancestor."""
        classes = self._registry.classes
        strays: dict[str, set[str]] = {}
        for key, cls in classes.items():
            for ancestor in self._registry.lineage(key):
                if ancestor.key in classes and ancestor.key not in cls.ancestors:
                    strays.setdefault(ancestor.key, set()).add(key)
        return {
            ancestor: sorted(key for key in keys if not (classes[key].ancestors - {key}) & keys)
            for ancestor, keys in strays.items()
        }

    def bases(self) -> dict[Hint, Hint]:
        """Map each class to that of its closest ancestor."""
        return {
            self.by_key[key]: self.by_key[self.nearest(type_.parent)]
            for key, type_ in self._registry.types.items()
            if key in self.by_key and type_.parent is not None
        }
