"""Completes the schemas with what a package's wrappers show: names, None, and conversions."""

import ast
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence

from .. import _names
from .._model import NONE, Parameter, Registry, Schema, nullable
from .arguments import Kinds, items, kinds_of, name_of
from .calls import Call

_ORIGINS = {"bool": "int", "int": "int", "float": "float", "str": "ffi.String"}

Use = tuple[ast.expr, Call]
"""An argument, and the call that passes it."""


def recover(registry: Registry, calls: Iterable[Call], overridden: Container[str]) -> None:
    """Change the registry in place. The types that the settings give stay as they are."""
    by_function = defaultdict(list)
    for call in calls:
        by_function[call.function].append(call)
    conversions: dict[str, set[str]] = defaultdict(set)
    for name, function in registry.functions.items():
        if name not in by_function and name not in registry.types:
            continue
        signature, *others = function.signatures
        uses = _uses(by_function[name], len(signature.parameters))
        parameters = _named(signature.parameters, uses, _field_names(registry, name))
        for index, item in enumerate([] if name in overridden else parameters):
            kinds = Kinds().union(*(kinds_of(value, call.wrapper) for value, call in uses[index]))
            if "None" in kinds:
                parameters[index] = item._replace(schema=_with_none(item.schema, registry))
            for key, origin in _conversions(item.schema, kinds, registry):
                conversions[key].add(origin)
        signature = signature._replace(parameters=tuple(parameters))
        registry.functions[name] = function._replace(signatures=(signature, *others))
    # In C++ a conversion belongs to the type, so it holds for every parameter of that type.
    for key, origins in conversions.items():
        if not registry.types[key].accepts and key not in overridden:
            accepts = Schema("Variant", tuple(map(Schema, sorted(origins, reverse=True))))
            registry.types[key] = registry.types[key]._replace(accepts=accepts)


def _with_none(schema: Schema, registry: Registry) -> Schema:
    """Add None to a reference. Values, strings and containers refuse it."""
    members = schema.args if schema.origin == "Variant" else (schema,)
    is_reference = any(
        member.origin in ("ffi.Function", "ffi.Tensor") or registry.is_clients(member.origin)
        for member in members
    )
    return nullable(schema) if is_reference else schema


def _conversions(schema: Schema, kinds: Kinds, registry: Registry) -> Iterator[tuple[str, str]]:
    """Yield each object type that is given a plain value, with the origin of that value."""
    if schema.origin == "ffi.Array":
        yield from _conversions(schema.args[0], items(kinds), registry)
    elif schema.origin == "Variant":
        # With several members, the value may be meant for another.
        if len(members := set(schema.args) - {NONE}) == 1:
            yield from _conversions(members.pop(), kinds, registry)
    elif registry.is_clients(schema.origin):
        yield from ((schema.origin, _ORIGINS[kind]) for kind in kinds & _ORIGINS.keys())


def _uses(calls: Sequence[Call], count: int) -> list[list[Use]]:
    """Collect the arguments for each position. Those after a `*` have no known position."""
    uses: list[list[Use]] = [[] for _ in range(count)]
    for call in calls:
        starred = [i for i, item in enumerate(call.arguments) if isinstance(item, ast.Starred)]
        if starred or len(call.arguments) == count:
            for place, argument in zip(
                uses, call.arguments[: min([*starred, count])], strict=False
            ):
                place.append((argument, call))
    return uses


def _field_names(registry: Registry, name: str) -> dict[Schema, str]:
    """A function named after a type makes it. Map each type that only one field has to its name."""
    fields = [field for type_ in registry.lineage(name) for field in type_.fields]
    counts = Counter(field.schema for field in fields)
    return {field.schema: field.name for field in fields if counts[field.schema] == 1}


def _named(
    parameters: Sequence[Parameter], uses: list[list[Use]], fields: dict[Schema, str]
) -> list[Parameter]:
    """The library does not know these names, so the parameters stay positional-only."""
    named, taken = list(parameters), {item.name for item in parameters}
    schemas = Counter(item.schema for item in parameters)
    for index, item in enumerate(parameters):
        if item.name == f"_{index}":
            field = fields.get(item.schema, "") if schemas[item.schema] == 1 else ""
            for name in [*_candidates(uses[index]), field]:
                if _names.fits_class(name) and name not in taken:
                    named[index] = item._replace(name=name)
                    taken.add(name)
                    break
    return named


def _candidates(uses: list[Use]) -> Iterator[str]:
    """Prefer the wrapper's own parameters, and then the name that is most often used."""
    votes = Counter(name_of(*use) for use in uses)
    return (name for name, _ in sorted(votes, key=lambda vote: (not vote[1], -votes[vote])))
