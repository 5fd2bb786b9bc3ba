"""Writes what lets a generated package take keywords on Apache's runtime, as its stubs say."""

from collections.abc import Iterable, Mapping

from .._layout import LOADER, Package
from .._model import Function, Passing, Registry
from .literals import string
from .members import Members

_ADAPTER = '''
# Apache's runtime passes arguments by position only, and its functions are no descriptors.
BY_POSITION = not hasattr(tvm_ffi.Function, "__get__")


def with_keywords(function: Any, metadata: Any, *first: str) -> Any:
    """Wrap a function whose parameters have names, so that keywords go to their positions."""
    import json

    if not metadata or "arg_names" not in metadata:
        return function
    names = [*first, *json.loads(metadata["arg_names"])]
    defaults = json.loads(metadata.get("arg_defaults", "{}"))

    def call(*args: Any, **keywords: Any) -> Any:
        if not keywords:
            return function(*args)
        rest, known = names[len(args) :], defaults | keywords
        if unexpected := sorted(keywords.keys() - rest):
            raise TypeError(f"got unexpected or repeated arguments: {', '.join(unexpected)}")
        if missing := [name for name in rest if name not in known]:
            raise TypeError(f"missing required arguments: {', '.join(missing)}")
        return function(*args, *(known[name] for name in rest))

    return call


def global_with_keywords(name: str) -> Any:
    return with_keywords(tvm_ffi.get_global_func(name), tvm_ffi.get_global_func_metadata(name))


def _add_keywords(cls: Any) -> None:
    methods = cls.__tvm_ffi_type_info__.methods
    for method in methods:
        is_init = method.name == "__ffi_init__"
        own = "__init__" if is_init else method.name
        if own in vars(cls) and sum(other.name == method.name for other in methods) == 1:
            plain = vars(cls)[own]
            call = with_keywords(getattr(cls, own), method.metadata, *["self"] * is_init)
            for name in [name for name, member in vars(cls).items() if member is plain]:
                setattr(cls, name, staticmethod(call) if method.is_static and not is_init else call)
'''

_EXPORTS = f"""\
    if {LOADER}.BY_POSITION:
        for name, key in _EXPORTS.items():
            function, metadata = module.get_function(key), module.get_function_metadata(key)
            members[name] = staticmethod({LOADER}.with_keywords(function, metadata))
"""


def _are_taken(functions: Iterable[Function]) -> bool:
    """Say whether a stub offers a keyword that Apache's runtime would refuse."""
    return any(
        parameter.passing is not Passing.POSITION
        for function in functions
        for signature in function.signatures
        if not signature.from_fields
        for parameter in signature.parameters
    )


def in_loader(packages: list[Package], registry: Registry, classes: Mapping[str, Members]) -> str:
    """Define the adapter if anything needs it, and apply it to the classes."""
    lines = [
        f"    _add_keywords(CLASSES[{string(key)}])\n"
        for key, own in classes.items()
        if _are_taken([*own.methods.values(), Function(key, registry.types[key].constructors)])
    ]
    if lines:
        return f"{_ADAPTER}\n\nif BY_POSITION:\n{''.join(lines)}"
    functions = [function for each in packages for function in each.functions.values()]
    functions += [export for each in packages if each.library for export in each.library.exports]
    return _ADAPTER if _are_taken(functions) else ""


def for_functions(functions: Mapping[str, Function]) -> list[str]:
    lines = [
        f"    {name} = {LOADER}.global_with_keywords({string(function.name)})"
        for name, function in functions.items()
        if _are_taken([function])
    ]
    return [f"if {LOADER}.BY_POSITION:", *lines] if lines else []


def for_exports(exports: Iterable[Function]) -> str:
    return _EXPORTS if _are_taken(exports) else ""
