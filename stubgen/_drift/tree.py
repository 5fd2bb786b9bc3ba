"""One version of an API: its modules, and the names by which a user imports what they declare."""

import collections.abc
import contextlib
import functools
from collections.abc import Callable, Iterator

from .._model import Hint
from .._names import join, split
from .surface import ABSENT, Entry, Surface, union

Reader = Callable[[str], tuple[bytes, str] | None]
"""Gives the text that a checker would read for a module, and the name of its file."""

_BUILTIN = {"List": "list", "Dict": "dict", "Tuple": "tuple", "Set": "set", "Type": "type"}


class Tree:
    """A hint that this returns names a declaration at its own place, unless it says otherwise."""

    def __init__(self, read: Reader) -> None:
        self.read = functools.cache(read)
        self.surface = functools.cache(self._surface)
        self.public = functools.cache(self._public)
        self._found: dict[tuple[str, str], Hint | None] = {}

    def _surface(self, module: str) -> Surface | None:
        with contextlib.suppress(SyntaxError):
            if found := self.read(module):
                return Surface(found[0], module, found[1])
        return None

    def entry(self, place: Hint) -> Entry | None:
        surface = self.surface(place.module)
        return surface.entries.get(place.name) if surface else None

    def find(self, module: str, dotted: str) -> Hint | None:
        """Follow a name through imports. What leads out of the tree is taken to exist."""
        found: Hint | None = Hint(module, "")
        for name in filter(None, dotted.split(".")):
            if found and found.name:
                found = Hint(found.module, f"{found.name}.{name}")
            elif found:
                if (key := (found.module, name)) not in self._found:
                    self._found[key] = None  # Imports may form a cycle.
                    self._found[key] = self._attribute(*key)
                found = self._found[key]
        return found

    def _attribute(self, module: str, name: str) -> Hint | None:
        surface = self.surface(module)
        if surface and name in surface.entries:
            return Hint(module, name)
        if surface and (target := surface.imports.get(name)):
            if not self._holds(target.module):
                return target
            if found := self.find(target.module, target.name):
                return found
        for star in reversed(surface.stars) if surface and not name.startswith("_") else ():
            if found := self.find(star, name):
                return found
        return Hint(f"{module}.{name}", "") if self.read(f"{module}.{name}") else None

    def _holds(self, module: str) -> bool:
        return any(map(self.read, outer_first(module)))

    def _public(self, place: Hint) -> Hint:
        """Return the outermost place from which the declaration can be imported."""
        for module in outer_first(place.module):
            if self.find(module, place.name) == place:
                return Hint(module, place.name)
        return place

    def resolved(self, hint: Hint, rename: Callable[[Hint], Hint]) -> Hint:
        """Give each type in a hint one spelling. That of the tree's own classes is `rename`'s."""
        args = tuple(self.resolved(arg, rename) for arg in hint.args)
        if hint.name == "|":
            return union(args)
        place = Hint(hint.module, hint.name)
        if hint.module and not hint.module.startswith("tvm_ffi"):
            place = self.find(*place[:2]) or Hint(*split(join(*place[:2])))
            place = rename(place) if self._holds(place.module) else _standard(place)
        return place._replace(args=args)

    def ancestors(self, place: Hint) -> list[Hint]:
        found = [place]
        for cls in found:
            bases = entry.bases if (entry := self.entry(cls)) else ()
            places = (self.find(*base[:2]) or Hint(*base[:2]) for base in bases)
            found += [base for base in places if base not in found]
        return found

    def member_names(self, cls: Hint) -> set[str]:
        """What a private base gives counts as the class's own."""
        owners = (each for each in self.ancestors(cls) if each == cls or each.name.startswith("_"))
        return {name for entry in filter(None, map(self.entry, owners)) for name in entry.members}

    def member(self, cls: Hint, name: str) -> Entry | None:
        entries = filter(None, map(self.entry, self.ancestors(cls)))
        found = next((entry.members[name] for entry in entries if name in entry.members), None)
        return None if found and found.kind == ABSENT else found


def outer_first(module: str) -> Iterator[str]:
    path = ""
    for word in module.split("."):
        yield (path := join(path, word))


def _standard(place: Hint) -> Hint:
    """`typing` repeats the containers under names of its own."""
    if place.module == "typing" and place.name in _BUILTIN:
        return Hint("builtins", _BUILTIN[place.name])
    if place.module == "typing" and hasattr(collections.abc, place.name):
        return Hint("collections.abc", place.name)
    return place
