"""Writes text and values from a library so that they stay data."""

import math
import re

from .._model import Schema

_DIRECTIVE = re.compile(r"#(?=\s*(tvm-ffi-stubgen|mypy:|pyright:|type:))")


def printable(text: str) -> str:
    """Escape line ends and whatever else could end a comment or hide from a reader."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _escaped(text: str) -> str:
    text = printable(text.replace("\\", "\\\\"))
    # Neither may a string look like a directive to a tool that reads lines.
    return _DIRECTIVE.sub(r"\\x23", text) if "#" in text else text


def string(text: str) -> str:
    return '"' + _escaped(text).replace('"', '\\"') + '"'


def docstring(doc: str) -> list[str]:
    lines = [_escaped(line.rstrip()) for line in doc.strip().expandtabs(4).split("\n")]
    body = re.sub(r'"(?="|\Z)', r'\\"', "\n".join(lines))
    return (f'"""{body}\n"""' if len(lines) > 1 else f'"""{body}"""').split("\n")


_HOLDS = {
    bool: ("bool", "int", "float"),
    int: ("bool", "int", "float"),
    float: ("float",),
    str: ("ffi.String", "std::string", "const char*", "DataType", "Device"),
    type(None): ("None", "void*"),
}


def default(value: object, schema: Schema) -> str:
    """Spell a default, or `...` where no literal has both its value and the parameter's type."""
    if schema.hint and isinstance(value, (str, int)):
        spelling = string(value) if isinstance(value, str) else repr(value)
        return spelling if any(choice.name == spelling for choice in schema.hint.args) else "..."
    if schema.origin == "Variant":
        spellings = (default(value, member) for member in schema.args)
        return next((spelling for spelling in spellings if spelling != "..."), "...")
    if isinstance(value, list) and schema.origin in ("ffi.Array", "ffi.List", "ffi.Shape"):
        items = [default(item, schema.args[0] if schema.args else Schema("int")) for item in value]
        return "..." if "..." in items else f"[{', '.join(items)}]"
    if type(value) not in _HOLDS or schema.origin not in ("Any", *_HOLDS[type(value)]):
        return "..."
    if isinstance(value, float) and not math.isfinite(value):
        return "..."
    return string(value) if isinstance(value, str) else repr(value)
