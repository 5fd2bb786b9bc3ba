"""Decides when each `py_class` gets its fields: as soon as all that it names exists.

A class is tried again only when the last thing that it waits for has come, so defining many
classes takes linear time.
"""

from __future__ import annotations

import collections
import itertools
import os
import sys
import threading
from collections.abc import Mapping
from typing import Protocol

from ._annotations import Finder, Name, imported_for_checkers


class Pending(Protocol):
    cls: type
    parent: type

    def resolve(self, find: Finder) -> dict[Name, str]:
        """Evaluate the annotations. Return the names that are missing, with who needs each."""

    def complete(self) -> None: ...


lock = threading.RLock()
_serials = itertools.count()
# Each waiting class, with the serial number of its definition.
_waiting: dict[type, tuple[int, Pending]] = {}
# By module and name, the classes that wait for it; and for each of those, all that it waits for.
_waiters: dict[str, dict[str, list[type]]] = {}
_missing: dict[type, set[Name]] = {}
_children: dict[type, list[type]] = {}
# By name and module, the latest class, with its serial number.
_defined: dict[str, dict[str, tuple[int, type]]] = {}


def _renew_lock() -> None:
    global lock
    lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


def add(pending: Pending) -> None:
    """Complete a new class if possible, and first those that were waiting for it."""
    cls, serial = pending.cls, next(_serials)
    _waiting[cls] = serial, pending
    _defined.setdefault(cls.__name__, {})[cls.__module__] = serial, cls
    _complete_in_turn([*_woken(cls), cls])


def complete_now(cls: type) -> None:
    """Complete `cls` and its ancestors, which are about to be used, or raise `TypeError`."""
    for base in reversed(cls.__mro__):
        found: dict[Name, object] = {}
        while missing := _complete_with(base, found):
            # Not under the lock: this may import a module that another thread is importing.
            new = {name: _find_anywhere(name) for name in missing.keys() - found.keys()}
            if all(value is None for value in new.values()):
                needs = "; ".join(need + _rivals(name) for name, need in missing.items())
                raise TypeError(
                    f"Cannot instantiate {base.__name__}: unresolved forward references in {needs}"
                )
            found |= new


def _complete_with(cls: type, found: Mapping[Name, object]) -> dict[Name, str]:
    with lock:
        missing = _try(cls, found) if cls in _waiting else {}
        if not missing:
            _complete_in_turn(_children.pop(cls, []))
        return missing


def _woken(cls: type) -> list[type]:
    """Return the classes that waited only for `cls`, or for names that their modules now have."""
    come = [Name(cls.__module__, cls.__name__)]
    for module, waiters in _waiters.items():
        names = getattr(sys.modules.get(module), "__dict__", {})
        come += [Name(module, name) for name in waiters.keys() & names.keys()]
    woken = []
    for name in come:
        for waiter in _waiters.get(name.module, {}).pop(name.name, ()):
            if name in (missing := _missing.get(waiter, set())):
                missing.remove(name)
                woken += [] if missing else [waiter]
    return woken


def _complete_in_turn(classes: list[type]) -> None:
    """A class that is refused stops no other. The first error is raised at the end."""
    queue, errors = collections.deque(classes), []
    while queue:
        cls = queue.popleft()
        if cls not in _waiting:
            continue
        parent = _waiting[cls][1].parent
        if parent in _waiting:
            _children.setdefault(parent, []).append(cls)
            continue
        try:
            for name in _try(cls, {}):
                _waiters.setdefault(name.module, {}).setdefault(name.name, []).append(cls)
                _missing.setdefault(cls, set()).add(name)
        except Exception as error:
            errors.append(error)
        if cls not in _waiting:
            queue += _children.pop(cls, ())
    if errors:
        raise errors[0]


def _try(cls: type, last_resort: Mapping[Name, object]) -> dict[Name, str]:
    serial, pending = _waiting.pop(cls)

    def find(name: Name) -> object:
        """A later class of the module may be local to a function, or not yet assigned."""
        order, found = _defined.get(name.name, {}).get(name.module, (-1, None))
        return found if order >= serial else last_resort.get(name)

    try:
        if missing := pending.resolve(find):
            _waiting[cls] = serial, pending
            return missing
        pending.complete()
    except BaseException:
        if _defined[cls.__name__].get(cls.__module__) == (serial, cls):
            del _defined[cls.__name__][cls.__module__]
        raise
    _missing.pop(cls, None)
    return {}


def _find_anywhere(name: Name) -> object:
    """What the module imports for type checkers, or else the only `py_class` of that name."""
    if (imported := imported_for_checkers(name)) is not None:
        return imported
    homes = _defined.get(name.name, {})
    if name.module in homes:
        return homes[name.module][1]
    return next(iter(homes.values()))[1] if len(homes) == 1 else None


def _rivals(name: Name) -> str:
    homes = sorted(_defined.get(name.name, ()))
    return f" (import it from one of {', '.join(homes)})" if len(homes) > 1 else ""
