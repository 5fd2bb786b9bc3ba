"""Finds our runtime, the peer and the real clients, which `make external` installs apart."""

import importlib.util
import os
from dataclasses import dataclass
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parents[1]
ROOT = BENCHMARKS.parent


class BenchmarkError(Exception):
    """A measurement could not be made, or the measured code gave a wrong result."""


def external(name: str) -> Path:
    """Return the folder `peer`, `peer-0.1.14`, `clients` or `sources`."""
    folder = ROOT / ".external" / name
    if not folder.is_dir():
        raise BenchmarkError(f"{folder} does not exist: run `make external`")
    return folder


@dataclass(frozen=True)
class Runtime:
    """One implementation of `tvm_ffi`, as a child process sees it."""

    package: Path
    """The folder with `include` and `lib`."""
    path: tuple[Path, ...] = ()
    """Folders to import from, ahead of everything that is installed."""

    def with_clients(self) -> "Runtime":
        return Runtime(self.package, (*self.path, external("clients")))

    def environment(self, **variables: str) -> dict[str, str]:
        """Return an environment that selects this runtime, with its default settings."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("TVM_")}
        folders = [*map(str, self.path), os.environ.get("PYTHONPATH", "")]
        return {**inherited, "PYTHONPATH": os.pathsep.join(filter(None, folders)), **variables}

    @property
    def is_loaded(self) -> str:
        """An expression that is true in a process that has loaded this runtime."""
        library = (self.package / "lib" / "libtvm_ffi.so").resolve()
        return f"{str(library)!r} in open('/proc/self/maps').read()"


def ours() -> Runtime:
    spec = importlib.util.find_spec("tvm_ffi")
    for folder in map(Path, (spec and spec.submodule_search_locations) or ()):
        if (folder / "lib").is_dir():
            return Runtime(folder)
    raise BenchmarkError("tvm_ffi is not built and installed for this interpreter")


def peer() -> Runtime:
    """Apache TVM FFI 0.1.16."""
    return Runtime(external("peer") / "tvm_ffi", (external("peer"),))


def peer_for_tvm() -> Runtime:
    """Apache TVM FFI 0.1.14, the last on which Apache TVM 0.27 does not crash."""
    return Runtime(external("peer-0.1.14") / "tvm_ffi", (external("peer-0.1.14"),))
