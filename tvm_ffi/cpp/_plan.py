"""Turns the arguments of a build into steps and a build directory."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..utils import FileLock
from . import _runner
from ._inline import Generated
from ._stamp import short_hash, stem
from ._step import Step
from ._toolchain import Toolchain, check_nvcc_path

_SWITCH = "TVM_FFI_DISABLE_JIT"
_LANGUAGES = {".c": "c", ".cu": "gpu", ".hip": "gpu", ".o": None, ".a": None, ".so": None}


@dataclass(frozen=True)
class Plan:
    """Everything that one build writes and runs."""

    name: str
    folder: Path
    files: dict[str, str]
    compiles: list[Step]
    link: Step

    @contextlib.contextmanager
    def built(self) -> Iterator[str]:
        """Build what is out of date and yield the product, locked against other builds."""
        with contextlib.ExitStack() as held:
            if barred := obstacle_to(self.folder):
                self._require_current(*barred)
            else:
                self.folder.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(self.folder / "lock"))
                for path, content in self._unwritten():
                    path.write_bytes(content)
                _runner.update(self.name, self.folder, self.compiles, self.link)
            yield str(self.folder / self.link.product)

    def _unwritten(self) -> Iterator[tuple[Path, bytes]]:
        for name, text in self.files.items():
            path, content = self.folder / name, text.encode(errors="surrogateescape")
            if not path.is_file() or path.read_bytes() != content:
                yield path, content

    def _require_current(self, obstacle: str, deployed: bool) -> None:
        changes = [step.change(self.folder, deployed) for step in (self.link, *self.compiles)]
        changes += [f"{path.name} has changed" for path, _ in self._unwritten()]
        if change := next(filter(None, changes), None):
            raise RuntimeError(
                f"Cannot build {self.name} in {self.folder}, as {obstacle}, "
                f"and the cache cannot serve it: {change}"
            )


def obstacle_to(folder: Path) -> tuple[str, bool] | None:
    """Say why nothing may be built in the folder, if so, and whether its cache is deployed."""
    if _runner.is_on(_SWITCH):
        return f"{_SWITCH} is set", True
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    return None if os.access(nearest, os.W_OK) else ("the folder is read-only", False)


def cache_folder() -> Path:
    """Return the folder that holds the builds."""
    # The XDG specification has a relative path ignored.
    home = os.environ.get("XDG_CACHE_HOME", "")
    usual = os.path.join(home if os.path.isabs(home) else "~/.cache", "tvm-ffi")
    return Path(os.environ.get("TVM_FFI_CACHE_DIR") or usual).expanduser()


def language(path: str) -> str | None:
    """Return "c", "c++" or "gpu" for a source, and None for a file that is only linked."""
    return None if re.search(r"\.so[.\d]+$", path) else _LANGUAGES.get(Path(path).suffix, "c++")


def plan(
    name: str,
    paths: Sequence[str],
    generated: Generated,
    toolchain: Toolchain,
    build_directory: str | os.PathLike[str] | None,
    output: str | os.PathLike[str] | None,
) -> Plan:
    """Plan a build of the files at the absolute `paths` and of the generated units."""
    compiles, objects = [], []
    for source in [*paths, *(f"./{unit}" for unit in generated.units)]:
        if kind := language(source):
            # Named after its source, so that adding or reordering files recompiles no other.
            product = f"./{stem(name)}.{short_hash(source)}.o"
            compiles.append(Step(toolchain.compiler(kind), (source,), product, kind))
        objects.append(product if kind else source)
    target = f"{name}.so" if output is None else os.fspath(output)
    link = Step(toolchain.linker(target.endswith(".o")), tuple(objects), target, None)

    if build_directory is None:
        key = short_hash(ascii((compiles, link, generated.files)))
        build_directory = cache_folder() / f"{stem(name)}_{key}"
    folder = Path(build_directory).expanduser().resolve()
    link.protect(folder, [*paths, *objects, *generated.files, "lock"])
    for step in compiles:
        if step.tool.is_nvcc():
            check_nvcc_path((folder / step.inputs[0]).resolve())
    return Plan(name, folder, generated.files, compiles, link)
