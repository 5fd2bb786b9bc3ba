"""One compile or link, which publishes its product by rename.

Make and ninja are not used, since they judge by timestamps and write in place. They accept a
truncated library and a header swapped for an older file, and a killed build leaves half a product.
"""

from __future__ import annotations

import filecmp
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
from ._driver import Driver
from ._stamp import Stamp, changed_since
from ._toolchain import Tool

SCRATCH_PREFIX = ".tvm-ffi-partial-"
_STARVED = re.compile(r"\bKilled\b|signal 9\b|memory exhausted|out of memory", re.IGNORECASE)
_MEMORY_ADVICE = (
    "\n\nThe tool was killed or ran out of memory. If memory is short, "
    "compile fewer files at once, as with MAX_JOBS=1."
)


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
    """One run of a step, which another thread may stop."""

    def __init__(self, step: Step, folder: Path) -> None:
        self.step, self._folder = step, folder
        self._process: subprocess.Popen[bytes] | None = None
        self._is_stopped = False

    def run(self) -> str:
        """Publish the product and return the command and its output, or raise RuntimeError."""
        if not shutil.which(program := self.step.tool.program[0]):
            raise RuntimeError(
                f"Cannot find the compiler {program}. "
                "Install it, or name another in CXX, CC or CUDA_HOME."
            )
        place = (self._folder / self.step.product).parent
        place.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(None, SCRATCH_PREFIX, place, True) as scratch:
            return self._run_in(Path(scratch))

    def stop(self) -> None:
        """End the tool, now or as soon as it starts."""
        self._is_stopped = True
        if self._process:
            self._process.terminate()

    def _run_in(self, scratch: Path) -> str:
        step, folder, started = self.step, self._folder, scratch.stat().st_ctime_ns
        partial = scratch / f"product{Path(step.product).suffix}"
        driver = Driver(step.tool, step.language, folder, scratch)
        command = [*self._words(scratch), *driver.own_flags, "-o", os.path.relpath(partial, folder)]
        # In its direct mode, ccache would overlook the new header that caused this run.
        env = {**os.environ, "CCACHE_NODIRECT": "1"}
        with (scratch / "out").open("w") as out, (scratch / "err").open("w") as err:
            self._process = subprocess.Popen(
                command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )
        if self._is_stopped:
            self.stop()
        status = self._process.wait()
        lines = (scratch / "out").read_bytes().splitlines()
        traced = {} if step.language else _inputs.linked(lines, folder)
        lines = [line for line in lines if line not in traced]
        printed = b"\n".join([*lines, (scratch / "err").read_bytes()]).decode(errors="replace")
        log = f"{printed}\nThe command, run in {folder}:\n{shlex.join(command)}".lstrip()
        if status != 0 or not partial.exists():
            advice = _MEMORY_ADVICE if status in (-9, 137) or _STARVED.search(printed) else ""
            raise RuntimeError(f"Failed {step.describe()} (status {status}):\n{log}{advice}")

        flags = _inputs.Flags(step.tool, folder)
        read = {*step.inputs, *flags.response_files, *traced.values()}
        if step.language:
            read |= _inputs.included(scratch / "read.d")
            search = _inputs.header_search(read, flags, driver, folder)
            read |= _inputs.embedded(step.inputs[0], read, flags, driver, folder)
            read |= _inputs.precompiled(search, folder)
        else:
            search = _inputs.library_search(read, flags)
        step.protect(folder, read)
        # Keeping the same file spares a process from loading the same code twice.
        product = folder / step.product
        if not product.is_file() or not filecmp.cmp(partial, product, shallow=False):
            partial.replace(product)
        # Flags also name what the tool writes, such as a map file.
        read |= {name for name in flags.files() if not changed_since(folder / name, started)}
        step.stamp(folder).write(read, search, driver.programs(), started)
        return log

    def _words(self, scratch: Path) -> list[str]:
        tool, inputs = self.step.tool, self.step.inputs
        if not self.step.language:
            # Given twice, GNU ld also names the members of archives.
            return [*tool.program, *inputs, *tool.flags, "-Wl,--trace,--trace"]
        rule = ["-MD", "-MT", "product", "-MF", os.path.relpath(scratch / "read.d", self._folder)]
        # It would outrank -MD, and leave out the system's headers.
        flags = [flag for flag in tool.flags if flag != "-MMD"]
        return [*tool.program, *flags, "-c", *inputs, *rule]


def remove_leftovers(folder: Path) -> None:
    """Delete what killed builds left behind. The caller holds the folder's lock."""
    for scratch in folder.glob(f"{SCRATCH_PREFIX}*"):
        shutil.rmtree(scratch, ignore_errors=True)
