"""What must hold for any metadata, and any file with directives. Fuzzers and tests share it.

The command runs in this process, where it reads the functions and types under `fuzzed`.
"""

import ast
import contextlib
import ctypes
import io
import re
import tempfile
import warnings
from pathlib import Path

import tvm_ffi
from support import native, synthetic
from tvm_ffi.dataclasses import py_class
from tvm_ffi.stub import cli

_BEGIN, _END = "# tvm-ffi-stubgen(begin): ", "# tvm-ffi-stubgen(end)\n"
PIECES = [
    *(
        f"{_BEGIN}{kind}\n{_END}"
        for kind in ("import-section", "global/fuzzed", "global/fuzzed@.m", "export/m")
    ),
    f"class T:\n    {_BEGIN}object/fuzzed.T\n    {_END}",
    f"__all__ = [\n{_BEGIN}__all__\n{_END}]\n",
    f"{_BEGIN}import-section\r\nfrom a import b\r\n{_END}b\n",
    "# tvm-ffi-stubgen(import): a.b(alias = IntLike, type_checking_only)\n",
    "# tvm-ffi-stubgen(import-object): ffi.Object;False;_ffi_Object\n",
    "# tvm-ffi-stubgen(object): fuzzed.T(ty_map = a.T)\n",
    "# tvm-ffi-stubgen(file): mod(prefix = fuzzed)\n",
    *("from typing import TYPE_CHECKING\n", "int = f = 1\n", '"""Doc."""\n', "# é\n"),
]
FRAGMENTS = [
    *(
        _BEGIN,
        _END,
        "global/",
        "object/fuzzed.T",
        "import-section",
        "if x:\n",
        "    ",
        '"""',
        "\ufeff",
    ),
    *(f"# tvm-ffi-stubgen({kind}): " for kind in ("import", "import-object", "ty-map", "object")),
    *("# coding: ", "latin-1", "utf-7"),
]


@py_class("fuzzed.T")
class T(tvm_ffi.Object):
    x: int


class _Text(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("size", ctypes.c_size_t))


class _MethodInfo(ctypes.Structure):
    _fields_ = (
        *((name, _Text) for name in ("name", "doc", "metadata")),
        *((name, ctypes.c_int64) for name in ("flags", "type_index", "function")),
    )


_RUNTIME = ctypes.CDLL(native.package() / "lib/libtvm_ffi.so")
_FUNCTION = tvm_ffi.convert(len)


def _register(name, metadata, doc):
    texts = (text.encode("utf-8", "replace") for text in (name, doc, metadata))
    kind, handle = tvm_ffi.core.TypeIndex.FUNCTION, _FUNCTION.__chandle__()
    info = _MethodInfo(*(_Text(text, len(text)) for text in texts), 0, kind, handle)
    assert _RUNTIME.TVMFFIFunctionSetGlobalFromMethodInfo(ctypes.byref(info), 1) == 0


_register("fuzzed.f", synthetic.signature("fuzzed.T", "int"), "Doc.")


def _filled(name, content):
    """Return the file after a run, or None if it was refused."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, name)).write_bytes(content)
        with (
            contextlib.redirect_stdout(output := io.StringIO()),
            contextlib.redirect_stderr(output),
        ):
            status = cli.main([str(file)])
        if status == 0:
            return file.read_bytes()
        assert name in output.getvalue() and "Traceback" not in output.getvalue(), output.getvalue()
        assert file.read_bytes() == content
        return None


def check_metadata(text, doc=""):
    """Any metadata gives a stub that is valid, declares one function and keeps the doc as text."""
    _register("fuzzed_metadata.f", text, doc)
    stub = _filled("api.pyi", f"{_BEGIN}global/fuzzed_metadata\n{_END}".encode())
    tvm_ffi.remove_global_func("fuzzed_metadata.f")  # Other tests read the whole registry.
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        compile(stub, "stub", "exec")
    _, guarded = ast.parse(stub).body
    declared = [node for node in guarded.body if not isinstance(node, ast.ImportFrom)]
    assert {node.name for node in declared} == {"f"}
    words = doc.encode("utf-8", "replace").decode().split()
    for node in declared:
        (statement,) = node.body
        assert not words or statement.value.value.split() == words


def _outside(content):
    marker = rb"#\s*tvm-ffi-stubgen\("
    return re.sub(rb"(?s)(%sbegin\)[^\r\n]*).*?(?=%send\))" % (marker, marker), rb"\1", content)


def check_file(content):
    """A file is refused with a message, or is filled once and for all, inside its blocks only.

    Returns whether it was filled. A directive may also have blocks appended.
    """
    filled = _filled("api.py", content)
    if filled in (None, content):
        return False
    assert _filled("api.py", filled) == filled
    assert _outside(filled).startswith(_outside(content))
    return True
