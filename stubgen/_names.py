"""Registry names, and the Python names that they get."""

import itertools
import keyword
import os
import re
import unicodedata
from collections.abc import Callable, Container, Iterable


def split(name: str) -> tuple[str, str]:
    """Return the prefix and the short name."""
    prefix, _, short = name.rpartition(".")
    return (prefix, short) if prefix else ("", name)


def join(prefix: str, short: str) -> str:
    return f"{prefix}.{short}" if prefix else short


def by_prefix(names: Iterable[str]) -> dict[str, list[str]]:
    """Group full names by prefix; both the groups and their members are sorted."""
    groups: dict[str, list[str]] = {}
    for name in sorted(names, key=split):
        groups.setdefault(split(name)[0], []).append(name)
    return groups


def is_under(prefix: str, root: str) -> bool:
    return not root or prefix == root or prefix.startswith(root + ".")


def is_identifier(name: str) -> bool:
    """Whether source text can spell the name. Python normalises what is not ASCII."""
    return (
        name.isidentifier()
        and not keyword.iskeyword(name)
        and name != "__debug__"
        and unicodedata.is_normalized("NFKC", name)
    )


def is_dotted_name(name: str) -> bool:
    return all(map(is_identifier, name.split(".")))


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def fits_module(name: str) -> bool:
    return is_identifier(name) and not is_dunder(name)


def fits_class(name: str) -> bool:
    """Two leading underscores are mangled in a class, and mean positional-only in a signature."""
    return is_identifier(name) and not name.startswith("__")


def unused(name: str, taken: Container[str]) -> str:
    candidate, count = name, 1
    while candidate in taken:
        count += 1
        candidate = f"{name}{count}"
    return candidate


def assign(names: Iterable[str], fits: Callable[[str], bool]) -> dict[str, str]:
    """Give each name a Python name: itself if that fits, else the nearest one that is free."""
    names = list(names)
    taken = set(filter(fits, names))
    assigned = {name: name for name in taken}
    for name in sorted(set(names) - taken):
        plain = re.sub(r"\W", "_", name, flags=re.ASCII).strip("_") or "unnamed"
        plain = f"_{plain}" if plain[0].isdigit() else plain
        numbered = (f"{plain}_{number}" for number in itertools.count(2))
        choices = itertools.chain([] if is_dunder(name) else [plain], [plain + "_"], numbered)
        assigned[name] = next(choice for choice in choices if fits(choice) and choice not in taken)
        taken.add(assigned[name])
    return {name: assigned[name] for name in names}


def library_prefix(path: str) -> str:
    """The exports of `libadd_one.so` go by the prefix `add_one`."""
    name = os.path.basename(path).partition(".")[0]
    return name.removeprefix("lib") or name


def relative(module: str, importer: str) -> str:
    """Spell a module for another of its top package, so that they may be vendored or renamed."""
    there, here = module.split("."), importer.split(".")[:-1]
    pairs = zip(there, here, strict=False)
    shared = len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return "." * (len(here) - shared + 1) + ".".join(there[shared:]) if shared else module
