"""The native containers. Their types are in `container.pyi`, and their hot methods in `core`."""

from __future__ import annotations

from collections import abc

from tvm_ffi import core
from tvm_ffi._values.builtins import ffi
from tvm_ffi._values.object import Object, _new_object
from tvm_ffi.registry import register_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Self

__all__ = ["Array", "Dict", "List", "Map"]

MISSING = core.MISSING


def _is_sequence(value: object) -> bool:
    return isinstance(value, abc.Sequence) and not isinstance(value, str | bytes | bytearray)


def _unwrapped(value: object) -> object:
    """The Python callable that a Function was made from, or else the value itself."""
    held = core.python_callable(value) if isinstance(value, core.Function) else None
    return value if held is None else held


def _matches(item: object, value: object) -> bool:
    item, value = _unwrapped(item), _unwrapped(value)
    return item is value or bool(item == value)


def _flat_entries(content: Any) -> Any:
    """Entries as `core` takes them: a dict, or keys and values in turn."""
    if type(content) is dict:
        return content
    if hasattr(content, "items"):
        content = list(content.items())
    elif hasattr(content, "keys"):
        content = [(key, content[key]) for key in content.keys()]  # noqa: SIM118
    return tuple(part for key, value in content for part in (key, value))


class _Container(Object):
    """Containers compare, hash and copy by their content."""

    def _like(self, content: Any) -> Self:
        made = _new_object(type(self))
        made._take(content)
        return made

    def _equals(self, other: Any) -> bool:
        if len(self) != len(other):
            return False
        converts = isinstance(other, _Container | list | tuple | dict)
        return ffi._ContentEq(self, other if converts else self._like(other), _matches)

    def __hash__(self) -> int:
        return ffi._ContentHash(self)

    def __bool__(self) -> bool:
        return len(self) > 0

    def __copy__(self) -> Self:
        return self._like(self)

    def __deepcopy__(self, memo: Any = None) -> Self:
        from tvm_ffi._values.copying import deep_copy

        return deep_copy(self, memo)


class _Sequence(_Container):
    def _take(self, content: abc.Iterable[Any]) -> None:
        self._fill(content)

    def __contains__(self, value: object) -> bool:
        # The `==` of a compiler's expressions builds another expression, or raises.
        asks_objects = isinstance(value, Object) and hasattr(value, "__ffi_is_dataclass__")
        return self._find(value, _matches, slice(None), asks_objects) >= 0

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        """Return the position of the first item that equals `value`."""
        at = self._find(value, _matches, slice(start, stop))
        if at < 0:
            raise ValueError(f"{value!r} is not in {type(self).__name__}")
        return at

    def count(self, value: Any) -> int:
        """Return the number of items that equal `value`."""
        return self._count(value, _matches)

    def __add__(self, other: abc.Iterable[Any]) -> Self:
        return self._like([*self, *iter(other)])

    def __radd__(self, other: abc.Iterable[Any]) -> Self:
        return self._like([*iter(other), *self])


def _sequence_eq(self: _Sequence, other: object) -> bool:
    return self._equals(other) if _is_sequence(other) else NotImplemented


def _mapping_eq(self: _Mapping, other: object) -> bool:
    return self._equals(other) if isinstance(other, abc.Mapping) else NotImplemented


@register_object("ffi.Array")
class Array(core._SequenceBase, _Sequence, abc.Sequence):
    """An immutable sequence. A list or tuple that is passed to a function becomes one."""

    def __init__(self, input_list: abc.Iterable[Any]) -> None:
        self._fill(input_list)

    __eq__, __hash__ = _sequence_eq, _Container.__hash__


@register_object("ffi.List")
class List(core._ListBase, _Sequence, abc.MutableSequence):
    """A mutable sequence. Native code that is given one shares it."""

    def __init__(self, input_list: abc.Iterable[Any] = ()) -> None:
        self._fill(input_list)

    __eq__, __hash__ = _sequence_eq, _Container.__hash__

    def extend(self, values: abc.Iterable[Any]) -> None:
        """Add the values at the end."""
        self[1 << 62 :] = values

    def remove(self, value: Any) -> None:
        """Remove the first item that equals `value`."""
        if not self._remove(value, _matches):
            raise ValueError(f"{value!r} is not in {type(self).__name__}")

    def clear(self) -> None:
        """Remove all items."""
        del self[:]


class _View:
    __slots__ = ()

    def __init__(self, backend_map: Map | Dict, iter_functor_getter: object = None) -> None:
        self._mapping = backend_map


class KeysView(core._KeysBase, _View, abc.KeysView):
    """The keys of a `Map` or `Dict`."""

    __slots__ = ()


class ValuesView(core._ValuesBase, _View, abc.ValuesView):
    """The values of a `Map` or `Dict`."""

    __slots__ = ()

    def __contains__(self, value: object) -> bool:
        return any(_matches(item, value) for item in list(self))


class ItemsView(core._ItemsBase, _View, abc.ItemsView):
    """The entries of a `Map` or `Dict`."""

    __slots__ = ()

    def __contains__(self, item: object) -> bool:
        return isinstance(item, tuple) and len(item) == 2 and super().__contains__(item)


class _Mapping(_Container):
    def _take(self, content: Any) -> None:
        self._fill(_flat_entries(content))

    def keys(self) -> KeysView:
        """A view of the keys, in order."""
        return KeysView(self)

    def values(self) -> ValuesView:
        """A view of the values, in order."""
        return ValuesView(self)

    def items(self) -> ItemsView:
        """A view of the entries, in order."""
        return ItemsView(self)


@register_object("ffi.Map")
class Map(core._MappingBase, _Mapping, abc.Mapping):
    """An immutable, ordered mapping. A dict that is passed to a function becomes one."""

    def __init__(self, input_dict: Any) -> None:
        self._take(input_dict)

    __eq__, __hash__ = _mapping_eq, _Container.__hash__


@register_object("ffi.Dict")
class Dict(core._DictBase, _Mapping, abc.MutableMapping):
    """A mutable, ordered mapping. Native code that is given one shares it."""

    def __init__(self, input_dict: Any = None) -> None:
        self._take({} if input_dict is None else input_dict)

    __eq__, __hash__ = _mapping_eq, _Container.__hash__

    def update(self, other: Any = (), **keywords: Any) -> None:
        """Store the entries of a mapping, or of an iterable of pairs, and then the keywords."""
        self._merge(_flat_entries(other))
        if keywords:
            self._merge(keywords)


def normalize_index(length: int, idx: Any) -> int:
    """Return the position that an index stands for in a sequence of that length."""
    if not -length <= idx.__index__() < length:
        raise IndexError(f"Index out of range: {idx}, in a sequence of {length} items")
    return idx.__index__() % length


def getitem_helper(obj: Any, elem_getter: Any, length: int, idx: Any) -> Any:
    """Index or slice `obj`, given a function that reads its item at one position."""
    if isinstance(idx, slice):
        return [elem_getter(obj, at) for at in range(*idx.indices(length))]
    if not hasattr(idx, "__index__"):
        raise TypeError(f"indices must be integers or slices, not {type(idx).__name__}")
    return elem_getter(obj, normalize_index(length, idx))
