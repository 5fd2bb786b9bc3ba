"""One compile or link, which publishes its product by rename.

Make and ninja are not used, since they judge by timestamps and write in place. They accept a
truncated library and a header swapped for an older file, and a killed build leaves half a product.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from . import _inputs
from ._stamp import Stamp, changed_since
from ._toolchain import Tool, reload_flags

_SCRATCH_PREFIX = ".tvm-ffi-partial-"


@dataclass(frozen=True)
class Step:
    """Makes `product` from `inputs`. Relative paths start at the build directory, `folder`."""

    tool: Tool
    inputs: tuple[str, ...]
    product: str
    language: str | None
    """None for a link."""

    def describe(self) -> str:
        """Return a few words for a progress line or an error."""
        verb, path = ("compiling", self.inputs[0]) if self.language else ("linking", self.product)
        return f"{verb} {Path(path).name}"

    def stamp(self, folder: Path) -> Stamp:
        """Return the record of this step's last run."""
        is_native = any("=native" in word for word in (*self.tool.program, *self.tool.flags))
        return Stamp(folder, self.product, ascii((self, _processor() if is_native else None)))

    def change(self, folder: Path, deployed: bool = False) -> str | None:
        """Say why the product is out of date, if it is."""
        return self.stamp(folder).change(deployed or not shutil.which(self.tool.program[0]))

    def protect(self, folder: Path, inputs: Iterable[str]) -> None:
        """Refuse to put the product in the place of one of these files."""
        product = os.path.realpath(folder / self.product)
        for path in inputs:
            if os.path.realpath(folder / path) == product:
                raise ValueError(f"The output {product} would overwrite an input of the build")


def _processor() -> list[str]:
    """Return the features that `-march=native` would use."""
    return re.findall(r"^(?:flags|Features)\s*:.*", Path("/proc/cpuinfo").read_text(), re.M)[:1]


class Job:
    """A step whose tool has been started."""

    def __init__(self, step: Step, folder: Path) -> None:
        self.step, self._folder = step, folder
        if not shutil.which(step.tool.program[0]):
            raise RuntimeError(
                f"Cannot find the compiler {step.tool.program[0]}. "
                "Install it, or name another in CXX, CC or CUDA_HOME."
            )
        self._product = folder / step.product
        self._product.parent.mkdir(parents=True, exist_ok=True)
        self._scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH_PREFIX, dir=self._product.parent))
        self._started = self._scratch.stat().st_ctime_ns
        self._partial = self._scratch / f"product{self._product.suffix}"
        try:
            self._command = self._words()
            with (self._scratch / "out").open("w") as out, (self._scratch / "err").open("w") as err:
                self._process = subprocess.Popen(
                    self._command, cwd=folder, stdin=subprocess.DEVNULL, stdout=out, stderr=err
                )
        except BaseException:
            shutil.rmtree(self._scratch)
            raise

    def _words(self) -> list[str]:
        tool, inputs = self.step.tool, self.step.inputs
        if self.step.language:
            depfile = os.path.relpath(self._scratch / "read.d", self._folder)
            words = [*tool.flags, *reload_flags(tool), "-c", *inputs]
            words += ["-MD", "-MT", "product", "-MF", depfile]
        else:
            # Given twice, GNU ld also names the members of archives.
            words = [*inputs, *tool.flags, "-Wl,--trace,--trace"]
        return [*tool.program, *words, "-o", os.path.relpath(self._partial, self._folder)]

    def has_ended(self) -> bool:
        """Return whether the tool has exited."""
        return self._process.poll() is not None

    def finish(self) -> str:
        """Publish the product and return the command and its output, or raise RuntimeError."""
        step, folder, status = self.step, self._folder, self._process.wait()
        out, err = (os.fsdecode((self._scratch / name).read_bytes()) for name in ("out", "err"))
        traced = {} if step.language else _inputs.linked(out, folder)
        printed = "".join(line for line in (out + err).splitlines(True) if line[:-1] not in traced)
        printed = os.fsencode(printed).decode(errors="replace")
        log = f"{printed}\nThe command, run in {folder}:\n{shlex.join(self._command)}".lstrip()
        if status != 0 or not self._partial.exists():
            raise RuntimeError(f"Failed {step.describe()} (status {status}):\n{log}")

        flags = _inputs.Flags(step.tool, folder)
        read = {*step.inputs, *flags.response_files, *traced.values()}
        if step.language:
            included = _inputs.included(self._scratch / "read.d")
            read |= included | _inputs.embedded(included, flags, folder)
            sought = _inputs.precompiled_candidates(step.inputs[0], flags, folder)
        else:
            sought = flags.library_candidates()
        step.protect(folder, read)
        self._partial.replace(self._product)
        # Flags also name what the tool writes, such as a map file.
        read |= {name for name in flags.files() if not changed_since(folder / name, self._started)}
        programs = _inputs.programs(step.tool, flags, step.language)
        step.stamp(folder).write(read, sought, programs, self._started)
        return log

    def close(self) -> None:
        """End the tool if it still runs, and delete what was not published."""
        self._process.terminate()
        self._process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)


def remove_leftovers(folder: Path) -> None:
    """Delete what killed builds left behind. The caller holds the folder's lock."""
    for scratch in folder.glob(f"{_SCRATCH_PREFIX}*"):
        shutil.rmtree(scratch, ignore_errors=True)
