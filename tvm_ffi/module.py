"""Loaded libraries, and other collections of functions."""

from __future__ import annotations

import os
from enum import IntEnum

from tvm_ffi import core
from tvm_ffi._values.builtins import ffi
from tvm_ffi._values.compilers import is_traced, pass_by_key, run_while_tracing
from tvm_ffi._values.instance_doc import InstanceDoc
from tvm_ffi._values.object import Object
from tvm_ffi.registry import register_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, ClassVar

    from typing_extensions import Self

__all__ = ["Module", "ModulePropertyMask", "load_module", "system_lib"]

_LISTED = 8  # functions in a `repr`


class ModulePropertyMask(IntEnum):
    """What can be done with a module."""

    BINARY_SERIALIZABLE = 1
    RUNNABLE = 2
    COMPILATION_EXPORTABLE = 4


@register_object("ffi.Module")
class Module(Object):
    """Functions by name: `module.name`, or `module["name"]`. Calling it calls `main`."""

    __slots__ = ("__dict__",)

    entry_name: ClassVar[str] = "main"

    if TYPE_CHECKING:

        @property
        def imports_(self) -> Sequence[Module]: ...

    @property
    def kind(self) -> str:
        """The sort of module, such as `library`."""
        return str(ffi.ModuleGetKind(self))

    @property
    def imports(self) -> Sequence[Module]:
        """The modules whose functions this one may call."""
        return self.imports_

    def get_function(self, name: str, query_imports: bool = False) -> core.Function:
        """Return a function, or raise `AttributeError`."""
        function = _look_up(self, name, query_imports)
        if function is None:
            raise AttributeError(f"Module has no function '{name}'. `dir` lists a library's.")
        return function

    # `Any` lets a typed module override this with a result that cannot be called.
    def __getattr__(self, name: str) -> core.Function | Any:
        if is_traced():
            return self.get_function(name)
        # Protocols probe for special names, which must not turn into errors about an empty module.
        if name.startswith("__") and name.endswith("__") and not self.__chandle__():
            raise AttributeError(f"Module has no function '{name}', as it is empty")
        function = vars(self)[name] = self.get_function(name)
        return function

    def __getitem__(self, name: str) -> core.Function:
        if not isinstance(name, str):
            raise ValueError(f"Can only take string keys: {name!r} names no function")
        return self.get_function(name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return getattr(self, self.entry_name)(*args, **kwargs)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *_exports(self)})

    def __repr__(self) -> str:
        names = _exports(self)
        listed = ", ".join([*names[:_LISTED], "..."] if names[_LISTED:] else names)
        return f"<ffi.Module {self.kind}: {listed}>" if names else super().__repr__()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        # Apache TVM teaches the runtime to store modules. Otherwise code is shared, as in Python.
        storable = core.type_attr("ffi.Module", "__data_to_json__") is not None
        return super().__copy__() if storable else self

    def implements_function(self, name: str, query_imports: bool = False) -> bool:
        """Whether `get_function` would find it."""
        return bool(ffi.ModuleImplementsFunction(self, name, query_imports))

    def get_function_metadata(
        self, name: str, query_imports: bool = False
    ) -> dict[str, Any] | None:
        """What was exported with a function, such as its `type_schema`, or None."""
        import json

        text = ffi.ModuleGetFunctionMetadata(self, name, query_imports)
        metadata: dict[str, Any] | None = json.loads(text) if text else None
        return metadata

    def get_function_doc(self, name: str, query_imports: bool = False) -> str | None:
        """A function's documentation, or None."""
        doc = ffi.ModuleGetFunctionDoc(self, name, query_imports)
        return str(doc) if doc else None

    def import_module(self, module: Module) -> None:
        """Let this module call the functions of another."""
        ffi.ModuleImportModule(self, module)

    def clear_imports(self) -> None:
        """Forget all imported modules."""
        ffi.ModuleClearImports(self)

    def inspect_source(self, fmt: str = "") -> str:
        """The module's source in that format, or an empty string."""
        return str(ffi.ModuleInspectSource(self, fmt))

    def get_write_formats(self) -> Sequence[str]:
        """The formats that `write_to_file` takes."""
        formats: Sequence[str] = ffi.ModuleGetWriteFormats(self)
        return formats

    def write_to_file(self, file_name: str | os.PathLike[str], fmt: str = "") -> None:
        """Save the module."""
        ffi.ModuleWriteToFile(self, os.fspath(file_name), fmt)

    def get_property_mask(self) -> int:
        """The bits of `ModulePropertyMask` that hold for this module."""
        return int(ffi.ModuleGetPropertyMask(self))

    def is_binary_serializable(self) -> bool:
        """Whether it can be embedded in a library as bytes."""
        return bool(self.get_property_mask() & ModulePropertyMask.BINARY_SERIALIZABLE)

    def is_runnable(self) -> bool:
        """Whether its functions can be called."""
        return bool(self.get_property_mask() & ModulePropertyMask.RUNNABLE)

    def is_compilation_exportable(self) -> bool:
        """Whether it can be written as a source or object file and then compiled."""
        return bool(self.get_property_mask() & ModulePropertyMask.COMPILATION_EXPORTABLE)


@run_while_tracing
def _look_up(module: Module, name: str, query_imports: bool) -> core.Function | None:
    function: core.Function | None = ffi.ModuleGetFunction(module, name, query_imports)
    if function is not None:
        metadata = ffi.ModuleGetFunctionMetadata(module, name, query_imports)
        doc = ffi.ModuleGetFunctionDoc(module, name, query_imports)
        core._label(function, name, metadata or "", doc or "")
    return function


def _exports(module: Module) -> list[str]:
    """Only a loaded library can list its functions."""
    return list(map(str, ffi.ModuleListFunctions(module))) if module.__chandle__() else []


def _describe(module: Module) -> str | None:
    entries = (
        "\n    ".join([name, *(module[name].__doc__ or "").splitlines()])
        for name in _exports(module)
    )
    return "\n\n".join(entries) or Module.__doc__


Module.__doc__ = InstanceDoc(Module.__doc__, _describe)  # type: ignore[assignment]
pass_by_key(Module)


@run_while_tracing
def system_lib(symbol_prefix: str = "") -> Module:
    """Return the module of the functions that statically linked code has registered."""
    library: Module = ffi.SystemLib(symbol_prefix)
    return library


@run_while_tracing
def load_module(path: str | os.PathLike[str], keep_module_alive: bool = True) -> Module:
    """Load a library, which runs its code.

    The code stays loaded until the process ends. `keep_module_alive` also keeps the module and its
    imports that long.
    """
    loaded: Module = ffi.ModuleLoadFromFile(os.fspath(path))
    if keep_module_alive:
        ffi.ModuleGlobalsAdd(loaded)
    return loaded
