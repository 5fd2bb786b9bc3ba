"""Turns inline source text into files to compile."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

_HEADERS = ("container/tensor.h", "dtype.h", "error.h", "extra/c_env_api.h", "function.h")
_PREAMBLE = "".join(f"#include <tvm/ffi/{header}>\n" for header in _HEADERS)
_ESCAPES = {code: f"\\{code:03o}" for code in (*range(32), *b'"\\?', 127)}


@dataclass
class Generated:
    """Files for the build directory by name, and those of them that are compiled."""

    files: dict[str, str] = field(default_factory=dict)
    units: list[str] = field(default_factory=list)

    def add_unit(self, file_name: str, text: str) -> None:
        """Add a file to compile."""
        self.files[file_name] = text
        self.units.append(file_name)


def generate(
    name: str,
    cpp_sources: Sequence[str],
    gpu_sources: Sequence[str],
    gpu_suffix: str,
    functions: Mapping[str, str],
) -> Generated:
    """Return one unit for the C++ text and one for the GPU text; the first exports `functions`."""
    generated = Generated()
    exports = "".join(_export(function, doc) for function, doc in functions.items())
    for kind, suffix, sources in (("cpp", ".cc", cpp_sources), ("cuda", gpu_suffix, gpu_sources)):
        if not any(source.strip() for source in sources):
            continue
        pieces = _pieces(f"{name}.{kind}_sources", sources)
        if exports:
            pieces[f"{name}.functions"], exports = exports, ""
        # Each piece is also a file of its own, from which the compiler quotes the faulty line.
        generated.files.update(pieces)
        text = _PREAMBLE
        text += "".join(f"#line 1 {_literal(file)}\n{piece}\n\n" for file, piece in pieces.items())
        generated.add_unit(f"{name}.{kind}_inline{suffix}", text)
    return generated


def _pieces(label: str, sources: Sequence[str]) -> dict[str, str]:
    # A compiler skips a byte order mark only at the start of a file.
    texts = [source.removeprefix("\ufeff") for source in sources]
    if len(texts) == 1:
        return {label: texts[0]}
    return {f"{label}[{index}]": text for index, text in enumerate(texts)}


def _export(function: str, doc: str) -> str:
    if not isinstance(function, str) or not function.isidentifier():
        raise ValueError(f"functions must hold unqualified C++ names, not {function!r}")
    if not isinstance(doc, str):
        raise TypeError(f"The doc of {function} must be a string, not {type(doc).__name__}")
    line = f"TVM_FFI_DLL_EXPORT_TYPED_FUNC({function}, {function});"
    if doc:
        line += f" TVM_FFI_DLL_EXPORT_TYPED_FUNC_DOC({function}, {_literal(doc)});"
    return f"{line}\n"


def _literal(text: str) -> str:
    """Return a C string literal. Octal escapes cannot run on, or form a trigraph."""
    return f'"{text.translate(_ESCAPES)}"'
