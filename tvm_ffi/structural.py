"""Compares, hashes, traverses and rewrites values by their structure."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from tvm_ffi import _ffi_api
from tvm_ffi._conversion.walk_callbacks import (
    Callback,
    Callbacks,
    by_type_index,
    takes_inplace_mode,
)
from tvm_ffi.core import Object
from tvm_ffi.registry import register_object

if TYPE_CHECKING:
    from tvm_ffi.access_path import AccessPath

__all__ = [
    "DefRegionKind",
    "InplaceMode",
    "StructuralKey",
    "StructuralMutator",
    "StructuralVisitor",
    "VisitInterrupt",
    "WalkOrder",
    "WalkResult",
    "get_first_structural_mismatch",
    "structural_equal",
    "structural_hash",
    "structural_map",
    "structural_mutate",
    "structural_visit",
    "structural_walk",
]

_UINT64_MASK = 2**64 - 1


class WalkOrder(IntEnum):
    """Whether a callback sees a value before or after the value's children."""

    PREORDER = 0
    POSTORDER = 1


class WalkResult(IntEnum):
    """What a callback of `structural_walk` wants done with the value's children."""

    ADVANCE = 0
    SKIP = 1


class InplaceMode(IntEnum):
    """Whether nobody else can see a value, so that it may be changed where it is."""

    DISALLOW = 0
    ALLOW = 1


class DefRegionKind(IntEnum):
    """Whether the variables being passed are used or defined.

    A pattern also defines the variables inside a variable's own fields; a simple region does not.
    """

    NONE = 0
    DEF_PATTERN = 1
    DEF_SIMPLE = 2


def structural_equal(
    lhs: Any, rhs: Any, map_free_vars: bool = False, skip_tensor_content: bool = False
) -> bool:
    """Tell whether two values have the same structure, up to the names of bound variables.

    With `map_free_vars`, variables that nothing binds may be paired up too. With
    `skip_tensor_content`, tensors need only agree in shape and dtype.
    """
    return _ffi_api.StructuralEqual(lhs, rhs, map_free_vars, skip_tensor_content)


def structural_hash(
    value: Any, map_free_vars: bool = False, skip_tensor_content: bool = False
) -> int:
    """Return an unsigned 64-bit hash that agrees with `structural_equal` under the same options."""
    return _ffi_api.StructuralHash(value, map_free_vars, skip_tensor_content) & _UINT64_MASK


def get_first_structural_mismatch(
    lhs: Any, rhs: Any, map_free_vars: bool = False, skip_tensor_content: bool = False
) -> tuple[AccessPath, AccessPath] | None:
    """Return the paths to the first difference in `lhs` and in `rhs`, or None if they are equal."""
    paths = _ffi_api.GetFirstStructuralMismatch(lhs, rhs, map_free_vars, skip_tensor_content)
    return None if paths is None else (paths[0], paths[1])


@register_object("ffi.StructuralKey")
class StructuralKey(Object):
    """Wraps a value so that a `dict`, `Map` or `Dict` looks it up by structure."""

    if TYPE_CHECKING:

        @property
        def key(self) -> Any:
            """The wrapped value."""

        @property
        def hash_i64(self) -> int:
            """Its structural hash when it was wrapped, as a signed number."""

    def __init__(self, key: Any) -> None:
        self.__init_handle_by_constructor__(_ffi_api.StructuralKey, key)

    def __hash__(self) -> int:
        return self.hash_i64 & _UINT64_MASK

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, StructuralKey) and _ffi_api.StructuralKeyEqual(self, other)

    def __ne__(self, other: Any) -> bool:
        return not self == other


@register_object("ffi.VisitInterrupt")
class VisitInterrupt(Object):
    """Returned by a callback, it ends the traversal and becomes its result."""

    if TYPE_CHECKING:

        @property
        def value(self) -> Any:
            """What the callback wanted to hand back."""

    def __init__(self, value: Any = None) -> None:
        self.__init_handle_by_constructor__(_ffi_api.VisitInterrupt, value)


@register_object("ffi.StructuralVisitor")
class StructuralVisitor(Object):
    """A running traversal, as given to callbacks of `structural_visit` and `__s_visit__` hooks."""

    def visit(self, value: Any) -> VisitInterrupt | None:
        """Visit a child, with the callbacks. Return an interrupt further to end the traversal."""
        return _ffi_api.StructuralVisitorVisit(self, value)

    def default_visit(self, value: Any) -> VisitInterrupt | None:
        """Visit the children of `value`, without calling back for `value` itself."""
        return _ffi_api.StructuralVisitorDefaultVisit(self, value)

    def def_region_kind(self) -> DefRegionKind:
        """Return the region that the traversal is in."""
        return DefRegionKind(_ffi_api.StructuralVisitorDefRegionKind(self))

    def with_def_region_kind(self, kind: int, callback: Callable[[], Any]) -> Any:
        """Return `callback()`, called inside a region. An open pattern region stays in force."""
        return _ffi_api.StructuralVisitorWithDefRegionKind(self, kind, callback)


