"""Makes the error for an argument that a function refused name what Python passed.

The function sees only the converted value, and a prebuilt one names it as the ABI does.
"""

from __future__ import annotations

import re

from tvm_ffi import core
from tvm_ffi._conversion.routes import classify
from tvm_ffi._reflection.signature import label, of_function

_PLAIN_NAMES = {
    "ffi.OpaquePyObject": "object",
    "ffi.SmallStr": "str",
    "ffi.String": "str",
    "const char*": "str",
    "ffi.SmallBytes": "bytes",
    "ffi.Bytes": "bytes",
    "TVMFFIByteArray*": "bytes",
    "DLTensor*": "Tensor",
}
_NATIVE_NAME = re.compile("|".join(rf"\b{re.escape(name)}(?!\w)" for name in _PLAIN_NAMES))
_REFUSAL = re.compile(
    r"(?:Mismatched type on argument #(?P<index>\d+)|Mismatched number of arguments"
    r"|No matching overload found) when calling: `(?P<callee>[^(`]*)"
)
_FIELD_REFUSAL = re.compile(r"\S+\.__ffi_init__\(\) ")
_CONTRACT_REFUSAL = re.compile(
    r"(?P<callee>\S+): (?P<name>\S+) is (?P<got>another Python object|a sequence|of type \S+), but"
)
_RECEIVED = re.compile(r"(?<=` but got `)[^`]*(?=`)")
_LISTED = re.compile(r"(?<=The arguments were )\(.*\)$|(?<= arguments )\(.*\)(?=\. The overloads)")
_ITEM = re.compile(r"(?:Array|List)\[index (\d+): (.*)\]")


def reword(error: TypeError, function: core.Function, args: tuple[object, ...]) -> None:
    """Change the message of an error that `function` raised for `args`, if it is a refusal."""
    text = error.args[0] if len(error.args) == 1 else None
    if not isinstance(text, str) or "_reworded" in vars(error):
        return
    if broken := _CONTRACT_REFUSAL.match(text):
        text = _with_python_type(broken, function, args)
    refusal = _REFUSAL.match(text)
    if not broken and not refusal and not _FIELD_REFUSAL.match(text):
        return
    # The refusal may be that of another function, which this one called with other arguments.
    if refusal and _last_part(refusal["callee"]) == _last_part(label(function)[0]):
        text = _LISTED.sub(lambda _: f"({', '.join(map(_type_name, args))})", text)
        if refusal["index"] and (index := int(refusal["index"])) < len(args):
            text = _RECEIVED.sub(lambda found: _describe(found[0], args[index]), text)
    names = _PLAIN_NAMES
    if len(opaque := _opaque_types(args)) == 1:
        names = {**names, "ffi.OpaquePyObject": opaque.pop()}
    error.args = (_NATIVE_NAME.sub(lambda name: names[name[0]], text),)
    vars(error)["_reworded"] = True


def _opaque_types(args: tuple[object, ...]) -> set[str]:
    """Name the types that have no conversion, at any depth."""
    pending: list[object] = list(args)
    seen: set[int] = set()
    samples: dict[type, object] = {}
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, dict):
            pending += [*value, *value.values()]
        elif isinstance(value, (list, tuple)):
            pending += value
        elif value is not None and not isinstance(value, core.CObject):
            samples[type(value)] = value
    opaque = (cls for cls in samples if classify(cls) is core._Converter.OPAQUE)
    return {_type_name(samples[cls]) for cls in opaque}


def _with_python_type(
    found: re.Match[str], function: core.Function, args: tuple[object, ...]
) -> str:
    given = dict(zip((item.name for item in of_function(function).parameters), args, strict=False))
    text, (start, end) = found.string, found.span("got")
    if _last_part(found["callee"]) != _last_part(label(function)[0]) or found["name"] not in given:
        return text
    return f"{text[:start]}of type {_type_name(given[found['name']])}{text[end:]}"


def _last_part(name: str) -> str:
    return name.rpartition(".")[2]


def _describe(account: str, value: object) -> str:
    """`account` is the function's: a type, the way to an item, or what is wrong with a number."""
    if item := _ITEM.fullmatch(account):
        if isinstance(value, (list, tuple)) and (index := int(item[1])) < len(value):
            return f"{_type_name(value)}[index {index}: {_describe(item[2], value[index])}]"
        return account
    return account if "," in account or "[" in account else _type_name(value)


def _type_name(value: object) -> str:
    cls = type(value)
    if value is None:
        return "None"
    if isinstance(value, core.CObject) and value.__chandle__():
        return core.type_record(core._type_index_of(value)).key
    if cls.__module__ in ("builtins", "__main__"):
        return cls.__name__
    return f"{cls.__module__}.{cls.__name__}"
