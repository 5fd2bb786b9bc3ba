"""Chooses what a run covers."""

from collections.abc import Sequence
from typing import NamedTuple

from ._errors import StubError
from ._model import Library, Registry
from ._names import is_under, library_prefix, split
from ._settings import suggestion
from ._summary import Summary


class Selection(NamedTuple):
    functions: list[str]
    types: list[str]
    libraries: list[Library]
    """Those whose exports get a typed module."""


def select(registry: Registry, prefixes: Sequence[str], summary: Summary) -> Selection:
    """Take what lies under the prefixes, or without any, all that was not there at the start."""

    def is_chosen(prefix: str) -> bool:
        return not prefixes or any(is_under(prefix, root) for root in prefixes)

    functions = [name for name in registry.functions if prefixes or name not in registry.builtin]
    # The runtime has classes for its own types already.
    types = [key for key in registry.types if key not in registry.builtin]
    libraries = [library for library in registry.libraries if library.exports]
    known = {split(name)[0] for name in (*functions, *types)}
    known |= {library_prefix(library.path) for library in libraries}
    if not known:
        raise StubError("nothing matched: no function, type or export was registered")
    if unmatched := [root for root in prefixes if not any(is_under(p, root) for p in known)]:
        lines = (f"nothing matched the prefix {p!r}{suggestion(p, known)}" for p in unmatched)
        raise StubError("\n".join(lines))
    for library in libraries:
        if not is_chosen(prefix := library_prefix(library.path)):
            summary.note("not written: exports, which need this --prefix", prefix)
    return Selection(
        [name for name in functions if is_chosen(split(name)[0])],
        [key for key in types if is_chosen(split(key)[0])],
        [library for library in libraries if is_chosen(library_prefix(library.path))],
    )