@register_object("ffi.StructuralMutator")
class StructuralMutator(Object):
    """A running rewrite, as given to callbacks of `structural_mutate` and `__s_mutate__` hooks."""

    def mutate(self, value: Any) -> Any:
        """Rewrite a child, with the callbacks. `value` itself is never changed."""
        return _ffi_api.StructuralMutatorMutate(self, value)

    def default_mutate(self, value: Any) -> Any:
        """Rewrite the children of `value`, without calling back for `value` itself."""
        return _ffi_api.StructuralMutatorDefaultMutate(self, value)

    def var_remap_get(self, var: Object) -> Any | None:
        """Return what this rewrite has recorded for a variable or DAG node, or None."""
        return _ffi_api.StructuralMutatorVarRemapGet(self, var)

    def var_remap_set(self, var: Object, mapped_value: Any) -> None:
        """Record what default descent puts in place of a variable or DAG node from now on."""
        _ffi_api.StructuralMutatorVarRemapSet(self, var, mapped_value)

    def def_region_kind(self) -> DefRegionKind:
        """Return the region that the rewrite is in."""
        return DefRegionKind(_ffi_api.StructuralMutatorDefRegionKind(self))

    def with_def_region_kind(self, kind: int, callback: Callable[[], Any]) -> Any:
        """Return `callback()`, called inside a region. An open pattern region stays in force."""
        return _ffi_api.StructuralMutatorWithDefRegionKind(self, kind, callback)


def structural_walk(
    root: Any,
    callbacks: Callbacks = (),
    with_def_region_kind: Callbacks = (),
    order: str | WalkOrder = "post",
) -> VisitInterrupt | None:
    """Call back for each occurrence of a value under `root`, other than None and mapping keys.

    `callbacks` is a callable, a `(type, callable)` entry or a sequence of entries, where the type
    may be a tuple of types. The first entry that matches a value is called with it. Entries of
    `with_def_region_kind` are tried next, and also get the `DefRegionKind`.

    A callback returns None to go on, `WalkResult.SKIP` to leave out the children (if `order` is
    `"pre"`), or a `VisitInterrupt`, which this function then returns.
    """
    return _ffi_api.StructuralWalk(
        root,
        by_type_index(callbacks, "structural_walk"),
        _with_region(with_def_region_kind, "structural_walk"),
        _order(order),
    )


def structural_visit(root: Any, callbacks: Callbacks = ()) -> VisitInterrupt | None:
    """Traverse `root`, leaving the descent into a matching value to its callback.

    Callbacks are selected as in `structural_walk`. One is called with the value and the
    `StructuralVisitor`, and returns None or a `VisitInterrupt`.
    """
    return _ffi_api.StructuralVisit(root, by_type_index(callbacks, "structural_visit"))


def structural_map(
    root: Any,
    callbacks: Callbacks = (),
    with_def_region_kind: Callbacks = (),
    order: str | WalkOrder = "post",
) -> Any:
    """Return `root` with each matching value replaced by what its callback returns.

    Callbacks are selected as in `structural_walk`. In `"post"` order one sees the value with its
    children already replaced; in `"pre"` order the descent goes on into what it returned. Parts
    that did not change are shared with `root`, which is left as it was.
    """
    return _ffi_api.StructuralMap(
        root,
        by_type_index(callbacks, "structural_map"),
        _with_region(with_def_region_kind, "structural_map"),
        _order(order),
    )


def structural_mutate(root: Any, callbacks: Callbacks = ()) -> Any:
    """Rewrite `root`, leaving the descent into a matching value to its callback.

    Callbacks are selected as in `structural_walk`. One is called with the value, the
    `StructuralMutator` and, if it takes a third argument, the `InplaceMode`. It returns the
    replacement.
    """
    entries = [
        (index, _passing_mode(callback), True)
        if takes_inplace_mode(callback)
        else (index, callback, False)
        for index, callback in by_type_index(callbacks, "structural_mutate")
    ]
    return _ffi_api.StructuralMutate(root, entries)


def _order(order: str | WalkOrder) -> WalkOrder:
    if isinstance(order, WalkOrder):
        return order
    if order not in ("pre", "post"):
        raise ValueError(f"Unknown structural walk order: {order!r}. Give 'pre' or 'post'")
    return WalkOrder.PREORDER if order == "pre" else WalkOrder.POSTORDER


def _with_region(callbacks: Callbacks, caller: str) -> list[tuple[int, Callback]]:
    def passing_region(callback: Callback) -> Callback:
        return lambda value, region: callback(value, DefRegionKind(region))

    return [(index, passing_region(each)) for index, each in by_type_index(callbacks, caller)]


def _passing_mode(callback: Callback) -> Callback:
    return lambda value, mutator, mode: callback(value, mutator, InplaceMode(mode))
