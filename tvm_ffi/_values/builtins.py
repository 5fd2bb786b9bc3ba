"""The runtime's own functions, for the modules that lie below the registry."""

from __future__ import annotations

from tvm_ffi import core


class Builtins:
    """Finds a function by its name without `ffi.`. Each is looked up once."""

    def __getattr__(self, name: str) -> core.Function:
        function = core._find_global_func(f"ffi.{name}")
        if function is None:
            raise AttributeError(f"Cannot find global function ffi.{name}")
        setattr(self, name, function)
        return function


ffi = Builtins()
