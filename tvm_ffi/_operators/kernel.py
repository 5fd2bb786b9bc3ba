"""A function with a contract, in the terms that a framework's graph can hold."""

from __future__ import annotations

import keyword
import re
import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from tvm_ffi import core
from tvm_ffi._reflection import lineage
from tvm_ffi._reflection import signature as model
from tvm_ffi._reflection.contract import TensorContract
from tvm_ffi._reflection.schema import NONE, Schema
from tvm_ffi._values.builtins import ffi

_KINDS = {
    "int": "int",
    "float": "float",
    "bool": "bool",
    "ffi.String": "str",
    "std::string": "str",
    "const char*": "str",
    "DataType": "dtype",
    "Device": "device",
    "ffi.Tensor": "tensor",
}


class Parameter(NamedTuple):
    name: str
    """As the contract spells it."""
    identifier: str
    """A name that is safe in Python and in a schema."""
    kind: str
    """One of the values of `_KINDS` or `enum`, followed by `[]` for a list of them."""
    optional: bool
    default: object
    contract: TensorContract | None

    @property
    def is_result(self) -> bool:
        return self.contract is not None and self.contract.is_result

    @property
    def is_written(self) -> bool:
        return self.contract is not None and self.contract.mode != "read"

    @property
    def is_scratch(self) -> bool:
        return self.contract is not None and str(self.contract.mode) == "scratch"


class Kernel(NamedTuple):
    function: core.Function
    name: str
    parameters: tuple[Parameter, ...]
    names: tuple[str, ...]
    """Those of the parameters."""
    is_stateful: bool = False

    @property
    def identity(self) -> int:
        return int(ffi._FunctionIdentity(self.function))

    @property
    def digest(self) -> str:
        """Of the parameters and the contract. Saved programs hold it, so it must never change."""
        parts = []
        for item in self.parameters:
            default = "" if item.default is model.Default.REQUIRED else f"={item.default}"
            text = item.contract.text if item.contract else item.kind
            parts.append(f"{item.name}:{text}{'?' * item.optional}{default}")
        parts += model.of_function(self.function).conditions
        return f"{zlib.crc32(','.join(parts).encode()):08x}"

    @property
    def default_name(self) -> str:
        """The name has the digest, since compilers' caches assume that a name fixes the shapes."""
        stem = re.sub(r"^(?![A-Za-z])|\W", "x", self.name.replace(".", "_"), flags=re.ASCII)
        return f"tvm_ffi::{stem}_{self.digest}"

    def bind(self, args: Sequence[Any], keywords: Mapping[str, Any]) -> list[Any]:
        """Return a value for each parameter. Dynamo reads this."""
        if len(args) > len(self.names):
            raise TypeError(f"{self.name}() takes at most {len(self.names)} arguments")
        for name in keywords:
            if name not in self.names[len(args) :]:
                raise TypeError(f"{self.name}() got an unknown or repeated argument: '{name}'")
        values = list(args)
        for item in self.parameters[len(args) :]:
            if item.name not in keywords and item.default is model.Default.REQUIRED:
                raise TypeError(f"{self.name}() missing required argument: '{item.name}'")
            values.append(keywords.get(item.name, item.default))
        return values


def describe(function: object, framework: str, kinds: Collection[str]) -> Kernel:
    """Read a kernel, or raise a `TypeError` that says why it cannot be the framework's operator."""
    function = getattr(function, "__func__", function)
    name = str(getattr(function, "__qualname__", type(function).__name__))

    def refusal(reason: str) -> TypeError:
        return TypeError(f"{name} cannot be a {framework} operator: {reason}")

    signature = model.of_function(function) if isinstance(function, core.Function) else None
    if not isinstance(function, core.Function) or not signature or not signature.has_contract:
        raise refusal(
            'it has no tensor contract. Declare one in C++, as in `refl::arg("x", "T[n, d]")`, or '
            'add one with `tvm_ffi.with_contract(kernel, x="T[n, d]", out="out T[n, d]")`'
        )
    parameters = tuple(_parameter(*each) for each in enumerate(signature.parameters))
    for item in parameters:
        if item.kind == "tensor" and item.contract is None:
            raise refusal(f"the tensor `{item.name}` has no contract to say whether it is written")
        if item.kind not in kinds:
            raise refusal(f"{framework} cannot carry `{item.name}`, of type {item.kind}")
    if not any(item.is_written for item in parameters):
        raise refusal("it has no `out` or `mut` tensor, so a compiler would drop its calls")
    if signature.result != NONE:
        raise refusal(
            f"it returns {_spelled(signature.result)}, which no contract predicts. "
            "Let it write that to an `out` tensor"
        )
    return Kernel(function, name, parameters, tuple(item.name for item in parameters))


def _parameter(position: int, item: model.Parameter) -> Parameter:
    schema = item.schema
    optional = schema.origin == "Variant" and len(schema.args) == 2 and NONE in schema.args
    if optional:
        schema = schema.args[1 - schema.args.index(NONE)]
    usable = re.fullmatch(r"[A-Za-z]\w*", item.name, re.ASCII) and not keyword.iskeyword(item.name)
    return Parameter(
        item.name,
        item.name if usable else f"_{position}",
        "tensor" if item.contract else _kind(schema),
        item.contract.optional if item.contract else optional,
        model.Default.REQUIRED if item.default is model.Default.OPAQUE else item.default,
        item.contract,
    )


def _kind(schema: Schema) -> str:
    if schema.origin == "ffi.Shape":
        return "int[]"
    if schema.origin in ("ffi.Array", "Tuple") and len(set(schema.args)) == 1:
        return f"{_kind(schema.args[0])}[]"
    if schema.origin in lineage.object_types() and lineage.derives(schema.origin, "ffi.IntEnum"):
        return "enum"
    return _KINDS.get(schema.origin) or _spelled(schema)


def _spelled(schema: Schema) -> str:
    args = ", ".join(map(_spelled, schema.args))
    return f"{schema.origin}[{args}]" if args else schema.origin
