"""One overload of a kernel's operator, and what torch's dispatcher runs for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import torch

from tvm_ffi import core
from tvm_ffi.torch import _autograd, _handles, _inductor, _native, _private, _results, _schema

if TYPE_CHECKING:
    from tvm_ffi._operators.kernel import Kernel


class Form:
    """Its arguments are the kernel's inputs, the extras, and for `out` the results by keyword.

    The extras are the fields of objects that the results' shapes need, and the hidden state.

    A schema cannot take a tensor for a float, nor an integer beyond int64. So a `wide` form takes
    each float as a tensor, and a last extra with the position of each integer that lost 2**64.
    """

    def __init__(self, owner: Any, library: Any, name: str, out: bool, wide: bool) -> None:
        kernel: Kernel = owner.kernel
        self.kernel, self.is_wide = kernel, wide
        self._owner, self._library, self._name = owner, library, name
        self.keywords = {kernel.parameters[at].identifier: at for at in kernel.results if out}
        self._record = _autograd.recorder(kernel)
        self.returns = 0 if out else len(kernel.results)
        self.overload = self._define()
        torch.library.register_fake(self.overload, self._fake, lib=library)
        _inductor.register(self, library)
        self._native = _native.register(self)
        if self._native is None:
            library.impl(name, self.run, "CompositeExplicitAutograd")
            library.impl(name, self.differentiate, "Autograd")

    @property
    def with_out(self) -> Form:
        found: Form = self._owner.forms[2 * self.is_wide + 1]
        return found

    def use(self, kernel: Kernel) -> None:
        self.kernel = kernel
        if self._native is not None:
            core._replace_boxed_kernels(self._native, kernel.function)

    def call(self, args: Sequence[Any], extras: Sequence[Any]) -> Any:
        """Call the overload with a value for each of the kernel's parameters. Dynamo reads this."""
        outs = {name: args[at] for name, at in self.keywords.items()}
        made = self.overload(*[args[at] for at in self.kernel.inputs], *extras, **outs)
        return _autograd.returned(list(outs.values())) if outs else made

    def spread(self, given: Sequence[Any], outs: Mapping[str, Any]) -> tuple[list[Any], list[Any]]:
        """The reverse of `call`. It adds the defaults, which the dispatcher drops."""
        args = [item.default for item in self.kernel.parameters]
        for at in self.kernel.results:
            args[at] = None
        for at, value in zip(self.kernel.inputs, given, strict=False):
            args[at] = value
        for name, value in outs.items():
            args[self.keywords[name]] = value
        return args, list(given[len(self.kernel.inputs) :])

    def completed(self, args: Sequence[Any], extras: Sequence[Any]) -> list[Any]:
        """Check the arguments, and put an empty tensor for each that the call allocates."""
        known = self._unwrapped(args, extras)
        for at, item in enumerate(self.kernel.parameters):
            if item.kind == "object" and args[at] is not None:
                fields = zip(self.kernel.fields, extras, strict=False)
                known[at] = {field: value for (owner, field), value in fields if owner == at}
        made = _results.completed(self.kernel, known)
        return [new if old is None else old for old, new in zip(args, made, strict=True)]

    def run(self, *given: Any, **outs: Any) -> Any:
        kernel, (args, extras) = self.kernel, self.spread(given, outs)
        if not kernel.has_leader:
            made = zip(kernel.parameters, args, self.completed(args, extras), strict=True)
            args = [new if new is old else _aligned(new, item) for item, old, new in made]
        args = self._unwrapped(args, extras)
        for at, item in enumerate(kernel.parameters):
            if item.kind == "object" and args[at] is not None:
                args[at] = _handles.find(args[at], kernel.name, item.name)
        for (at, field), traced in zip(kernel.fields, extras, strict=False):
            if _handles.read_field(args[at], field) != traced:
                raise RuntimeError(
                    f"{kernel.name}: {kernel.names[at]}.{field} shapes a result, but has changed "
                    "since the graph was entered. Change it outside the graph"
                )
        results = core._call_directly(kernel.function, tuple(args))
        return results if self.returns else None

    def differentiate(self, *given: Any, **outs: Any) -> Any:
        args, extras = self.spread(given, outs)
        if self.is_wide and not outs and _private.has_autocast_rule(self._owner.forms[0].overload):
            raise TypeError(
                f"{self.kernel.name} has a rule for autocast, which cannot follow a tensor for a "
                "float, or an integer of 2**63 or more"
            )
        if not _autograd.is_needed(args):
            results = self._below(args, extras)
        else:
            if self._owner.rule.backward and _private.is_being_compiled():
                _private.trace_each_backward_anew()
            if outs or not self.kernel.is_functional:
                self.completed(args, extras)  # The stand-ins would hide a wrong layout or overlap.

            results = self._record(self._owner.rule, *self._for_backward(args, extras))
        return results if self.returns else None

    def _for_backward(self, args: list[Any], extras: list[Any]) -> tuple[Any, list[Any]]:
        """Return a function that runs the call, and its arguments as the user gave them."""
        kernel, shown = self.kernel, self._unwrapped(args, extras)
        objects = [at for at, item in enumerate(kernel.parameters) if item.kind == "object"]
        for at in objects:
            if type(args[at]) is torch.Tensor:
                shown[at] = _handles.find(args[at], kernel.name, kernel.names[at])

        def run(values: list[Any]) -> list[Any]:
            each = zip(kernel.parameters, values, args, strict=True)
            own = [new if item.kind.startswith("tensor") else old for item, new, old in each]
            made = self._below(own, extras)
            results = dict(
                zip(kernel.results, made if type(made) is tuple else [made], strict=False)
            )
            return [results.get(at, value) for at, value in enumerate(values)]

        return run, shown

    def _below(self, args: Sequence[Any], extras: Sequence[Any]) -> Any:
        with _private.below_autograd():
            results = self.call(args, extras)
        # The kernel does that too, but sees neither a subclass nor a traced tensor.
        written = (
            v for item, v in zip(self.kernel.parameters, args, strict=True) if item.is_written
        )
        _private.raise_versions(_autograd.tensors(written))
        return results

    def _unwrapped(self, args: Sequence[Any], extras: Sequence[Any]) -> list[Any]:
        """Give the integers back what they lost."""
        unsigned = extras[-1] if self.is_wide else []
        return [value + 2**64 if at in unsigned else value for at, value in enumerate(args)]

    def _fake(self, *given: Any, **outs: Any) -> Any:
        owner = self._owner
        owner.is_used = True
        if owner.is_ambiguous and _private.is_exporting():
            raise RuntimeError(
                f"Several kernels are called {self.kernel.name} and have its contract, so a saved "
                "program could run another. Give it a name: "
                "tvm_ffi.torch.op(kernel, name='mylib::kernel')"
            )
        if _private.is_being_compiled():
            if owner.is_named or owner.rows:
                _private.add_to_cache_keys(owner.name, f"{self.kernel.digest} {owner.rows}")
            if self._native is not None and _private.has_library_backward(self.overload):
                _private.trace_each_backward_anew()
        args = self.completed(*self.spread(given, outs))
        results = [args[at] for at in self.kernel.results if self.returns]
        if results and _private.is_in_inductor():
            _inductor.offer_out(self, args)
        return _autograd.returned(results)

    def _define(self) -> Any:
        kernel = self.kernel
        inputs = [kernel.parameters[at] for at in kernel.inputs]
        if self.is_wide:
            inputs = [p._replace(kind="tensor") if p.kind == "float" else p for p in inputs]
        extras = [f"SymInt _field{count}" for count in range(len(kernel.fields))]
        extras += ["Tensor(state!) _state"] * kernel.is_stateful + [
            "int[] _unsigned"
        ] * self.is_wide
        outs = [f"Tensor(r{at}!)" for at in self.keywords.values()]
        texts = [*_schema.arguments(inputs, not extras), *extras, *["*"] * bool(outs)]
        texts += [f"{kind} {name}" for kind, name in zip(outs, self.keywords, strict=True)]
        returns = ["Tensor"] * self.returns
        tags = [torch.Tag.pt2_compliant_tag]
        # A replay would repeat what the host read from an object or a number during the capture.
        on_host = self.is_wide or kernel.is_stateful or any(p.kind == "object" for p in inputs)
        if on_host and hasattr(torch.Tag, "cudagraph_unsafe"):
            tags.append(torch.Tag.cudagraph_unsafe)
        self._library.define(
            f"{self._name}({', '.join(texts)}) -> ({', '.join(returns)})", tags=tags
        )
        name, _, overload = self._name.partition(".")
        return getattr(getattr(getattr(torch.ops, self._library.ns), name), overload or "default")


def _aligned(tensor: Any, item: Any) -> Any:
    alignment, size = item.contract.alignment, tensor.nbytes
    if tensor.data_ptr() % alignment == 0:
        return tensor
    room = tensor.new_empty(size + alignment, dtype=torch.uint8)
    start = -room.data_ptr() % alignment // tensor.element_size()
    return tensor.set_(room.untyped_storage(), start, tensor.shape)
