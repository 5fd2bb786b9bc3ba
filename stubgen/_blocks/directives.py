"""Parses the `# tvm-ffi-stubgen` comments of a file."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .._names import is_dotted_name, is_identifier

WORD = "tvm-ffi-stubgen"

_START = re.compile(rf"[ \t]*#[ \t]*{WORD}[ \t]*\(")
_DIRECTIVE = re.compile(r"([\w \t-]*)\)[ \t]*(?::(.*))?")
_CALL = re.compile(r"([^()]+)(?:\(([^()]*)\))?")


class DirectiveError(ValueError):
    """Malformed directives. `problems` holds each one's line number and message."""

    def __init__(self, problems: list[tuple[int, str]]) -> None:
        super().__init__(problems)
        self.problems = problems


class Block(NamedTuple):
    """The generator owns the lines between `begin` and `end`, which index the two markers."""

    kind: str
    target: str
    module: str
    """Where a `global` block takes `init_ffi_api` from."""
    indent: str
    begin: int
    end: int


@dataclass
class Import:
    names: list[str] = field(default_factory=list)
    """What the file calls it; none means its own name."""
    type_checking_only: bool = False


@dataclass
class Directives:
    blocks: list[Block] = field(default_factory=list)
    imports: dict[str, Import] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    skipped: set[str] = field(default_factory=set)
    prefixes: list[str] = field(default_factory=list)
    """Those whose every type has a block in this file."""
    skip_file: bool = False

    def targets(self, kind: str) -> list[str]:
        return [block.target for block in self.blocks if block.kind == kind]


class _Malformed(Exception):
    pass


def parse(lines: Sequence[str], in_strings: Container[int] = ()) -> Directives:
    """Read the directives, except on the lines whose index is `in_strings`."""
    parser, problems = _Parser(), []
    for index, line in enumerate(lines):
        if (start := _START.match(line)) and index not in in_strings:
            try:
                parser.directive(index, line[: line.index("#")], line[start.end() :].strip())
            except _Malformed as error:
                problems.append((index + 1, str(error)))
    if parser.found.skip_file:
        return Directives(skip_file=True)
    if parser.open:
        problems.append((parser.open.begin + 1, f"the block has no `# {WORD}(end)`"))
    if problems:
        raise DirectiveError(sorted(problems))
    return parser.found


class _Parser:
    def __init__(self) -> None:
        self.found = Directives()
        self.open: Block | None = None

    def directive(self, index: int, indent: str, text: str) -> None:
        if not (match := _DIRECTIVE.fullmatch(text)):
            raise _Malformed(f"expected `{WORD}(kind)` or `{WORD}(kind): argument`")
        kind, argument = match[1].strip(), (match[2] or "").strip()
        if kind == "skip-file":
            self.found.skip_file = True
        elif kind == "begin":
            self._begin(index, indent, argument)
        elif kind == "end":
            self._end(index)
        elif kind not in _ONE_LINE:
            known = ", ".join(["begin", "end", "skip-file", *_ONE_LINE])
            raise _Malformed(f"unknown directive {kind!r}; there are {known}")
        elif self.open:
            raise _Malformed(f"`{kind}` would be overwritten inside a block; move it outside")
        else:
            _ONE_LINE[kind](self.found, argument)

    def _begin(self, index: int, indent: str, argument: str) -> None:
        kind, slash, target = (part.strip() for part in argument.partition("/"))
        module = ""
        if kind == "global":
            target, _, module = (part.strip() for part in target.partition("@"))
        outer, self.open = self.open, Block(kind, target, module, indent, index, index)
        if outer:
            raise _Malformed(f"blocks do not nest, and the one at line {outer.begin + 1} is open")
        if kind in ("import-section", "__all__") and not slash:
            return
        if kind not in ("global", "object", "export") or not target:
            kinds = "global/PREFIX, object/KEY, export/MODULE, import-section and __all__"
            raise _Malformed(f"unknown block {argument!r}; there are {kinds}")
        if kind == "export":
            _path(target)
        if module.strip("."):
            _path(module.lstrip("."))

    def _end(self, index: int) -> None:
        if not self.open:
            raise _Malformed("`end` without `begin`")
        self.found.blocks.append(self.open._replace(end=index))
        self.open = None


def _path(text: str) -> str:
    if not is_dotted_name(text):
        raise _Malformed(f"{text!r} is not a dotted Python name")
    return text


def _call(argument: str, values: Sequence[str], flags: Sequence[str]) -> tuple[str, dict[str, str]]:
    """Parse `target(key = value, flag)`."""
    if not (match := _CALL.fullmatch(argument)):
        raise _Malformed(f"expected `target(key = value, ...)`, not {argument!r}")
    options = {}
    for item in filter(str.strip, (match[2] or "").split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if key not in (values if equals else flags) or (equals and not value):
            known = ", ".join([*(f"{name} = ..." for name in values), *flags])
            raise _Malformed(f"unknown option {item.strip()!r}; there are {known}")
        options[key] = value
    return match[1].strip(), options


def _add_import(found: Directives, path: str, alias: str, type_checking_only: bool) -> None:
    entry = found.imports.setdefault(_path(path), Import())
    entry.type_checking_only |= type_checking_only
    if alias and not is_identifier(alias):
        raise _Malformed(f"the alias {alias!r} is not a Python name")
    if alias or not type_checking_only:
        entry.names.append(alias or path.rpartition(".")[2])


def _add_spelling(found: Directives, key: str, path: str) -> None:
    if found.spellings.setdefault(key, _path(path)) != path:
        raise _Malformed(f"{key} is already spelt {found.spellings[key]}")


def _import(found: Directives, argument: str) -> None:
    path, options = _call(argument, ["alias"], ["type_checking_only"])
    _add_import(found, path, options.get("alias", ""), "type_checking_only" in options)


def _old_import(found: Directives, argument: str) -> None:
    path, flag, alias, *surplus = (part.strip() for part in (argument + ";;").split(";"))
    if any(surplus) or flag.lower() not in ("", "true", "false"):
        raise _Malformed(f"expected `a.b.C;False;alias`, not {argument!r}")
    _add_import(found, path, alias, flag.lower() == "true")


def _object(found: Directives, argument: str) -> None:
    key, options = _call(argument, ["ty_map"], ["skip"])
    if "ty_map" in options:
        _add_spelling(found, key, options["ty_map"])
    if "skip" in options:
        found.skipped.add(key)


def _old_spelling(found: Directives, argument: str) -> None:
    key, arrow, path = (part.strip() for part in argument.partition("->"))
    if not (key and arrow):
        raise _Malformed(f"expected `KEY -> a.b.C`, not {argument!r}")
    _add_spelling(found, key, path)


def _file(found: Directives, argument: str) -> None:
    target, options = _call(argument, ["prefix"], [])
    if target != "mod" or not options:
        raise _Malformed(f"expected `mod(prefix = p)`, not {argument!r}")
    found.prefixes.append(options["prefix"].removesuffix("."))


_ONE_LINE = {
    "import": _import,
    "object": _object,
    "file": _file,
    "import-object": _old_import,
    "ty-map": _old_spelling,
}
