"""Finds the files and programs that a compile or a link depends on."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from ._toolchain import Tool

_NVCC_PARTS = ("nvcc.profile", "cudafe++", "ptxas", "fatbinary", "../nvvm/bin/cicc")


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

    def library_candidates(self) -> set[str]:
        """Return where the linker looks for each `-l`, since a new file there may win."""
        folders = self.values("-L", "--library-path")
        folders += filter(None, os.environ.get("LIBRARY_PATH", "").split(":"))
        names = [
            file
            for name in self.values("-l", "--library")
            for file in ([name[1:]] if name.startswith(":") else [f"lib{name}.a", f"lib{name}.so"])
        ]
        return {os.path.join(folder, name) for folder in folders for name in names}


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:  # The tools forgive an unclosed quote.
        return text.split()


def included(depfile: Path) -> set[str]:
    """Return the files that a compiler lists in a Make rule."""
    rule = os.fsdecode(depfile.read_bytes()).replace("\\\n", " ").partition("\n")[0]
    words = re.findall(r"(?:\\[ \t]|[^ \t])+", rule.partition(":")[2])
    return {re.sub(r"\\([ \t#:])", r"\1", word).replace("$$", "$") for word in words}


def precompiled_candidates(source: str, flags: Flags, folder: Path) -> set[str]:
    """Return where a precompiled header may lie. The Make rule omits it, and the header too.

    Only the source itself or `-include` can bring one in.
    """
    names = re.findall(r'#\s*include\s*["<]([^">\n\0]+)', _text(folder / source))
    names += flags.values("-include")
    places = ["", os.path.dirname(source), *flags.values("-I", "-iquote", "-isystem")]
    paths = (os.path.join(place, name) for place in places for name in names)
    return {path + suffix for path in paths for suffix in (".gch", ".pch")}


def embedded(read: Iterable[str], flags: Flags, folder: Path) -> set[str]:
    """Return what `.incbin` may have read. Macros hide that, so any quoted file counts."""
    text = "\n".join([*flags.words, *(_text(folder / name) for name in read)])
    if ".incbin" not in text:
        return set()
    names = set(re.findall(r'(?<=")[^"\\\n]+(?=\\?")', text))
    paths = (os.path.join(place, name) for place in ["", *flags.values("-I")] for name in names)
    return {path for path in paths if os.path.isfile(folder / path)}


def _text(path: Path) -> str:
    """A file may be deleted while its build runs."""
    return os.fsdecode(path.read_bytes()) if os.path.isfile(path) else ""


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


def programs(tool: Tool, flags: Flags, language: str | None) -> set[str]:
    """Return the programs that make up a compiler for the language, or else a linker."""
    found, driver = {word for word in tool.program if not word.startswith("-")}, tool.program
    if tool.is_nvcc():
        found |= {os.path.join(os.path.dirname(driver[-1]), part) for part in _NVCC_PARTS}
        hosts = [
            os.environ.get("NVCC_CCBIN") or "gcc",
            *flags.values("-ccbin", "--compiler-bindir"),
        ]
        driver = (os.path.join(hosts[-1], "gcc") if os.path.isdir(hosts[-1]) else hosts[-1],)
        found.add(driver[0])
    ask = [*driver, "-E", *(f"-B{folder}" for folder in flags.values("-B"))]
    ask += [word for word in flags.words if word.startswith("-fuse-ld=")]
    found.add(_output(*ask, f"-print-prog-name={'as' if language else 'ld'}").strip())
    if language:
        # What the driver would run is the real compiler, whatever wrappers stand before it.
        commands = _output(*ask, "-###", "-x", "c" if language == "c" else "c++", os.devnull)
        found |= set(re.findall(r'^(?:COLLECT_GCC=| "?(?=/))([^\s"]+)', commands, re.MULTILINE))
    return found - {""}


def _output(*command: str) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(done.stdout + done.stderr)
