"""Decides from the schemas, before anything runs, which function takes some arguments."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tvm_ffi import core
from tvm_ffi._conversion import everyday
from tvm_ffi._reflection import signature
from tvm_ffi._reflection.origins import BY_SPELLING
from tvm_ffi._reflection.schema import ANY, NONE, Schema, nullable
from tvm_ffi._reflection.signature import Default, Passing
from tvm_ffi._values import description
from tvm_ffi._values.builtins import ffi
from tvm_ffi._values.object import ObjectRValueRef
from tvm_ffi._values.type_schema import from_schema

_Test = Callable[[object], bool]
# The converter would turn these into a str, an Array and a float, which a call does not.
_KEPT_BY_CALLS = (core.TypeIndex.DATA_TYPE, core.TypeIndex.SHAPE, core.TypeIndex.BIG_INT)


def overloaded(functions: list[core.Function], name: str) -> Callable[..., Any]:
    """Call the first function that takes the arguments, and no other whatever it raises."""
    overloads = list(map(_Overload, functions))
    # The object of a method is not shown in the error.
    hidden = isinstance(functions[0], (core._Method, core._Constructor))

    def dispatch(*args: Any, **kwargs: Any) -> Any:
        if chosen := _choose(overloads, args, kwargs):
            return chosen(*args, **kwargs)
        given = [type(value).__name__ for value in args[hidden:]]
        given += [f"{keyword}={type(value).__name__}" for keyword, value in kwargs.items()]
        head = f"No matching overload of `{name}` for ({', '.join(given)}). The overloads are:"
        raise TypeError("\n  ".join([head, *map(description.declaration, functions)]))

    return _named(dispatch, functions, name)


def comparison(functions: list[core.Function], name: str) -> Callable[..., Any]:
    """Like `overloaded`, but answer `NotImplemented` for an operand that none of them takes."""
    overloads = list(map(_Overload, functions))

    def compare(self: object, other: object) -> Any:
        operands = self, other
        for overload in overloads:
            if overload.takes(operands, {}, _declared):
                return overload.function(self, other)
        # Only a call can show whether the library converts it. None would be a null reference.
        if other is not None and (chosen := _choose(overloads, operands, {})):
            try:
                return chosen(self, other)
            except TypeError:
                pass
        return NotImplemented

    return _named(compare, functions, name)


def _named(
    wrapper: Callable[..., Any], functions: list[core.Function], name: str
) -> Callable[..., Any]:
    wrapper.__name__ = wrapper.__qualname__ = name
    docs = (
        "\n    ".join([f"{name}{each.__signature__}", *(each.__doc__ or "").splitlines()])
        for each in functions
    )
    wrapper.__doc__ = "\n\n".join(docs)
    return wrapper


def _choose(
    overloads: list[_Overload], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> core.Function | None:
    for test in (_declared, _possible, _convertible):
        fitting = (overload for overload in overloads if overload.takes(args, kwargs, test))
        nearest = None
        for overload in fitting:
            if overload.keeps_contract(args, kwargs):
                return overload.function
            nearest = nearest or overload.function
        if nearest:  # It says what is wrong with the tensors.
            return nearest
    return None


class _Overload:
    def __init__(self, function: core.Function) -> None:
        self.function = function
        self.signature = signature.of_metadata(signature.label(function)[1])
        # A constructor is called with the object, which its schema leaves out.
        self.first = isinstance(function, core._Constructor)

    def takes(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], test: Callable[[Schema], _Test]
    ) -> bool:
        parameters, args = self.signature.parameters, args[self.first :]
        if len(args) > len(parameters) and self.signature.rest is None:
            return False
        given = list(zip(parameters, args, strict=False))
        for parameter in parameters[len(args) :]:
            if parameter.passing is not Passing.POSITION and parameter.name in kwargs:
                given.append((parameter, kwargs[parameter.name]))
            elif parameter.default is Default.REQUIRED:
                return False
        if len(given) != min(len(args), len(parameters)) + len(kwargs):
            return False
        return all(test(parameter.schema)(value) for parameter, value in given)

    def keeps_contract(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        """Whether arguments that it `takes` also keep its contract."""
        if not self.signature.has_contract:
            return True
        args = args[self.first :]
        rest = [kwargs.get(p.name, p.default) for p in self.signature.parameters[len(args) :]]
        return self._contract.accepts([*args, *rest])

    @functools.cached_property
    def _contract(self) -> core._Contract:
        return signature.native_contract("", self.signature)


@functools.cache
def _declared(schema: Schema) -> _Test:
    """Test for what the schema says that a parameter takes."""
    convert = ffi._MakeConverter(from_schema(_as_parameter(schema, False)).to_json())

    movable = schema.origin in ("ObjectRValueRef", "Any")

    def test(value: object) -> bool:
        if isinstance(value, ObjectRValueRef):  # Converting it would take its object.
            return movable and test(value.obj)
        try:
            converted = convert(value)
        except TypeError:
            return False
        given = core.CAny(value).type_index
        return given not in _KEPT_BY_CALLS or core.CAny(converted).type_index == given

    return test


@functools.cache
def _possible(schema: Schema) -> _Test:
    """Test for what it may take besides, which schemas omit: None, and what converts to a class."""
    test = _declared(_as_parameter(schema, True))
    return lambda value: test(value) and not _is_another_class(value, schema)


def _convertible(schema: Schema) -> _Test:
    """Test for what a call converts, such as a path for a string."""
    return lambda value: _possible(schema)(everyday.converted(schema, value))


def _is_another_class(value: object, schema: Schema) -> bool:
    if not isinstance(value, core.CObject) or not value.__chandle__():
        return False
    from_library = core._type_index_of(value) >= core.TypeIndex.DYN_OBJECT_BEGIN
    return from_library and not _declared(schema)(value)


def _as_parameter(schema: Schema, loosely: bool) -> Schema:
    """Spell what a call takes as the runtime's converter, which is made for fields, knows it."""
    if schema.origin not in BY_SPELLING:
        index = core._object_type_key_to_index(schema.origin)
        unsure = index is None or (loosely and index >= core.TypeIndex.DYN_OBJECT_BEGIN)
        return ANY if unsure else schema
    if schema.origin in ("ffi.Function", "ffi.Tensor"):
        return nullable(Schema(schema.origin)) if loosely else Schema(schema.origin)
    if schema.origin == "std::string":
        return Schema("Variant", (schema, Schema("ffi.Bytes")))
    if schema.origin == "ffi.Object":
        return Schema("Variant", (schema, NONE))
    args = tuple(_as_parameter(arg, loosely) for arg in schema.args)
    return (
        args[0]
        if schema.origin in ("ObjectRValueRef", "UnchangedOr")
        else schema._replace(args=args)
    )
