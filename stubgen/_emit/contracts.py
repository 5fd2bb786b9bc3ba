"""Turns a signature with a tensor contract into the overloads that type it.

Results come in the framework of one argument, so each framework has an overload. The last one also
carries the contract's text, for the reader and for the drift check.
"""

import enum
from collections import Counter

from tvm_ffi._reflection.contract import TensorContract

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
        )
    )


def documented(doc: str, signature: Signature) -> str:
    """Add the contracts to a doc, since editors do not show what `Annotated` holds."""
    lines = [f"    {p.name}: {p.contract.text}" for p in signature.parameters if p.contract]
    return "\n".join([doc.strip(), "", "Tensors:", "", *lines]) if lines else doc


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
    return f"_tvm_ffi.with_contract({target}, **{{{', '.join(entries)}}})"


def _builtin(schema: Schema) -> str:
    """A function of the module may hide a built-in name, so the bindings import `_builtins`."""
    if schema == VOID:
        return "None"
    return f"_builtins.{_BUILTINS.get(schema.origin, 'object')}"


def _call_forms(signature: Signature) -> list[Signature]:
    """Where a required parameter follows an `out`, that can be left out only by using keywords."""
    items, first = signature.parameters, signature.first_gap
    if first is None:
        return [signature]
    named = (item._replace(passing=Passing.KEYWORD) for item in items[first + 1 :])
    return [signature, signature._replace(parameters=(*items[: first + 1], *named))]


def _rank(tensor: TensorContract) -> Hint:
    count = len(tensor.sizes)
    if not tensor.leading:
        return Hint("builtins", "tuple", (Hint("builtins", "int"),) * count or (Hint("", "()"),))
    return Hint(MODULE, f"AtLeast{min(count, _MOST_LEAST_RANK)}D") if count else ANY


def _dtypes(tensor: TensorContract) -> Hint:
    return union([_NUMPY_DTYPES.get(name, _EXTENSION) for name in tensor.dtypes] or [ANY])


class _Overload:
    def __init__(
        self, signature: Signature, annotator: Annotator, framework: _Framework, extended: str = ""
    ) -> None:
        """`extended` names a dtype variable that is to be a dtype from an extension of numpy."""
        self._extended = extended
        self._signature, self._annotator, self._framework = signature, annotator, framework
        self._tensors = {p.name: p.contract for p in signature.parameters if p.contract}
        inputs = [n for n, t in self._tensors.items() if not t.optional and t.mode != "out"]
        self._results = [item.name for item in signature.results]
        # The argument whose framework the results get.
        self._leader = [*inputs, *self._results, *self._tensors][0]

        # A type variable that stands only once is a mistake to a checker. A result stands twice.
        uses = Counter(t.dtype_variable for t in self._tensors.values() if len(t.dtypes) != 1)
        shared = [name for name, count in uses.items() if name and count > 1]
        self._variables = {} if extended else dict(zip(shared, _DTYPE_VARIABLES, strict=False))
        allowed = {t.dtype_variable: set(t.dtypes) for t in self._tensors.values()}
        self.extensible = [
            name
            for name in self._variables
            if not allowed[name] or allowed[name] - _NUMPY_DTYPES.keys()
        ]
        # A result with `...` has the rank of an input with as many other axes.
        ranks = {len(self._tensors[n].sizes) for n in self._results if self._tensors[n].leading}
        alike = (n for n in inputs if self._tensors[n].leading)
        self._same_rank = next((n for n in alike if len(self._tensors[n].sizes) in ranks), None)

    def typed(self) -> Signature:
        own = self._signature.result
        returned = [self._returned(self._tensors[name]) for name in self._results]
        if own != VOID or not returned:
            returned.insert(0, self._annotator.returned(own, self._framework is _Framework.TORCH))
        result = returned[0] if len(returned) == 1 else Hint("builtins", "tuple", tuple(returned))
        parameters = tuple(map(self._parameter, self._signature.parameters))
        return self._signature._replace(parameters=parameters, result=Schema("Any", hint=result))

    def _parameter(self, item: Parameter) -> Parameter:
        tensor, last = item.contract, self._framework is _Framework.OTHER
        if tensor is None:
            return item
        hint = self._accepted(item.name, tensor)
        if item.name == self._leader and not last:
            item = item._replace(default=Default.REQUIRED)
        elif tensor.optional or tensor.is_result:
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
        least = min(len(tensor.sizes), _MOST_LEAST_RANK)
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
        if tensor.leading:
            like = self._tensors.get(self._same_rank or "")
            same = like is not None and len(like.sizes) == len(tensor.sizes)
            unknown = Hint("builtins", "tuple", (ANY, Hint("", "...")))
            shape = self._shape_variable(tensor) if same else unknown
        scalar = _NUMPY_DTYPES.get(tensor.dtypes[0], ANY) if len(tensor.dtypes) == 1 else ANY
        return Hint(
            MODULE, "NDArray", (shape, self._variables.get(tensor.dtype_variable or "", scalar))
        )
