"""`python -m tvm_ffi`: says which runtime is in use, what else is installed, and what is wrong.

It runs under either runtime, so it uses only what both have.
"""

import csv
import re
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import tvm_ffi
import tvm_ffi.libinfo

OURS, APACHES = "tvm-ffi-typed", "apache-tvm-ffi"
_COMMANDS = {"tvm-ffi-config": "tvm_ffi.config", "tvm-ffi-stubgen": "tvm_ffi.stub.cli"}


def _installed(name: str) -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name=name)), None)


def _altered_files(distribution: metadata.Distribution) -> list[Path]:
    """The files that are gone or have another size. `Distribution.files` hides the former."""
    altered = []
    for name, _, size in csv.reader((distribution.read_text("RECORD") or "").splitlines()):
        path = Path(str(distribution.locate_file(name)))
        if size and not (path.is_file() and path.stat().st_size == int(size)):
            altered.append(path)
    return altered


def _problems(name: str, distribution: metadata.Distribution) -> Iterator[str]:
    source = f"{name}=={distribution.version}" if name == APACHES else "<its wheel or URL>"
    remedy = f"run `pip install --force-reinstall --no-deps {source}`"
    altered = [path for path in _altered_files(distribution) if path.name not in _COMMANDS]
    if altered:
        yield f"{name} has {len(altered)} missing or changed files, such as {altered[0]}: {remedy}."


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _notes(in_use: str, peer: metadata.Distribution | None) -> Iterator[str]:
    if in_use == OURS and peer and _release(peer.version) > _release(tvm_ffi.__version__):
        yield (
            f"{APACHES} {peer.version} is newer than the interface that {OURS} has, "
            f"{tvm_ffi.__version__}. If a client needs the newer one, set TVM_FFI_RUNTIME=apache."
        )
    distribution = _installed(in_use)
    for path in _altered_files(distribution) if distribution else []:
        # A target folder records its commands in a place where they never were.
        if path.name in _COMMANDS and path.parent.is_dir() and not path.exists():
            yield (
                f"The command {path.name} is gone, as happens when one of the two is uninstalled. "
                f"Use `python -m {_COMMANDS[path.name]}`, or install {in_use} again."
            )


def main() -> int:
    """Print the diagnosis, and return 1 if it found a problem."""
    folder = Path(tvm_ffi.__file__).parent
    in_use, other = (OURS, APACHES) if (folder / "_install.py").exists() else (APACHES, OURS)
    found = {name: each for name in (in_use, other) if (each := _installed(name))}

    version = found[in_use].version if in_use in found else "(not installed)"
    print(f"In use:    {in_use} {version}, with the interface {tvm_ffi.__version__}")
    print(f"Package:   {folder}")
    print(f"Library:   {tvm_ffi.libinfo.find_libtvm_ffi()}")
    if other in found:
        how = "Set TVM_FFI_RUNTIME=apache" if other == APACHES else "Unset TVM_FFI_RUNTIME"
        print(f"Also here: {other} {found[other].version} in {found[other].locate_file('')}")
        print(f"           {how} to use it.")
    else:
        print(f"Also here: nothing; {other} is not installed")

    for note in _notes(in_use, found.get(APACHES)):
        print(f"Note:      {note}")
    problems = [problem for item in found.items() for problem in _problems(*item)]
    print("\n".join(f"Problem:   {problem}" for problem in problems) or "No problem found.")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
