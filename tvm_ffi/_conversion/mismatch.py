"""Words the error for arguments that do not fit a function's plan, with their Python types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tvm_ffi import core
from tvm_ffi._conversion.routes import classify
from tvm_ffi._reflection.signature import Parameter, Passing, of_function
from tvm_ffi._values.description import declaration, type_text


def explain(
    error: TypeError,
    function: core.Function,
    args: tuple[object, ...],
    misfit: tuple[int, ...] | None,
    keywords: tuple[str, ...] = (),
) -> None:
    """`misfit` has an argument's position, its parameter's index, and the steps into it."""
    name, signature = function.__qualname__, of_function(function)
    prefixes = [""] * (len(args) - len(keywords)) + [f"{keyword}=" for keyword in keywords]
    given = [prefix + _type_name(value) for prefix, value in zip(prefixes, args, strict=True)]
    were = f"The arguments were ({', '.join(given)})"
    if misfit is None:  # Only native code knows what is wrong, and it cannot name these types.
        if "__tvm_ffi_error__" in vars(error):
            vars(error).setdefault("__notes__", []).append(were)
        return
    if "_overloads" in vars(function):
        listed = ", ".join(given[isinstance(function, core._Method) :])
        head = f"No matching overload of `{function.__name__}` for ({listed}). The overloads are:"
        error.args = ("\n  ".join([head, *map(declaration, vars(function)["_overloads"][0])]),)
        return
    at, index, *steps = misfit
    item, (got, leaf) = signature.parameters[index], _describe(args[at], steps)
    wanted = type_text(item.schema)
    is_size = signature.has_contract and item.schema.origin == "int"
    if item.contract or is_size or signature.needs_wrapping:
        kind = f"a tensor: {item.contract.text}" if item.contract else wanted
        if item.contract and item.contract.is_list:
            kind = f"a list of tensors: {item.contract.text}"
        kind = "an integer" if is_size else kind
        text = f"{name}: {item.name} is of type {got}, but must be {kind}"
    elif not signature.from_fields:
        listed = ", ".join(_declared(*each) for each in enumerate(signature.parameters))
        named = "" if item.passing is Passing.POSITION else f" for `{item.name}`"
        text = (
            f"Mismatched type on argument #{at} when calling: `{name}({listed}) -> "
            f"{type_text(signature.result)}`. Expected `{wanted}` but got `{got}`{named}. {were}"
        )
    elif classify(type(leaf)) is core._Converter.OPAQUE and not isinstance(leaf, core.CObject):
        key = name.removesuffix(".__init__")
        text = f"{key}.__ffi_init__() field '{item.name}':\n  expected `{wanted}`, got `{got}`"
    else:  # The field's own message says more.
        return
    error.args = (text,)


def _declared(at: int, item: Parameter) -> str:
    return f"{at if item.passing is Passing.POSITION else item.name}: {type_text(item.schema)}"


def _describe(value: object, steps: list[int]) -> tuple[str, object]:
    """Name the types on the way into a value, and return what lies at its end."""
    step = steps[0] if steps else 0
    if steps and step < 0 and isinstance(value, Mapping) and ~step // 2 < len(value):
        place = f"some {('key', 'value')[~step % 2]} is"
        inner = list(value.items())[~step // 2][~step % 2]
    elif steps and isinstance(value, Sequence) and 0 <= step < len(value):
        place, inner = f"index {step}:", value[step]
    else:
        return _type_name(value), value
    text, leaf = _describe(inner, steps[1:])
    return f"{_type_name(value)}[{place} {text}]", leaf


def _type_name(value: object) -> str:
    cls = type(value)
    if value is None:
        return "None"
    if isinstance(value, core.CObject) and value.__chandle__():
        return core.type_record(core._type_index_of(value)).key
    if cls.__module__ in ("builtins", "__main__"):
        return cls.__name__
    return f"{cls.__module__}.{cls.__name__}"
