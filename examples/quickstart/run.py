"""From a C++ file to checked Python: compile, generate stubs, call, and type-check.

Needs a C++ compiler, and `pip install filelock mypy` beside tvm-ffi-typed.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import tvm_ffi.cpp

HERE = Path(__file__).resolve().parent


def step(title: str) -> None:
    print(f"\n== {title}", flush=True)


def python(folder: Path, *arguments: str, expect: int = 0) -> None:
    print("$ python", *arguments, flush=True)
    status = subprocess.run([sys.executable, *arguments], cwd=folder, check=False).returncode
    if status != expect:
        sys.exit(f"Expected status {expect}, but got {status}.")


def main(folder: Path) -> None:
    step("Compile geometry.cc")
    library = tvm_ffi.cpp.build(
        "libgeometry", sources=HERE / "geometry.cc", build_directory=folder / "lib"
    )
    print(library)

    step("Generate its package and stubs")
    python(folder, "-m", "tvm_ffi.stub.gen", "--lib", "lib/libgeometry.so", "--out", ".")
    print(f"\n{(folder / 'geometry' / '_ffi_api.pyi').read_text(encoding='utf-8')}", end="")

    step("Call it")
    for script in ("use.py", "mistakes.py"):
        shutil.copyfile(HERE / script, folder / script)
    python(folder, "use.py")

    step("mypy accepts the right calls")
    python(folder, "-m", "mypy", "--strict", "--config-file=", "use.py")

    step("mypy catches the wrong ones")
    python(folder, "-m", "mypy", "--strict", "--config-file=", "mistakes.py", expect=1)

    step("Done")
    print("The extension ran, and mypy found the three wrong calls without running them.")
    print("To build a wheel of your own, follow docs/tutorial.md.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default="build/quickstart", help="where to write"
    )
    main(parser.parse_args().folder.resolve())
