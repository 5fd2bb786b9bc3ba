"""Brings a file within the reach of the C++ grammar, which knows neither CUDA nor macros."""

import re
from collections.abc import Sequence

# Each pattern starts with a literal, which is what makes it fast.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rb"__(?:global|device|host|forceinline|noinline|shared|constant|grid_constant)__", b""),
        (rb"__(?:launch_bounds|cluster_dims|maxnreg|align)__\s*\((?:[^()]|\([^()]*\))*\)", b""),
        (rb"<<<[^;{}]{0,999}?>>>", b""),
        (rb"TVM_(?:FFI_|RUNTIME_)?(?:DLL|DLL_EXPORT|INLINE|NO_INLINE)\b", b""),
        (rb"TVM_FFI_DLL_EXPORT_TYPED_FUNC\w*\s*\(", rb";auto _ = \g<0>"),
        (rb"TVM_FFI_DECLARE_OBJECT_INFO(?:_FINAL|_STATIC)?\s*\(", rb"int _type_key = \g<0>"),
        (rb"TVM_FFI_STATIC_INIT_BLOCK\s*\(\s*\)", rb"void \g<0>"),
    )
]
_TOKEN = re.compile(
    rb"""//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'"""
    rb"|^[ \t]*#[ \t]*(?P<directive>\w+)(?:\\\n|[^\n])*"
    rb"|(?P<body>\)(?:\s|const|noexcept){0,99}\{)|(?P<open>\{)|(?P<close>\})",
    re.MULTILINE,
)


def plain(content: bytes) -> bytes:
    content = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n") + b"\n"
    for pattern, replacement in _REWRITES:
        content = pattern.sub(replacement, content)
    return content


def without_bodies(content: bytes, wanted: Sequence[bytes]) -> bytes:
    """Empty the functions that hold no `wanted` word, and the macros of several lines.

    Device code and macros are where a parse goes so wrong that it does not recover.
    """
    pieces, kept_from, start, depth = [], 0, 0, 0
    at_if: list[int] = []

    def drop(begin: int, end: int, instead: bytes) -> None:
        nonlocal kept_from
        if not any(word in content[begin:end] for word in wanted):
            pieces.extend([content[kept_from:begin], instead])
            kept_from = end

    for token in _TOKEN.finditer(content):
        if directive := token["directive"]:
            if directive.startswith(b"if"):
                at_if.append(depth)
            elif directive.startswith(b"el") and at_if:
                depth = at_if[-1]  # Each branch may open the same block.
            elif directive == b"endif" and at_if:
                at_if.pop()
            elif not depth and b"\\\n" in token[0]:
                drop(*token.span(), b"")
        elif token["body"] or (token["open"] and depth):
            start, depth = start if depth else token.end(), depth + 1
        elif token["close"] and depth and not (depth := depth - 1) and start >= kept_from:
            drop(start, token.start(), b" return 0; ")
    return b"".join([*pieces, content[kept_from:]])
