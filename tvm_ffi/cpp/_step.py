"""One compile or link: runs it, publishes its product by rename, and knows when it is out of date.

Make and ninja are not used, since they judge by timestamps and write in place. They accept a
truncated library and a header swapped for an older file, and a killed build leaves half a product.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ._toolchain import Tool, reload_flags

_SCRATCH_PREFIX = ".tvm-ffi-partial-"
# These change what a command does without showing in it.
_TOOL_VARIABLES = (
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "NVCC_APPEND_FLAGS",
    "NVCC_CCBIN",
    "NVCC_PREPEND_FLAGS",
)


@dataclass(frozen=True)
class Step:
    """Makes `product` from `inputs`. Relative paths start at the build directory, `folder`."""

    tool: Tool
    inputs: tuple[str, ...]
    product: str
    compiles: bool

    def describe(self) -> str:
        """Return a few words for a progress line or an error."""
        verb, path = ("compiling", self.inputs[0]) if self.compiles else ("linking", self.product)
        return f"{verb} {Path(path).name}"

    def is_current(self, folder: Path) -> bool:
        """Return whether the command, the product and all that it read are as when it last ran."""
        try:
            stamp = json.loads(self._stamp(folder).read_bytes())
            return bool(stamp["digest"] == self._digest(folder, stamp["read"]))
        except (OSError, ValueError, KeyError, TypeError):
            return False

    def run(self, folder: Path) -> str:
        """Make the product and return the command and its output, or raise them as RuntimeError."""
        if not shutil.which(self.tool.program[0]):
            raise RuntimeError(
                f"Cannot find the compiler {self.tool.program[0]}. "
                "Install it, or name another in CXX, CC or CUDA_HOME."
            )
        product = folder / self.product
        product.parent.mkdir(parents=True, exist_ok=True)
        self._stamp(folder).unlink(missing_ok=True)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=product.parent) as scratch:
            started = os.stat(scratch).st_ctime_ns
            partial, depfile = Path(scratch, f"product{product.suffix}"), Path(scratch, "read.d")
            log = self._invoke(folder, partial, depfile)
            read = _prerequisites(depfile) if self.compiles else self._linked_files(folder)
            partial.replace(product)
        self._record(folder, sorted({*self.inputs, *read}), started)
        return log

    def _invoke(self, folder: Path, partial: Path, depfile: Path) -> str:
        if self.compiles:
            words = [*self.tool.flags, *reload_flags(self.tool), "-c", *self.inputs]
            words += ["-MD", "-MT", "product", "-MF", os.path.relpath(depfile, folder)]
        else:
            words = [*self.inputs, *self.tool.flags]
        command = [*self.tool.program, *words, "-o", os.path.relpath(partial, folder)]
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )
        log = f"{done.stdout}\nThe command, run in {folder}:\n{shlex.join(command)}".lstrip()
        if done.returncode != 0 or not partial.exists():
            raise RuntimeError(f"Failed {self.describe()} (status {done.returncode}):\n{log}")
        return log

    def _linked_files(self, folder: Path) -> list[str]:
        """Return the objects and archives that the flags pull in."""
        flags = self.tool.flags
        folders = [flag[2:] for flag in flags if flag.startswith("-L")]
        archives = [f"lib{flag[2:]}.a" for flag in flags if flag.startswith("-l")]
        paths = [flag for flag in flags if flag.endswith((".a", ".o"))]
        paths += [os.path.join(place, archive) for place in folders for archive in archives]
        return [path for path in paths if (folder / path).is_file()]

    def _record(self, folder: Path, read: list[str], started: int) -> None:
        try:
            digest = self._digest(folder, read)
            settled = all((folder / path).stat().st_ctime_ns <= started for path in read)
        except OSError:
            settled = False
        # If an input changed while the tool ran, the product is of neither version for certain.
        if settled:
            self._stamp(folder).write_text(json.dumps({"read": read, "digest": digest}))

    def _stamp(self, folder: Path) -> Path:
        return folder / f"{Path(self.product).name}.stamp"

    def _digest(self, folder: Path, read: list[str]) -> str:
        variables = [os.environ.get(name) for name in _TOOL_VARIABLES]
        digest = hashlib.sha256(ascii((self, variables)).encode())
        for path in [self.product, *read]:
            digest.update(hashlib.sha256((folder / path).read_bytes()).digest())
        return digest.hexdigest()


def remove_leftovers(folder: Path) -> None:
    """Delete what killed builds left behind. The caller holds the folder's lock."""
    for scratch in folder.glob(f"{_SCRATCH_PREFIX}*"):
        shutil.rmtree(scratch, ignore_errors=True)


def _prerequisites(depfile: Path) -> list[str]:
    """Return the files that a compiler lists in a Make rule."""
    rule = os.fsdecode(depfile.read_bytes()).replace("\\\n", " ").partition("\n")[0]
    words = re.findall(r"(?:\\[ \t]|[^ \t])+", rule.partition(":")[2])
    return [re.sub(r"\\([ \t#:])", r"\1", word).replace("$$", "$") for word in words]
