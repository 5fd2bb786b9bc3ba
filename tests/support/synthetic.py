"""Makes libraries that register any names and schemas, without compiling each one.

Every function of such a library returns the number of its arguments.
"""

import json
import shutil
from pathlib import Path

SOURCE = Path(__file__).with_suffix(".c")
WRITABLE, STATIC = 1, 4


def schema(origin, *args):
    """Spell a schema; an argument is another schema or a bare origin."""
    if isinstance(origin, dict):
        return origin
    return {"type": origin, **({"args": list(map(schema, args))} if args else {})}


def signature(result, *parameters, names=None, defaults=None):
    named_args = {"return": [schema(result)], "params": list(map(schema, parameters))}
    entries = {"type_schema": {"type": "ffi.Function", "named_args": named_args}}
    entries |= {"arg_names": names} if names else {}
    entries |= {"arg_defaults": defaults} if defaults else {}
    return json.dumps({key: json.dumps(value) for key, value in entries.items()})


def metadata(type_):
    return json.dumps({"type_schema": json.dumps(schema(type_))})


def function(name, text="", doc=""):
    return ("function", name, doc, text, 0)


def method(name, text="", flags=0, doc=""):
    return ("method", name, doc, text, flags)


def object_type(key, parent="ffi.Object", doc=""):
    return ("type", key, doc, parent, 0)


def field(name, type_="int", flags=0, doc=""):
    return ("field", name, doc, metadata(type_), flags)


def action(kind, number=0, text=""):
    """While it loads, the library will `signal`, `exit` or `print`."""
    return (kind, text, "", "", int(number))


def library(built, path, records):
    """Copy the build of `SOURCE` to `path`, to register the records."""
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(built, path)
    text = "".join(f"{value}\0" for record in records for value in record)
    Path(f"{path}.spec").write_bytes(text.encode("utf-8", "surrogateescape"))
    return path
