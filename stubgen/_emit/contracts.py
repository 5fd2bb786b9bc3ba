"""Turns a signature with a tensor contract into the overloads that type it.

Results come in the framework of one argument, so each framework has an overload. The last one also
carries the contract's text, for the reader and for the drift check.
"""

import enum
from collections import Counter

from tvm_ffi._reflection.contract import Run, Shape, TensorContract, least_rank

from .._model import NONE as VOID
from .._model import Default, Function, Hint, Parameter, Passing, Schema, Signature
from .annotations import NONE, Annotator, holds_tensor, union
from .classes import ANY, RUNTIME_CLASSES
from .literals import default, string

MODULE = "tvm_ffi.tensor_typing"

_NUMPY_DTYPES = {
    name.lower(): Hint(MODULE, name)
    for name in [
        "Bool",
        *(f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)),
        *("Float16", "Float32", "Float64", "Complex64", "Complex128"),
    ]
}
_EXTENSION = Hint(MODULE, "ExtensionScalar")
_DTYPE_VARIABLES = (Hint(MODULE, "SameDType"), Hint(MODULE, "SameDType2"))
_MOST_LEAST_RANK = 3
_BUILTINS = {"bool": "bool", "int": "int", "float": "float", "ffi.String": "str"}


class _Framework(enum.Enum):
    NUMPY = enum.auto()
    TORCH = enum.auto()
    ARRAY_API = enum.auto()
    OTHER = enum.auto()


def overloads(signature: Signature, annotator: Annotator) -> list[Signature]:
    """Each has a hint for its result and for its tensors."""
    frameworks = list(_Framework) if signature.results else [_Framework.OTHER]
    if not signature.results and holds_tensor(signature.result):
        frameworks.insert(0, _Framework.TORCH)
    each = [_Overload(signature, annotator, framework) for framework in frameworks]
    # A type variable can only be one of numpy's own dtypes, so the others take an overload.
    each[-1:-1] = [
        _Overload(signature, annotator, frameworks[0 if signature.results else -1], variable)
        for variable in each[0].extensible
    ]
    return [form for overload in each for form in _call_forms(overload.typed())]


def plain(signature: Signature) -> Signature:
    """The signature on Apache's runtime, where a given `out` is not returned."""
    return signature._replace(
        parameters=tuple(
            item._replace(
                contract=None,
                default=Default.REQUIRED if item in signature.results else item.default,
            )
            for item in signature.parameters
        ),
        conditions=(),
    )


