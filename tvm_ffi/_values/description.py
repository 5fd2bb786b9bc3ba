"""A function's name, doc and parameters, as `inspect` and the native keyword binder want them."""

from __future__ import annotations

import inspect
import keyword
import sys
from typing import Any

from tvm_ffi import core
from tvm_ffi._reflection import signature as model
from tvm_ffi._reflection.signature import Default, Parameter, Passing, Signature

_Parameter = inspect.Parameter


def attribute(function: core.Function, name: str) -> Any:
    """Compute `__name__`, `__qualname__`, `__doc__`, `__signature__` or `_parameters`."""
    wrapped = model.python_callable(function)
    full_name, _, doc = model.label(function)
    full_name = full_name or getattr(wrapped, "__name__", "function")
    if name == "__qualname__":
        return full_name
    if name == "__name__":
        return full_name.rpartition(".")[2]
    if name == "__doc__":
        if doc is None and core._find_global_func(full_name) is not None:
            doc = core.global_func_record(full_name).doc
        return str(doc or "") or (wrapped and wrapped.__doc__) or None
    if name == "__signature__":
        return _inspected(function)
    return _slots(model.of_function(function))


def _slots(signature: Signature) -> tuple[object, ...]:
    """The names of what can be given by position, and then their defaults, or `...`."""
    slots = [item for item in signature.parameters if item.passing is not Passing.KEYWORD]
    names = (sys.intern(item.name) if item.passing is Passing.EITHER else None for item in slots)
    # A generated constructor applies its own defaults, which may come from factories.
    defaults = (
        ... if signature.from_fields or item.default is Default.REQUIRED else item.default
        for item in slots
    )
    return (*names, *defaults)


def _inspected(function: core.Function) -> inspect.Signature:
    wrapped = model.python_callable(function)
    if declared := wrapped and model.reachable(wrapped):
        parameters = list(declared.parameters.values())
    else:
        parameters = _parameters(model.of_function(function))
    if isinstance(function, core._Constructor):
        name = "_self" if any(item.name == "self" for item in parameters) else "self"
        parameters.insert(0, _Parameter(name, _Parameter.POSITIONAL_ONLY))
    return inspect.Signature(parameters)


def _parameters(signature: Signature) -> list[inspect.Parameter]:
    """A parameter that Python cannot name is shown as positional, like all before it."""
    names = [item.name for item in signature.parameters]
    usable = [n.isidentifier() and not keyword.iskeyword(n) and names.count(n) == 1 for n in names]
    parameters: list[inspect.Parameter] = []
    for at, item in enumerate(signature.parameters):
        if item.passing is Passing.KEYWORD:
            parameters += [_parameter(item, _Parameter.KEYWORD_ONLY)] if usable[at] else []
        elif item.passing is Passing.EITHER and usable[at]:
            parameters.append(_parameter(item, _Parameter.POSITIONAL_OR_KEYWORD))
        else:
            named = item if usable[at] else item._replace(name=f"_{at}")
            parameters = [each.replace(kind=each.POSITIONAL_ONLY) for each in parameters]
            parameters.append(_parameter(named, _Parameter.POSITIONAL_ONLY))
    if signature.rest is not None:
        parameters.append(_Parameter(signature.rest_name, _Parameter.VAR_POSITIONAL))
    return parameters


def _parameter(item: Parameter, kind: Any) -> inspect.Parameter:
    default = item.default
    if isinstance(default, Default):
        default = _Parameter.empty if default is Default.REQUIRED else core.MISSING
    return _Parameter(item.name, kind, default=default)
