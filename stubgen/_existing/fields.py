"""Fits the types of reflected fields to the hand-written classes that they will be read through."""

from collections import defaultdict
from collections.abc import Container

from .._model import ANY, NONE, Field, Registry, Schema, nullable
from .._summary import Summary


def adjust(registry: Registry, overridden: Container[str], summary: Summary) -> None:
    """Change the registry in place. The types that the settings give stay as they are."""
    descendants = defaultdict(list)
    for key, cls in registry.classes.items():
        for ancestor in cls.ancestors - {key}:
            descendants[ancestor].append(cls)
    # A checker would refuse `tensor.shape[0] * 2` if only the subclasses of the item define `*`.
    vague = {
        key
        for key, classes in descendants.items()
        if key in registry.classes and key not in overridden
        if sum(cls.operators > registry.classes[key].operators for cls in classes) * 2
        > len(classes)
    }

    def loosened(schema: Schema) -> Schema:
        if schema.origin in vague:
            summary.note("typed as Any in fields, as only subclasses have operators", schema.origin)
            return ANY
        return schema._replace(args=tuple(map(loosened, schema.args)))

    def adjusted(key: str, field: Field) -> Field:
        if f"{key}.{field.name}" in overridden:
            return field
        # Schemas omit that a reference may be null, but a subclass's annotation shows it.
        is_optional = any(field.name in cls.optional for cls in descendants[key])
        schema = loosened(field.schema)
        return field._replace(schema=with_none(schema, registry) if is_optional else schema)

    for key in registry.classes.keys() & registry.types.keys():
        fields = tuple(adjusted(key, field) for field in registry.types[key].fields)
        registry.types[key] = registry.types[key]._replace(fields=fields)


def with_none(schema: Schema, registry: Registry) -> Schema:
    """Add None to a reference. Values, strings and containers refuse it."""
    members = schema.args if schema.origin == "Variant" else (schema,)
    is_reference = any(
        member.origin in ("ffi.Function", "ffi.Tensor") or registry.is_clients(member.origin)
        for member in members
    )
    return nullable(schema) if is_reference and NONE not in members else schema
