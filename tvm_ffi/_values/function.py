"""The attributes of `Function` that describe it, each worked out when it is first read."""

from __future__ import annotations

from types import MethodType

from tvm_ffi import core
from tvm_ffi._values import compilers
from tvm_ffi._values.instance_doc import InstanceDoc
from tvm_ffi._values.object import object_repr

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DESCRIBED = {"__name__", "__qualname__", "__signature__", "__wrapped__"}


@compilers.run_while_tracing
def _describe(function: core.Function, name: str) -> Any:
    from tvm_ffi._values import description

    return description.attribute(function, name)


def _described(function: core.Function, name: str) -> Any:
    value = _describe(function, name)
    # Keeping what refers to the function would leave it to the cycle collector. Dynamo relies on
    # the names to stay absent, and the operator that it makes reads them.
    keeps = name in ("__doc__", "__signature__") and not compilers.is_traced()
    return vars(function).setdefault(name, value) if keeps else value


def bind(method: core.Function, instance: object, owner: type | None = None) -> Any:
    """The `__get__` of methods as `torch.compile` sees it, which would take them for unbound."""
    if instance is None:
        return method
    if compilers.is_traced():  # It cannot make a bound method.
        import functools

        return functools.partial(method, instance)
    return MethodType(method, instance)


class FunctionMembers:
    def __init_subclass__(cls: Any, **options: Any) -> None:
        super(core.Function, cls).__init_subclass__(**options)  # type: ignore[misc]
        compilers.keep_call_native(cls)

    def __getattr__(self: Any, name: str) -> Any:
        if name in _DESCRIBED:
            return _described(self, name)
        if inherited := getattr(super(core.Function, self), "__getattr__", None):
            return inherited(name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    __doc__: Any = InstanceDoc(
        "A function of any language. Named parameters may be given as keywords.",
        lambda function: _described(function, "__doc__"),
    )

    def __repr__(self: Any) -> str:
        from tvm_ffi._values import description

        return description.function_repr(self) if self.__chandle__() else object_repr(self)

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: object) -> Any:
        return self

    @staticmethod
    def __from_extern_c__(c_symbol: int, *, keep_alive_object: object = None) -> core.Function:
        """Wrap the address of a packed C function. `keep_alive_object` may own its code."""
        return core._foreign_function(c_symbol, False, keep_alive_object)

    @staticmethod
    def __from_mlir_packed_safe_call__(
        mlir_packed_symbol: int, *, keep_alive_object: object = None
    ) -> core.Function:
        """Wrap the address that an MLIR execution engine gives for a packed function."""
        return core._foreign_function(mlir_packed_symbol, True, keep_alive_object)
