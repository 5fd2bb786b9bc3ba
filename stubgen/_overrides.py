"""Applies what the settings know about a library beyond its schemas."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from tvm_ffi._reflection.signature import with_contracts

from ._errors import StubError
from ._model import Field, Function, ObjectType, Passing, Registry, Signature, nullable
from ._names import fits_class, join, library_prefix, split
from ._settings import suggestion, table_problems
from ._type_syntax import TypeSyntaxError, parse_signature, parse_type

_FUNCTION = {
    "signature": (str, list),
    "names": (list, dict),
    "types": (dict,),
    "nullable": (list,),
    "contract": (dict,),
    "where": (list,),
}
_FIELD = {"type": (str,), "nullable": (bool,)}
_TYPE = {"as": (str,), "accepts": (str,), "nullable": (bool,)}
_RESULT = "return"

_Member = TypeVar("_Member", Function, Field)


class _Problem(Exception):
    """What is wrong with one entry."""


def apply(registry: Registry, overrides: Mapping[str, Any], types: Mapping[str, Any]) -> None:
    """Change the registry in place. All problems are reported together."""
    problems = []
    for table, entries, change in (("overrides", overrides, _member), ("types", types, _type)):
        for name, entry in entries.items():
            try:
                change(registry, name, entry)
            except (_Problem, TypeSyntaxError) as error:
                problems.append(f'{table}."{name}": {error}')
    if problems:
        raise StubError("\n".join(problems))


def _validate(entry: object, kinds: Mapping[str, tuple[type, ...]]) -> None:
    if problems := table_problems(entry, kinds, "the entry"):
        raise _Problem("; ".join(problems))


def _no_match(name: str, entry: object, known: list[str]) -> _Problem:
    if isinstance(entry, dict) and any(other.startswith(name + ".") for other in known):
        return _Problem('matches nothing; a name with dots needs quotes, as in "a.b"')
    return _Problem("matches nothing" + suggestion(name, known))


def _type(registry: Registry, key: str, entry: Any) -> None:
    if key not in registry.types:
        raise _no_match(key, entry, list(registry.types))
    _validate(entry, _TYPE)
    if key in registry.builtin:
        raise _Problem("the runtime's own types cannot change; override the functions instead")
    type_ = registry.types[key]
    registry.types[key] = type_._replace(
        spelling=parse_type(entry["as"], registry) if "as" in entry else None,
        accepts=parse_type(entry["accepts"], registry) if "accepts" in entry else type_.accepts,
        nullable=entry.get("nullable", False),
    )


def _replaced(
    items: tuple[_Member, ...], name: str, change: Callable[[_Member], _Member]
) -> tuple[_Member, ...]:
    return tuple(change(item) if item.name == name else item for item in items)


def _member(registry: Registry, name: str, entry: Any) -> None:
    known = _overridable(registry)
    if name not in known:
        raise _no_match(name, entry, known)

    def function(old: Function) -> Function:
        signatures = _signatures(registry, old.signatures, entry)
        if "contract" in entry:
            signatures = _with_contract(name, signatures, entry["contract"], entry.get("where", []))
        elif "where" in entry:
            raise _Problem("`where` needs a `contract`, which may be empty")
        return old._replace(signatures=signatures, docs=() if "signature" in entry else old.docs)

    prefix, short = split(name)
    if name in registry.functions:
        registry.functions[name] = function(registry.functions[name])
    for index, library in enumerate(registry.libraries):
        if library_prefix(library.path) == prefix:
            exports = _replaced(library.exports, short, function)
            registry.libraries[index] = library._replace(exports=exports)
    if type_ := registry.types.get(prefix):
        if isinstance(entry, dict) and "contract" in entry and name not in registry.functions:
            raise _Problem("only a global function or an export can be given a contract")
        if short == "__init__":
            type_ = type_._replace(constructors=_signatures(registry, type_.constructors, entry))
        registry.types[prefix] = type_._replace(
            methods=_replaced(type_.methods, short, function),
            fields=_replaced(type_.fields, short, lambda old: _field(registry, old, entry)),
        )


def _overridable(registry: Registry) -> list[str]:
    def members(type_: ObjectType) -> list[str]:
        names = type_.member_names()
        return [*names, "__init__"] if type_.constructors else names

    return [
        *registry.functions,
        *(join(key, name) for key, type_ in registry.types.items() for name in members(type_)),
        *(
            join(library_prefix(lib.path), f.name)
            for lib in registry.libraries
            for f in lib.exports
        ),
    ]


def _field(registry: Registry, field: Field, entry: Any) -> Field:
    _validate(entry, _FIELD)
    schema = parse_type(entry["type"], registry) if "type" in entry else field.schema
    return field._replace(schema=nullable(schema) if entry.get("nullable") else schema)


def _strings(given: Any, key: str) -> list[str]:
    values = [given] if isinstance(given, str) else list(given)
    if not values or not all(isinstance(value, str) for value in values):
        raise _Problem(f"{key} takes one or more strings")
    return values


def _signatures(
    registry: Registry, old: tuple[Signature, ...], entry: Any
) -> tuple[Signature, ...]:
    _validate(entry, _FUNCTION)
    signatures = old
    if "signature" in entry:
        texts = _strings(entry["signature"], "signature")
        signatures = tuple(_with_passing(parse_signature(text, registry), old) for text in texts)
    if "names" in entry:
        signatures = _rename(signatures, entry["names"])
    if "types" in entry:
        texts = _strings(entry["types"].values(), "types")
        for name, text in zip(entry["types"], texts, strict=True):
            signatures = _retype(signatures, name, text, registry)
    for name in _strings(entry["nullable"], "nullable") if "nullable" in entry else []:
        signatures = _retype(signatures, name, None, registry)
    return signatures


def _with_contract(
    name: str, signatures: tuple[Signature, ...], texts: Any, conditions: list[str]
) -> tuple[Signature, ...]:
    if texts or not conditions:
        _strings(texts.values(), "contract")
    if conditions:
        _strings(conditions, "where")
    if len(signatures) != 1 or signatures[0].rest:
        raise _Problem("a contract needs one signature with all parameters; give `signature`")
    for parameter in texts:
        _require(signatures, parameter)
    # `with_contract` knows the names, so they work as keywords.
    named = tuple(item._replace(passing=Passing.EITHER) for item in signatures[0].parameters)
    try:
        return (
            with_contracts(
                name,
                signatures[0]._replace(parameters=named, needs_wrapping=True),
                texts,
                conditions,
            ),
        )
    except ValueError as error:
        raise _Problem(str(error).removeprefix(f"{name}: ")) from None


def _with_passing(new: Signature, old: tuple[Signature, ...]) -> Signature:
    """A keyword works only where the library itself has that name in that place."""
    known = {(i, p.name): p.passing for s in old for i, p in enumerate(s.parameters)}
    parameters, from_fields = [], any(signature.from_fields for signature in old)
    for index, item in enumerate(new.parameters):
        parameters.append(item._replace(passing=known.get((index, item.name), Passing.POSITION)))
    parameters.sort(key=lambda item: item.passing is Passing.KEYWORD)
    return new._replace(parameters=tuple(parameters), from_fields=from_fields)


def _require(signatures: tuple[Signature, ...], name: str) -> None:
    names = dict.fromkeys(item.name for signature in signatures for item in signature.parameters)
    if name not in names:
        raise _Problem(f"there is no parameter {name!r}; it has {', '.join(names) or 'none'}")


def _rename(signatures: tuple[Signature, ...], names: Any) -> tuple[Signature, ...]:
    if isinstance(names, list):
        longest = max((signature.parameters for signature in signatures), key=len)
        if len(names) != len(longest):
            raise _Problem(f"names has {len(names)} entries for {len(longest)} parameters")
        names = dict(zip((item.name for item in longest), names, strict=True))
    new_names = _strings(names.values(), "names")
    if bad := [name for name in new_names if not fits_class(name) or new_names.count(name) > 1]:
        raise _Problem(f"{bad[0]!r} is repeated, or cannot name a parameter")
    for name in names:
        _require(signatures, name)

    def renamed(signature: Signature) -> Signature:
        parameters = list(signature.parameters)
        for index, item in enumerate(parameters):
            if (name := names.get(item.name, item.name)) != item.name:
                if item.passing is Passing.KEYWORD:
                    raise _Problem(f"{item.name!r} is keyword-only, so calls need its own name")
                # The library does not know the new name, so it cannot be a keyword.
                parameters[index] = item._replace(name=name, passing=Passing.POSITION)
        return signature._replace(parameters=tuple(parameters))

    return tuple(map(renamed, signatures))


def _retype(
    signatures: tuple[Signature, ...], name: str, text: str | None, registry: Registry
) -> tuple[Signature, ...]:
    """Give a parameter or the result the type in `text`, or with none let it be None as well."""
    schema = None if text is None else parse_type(text, registry)
    if name == _RESULT:
        return tuple(s._replace(result=schema or nullable(s.result)) for s in signatures)
    _require(signatures, name)
    return tuple(
        signature._replace(
            parameters=tuple(
                item._replace(schema=schema or nullable(item.schema)) if item.name == name else item
                for item in signature.parameters
            )
        )
        for signature in signatures
    )
