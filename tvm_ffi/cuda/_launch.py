"""Splits `name<templates><<<grid, block, shared>>>(arguments)` into its parts.

The formulas among them are left to the contract's own parser.
"""

from __future__ import annotations

import enum
import re
from typing import NamedTuple

from tvm_ffi._reflection.signature import Signature
from tvm_ffi.cuda._types import SCALARS, SPELLINGS

MOST_CHARACTERS = 4096

_NAME = re.compile(r"\s*((?:::)?[A-Za-z_$][\w$]*(?:::[A-Za-z_]\w*)*)\s*", re.ASCII)
_REAL = re.compile(r"([-+]?(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?)[fF]?", re.ASCII)
_CASTS = [
    re.compile(r"\((?P<type>[\w\s:<>,*]+)\)\s*(?P<value>\S.*)", re.DOTALL),
    re.compile(r"(?:static|reinterpret)_cast\s*<(?P<type>[^()]+)>\s*\((?P<value>.*)\)", re.DOTALL),
    re.compile(r"(?P<type>\w+)\s*\((?P<value>.*)\)", re.DOTALL),
]
POINTER = "*"


class Kind(enum.IntEnum):
    """As `Part` in launcher.cc."""

    FORMULA = 0
    TENSOR = 1
    NUMBER = 2
    """A parameter that is an integer or a real."""
    REAL = 3
    NULL = 4
    """A null pointer, a fixed type, or a part of the geometry that was left out."""
    DTYPE = 5


class Part(NamedTuple):
    kind: Kind
    begin: int = 0
    end: int = 0
    detail: int | float | str | None = None
    """The position of a parameter, the value of a real, or a fixed dtype."""
    cast: str | None = None
    """A dtype, or `POINTER`."""


Span = tuple[int, int]


def kernel_name(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"The launch must be a str, not {type(text).__name__}")
    found = _NAME.match(text)
    return found[1].removeprefix("::") if found else "kernel"


