"""A hand-written file: its lines, its directives, and what it defines outside the blocks."""

import ast
import functools
import io
import tokenize
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .._emit.scope import Origin
from .._errors import StubError
from .._names import split
from .._statements import bound_names, flatten
from . import directives
from .directives import Block


def _encoded(line: str, encoding: str) -> bytes:
    """Use escapes unless the line reads back: Shift JIS stores a yen sign as a backslash."""
    data = line.encode(encoding, "ignore")
    is_exact = data.decode(encoding, "ignore") == line
    return data if is_exact else line.encode("ascii", "backslashreplace")


def _parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "nested too deeply") from None


def _imported(body: list[ast.stmt]) -> Iterator[tuple[str, Origin]]:
    for node in flatten(body):
        if isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from ((item.asname or item.name, (module, item.name)) for item in node.names)


class Source:
    def __init__(self, path: Path, content: bytes) -> None:
        self.path, self.content = path, content
        self.stored = content if path.exists() else None
        """What the file held when it was read, before any lines were added."""
        try:
            self._encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
            self.lines = self._decoded(content)
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise StubError(f"{path}: cannot be decoded: {error}") from None
        try:
            self.directives = directives.parse(self.lines, self._lines_in_strings())
        except directives.DirectiveError as error:
            raise StubError(
                "\n".join(f"{path}:{n}: {what}" for n, what in error.problems)
            ) from None
        self.tree = self._outside_blocks() if self.directives.blocks else ast.Module([], [])

    def _decoded(self, content: bytes) -> list[str]:
        return [line.decode(self._encoding) for line in content.splitlines(keepends=True)]

    def _lines_in_strings(self) -> set[int]:
        """A docstring may show directives. Tokens, unlike a parse, survive a damaged block."""
        inside: set[int] = set()
        lines = (line.rstrip("\r\n") + "\n" for line in self.lines)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                for token in tokenize.generate_tokens(lambda: next(lines, "")):
                    inside.update(range(token.start[0], token.end[0]))
        except (tokenize.TokenError, SyntaxError, ValueError, SystemError):
            pass
        return inside

    def _outside_blocks(self) -> ast.Module:
        """Parse the file with its blocks blanked, keeping the line numbers."""
        lines = list(self.lines)
        for block in self.directives.blocks:
            lines[block.begin : block.end] = ["\n"] * (block.end - block.begin)
            if block.kind != "__all__" and (block.indent or block.kind == "object"):
                lines[block.begin] = f"{block.indent}pass\n"
        return self._valid(lines, "is not valid Python")

    def _valid(self, lines: list[str], complaint: str) -> ast.Module:
        try:
            return _parse("".join(line.rstrip("\r\n") + "\n" for line in lines))
        except SyntaxError as error:
            raise StubError(f"{self.path}:{error.lineno or 1}: {complaint}: {error.msg}") from None

    def _ending(self, line: str) -> str:
        return line[len(line.rstrip("\r\n")) :]

    def _spliced(self, changes: Sequence[tuple[int, int, list[str]]]) -> bytes:
        """Replace ranges of lines. The others keep their bytes."""
        lines, encoding = (
            self.content.splitlines(keepends=True),
            self._encoding.removesuffix("-sig"),
        )
        for start, stop, new in sorted(changes, reverse=True):
            lines[start:stop] = [_encoded(line, encoding) for line in new]
        return b"".join(lines)

    def filled(self, bodies: Mapping[Block, list[str]]) -> bytes:
        """Return the content with new lines in the blocks, indented and ended like the markers."""
        changes = []
        for block, body in bodies.items():
            ending = self._ending(self.lines[block.begin])
            new = [(block.indent + line if line else "") + ending for line in body]
            changes.append((block.begin + 1, block.end, new))
        content = self._spliced(changes)
        complaint = f"would not be valid Python in {self._encoding} with its blocks filled"
        self._valid(self._decoded(content), complaint)
        return content

    def extended(self, added: list[str]) -> "Source":
        """Return the file with lines appended."""
        ending = (self.lines and self._ending(self.lines[0])) or "\n"
        last = [ending] if any(self.lines) and not self._ending(self.lines[-1]) else []
        end = len(self.lines)
        new = [*last, *(line + ending for line in added)]
        source = Source(self.path, self._spliced([(end, end, new)]))
        source.stored = self.stored
        return source

    def defined(self) -> set[str]:
        return {name for node in flatten(self.tree.body) for name in bound_names(node)}

    def imported(self) -> dict[str, Origin]:
        return dict(_imported(self.tree.body))

    def relied_on(self, block: Block) -> dict[str, tuple[Origin, bool]]:
        """Return what an import section now holds that the hand-written code uses.

        Each name comes with whether it is imported at run time.
        """
        body = "".join(line[len(block.indent) :] or "\n" for line in self.body(block))
        try:
            statements = _parse(body).body
        except SyntaxError:
            return {}
        used = {node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)}
        live = dict(_imported([node for node in statements if not isinstance(node, ast.If)]))
        wanted = used - self.defined()
        return {name: (at, name in live) for name, at in _imported(statements) if name in wanted}

    def body(self, block: Block) -> list[str]:
        return self.lines[block.begin + 1 : block.end]

    def is_first_code(self, block: Block) -> bool:
        """Whether `from __future__` may stand here."""
        body = self.tree.body[1:] if ast.get_docstring(self.tree) is not None else self.tree.body
        code = (node for node in body if getattr(node, "module", "") != "__future__")
        return block == self.directives.blocks[0] and all(n.lineno > block.end for n in code)

    def class_of(self, block: Block) -> ast.ClassDef:
        if (line := block.begin + 1) not in self._classes_by_line:
            raise StubError(f"{self.path}:{line}: an object block belongs in a class body")
        return self._classes_by_line[line]

    @functools.cached_property
    def _classes_by_line(self) -> dict[int, ast.ClassDef]:
        classes = (node for node in ast.walk(self.tree) if isinstance(node, ast.ClassDef))
        return {statement.lineno: cls for cls in classes for statement in flatten(cls.body)}

    def prefixes(self) -> list[str]:
        """The prefixes that the file has blocks for."""
        keys = self.directives.targets("object")
        return [*self.directives.targets("global"), *(split(key)[0] for key in keys)]

    @functools.cached_property
    def package(self) -> list[str]:
        """The folders from the import root down to the file."""
        folders = self.path.absolute().parents
        depth = next(n for n, folder in enumerate(folders) if not any(folder.glob("__init__.py*")))
        parts = list(folders[0].parts)
        # Scaffolding spells the prefix as folders, and leaves the outer ones without `__init__.py`.
        for words in (prefix.split(".") for prefix in self.prefixes()):
            depth = max(depth, len(words)) if parts[-len(words) :] == words else depth
        return parts[len(parts) - depth :]

    def module(self) -> str:
        return ".".join([*self.package, self.path.stem]).removesuffix(".__init__")
