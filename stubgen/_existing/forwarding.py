"""Types the unannotated functions that only pass their arguments on, or that make an object.

Pyright infers their results from a source file, but never from a stub.
"""

import ast
from collections.abc import Iterable

from .._emit.annotations import holds_tensor
from .._emit.signatures import SignatureWriter
from .._model import NONE, Registry, Schema
from .._statements import Definition, bound_names, flatten, is_generator, own_nodes
from .arguments import parameters
from .calls import Call

_VALUES = frozenset(
    {"None", "bool", "int", "float", "ffi.String", "std::string", "ffi.Bytes", "DataType", "Device"}
)
_COMPOUNDS = frozenset({"Variant", "ffi.Array", "ffi.List", "ffi.Map", "ffi.Dict"})


def annotate_wrappers(calls: Iterable[Call], writer: SignatureWriter) -> None:
    """Add to the wrappers only those types that cannot make a checker refuse a working call.

    An object may have conversions that no schema names, and a result may be of a subclass.
    """
    registry, scope, annotator = writer.annotator.registry, writer.scope, writer.annotator
    leaves = registry.classes.keys() - {type_.parent for type_ in registry.types.values()}
    for call in calls:
        wrapper, statement = call.wrapper, _only_statement(call)
        if not (wrapper and statement and _fits(call, registry)):
            continue
        (signature,) = registry.functions[call.function].signatures
        names = [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)]
        passed = {
            argument.id: item.schema
            for argument, item in zip(call.arguments, signature.parameters, strict=True)
            if isinstance(argument, ast.Name) and names.count(argument.id) == 1
        }
        for item, default in parameters(wrapper):
            schema = passed.get(item.arg)
            if schema and not item.annotation and _is_made_of(schema, _VALUES):
                if default and ast.unparse(default) == "None" and NONE not in schema.args:
                    continue
                item.annotation = ast.Name(scope.text(annotator.accepted(schema)), ast.Load())
        is_result = isinstance(statement, ast.Return) and call.arguments is call.node.args
        is_exact = _is_made_of(signature.result, _VALUES | leaves)
        if is_result and is_exact and not (wrapper.returns or holds_tensor(signature.result)):
            wrapper.returns = ast.Name(scope.text(annotator.returned(signature.result)), ast.Load())


def _only_statement(call: Call) -> ast.stmt | None:
    if not call.wrapper or call.wrapper.type_comment:
        return None
    match call.wrapper.body[bool(ast.get_docstring(call.wrapper, clean=False)) :]:
        case [ast.Return(value) | ast.Expr(value) as statement] if value is call.node:
            return statement
    return None


def _fits(call: Call, registry: Registry) -> bool:
    signatures = f.signatures if (f := registry.functions.get(call.function)) else ()
    return (
        len(signatures) == 1
        and not signatures[0].untyped
        and len(signatures[0].parameters) == len(call.arguments)
        and not any(isinstance(argument, ast.Starred) for argument in call.arguments)
    )


def _is_made_of(schema: Schema, origins: frozenset[str]) -> bool:
    if schema.origin in _COMPOUNDS:
        return all(_is_made_of(member, origins) for member in schema.args)
    return schema.origin in origins


def annotate_factories(module: ast.Module) -> None:
    """Give a result to each function whose every path ends in making an object of one class."""
    classes = {
        node.name
        for node in module.body
        if isinstance(node, ast.ClassDef) and not node.keywords
        if not any("__new__" in bound_names(member) for member in flatten(node.body))
    }
    bodies = [module.body, *(node.body for node in module.body if isinstance(node, ast.ClassDef))]
    for function in (node for body in bodies for node in flatten(body)):
        if isinstance(function, Definition) and (made := _made_by(function)) in classes:
            function.returns = ast.Name(made, ast.Load())


def _made_by(function: Definition) -> str:
    if function.returns or function.type_comment or not isinstance(function.body[-1], ast.Return):
        return ""
    made, local = set(), set()
    for node in own_nodes(function):
        match node:
            case ast.Return(ast.Call(ast.Name(name))):
                made.add(name)
            case ast.Return():
                return ""
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.alias(name):
                local.add(name)
    return made.pop() if len(made) == 1 and not made & local and not is_generator(function) else ""
