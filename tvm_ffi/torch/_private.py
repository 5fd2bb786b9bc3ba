"""Each private interface of torch that the operators use, and why no public one serves."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch._subclasses.functional_tensor import FunctionalTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import ProxyTorchDispatchMode

from tvm_ffi._values import compilers

# The modes in which torch makes a graph functional, and records one.
__all__ = ["FunctionalTensorMode", "ProxyTorchDispatchMode"]

# `torch.autograd.graph.increment_version` wraps this, and costs twice as much.
raise_versions = torch._C._increment_version

# How an Autograd kernel reaches the kernel below it. `torch.library` does the same, but its own
# Autograd kernel refuses operators that write an argument, and fails under `torch.func`.
below_autograd = torch._C._AutoDispatchBelowAutograd

# Reading a handle's number is no operation of the user's.
unseen_by_modes = torch._C._DisableTorchDispatch

# An Autograd kernel runs once for each level of `torch.func`, to which a `Function` would hand the
# call again. This base does not, and its `apply` costs half as much.
Function: Any = torch.autograd.function._SingleLevelFunction
FUNCTION_MEMBERS = {
    "_compiled_autograd_key": vars(torch.autograd.Function)["_compiled_autograd_key"]
}
in_transform = torch._C._are_functorch_transforms_active
at_one_level = enable_single_level_autograd_function


@contextlib.contextmanager
def for_outer_levels() -> Iterator[None]:
    """A `Function` turns both kinds of gradient off, but an outer transform may want them."""
    with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
        yield


def may_have_tangents() -> bool:
    """The public `unpack_dual` tells that for one tensor, and costs as much as a kernel's call."""
    return bool(forward_ad._current_level >= 0)


def is_recorded() -> bool:
    """Whether a dispatch mode, a transform or a tracer follows the calls. Nothing public says."""
    return bool(torch._C._len_torch_dispatch_stack() or in_transform() or torch.jit.is_tracing())


@compilers.run_while_tracing
def is_exporting() -> bool:
    """Dynamo 2.11 takes torch's own function to be always true. 2.6 has only a flag for it."""
    return bool(getattr(torch.compiler, "is_exporting", torch.compiler.is_compiling)())


def is_being_compiled() -> bool:
    """`torch.compiler.is_compiling` is false while a backward or an exported graph is compiled."""
    return torch._guards.TracingContext.try_get() is not None


def strict_fake_mode(args: Any) -> Any:
    """The mode of the fake tensors among them, if it takes no others."""
    mode = torch._guards.detect_fake_mode(args)
    return None if mode is None or mode.allow_non_fake_inputs else mode


def is_in_inductor() -> bool:
    """Whether its passes are running, after those of Dynamo and AOTAutograd."""
    state = sys.modules.get("torch._inductor.virtualized")
    return state is not None and not isinstance(state.V.debug, state.NullHandler)


def set_out_variant(overload: Any, out: Any) -> None:
    """Inductor looks for it just after it has run the fake kernel. Its C++ code cannot call it."""
    graph = sys.modules["torch._inductor.virtualized"].V.graph
    with contextlib.suppress(ImportError):
        from torch._library._out_variant import register_out_variant

        register_out_variant(overload, None if getattr(graph, "cpp_wrapper", True) else out)


def storage_of(tensor: Any) -> int | None:
    """`data_ptr` says nothing of tensors that have no memory. A transform's have no storage."""
    return int(tensor.untyped_storage()._cdata) if torch._C._has_storage(tensor) else None


def share_storage(first: Any, second: Any) -> bool:
    return storage_of(first) == storage_of(second)


def start_together(first: Any, second: Any) -> bool:
    from torch.fx.experimental.symbolic_shapes import statically_known_true

    same = statically_known_true(first.storage_offset() == second.storage_offset())
    return share_storage(first, second) and bool(same)


def keep_in_order(overload: Any) -> None:
    """Nothing public gives an operator an effect."""
    from torch._higher_order_ops import effects

    effects._register_effectful_op(overload, effects._EffectType.ORDERED)
    torch.fx.node.has_side_effect(overload)


def has_autocast_rule(overload: Any) -> bool:
    """Whether `torch.library.register_autocast` gave it one that applies now."""
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    return any(
        torch.is_autocast_enabled(device)
        and has_kernel(overload.name(), f"Autocast{device.upper()}")
        for device in ("cpu", "cuda")
    )


def has_library_backward(overload: Any) -> bool:
    """Whether `torch.library.register_autograd` has replaced the native Autograd kernel."""
    return f"{overload.name().replace('::', '/')}/Autograd" in torch.library._impls


def differentiate_symbols(overload: Any, kernel: Any) -> None:
    """The stable ABI would fix a symbolic integer's value. Tracers look in this table first."""
    key = torch._C.DispatchKey.Autograd

    def differentiate(*args: Any, **outs: Any) -> Any:
        if has_library_backward(overload):
            return overload._op_dk(key, *args, **outs)
        return kernel(*args, **outs)

    overload.py_impl(key)(differentiate)


def add_to_cache_keys(key: str, value: str) -> None:
    """The one public setting that all of torch's disk caches hash is a string of the user's."""
    from torch._inductor import config

    holder, setting = config, "unsafe_marked_cacheable_functions"
    if not hasattr(config, setting):
        holder, setting = config.aot_inductor, "metadata"
    if getattr(holder, setting).get(key) != value:
        setattr(holder, setting, dict(sorted({**getattr(holder, setting), key: value}.items())))


def trace_each_backward_anew() -> None:
    """This cache knows a graph by its forward alone. Inductor's, which sees both, stays in use."""
    from torch._functorch import config

    config.enable_autograd_cache = config.enable_remote_autograd_cache = False


def break_graph(reason: str) -> None:
    """Under `fullgraph=True`, Dynamo's error then gives the reason. Before 2.7 it takes none."""
    if _BREAK_TAKES_REASON:
        torch._dynamo.graph_break(msg=reason)


_BREAK_TAKES_REASON = torch.__version__ >= "2.7"