class Launch:
    def __init__(self, text: str, signature: Signature) -> None:
        self.name = kernel_name(text)
        self.text = re.sub(
            r"""("[^"]*"|'[^']*')|\b(true|false)\b""", lambda m: m[1] or m[2].title(), text
        )
        self._parameters = {item.name: (at, item) for at, item in enumerate(signature.parameters)}
        self._variables = {p.contract.dtype_variable for p in signature.parameters if p.contract}
        if len(text) > MOST_CHARACTERS:
            raise self.error(MOST_CHARACTERS, f"the text can have at most {MOST_CHARACTERS} bytes")
        if odd := re.search(r"[^ -~\t\r\n]", text):
            raise self.error(odd.start(), "expected ASCII text")
        templates, config, arguments = self._sections()
        self.templates = [self._template(*span) for span in self._split(*templates)]
        self.geometry = self._geometry(config)
        self.arguments = [self._argument(*span) for span in self._split(*arguments)]

    def show(self, part: Part) -> str:
        return self.text[part.begin : part.end]

    def error(self, place: int, why: str) -> ValueError:
        shown = re.sub(r"[^ -~]", "?", self.text[:MOST_CHARACTERS])
        return ValueError(
            f"{self.name}: the launch, at column {place + 1}: {why}\n  {shown}\n  {' ' * place}^"
        )

    def _sections(self) -> tuple[Span, Span, Span]:
        text, name = self.text, _NAME.match(self.text)
        if name is None:
            raise self.error(0, "expected the name of a kernel")
        first, last = text.find("<<<"), text.rfind(">>>")
        between = text[name.end() : first].rstrip()
        if first < 0 or (between and (between[0], between[-1]) != ("<", ">")):
            raise self.error(
                name.end(), "expected `<<<grid, block>>>`, or template arguments first"
            )
        call = re.compile(r">>>\s*\((.*)\)[\s;]*", re.DOTALL).fullmatch(text, max(last, first))
        if call is None:
            raise self.error(last + 3 if last > first else len(text), "expected `>>>(arguments)`")
        templates = (name.end() + 1, name.end() + len(between) - 1) if between else (0, 0)
        return templates, (first + 3, last), call.span(1)

    def _split(self, begin: int, end: int) -> list[Span]:
        """At the commas outside parentheses and strings."""
        cuts, depth = [begin - 1], 0
        for sign in re.compile(r""""[^"]*"|'[^']*'|[(),]""").finditer(self.text, begin, end):
            depth += {"(": 1, ")": -1}.get(sign[0], 0)
            if depth < 0:
                raise self.error(sign.start(), "this `)` closes nothing")
            cuts += [sign.start()] if sign[0] == "," and depth == 0 else []
        if depth:
            raise self.error(end, "expected `)`")
        if not self.text[begin:end].strip():
            return []
        return [self._stripped(a + 1, b) for a, b in zip(cuts, [*cuts[1:], end], strict=True)]

    def _stripped(self, begin: int, end: int) -> Span:
        piece = self.text[begin:end]
        if not piece.strip():
            raise self.error(end, "expected a value")
        return end - len(piece.lstrip()), begin + len(piece.rstrip())

    def _template(self, begin: int, end: int) -> Part:
        word = self.text[begin:end]
        if word in self._variables:
            return Part(Kind.DTYPE, begin, end)
        if word not in self._parameters and (dtype := SPELLINGS.get(" ".join(word.split()))):
            return Part(Kind.NULL, begin, end, dtype)
        return Part(Kind.FORMULA, begin, end)

    def _geometry(self, config: Span) -> list[Part]:
        spans = self._split(*config)
        if not 2 <= len(spans) <= 3:
            why = "expected a grid, a block and perhaps shared bytes. The stream is the caller's"
            raise self.error(spans[3][0] if spans[3:] else config[1], why)
        parts = []
        for begin, end in spans[:2]:
            named = re.compile(r"dim3\s*\((.*)\)", re.DOTALL).fullmatch(self.text, begin, end)
            axes = self._split(*named.span(1)) if named else [(begin, end)]
            if not 1 <= len(axes) <= 3:
                raise self.error(begin, "`dim3` takes one to three extents")
            parts += [Part(Kind.FORMULA, *span) for span in axes] + [Part(Kind.NULL)] * (
                3 - len(axes)
            )
        return [*parts, Part(Kind.FORMULA, *spans[2]) if spans[2:] else Part(Kind.NULL)]

    def _argument(self, begin: int, end: int) -> Part:
        cast = None
        for found in filter(None, (form.fullmatch(self.text, begin, end) for form in _CASTS)):
            name = " ".join(found["type"].split())
            if name.endswith("*") or (
                SPELLINGS.get(name) in SCALARS and name not in self._parameters
            ):
                cast = POINTER if name.endswith("*") else SPELLINGS[name]
                self._split(*found.span("value"))
                begin, end = self._stripped(*found.span("value"))
                break
        part = self._value(begin, end)._replace(cast=cast)
        if cast and (cast == POINTER) != (part.kind in (Kind.TENSOR, Kind.NULL)):
            raise self.error(
                begin, "only a tensor or `nullptr` is a pointer, and neither is a number"
            )
        return part

    def _value(self, begin: int, end: int) -> Part:
        word = self.text[begin:end]
        if real := _REAL.fullmatch(word):
            return Part(Kind.REAL, begin, end, float(real[1]))
        if word not in self._parameters:
            return Part(Kind.NULL if word in ("nullptr", "NULL") else Kind.FORMULA, begin, end)
        at, item = self._parameters[word]
        if item.contract and item.contract.is_list:
            raise self.error(begin, "a list of tensors has no address")
        if item.contract:
            return Part(Kind.TENSOR, begin, end, at)
        is_number = item.schema.origin in ("int", "bool", "float", "Any") or any(
            each.origin == "float" for each in item.schema.args
        )
        return Part(Kind.NUMBER if is_number else Kind.FORMULA, begin, end, at)
