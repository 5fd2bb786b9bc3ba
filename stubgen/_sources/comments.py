"""Turns the comments around a declaration into the text of a docstring."""

import re
import textwrap
from collections.abc import Sequence

from tree_sitter import Node

_FRAME = re.compile(r"^[ \t]*(?://+[!<]*|/\*+[!<]*|\*+(?!/))|[ \t]*\*+/\s*\Z", re.MULTILINE)
_NO_DOC = re.compile(r"copyright|spdx-|licensed (to|under)", re.IGNORECASE)
_FOR_TOOLS = re.compile(r"\s*(clang-format|NOLINT|[-=*/#~_ ]{4,}$)")
_DOXYGEN = (
    (re.compile(r"[\\@]brief\s+"), ""),
    (re.compile(r"[\\@]param(?:\[[\w, ]+\])?\s+(\w+)"), r":param \1:"),
    (re.compile(r"[\\@]returns?\b"), ":returns:"),
)


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def around(nodes: Sequence[Node], index: int) -> str:
    """Return the comments directly above a node, or else the one after it on its line."""
    first = index
    while first and nodes[first - 1].type == "comment":
        comment = nodes[first - 1]
        is_trailing = first > 1 and nodes[first - 2].end_point[0] == comment.start_point[0]
        if is_trailing and nodes[first - 2].end_point[1]:
            break
        if comment.end_point[0] + 1 < nodes[first].start_point[0]:
            break
        first -= 1
    comments = list(nodes[first:index])
    for after in nodes[index + 1 : index + 2] if not comments else ():
        if after.type == "comment" and after.start_point[0] == nodes[index].end_point[0]:
            comments = [after]
    return _cleaned("\n".join(_FRAME.sub("", text(each)) for each in comments)) if comments else ""


def _cleaned(doc: str) -> str:
    if _NO_DOC.search(doc):
        return ""
    doc = textwrap.dedent("\n".join(line for line in doc.split("\n") if not _FOR_TOOLS.match(line)))
    for pattern, replacement in _DOXYGEN:
        doc = pattern.sub(replacement, doc)
    return doc.strip()
