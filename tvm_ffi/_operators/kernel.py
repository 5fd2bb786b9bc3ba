"""A function with a contract, in the terms that a framework's graph can hold."""

from __future__ import annotations

import dataclasses
import functools
import keyword
import re
import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from tvm_ffi import core
from tvm_ffi._reflection import lineage
from tvm_ffi._reflection import signature as model
from tvm_ffi._reflection.contract import TensorContract
from tvm_ffi._reflection.schema import ANY, NONE, Schema, required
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
_NO_EFFECT = "it has no `out` or `mut` tensor, so a compiler would drop its calls"


class Parameter(NamedTuple):
    name: str
    """As the contract spells it."""
    identifier: str
    """A name that is safe in Python and in a schema."""
    kind: str
    """One of the values of `_KINDS`, `enum` or `object`, followed by `[]` for a list of them."""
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
        return self.contract is not None and self.contract.mode == "scratch"

    @property
    def is_updated(self) -> bool:
        return self.contract is not None and self.contract.mode == "mut"

    @property
    def may_be_absent(self) -> bool:
        return self.optional or bool(
            self.is_scratch and self.contract and self.contract.is_inferred
        )


@dataclasses.dataclass(frozen=True)
class Kernel:
    function: core.Function
    name: str
    parameters: tuple[Parameter, ...]
    names: tuple[str, ...]
    """Those of the parameters."""
    inputs: tuple[int, ...]
    results: tuple[int, ...]
    """The positions of the tensors that a call returns. All other parameters are `inputs`."""
    is_stateful: bool
    has_leader: bool
    """Whether every call has a tensor, whose framework allocates for it."""
    fields: tuple[tuple[int, str], ...] = ()
    """The position of an object, and its field, for each that a result's shape needs."""

    @property
    def is_functional(self) -> bool:
        """Whether it changes nothing but its results."""
        return not (self.is_stateful or any(self.parameters[at].is_written for at in self.inputs))

    @property
    def identity(self) -> int:
        """The same for each lookup of a kernel, and each time that it is given its contract."""
        target: object = self.function
        while isinstance(target, core.Function) and "_made_from" in vars(target):
            target = vars(target)["_made_from"][0]
        return (
            int(ffi._FunctionIdentity(target)) if isinstance(target, core.Function) else id(target)
        )

    @property
    def digest(self) -> str:
        """Of the parameters and the contract. Saved programs hold it, so it must never change."""
        parts = []
        for item in self.parameters:
            default = "" if item.default is model.Default.REQUIRED else f"={item.default}"
            text = item.contract.text if item.contract else item.kind
            parts.append(f"{item.name}:{text}{'?' * item.optional}{default}")
        parts += [*model.of_function(self.function).conditions, *["stateful"] * self.is_stateful]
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

    def check_has_effect(self, framework: str) -> None:
        if not (
            self.is_stateful or any(p.is_written and not p.is_scratch for p in self.parameters)
        ):
            raise _refusal(self.name, framework, _NO_EFFECT)


def describe(function: object, framework: str, kinds: Collection[str]) -> Kernel:
    """Read a kernel, or raise a `TypeError` that says why it cannot be the framework's operator."""
    function = getattr(function, "__func__", function)
    name = str(getattr(function, "__qualname__", type(function).__name__))
    refusal = functools.partial(_refusal, name, framework)
    if isinstance(function, core.Function) and "_overloads" in vars(function):
        raise refusal("it has overloads. Give each a name of its own")
    signature = model.of_function(function) if isinstance(function, core.Function) else None
    if not isinstance(function, core.Function) or not signature or not signature.has_contract:
        raise refusal(
            'it has no tensor contract. Declare one in C++, as in `refl::arg("x", "T[n, d]")`, or '
            'add one with `tvm_ffi.with_contract(kernel, x="T[n, d]", out="out T[n, d]")`'
        )
    if isinstance(function, core._Constructor):
        raise refusal("it is a constructor")
    items = tuple(_parameter(*each) for each in enumerate(signature.parameters))
    schemas = [required(item.schema) for item in signature.parameters]
    for item, schema in zip(items, schemas, strict=True):
        if item.kind == "tensor" and item.contract is None:
            raise refusal(f"the tensor `{item.name}` has no contract to say whether it is written")
        if item.kind not in kinds and not (item.contract and item.kind == "tensor[]"):
            shown = _spelled(schema) if "object" in item.kind else item.kind
            raise refusal(f"{framework} cannot carry `{item.name}`, of type {shown}")
    if signature.result == ANY and not any(item.is_written for item in items):
        raise refusal(f"{_NO_EFFECT}. If it has state, say that it returns None, and is `stateful`")
    if signature.result != NONE:
        raise refusal(
            f"it returns {_spelled(signature.result)}, which no contract predicts. "
            "Let it write that to an `out` tensor"
        )
    names = tuple(item.name for item in items)
    objects = [
        schema.origin for item, schema in zip(items, schemas, strict=True) if item.kind == "object"
    ]
    return Kernel(
        function,
        name,
        items,
        names,
        inputs=tuple(at for at, item in enumerate(items) if not item.is_result),
        results=tuple(at for at, item in enumerate(items) if item.is_result),
        is_stateful=any(map(_may_be_mutable, objects)),
        has_leader=any(
            item.kind == "tensor" and not (item.may_be_absent or item.is_result) for item in items
        ),
    )


def _refusal(name: str, framework: str, reason: str) -> TypeError:
    return TypeError(f"{name} cannot be a {framework} operator: {reason}")


def _may_be_mutable(key: str) -> bool:
    """So it may if a subclass is, or if its library is too old to say."""
    below = (each for each in lineage.object_types() if lineage.derives(each, key))
    return any(core.type_attr(each, "__ffi_type_mutable__") is not False for each in below)


def _parameter(position: int, item: model.Parameter) -> Parameter:
    schema = required(item.schema)
    usable = re.fullmatch(r"[A-Za-z]\w*", item.name, re.ASCII) and not keyword.iskeyword(item.name)
    return Parameter(
        item.name,
        item.name if usable else f"_{position}",
        "tensor" + "[]" * item.contract.is_list if item.contract else _kind(schema),
        item.contract.optional if item.contract else schema != item.schema,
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
    is_builtin = schema.origin.startswith("ffi.") and schema.origin != "ffi.Object"
    if schema.origin in lineage.object_types() and not is_builtin:
        return "object"
    return _KINDS.get(schema.origin) or _spelled(schema)


def _spelled(schema: Schema) -> str:
    args = ", ".join(map(_spelled, schema.args))
    return f"{schema.origin}[{args}]" if args else schema.origin