def documented(doc: str, signature: Signature) -> str:
    """Add the contracts to a doc, since editors do not show what `Annotated` holds."""
    sections = {
        "Tensors:": [f"{p.name}: {p.contract.text}" for p in signature.parameters if p.contract],
        "Conditions:": list(signature.conditions),
    }
    parts = ["\n    ".join([f"{title}\n", *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([doc.strip(), *parts]) if parts else doc


def wrapping(target: str, function: Function) -> str:
    """Write the call of `with_contract` that gives the expression `target` its signature."""
    [signature] = function.signatures

    def value(item: Parameter) -> str:
        if item.contract:
            return string(item.contract.text)
        kind, literal = _builtin(item.schema), default(item.default, item.schema)
        return kind if literal == "..." else f"({kind}, {literal})"

    entries = [f"{string(item.name)}: {value(item)}" for item in signature.parameters]
    entries.append(f'"return": {_builtin(signature.result)}')
    first = ", ".join([target, *map(string, signature.conditions)])
    return f"_tvm_ffi.with_contract({first}, **{{{', '.join(entries)}}})"


def _builtin(schema: Schema) -> str:
    """A function of the module may hide a built-in name, so the bindings import `_builtins`."""
    if schema == VOID:
        return "None"
    if schema.origin == "Variant" and len(schema.args) == 2 and VOID in schema.args:
        return " | ".join(map(_builtin, sorted(schema.args, key=lambda each: each == VOID)))
    if schema.origin == "DataType":
        return "_tvm_ffi.dtype"
    if schema.origin == "ffi.Array":
        return "_builtins.list"
    return f"_builtins.{_BUILTINS.get(schema.origin, 'object')}"


def _call_forms(signature: Signature) -> list[Signature]:
    """Where a required parameter follows an `out`, that can be left out only by using keywords."""
    items, first = signature.parameters, signature.first_gap
    if first is None:
        return [signature]
    named = (item._replace(passing=Passing.KEYWORD) for item in items[first + 1 :])
    return [signature, signature._replace(parameters=(*items[: first + 1], *named))]


def _rank(tensor: TensorContract) -> Hint:
    def one(shape: Shape) -> Hint:
        count = least_rank(shape)
        if count == len(shape):
            items = (Hint("builtins", "int"),) * count
            return Hint("builtins", "tuple", items or (Hint("", "()"),))
        return Hint(MODULE, f"AtLeast{min(count, _MOST_LEAST_RANK)}D") if count else ANY

    ranks = list(dict.fromkeys(map(one, tensor.shapes)))
    return ANY if ANY in ranks else union(ranks)


def _rank_key(tensor: TensorContract) -> object:
    """Equal for tensors that are sure to have one rank, though it is not fixed. Or else None."""
    runs = sorted(axis.name or "" for axis in tensor.shapes[0] if isinstance(axis, Run))
    is_tied = len(tensor.shapes) == 1 and runs and "" not in runs and not tensor.is_list
    return (*runs, least_rank(tensor.shapes[0])) if is_tied else None


def _dtypes(tensor: TensorContract) -> Hint:
    return union([_NUMPY_DTYPES.get(name, _EXTENSION) for name in tensor.dtypes] or [ANY])


def _listed(tensor: TensorContract, hint: Hint) -> Hint:
    return Hint("collections.abc", "Sequence", (hint,)) if tensor.is_list else hint


class _Overload:
    def __init__(
        self, signature: Signature, annotator: Annotator, framework: _Framework, extended: str = ""
    ) -> None:
        """`extended` names a dtype variable that is to be a dtype from an extension of numpy."""
        self._extended = extended
        self._signature, self._annotator, self._framework = signature, annotator, framework
        self._tensors = {p.name: p.contract for p in signature.parameters if p.contract}
        inputs = [n for n, t in self._tensors.items() if not t.optional and not t.is_allocated]
        self._results = [item.name for item in signature.results]
        # The argument whose framework the results get.
        every = [*inputs, *self._results, *self._tensors]
        self._leader = min(every, key=lambda name: self._tensors[name].host, default="")

        # A type variable that stands only once is a mistake to a checker. A result stands twice.
        uses = Counter(t.dtype_variable for t in self._tensors.values() if len(t.dtypes) != 1)
        # No checker can follow a dtype from a parameter or a field.
        chosen = {item.name for item in signature.parameters}
        shared = [
            n for n, count in uses.items() if n and count > 1 and n.split(".")[0] not in chosen
        ]
        self._variables = {} if extended else dict(zip(shared, _DTYPE_VARIABLES, strict=False))
        allowed = {t.dtype_variable: set(t.dtypes) for t in self._tensors.values()}
        self.extensible = [
            name
            for name in self._variables
            if not allowed[name] or allowed[name] - _NUMPY_DTYPES.keys()
        ]
        # A result with a run has the rank of an input with that run and as many other axes.
        ranks = {_rank_key(self._tensors[name]) for name in self._results} - {None}
        self._same_rank = next((n for n in inputs if _rank_key(self._tensors[n]) in ranks), None)

    def typed(self) -> Signature:
        own = self._signature.result
        results = [self._tensors[name] for name in self._results]
        returned = [_listed(tensor, self._returned(tensor)) for tensor in results]
        if own != VOID or not returned:
            returned.insert(0, self._annotator.returned(own, self._framework is _Framework.TORCH))
        result = returned[0] if len(returned) == 1 else Hint("builtins", "tuple", tuple(returned))
        if (
            self._signature.conditions
            and self._framework is _Framework.OTHER
            and not self._extended
        ):
            texts = (Hint("", string(f"where {text}")) for text in self._signature.conditions)
            result = Hint("typing", "Annotated", (result, *texts))
        parameters = tuple(map(self._parameter, self._signature.parameters))
        return self._signature._replace(parameters=parameters, result=Schema("Any", hint=result))

    def _parameter(self, item: Parameter) -> Parameter:
        tensor, last = item.contract, self._framework is _Framework.OTHER
        if tensor is None:
            return item
        hint = _listed(tensor, self._accepted(item.name, tensor))
        if item.name == self._leader and not last:
            item = item._replace(default=Default.REQUIRED)
        elif tensor.optional or tensor.is_inferred:
            hint = union([hint, NONE])
        if last and not self._extended:
            hint = Hint("typing", "Annotated", (hint, Hint("", string(tensor.text))))
        return item._replace(schema=Schema("Any", hint=hint))

    def _accepted(self, name: str, tensor: TensorContract) -> Hint:
        numpy = self._framework is _Framework.NUMPY
        rank = self._shape_variable(tensor) if numpy and name == self._same_rank else _rank(tensor)
        args = [rank, _EXTENSION if tensor.dtype_variable == self._extended else _dtypes(tensor)]
        if (numpy or not self._results) and tensor.dtype_variable in self._variables:
            args.append(self._variables[tensor.dtype_variable])
        chooses = name == self._leader or tensor.is_result
        if not chooses or (self._framework is _Framework.OTHER and not self._results):
            return Hint(MODULE, "TensorOf", tuple(args))
        match self._framework:
            case _Framework.NUMPY:
                return Hint(MODULE, "NumpyArray", tuple(args))
            case _Framework.TORCH:
                return self._annotator.accepted(Schema("ffi.Tensor"), True)
            case _Framework.OTHER if not tensor.is_result:
                return Hint(MODULE, "OtherTensor")
        return self._returned(tensor)

    def _shape_variable(self, tensor: TensorContract) -> Hint:
        least = min(least_rank(tensor.shapes[0]), _MOST_LEAST_RANK)
        return Hint(MODULE, f"SameShape{least}D" if least else "SameShape")

    def _returned(self, tensor: TensorContract) -> Hint:
        match self._framework:
            case _Framework.TORCH:
                return self._annotator.alias("TorchT")
            case _Framework.ARRAY_API:
                return Hint(MODULE, "ArrayT")
            case _Framework.OTHER:
                return RUNTIME_CLASSES["ffi.Tensor"]
        shape = _rank(tensor)
        if self._same_rank and _rank_key(self._tensors[self._same_rank]) == _rank_key(tensor):
            shape = self._shape_variable(tensor)
        elif shape.name != "tuple":
            shape = Hint("builtins", "tuple", (ANY, Hint("", "...")))
        scalar = _NUMPY_DTYPES.get(tensor.dtypes[0], ANY) if len(tensor.dtypes) == 1 else ANY
        return Hint(
            MODULE, "NDArray", (shape, self._variables.get(tensor.dtype_variable or "", scalar))
        )
