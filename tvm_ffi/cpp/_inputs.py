"""Finds the files that a compile or a link read, and those that it could have looked for."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from ._driver import Driver
from ._search import Search
from ._toolchain import Tool

_PRECOMPILED = (".gch", ".pch")
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tcc", ".def")
_ASSEMBLER_READS = re.compile(rb'\.(?:incbin|include)\s*(?:\\|")')


class Flags:
    """A command's words as the tools behind the driver see them. Paths start at `folder`."""

    def __init__(self, tool: Tool, folder: Path) -> None:
        self._folder = folder
        self.response_files: list[str] = []
        words = [*tool.program[1:], *tool.flags]
        if tool.is_nvcc():
            for name in ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"):
                words += _split(os.environ.get(name, ""))
        self.words = list(self._expanded(words))

    def _expanded(self, words: Iterable[str]) -> Iterator[str]:
        previous = ""
        for word in words:
            if previous in ("-optf", "--options-file"):
                yield from self._expanded(f"@{path}" for path in word.split(","))
            elif word.startswith(("-optf=", "--options-file=")):
                yield from self._expanded(word.split("=", 1))
            elif word.startswith(("-Wl,", "-Wa,", "-Wp,", "-Xcompiler=", "-Xlinker=")):
                yield from self._expanded(re.split("[,=]", word, maxsplit=1)[1].split(","))
            elif word.startswith("@") and os.path.isfile(file := self._folder / word[1:]):
                if word[1:] not in self.response_files:
                    self.response_files.append(word[1:])
                    yield from self._expanded(_split(os.fsdecode(file.read_bytes())))
            elif word != "-Xlinker":
                yield word
            previous = word

    def values(self, *options: str) -> list[str]:
        """Return what follows these options, in the same word or the next."""
        found = []
        for word, following in zip(self.words, [*self.words[1:], ""], strict=False):
            if option := next((option for option in options if word.startswith(option)), None):
                found.append(word.removeprefix(option).removeprefix("=") or following)
        return found

    def files(self) -> set[str]:
        """Return the files in the flags, such as a linker script, a profile or a plugin."""
        words = (word for word in self.words if not word.startswith("-D"))
        paths = {path for word in words for path in (word, word[2:], word.partition("=")[2])}
        return {path for path in paths if os.path.isfile(self._folder / path)}


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:  # The tools forgive an unclosed quote.
        return text.split()


def included(depfile: Path) -> set[str]:
    """Return the files that a compiler lists in a Make rule."""
    # They write none for assembly.
    rule = os.fsdecode(_content(depfile)).replace("\\\n", " ").partition("\n")[0]
    words = re.findall(r"(?:\\[ \t]|[^ \t])+", rule.partition(":")[2])
    return {re.sub(r"\\([ \t#:])", r"\1", word).replace("$$", "$") for word in words}


def mentioned(directives: bytes) -> set[str]:
    """Return all that stands between quotes or angle brackets, as a header's name would."""
    return {*map(os.fsdecode, re.findall(rb'["<](?=([^"<>\n\0]{1,1024})[">])', directives))}


def header_search(read: set[str], flags: Flags, driver: Driver, folder: Path) -> Search:
    """Return every name that a directive mentions or that was read, in every folder searched."""
    text = b"\n".join(_content(folder / path) for path in read)
    directives = b"\n".join(re.findall(rb"#[ \t]*(?:i[nfm]|el|def|em)(?:.*\\\r?\n)*.*", text))
    directives += os.fsencode("\n".join(flags.words))
    names = mentioned(directives)
    folders = {"", *driver.include_folders(), *map(os.path.dirname, read)}
    starts = [os.path.join(place, "") for place in folders if place]
    names |= {path[len(start) :] for path in read for start in starts if path.startswith(start)}
    names |= {path for path in read if not os.path.isabs(path)}
    # A name that a macro puts together, and that was not found, has left no trace.
    is_computed = re.search(rb'__has_include(?:_next)?\s*\(\s*[^"<\s]', directives)
    suffixes = _PRECOMPILED + _HEADERS if is_computed else _PRECOMPILED
    return Search.of(names, folders, suffixes)


def precompiled(search: Search, folder: Path) -> set[str]:
    """Return the precompiled headers that a search finds, since the Make rule omits them."""
    found = [path for path in search.found(folder) if path.endswith(_PRECOMPILED)]
    # One may be a folder of variants.
    variants = (f"{path}/{file.name}" for path in found for file in (folder / path).glob("*"))
    return {path for path in [*found, *variants] if os.path.isfile(folder / path)}


def library_search(read: set[str], flags: Flags) -> Search:
    """Return both forms of each library that was read, in each folder of the user's."""
    folders = {*flags.values("-L", "--library-path"), *map(os.path.dirname, read)}
    folders |= {*filter(None, os.environ.get("LIBRARY_PATH", "").split(":"))}
    names = {os.path.basename(path) for path in read if not path.endswith(".o")}
    stems = {stem for stem, suffix in map(os.path.splitext, names) if suffix in (".a", ".so")}
    names |= {stem + suffix for stem in stems for suffix in (".a", ".so")}
    return Search.of(names, folders, ())


def embedded(source: str, read: set[str], flags: Flags, driver: Driver, folder: Path) -> set[str]:
    """Return what `.incbin` and `.include` may have read. Any file that a string names counts."""
    texts = [os.fsencode("\n".join(flags.words)), *(_content(folder / path) for path in read)]
    if not any(map(_ASSEMBLER_READS.search, texts)):
        return set()
    texts.append(re.sub(rb'(?<!\\)"\s*"', b"", driver.preprocessed(source)))
    found: set[str] = set()
    while texts:
        names = re.findall(rb'(?<=")[^"\\\n\0]{1,1024}(?=\\?")', b"\n".join(texts))
        search = Search.of(map(os.fsdecode, names), ["", *flags.values("-I")], ())
        new = search.found(folder) - found - read
        found |= new
        texts = [*filter(_ASSEMBLER_READS.search, (_content(folder / path) for path in new))]
    return found


def _content(path: Path) -> bytes:
    """A file may be deleted while its build runs."""
    return path.read_bytes() if os.path.isfile(path) else b""


def linked(trace: Iterable[bytes], folder: Path) -> dict[bytes, str]:
    """Return the file that each line of the output of `ld --trace` names.

    By linker and version, a line is `file`, `(archive)member`, `archive(member)` or `-lx (file)`.
    The members of a thin archive are files too.
    """
    return {
        line: path
        for line in trace
        for path in map(
            os.fsdecode, (*re.findall(rb"\((.*)\)", line), line.rpartition(b"(")[0], line)
        )
        if os.path.isfile(folder / path)
    }
