"""Asks a compiler's driver what it takes, where it searches and which programs it runs."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from ._toolchain import Tool

# By default GCC makes inline and static variables unique in the process, so a rebuilt library would
# see the old values. It also reports a system header by its real path, which hides a link to it.
_GCC_FLAGS = ("-fno-gnu-unique", "-fno-canonical-system-headers")
_NVCC_PARTS = ("nvcc.profile", "cudafe++", "ptxas", "fatbinary", "../nvvm/bin/cicc")


class Driver:
    """A tool that runs in `folder` with a step's own flags, and writes only in `scratch`."""

    def __init__(self, tool: Tool, language: str | None, folder: Path, scratch: Path) -> None:
        self._tool, self._language, self._folder = tool, language, folder
        self._answer = scratch / "answer"
        self._empty = scratch / ("empty.c" if language == "c" else "empty.cc")
        self._empty.touch()
        self.own_flags: list[str] = []
        """What to add to a compile."""
        self._report = ""
        if language:
            if report := self._ask("-v", *_GCC_FLAGS):
                self.own_flags = self._for_host(_GCC_FLAGS)
            self._report = report or self._ask("-v")

    def include_folders(self) -> list[str]:
        """Return the folders that are searched for headers, also those that do not exist yet."""
        listed = re.findall(r"(?s)search starts here:\n(.*)\nEnd of search list", self._report)
        folders = re.findall(r"(?m)^ (.+)", "".join(listed))
        return folders + re.findall(r'(?m)^ignoring \w+ directory "(.+)"', self._report)

    def preprocessed(self, source: str) -> bytes:
        """Return a source with its macros expanded, or nothing if that fails."""
        self._answer.write_bytes(b"")
        self._ask(source=["-x", "c++", source] if self._tool.is_nvcc() else [source])
        return self._answer.read_bytes() if self._answer.exists() else b""

    def programs(self) -> set[str]:
        """Return the programs that make up the compiler or the linker, behind any wrappers."""
        found = {word for word in self._tool.program if not word.startswith("-")}
        found |= {self._ask(f"-print-prog-name={'as' if self._language else 'ld'}").strip()}
        found |= {
            *re.findall(r'(?m)^(?:COLLECT_GCC=| "?(?=/.*? -(?:E|cc1) ))([^\s"]+)', self._report)
        }
        found |= {*self._tool.host_compiler()}
        waiting = [*found]
        while waiting:
            called = _scripts_named_in(waiting.pop()) - found
            found |= called
            waiting += called
        toolkits = [os.path.dirname(name) for name in found if name.endswith("/nvcc")]
        return (found | {os.path.join(at, part) for at in toolkits for part in _NVCC_PARTS}) - {""}

    def _for_host(self, flags: Iterable[str]) -> list[str]:
        return ["-Xcompiler", ",".join(flags)] if self._tool.is_nvcc() else [*flags]

    def _ask(self, *flags: str, source: Iterable[str] = ()) -> str:
        """Preprocess a source, by default an empty one. Return what is printed, if it succeeds."""
        # nvcc's own -E takes only one architecture.
        command = [*self._tool.program, *self._tool.flags, *["-c"] * self._tool.is_nvcc()]
        command += [
            *self._for_host(["-E", *flags]),
            "-o",
            os.path.relpath(self._answer, self._folder),
        ]
        command += source or [os.path.relpath(self._empty, self._folder)]
        english = {**os.environ, "LC_ALL": "C"}
        done = subprocess.run(
            command, cwd=self._folder, env=english, stdin=subprocess.DEVNULL, capture_output=True
        )
        return "" if done.returncode else os.fsdecode(done.stdout or done.stderr)


def _scripts_named_in(program: str) -> set[str]:
    """Return the scripts that a script may call or source, and the toolkit that it may lead to."""
    path = shutil.which(program) or program
    if not _is_script(path):
        return set()
    text = os.fsdecode(Path(path).read_bytes())
    words = {*re.findall(r"[\w./+-]+", text), *text.replace("'", '"').split('"')}
    # A path may follow the script's own folder, as in "$(dirname "$0")/inner".
    words |= {f"{os.path.dirname(path)}/{word}" for word in words}
    return {word for word in words if word.endswith("/bin/nvcc") or _is_script(word)}


def _is_script(program: str) -> bool:
    try:
        path = shutil.which(program) or program
        if not os.path.isfile(path):
            return False
        with open(path, "rb") as file:
            return path.endswith(".sh") or file.read(2) == b"#!"
    except (OSError, ValueError):
        return False
