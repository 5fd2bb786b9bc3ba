"""Pairs the declarations of two versions, wherever they have moved, and lists what changed."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import tvm_ffi

from .._model import Hint
from .._names import is_dunder, is_under, join
from .changes import Comparison
from .surface import Entry
from .tree import Tree, outer_first

_OF_EVERY_OBJECT = frozenset(dir(tvm_ffi.Object)) - {"__init__"}


class Change(NamedTuple):
    name: str
    message: str
    breaking: bool
    line: int = 1
    is_private: bool = False


def _is_private(dotted: str) -> bool:
    return any(word.startswith("_") and not is_dunder(word) for word in dotted.split("."))


def _path(place: Hint) -> str:
    return join(place.module, place.name)


class Versions:
    def __init__(
        self, old: Tree, new: Tree, modules: Sequence[str], parents: Mapping[Hint, Hint]
    ) -> None:
        """`modules` may differ. `parents` has the registry's hierarchy, which reaches further."""
        self._old, self._new = old, new
        self._parents = {Hint(*cls[:2]): Hint(*base[:2]) for cls, base in parents.items()}
        self._comparison = Comparison(functools.cache(self._ancestors))
        self._successor = functools.cache(self._find_successor)
        self._arrivals: dict[str, list[Hint]] = defaultdict(list)
        for place in (place for module in modules for place in _declared(new, module)):
            if not old.find(*place[:2]):
                self._arrivals[place.name].append(place)
        earlier = [place for module in modules for place in _declared(old, module)]
        self._earlier: dict[str, list[Hint]] = defaultdict(list)
        for place in earlier:
            self._earlier[place.name].append(place)
        self._continued = set(map(self._successor, earlier))

    def changes(self, module: str, is_old_whole: bool) -> Iterator[Change]:
        """Unless `is_old_whole`, a module that the old version lacks may only have had no stub."""
        # No module makes a name private: whole libraries lie in one such as `_native`.
        for place in _declared(self._old, module):
            changes = list(self._departures(place))
            if successor := self._successor(place):
                changes += self._compared(place, successor)
            for change in changes:
                yield change._replace(is_private=change.is_private or _is_private(place.name))
        for place in _declared(self._new, module):
            if place in self._arrivals[place.name] and place not in self._continued:
                public = self._new.public(place)
                home = public.module if is_old_whole else place.module
                if whole := _missing_module(self._old, self._new, home):
                    doubt = "" if is_old_whole else ", or newly typed"
                    yield Change(whole, f"module added{doubt}", False)
                elif entry := self._new.entry(place):
                    yield Change(
                        _path(public), f"{entry.kind} added", False, 1, _is_private(place.name)
                    )

    def _find_successor(self, place: Hint) -> Hint | None:
        """Look where users import it from, then for the one new declaration of its name."""
        old, new = self._old, self._new
        for module in (old.public(place).module, place.module):
            if found := new.find(module, place.name):
                return found
        around = (new.find(module, place.name) for module in outer_first(place.module))
        near = [found for found in around if found and found.name]
        if not (entry := old.entry(place)):  # A class in a module that had no stub.
            return near[-1] if near else None
        near = [found for found in near if found in self._arrivals[place.name]]
        for candidates in (near[-1:], self._arrivals[place.name]):
            alike = [c for c in candidates if (e := new.entry(c)) and e.kind == entry.kind]
            # A wrapper often has the name of the function that it calls.
            alike = [c for c in alike if _is_private(c.module) == _is_private(place.module)]
            if len(alike) == 1:
                return alike[0]
        return None

    def _departures(self, place: Hint) -> Iterator[Change]:
        """Report the first of its import paths that no longer works."""
        entry, successor = self._old.entry(place), self._successor(place)
        public = self._old.public(place)
        for path in [public] if _is_private(place.module) else [public, place]:
            if entry and not self._new.find(*path[:2]):
                removed = _missing_module(self._new, self._old, path.module)
                if removed and not _is_private(place.name):
                    yield Change(removed, "module removed", True)
                else:
                    end = f"moved to {_path(self._new.public(successor))}" if successor else ""
                    yield Change(_path(path), f"{entry.kind} {end or 'removed'}", True, entry.line)
                return

    def _compared(self, old: Hint, new: Hint) -> Iterator[Change]:
        before, after = self._old.entry(old), self._new.entry(new)
        if before and not new.name:
            yield Change(_path(self._old.public(old)), f"was a {before.kind}, is a module", True)
        if not (before and after):
            return
        name = _path(self._new.public(new))
        yield from self._entries(name, before, after)
        members = self._old.member_names(old) | self._new.member_names(new)
        for member in sorted(members) if before.kind == after.kind else ():
            changes = self._member(f"{name}.{member}", old, new, member)
            yield from (change._replace(is_private=_is_private(member)) for change in changes)

    def _member(self, name: str, old: Hint, new: Hint, member: str) -> Iterator[Change]:
        was, now = self._old.member(old, member), self._new.member(new, member)
        if was and now:
            yield from self._entries(name, was, now)
        elif was and member not in _OF_EVERY_OBJECT:
            yield Change(name, f"{was.kind} removed", True, was.line)
        elif now and member not in _OF_EVERY_OBJECT:
            yield Change(name, f"{now.kind} added", False)

    def _entries(self, name: str, old: Entry, new: Entry) -> Iterator[Change]:
        old = old.with_hints(lambda hint: self._old.resolved(hint, self._present_name))
        new = new.with_hints(lambda hint: self._new.resolved(hint, self._new.public))
        return (Change(name, *found, old.line) for found in self._comparison.entry(old, new))

    def _present_name(self, place: Hint) -> Hint:
        if not self._old.entry(place):  # It was imported through a re-export that is gone.
            below = [p for p in self._earlier[place.name] if is_under(p.module, place.module)]
            place = below[0] if len(below) == 1 else place
        successor = self._successor(place)
        return self._new.public(successor) if successor else self._old.public(place)

    def _ancestors(self, cls: Hint) -> list[Hint]:
        found = self._new.ancestors(self._new.find(*cls[:2]) or Hint(*cls[:2]))
        for place in found:
            if (parent := self._parents.get(place)) and parent not in found:
                found.append(parent)
        return [self._new.resolved(place, self._new.public) for place in found]


def _declared(tree: Tree, module: str) -> list[Hint]:
    surface = tree.surface(module)
    return [Hint(module, name) for name in sorted(surface.entries)] if surface else []


def _missing_module(tree: Tree, other: Tree, module: str) -> str | None:
    """Return the outermost module on the way that only the `other` version has."""
    lacking = (name for name in outer_first(module) if other.read(name) and not tree.read(name))
    # The functions of a private module such as `_ffi_api` are worth naming.
    return next((name for name in lacking if not _is_private(name)), None)
