"""A kernel's operator: its overloads, its backward, and the choice among them for a call."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import torch

from tvm_ffi import core
from tvm_ffi._operators import rows
from tvm_ffi._operators.kernel import Kernel
from tvm_ffi._operators.names import Entry
from tvm_ffi.torch import _arguments, _autograd, _handles, _private, _schema
from tvm_ffi.torch._form import Form

_EXACT = {"int": int, "float": float, "bool": bool, "str": str}
_stamps = itertools.count()


class Operator(Entry):
    rule = _autograd.Rule()
    rows: rows.Rows | None = None
    record_directly: Callable[[tuple[Any, ...]], Any] | None = None
    """Records a call that only autograd must see, or returns None if it cannot."""
    stamp = "none"
    """Changes with each rule, so that Dynamo compiles again."""

    def register(self, name: str) -> None:
        super().register(name)
        kernel, (namespace, name) = self.kernel, name.split("::")
        self._library = library = torch.library.Library(namespace, "FRAGMENT")
        self.forms: list[Form] = []
        """The public overload and that for `out`, and then the same two as wide forms."""
        has_numbers = any(item.kind in ("int", "float") for item in kernel.parameters)
        for own, out in [(name, "out"), (f"_{name}.wide", "wide_out")][: 1 + has_numbers]:
            self.forms.append(form := Form(self, library, own, False, wide := own != name))
            if kernel.results:
                form = Form(self, library, f"{own.partition('.')[0]}.{out}", True, wide)
            self.forms.append(form)
        if kernel.results and not (kernel.is_stateful or kernel.fields):
            self._define_into(name)
        if len(kernel.results) > 1:
            self._define_results(name)
        for _, field in kernel.fields:
            _handles.offer_field(field)
        if self.rows:
            self.make_rowwise()

    def use(self, kernel: Kernel) -> None:
        super().use(kernel)
        for form in self.forms:
            form.use(kernel)
        self.record_directly = _direct_recorder(kernel, self.rule)

    def make_rowwise(self) -> None:
        from tvm_ffi.torch import _rowwise

        self.rows = rows.of(self.kernel)
        self._restamp()
        for form in dict.fromkeys(self.forms):
            _rowwise.register(form, self.rows, self._library)

    def register_autograd(self, backward: Any, setup_context: Any) -> None:
        self.rule = _autograd.Rule(backward, setup_context)
        self.record_directly = _direct_recorder(self.kernel, self.rule)
        self._restamp()

    def _restamp(self) -> None:
        # A getter that Dynamo reads registers the same again, perhaps after this graph's guard.
        if not _private.is_being_compiled():
            self.stamp = f"rule {next(_stamps)}"

    def call(self, /, *given: Any, **keywords: Any) -> Any:
        """Call the kernel through the dispatcher. Dynamo reads this."""
        kernel = self.kernel
        assert self.stamp
        args = kernel.bind(given, keywords)
        extras = [_field(kernel, at, args[at], field) for at, field in kernel.fields]
        args = [_arguments.carried(kernel, p, args[at]) for at, p in enumerate(kernel.parameters)]
        is_fake = not torch.compiler.is_dynamo_compiling() and _handles.among_fakes(kernel, args)
        if not kernel.is_stateful:
            return self._call(args, extras)
        tensors = [each for each in args if isinstance(each, torch.Tensor)]
        if not (tensors and (is_fake or _private.is_exporting())):
            return self._call(args, [*extras, _handles.STATE])
        state = torch.ops.tvm_ffi.open_state.default(tensors[0].new_empty(0, device="cpu"))
        results = self._call(args, [*extras, state])
        torch.ops.tvm_ffi.close_state.default(state)
        return results

    def _call(self, args: list[Any], extras: list[Any]) -> Any:
        kernel = self.kernel
        # By name, since with `dynamic=True` an older Dynamo takes the positions for symbols.
        absent = [kernel.names[at] for at in kernel.results if args[at] is None]
        missing = [at for at, name in enumerate(kernel.names) if name in absent]
        takes_results = len(missing) < len(kernel.results)
        if takes_results and missing:
            known = [
                0.0 if p.kind == "float" else args[at] for at, p in enumerate(kernel.parameters)
            ]
            for at, made in zip(missing, self._results(*known, *extras), strict=True):
                args[at] = made
        unsigned = _arguments.widened(kernel, args)
        if unsigned is None:
            return self.forms[int(takes_results)].call(args, extras)
        return self.forms[2 + takes_results].call(args, [*extras, unsigned])

    def _define_into(self, name: str) -> None:
        """Programs that 0.2.0 saved call this in place of `out`."""
        kernel, form = self.kernel, self.forms[1]

        def into(*args: Any) -> None:
            form.call(kernel.bind(args, {}), [])

        self._define(f"{name}.into", _schema.arguments(kernel.parameters), "()", into)

    def _define_results(self, name: str) -> None:
        """Allocates the results that a call leaves out beside others. Dynamo cannot read that."""
        kernel, form = self.kernel, self.forms[1]

        def results(*given: Any) -> list[Any]:
            args, extras = given[: len(kernel.names)], given[len(kernel.names) :]
            made = form.completed(args, extras)
            return [made[at] for at in kernel.results if args[at] is None]

        items = [
            p._replace(contract=None, optional=p.may_be_absent or p.is_result)
            for p in kernel.parameters
        ]
        texts = _schema.arguments(items, shows_default=False)
        texts += [f"SymInt _field{count}" for count in range(len(kernel.fields))]
        texts += ["Tensor _state"] * kernel.is_stateful
        self._results = self._define(f"_{name}.results", texts, "Tensor[]", results)

    def _define(self, name: str, arguments: Sequence[str], returns: str, function: Any) -> Any:
        schema = f"{name}({', '.join(arguments)}) -> {returns}"
        self._library.define(schema, tags=[torch.Tag.pt2_compliant_tag])
        self._library.impl(name, function, "CompositeImplicitAutograd")
        return functools.reduce(getattr, [self._library.ns, *name.split(".")], torch.ops)


def _field(kernel: Kernel, position: int, value: Any, field: str) -> Any:
    if isinstance(value, torch.Tensor):
        raise TypeError(f"{kernel.name} needs {kernel.names[position]}.{field}, so not a handle")
    return 0 if value is None else getattr(value, f"_torch_field_{field}")


def _direct_recorder(kernel: Kernel, rule: _autograd.Rule) -> Callable[[Any], Any] | None:
    """Without a backward of ours, the dispatcher may have one from `torch.library`."""
    items, function = kernel.parameters, kernel.function
    if not (rule.backward and kernel.is_functional and kernel.has_leader):
        return None
    if any(item.kind != "tensor" and item.kind not in _EXACT for item in items):
        return None
    # The dispatcher would convert any other type, and the backward would notice.
    types = {at: _EXACT[item.kind] for at, item in enumerate(items) if item.kind in _EXACT}
    exact = tuple((types | dict.fromkeys(kernel.results, type(None))).items())
    defaults = tuple(item.default for item in items)
    # Each of these also takes the None at the end, so that it gives a tuple.
    pick = itemgetter(*kernel.inputs, -1)
    place = itemgetter(
        *(kernel.inputs.index(at) if at in kernel.inputs else -1 for at in range(len(items)))
    )
    run = core._call_directly
    apply = _autograd.plain_recorder(
        kernel, rule, lambda inputs: run(function, place((*inputs, None)))
    )

    def record(args: tuple[Any, ...]) -> Any:
        args += defaults[len(args) :]
        for at, wanted in exact:
            if type(args[at]) is not wanted:
                return None
        return apply(*pick(args)[:-1])

    return record
