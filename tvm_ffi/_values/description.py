"""A function's name, doc and parameters, for `inspect` and `help`."""

from __future__ import annotations

import inspect
import keyword
from typing import Any

from tvm_ffi import core
from tvm_ffi._reflection import signature as model
from tvm_ffi._reflection.schema import MISSING, NONE, Schema
from tvm_ffi._reflection.signature import Default, Parameter, Passing, Signature
from tvm_ffi._values.type_schema import from_schema

_Parameter = inspect.Parameter


def attribute(function: core.Function, name: str) -> Any:
    """Compute one of the attributes that describe a function, such as `__doc__`."""
    wrapped = model.python_callable(function)
    full_name, _, doc = model.label(function)
    full_name = full_name or getattr(wrapped, "__name__", "function")
    if name == "__qualname__":
        return full_name
    if name == "__name__":
        return full_name.rpartition(".")[2]
    overloads = vars(function).get("_overloads", [()])[0]
    if name == "__doc__" and overloads:
        lines = (
            [f"{f.__name__}{f.__signature__}", *(f.__doc__ or "").splitlines()] for f in overloads
        )
        return "\n\n".join(map("\n    ".join, lines))
    if name == "__signature__" and overloads:
        return inspect.signature(overloads[0] if len(overloads) == 1 else lambda *args, **kwargs: 0)
    if name == "__doc__":
        if doc is None and core._find_global_func(full_name) is not None:
            doc = core.global_func_record(full_name).doc
        if wrapped:
            return doc or wrapped.__doc__ or None
        signature = model.of_function(function)
        doc = _with_code(doc, "" if signature.untyped else declaration(function))
        return (
            "\n\n".join([doc or "", *(f"where ``{text}``" for text in signature.conditions)])
            or None
        )
    if name == "__signature__":
        return _inspected(function)
    return wrapped or _as_python(function)


def _as_python(function: core.Function) -> Any:
    """Sphinx takes a member of a class for a method only if it wraps a Python function."""

    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    for name in ("__module__", "__name__", "__doc__", "__signature__"):
        setattr(call, name, getattr(function, name))
    call.__qualname__ = call.__name__
    return call


def _signature(function: core.Function) -> Signature:
    """As in a stub, the unnamed parameters of a method are counted after `self`."""
    signature = model.of_function(function)
    names = [item.name for item in signature.parameters]
    if isinstance(function, core._Method) and names == [f"_{at}" for at in range(len(names))]:
        renamed = zip(signature.parameters, ["self", *names], strict=False)
        return signature._replace(parameters=tuple(p._replace(name=n) for p, n in renamed))
    return signature


def declaration(function: core.Function, name: str = "") -> str:
    """Write the name and the parameters with their types, as in a `def`."""
    signature, shown = _signature(function), function.__signature__
    if model.python_callable(function) is None:
        constructs = isinstance(function, core._Constructor)
        # Of a parameter that Python cannot name, `shown` has the position.
        types = {f"_{at}": _annotation(item) for at, item in enumerate(signature.parameters)}
        types |= {item.name: _annotation(item) for item in signature.parameters}
        parameters = [
            item.replace(
                annotation=item.empty if item.name == "self" else types.get(item.name, item.empty),
                default=_Text("...") if item.default is core.MISSING else item.default,
            )
            for item in list(shown.parameters.values())[constructs:]
        ]
        result = shown.empty if constructs or signature.untyped else _returned(signature)
        shown = inspect.Signature(parameters, return_annotation=result)
    return f"{name or function.__name__}{shown}"


def function_repr(function: core.Function) -> str:
    if model.label(function)[0] or model.python_callable(function):
        return f"<ffi.Function {declaration(function, function.__qualname__)}>"
    return "ffi.Function"


def field_doc(record: core.FieldRecord) -> str | None:
    schema = model.field_parameter(record).schema
    return _with_code(
        record.doc, "" if schema == MISSING else f"{record.name}: {type_text(schema)}"
    )


def _with_code(doc: str | None, code: str) -> str | None:
    """Two backquotes mark code both for Sphinx and in Markdown."""
    return "\n\n".join(filter(None, [inspect.cleandoc(doc or ""), code and f"``{code}``"])) or None


class _Text(str):
    """What `inspect` prints without quotes."""

    __repr__ = str.__str__


def type_text(schema: Schema) -> _Text:
    return _Text(from_schema(schema))


def _annotation(item: Parameter) -> str:
    return item.contract.text if item.contract else type_text(item.schema)


def _returned(signature: Signature) -> _Text:
    if not signature.results:
        return type_text(signature.result)
    parts = [type_text(signature.result)] * (signature.result != NONE)
    parts += [_Text("Tensor")] * len(signature.results)
    return parts[0] if len(parts) == 1 else _Text(f"tuple[{', '.join(parts)}]")


def _inspected(function: core.Function) -> inspect.Signature:
    wrapped = model.python_callable(function)
    declared = model.reachable(wrapped) if wrapped else None
    declared = declared or inspect.Signature(_parameters(_signature(function)))
    parameters = list(declared.parameters.values())
    if isinstance(function, core._Constructor):
        name = "_self" if any(item.name == "self" for item in parameters) else "self"
        parameters.insert(0, _Parameter(name, _Parameter.POSITIONAL_ONLY))
    return declared.replace(parameters=parameters)


def _parameters(signature: Signature) -> list[inspect.Parameter]:
    """A parameter that Python cannot name is shown as positional, like all before it."""
    names = [item.name for item in signature.parameters]
    usable = [n.isidentifier() and not keyword.iskeyword(n) and names.count(n) == 1 for n in names]
    parameters: list[inspect.Parameter] = []
    # Python cannot show a required parameter after an `out`, except as a keyword.
    gap = signature.first_gap
    for at, item in enumerate(signature.parameters):
        if gap is not None and at >= gap and not all(usable):
            item = item._replace(default=Default.REQUIRED)
        if item.passing is Passing.KEYWORD or (gap is not None and at > gap and all(usable)):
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
    annotation = item.contract.text if item.contract else _Parameter.empty
    return _Parameter(item.name, kind, default=default, annotation=annotation)
