"""Builds the package and runs its tests on other interpreters, processors and toolchains.

Each platform gets an interpreter from conda-forge in `build/platforms`. docs/platforms.md says what
runs where, and why.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HOME = ROOT / "build" / "platforms"
UV = [sys.executable, "-m", "uv", "pip", "install", "--quiet"]
MARKS = "not tooling and not client and not install and not gpu"

# These run native programs, or read the sources or the binaries, whatever the interpreter.
NATIVE = ["cpp", "abi/test_interface.py", "backend/test_services.py"]
# What a processor or a compiler can change: layouts, calls, exceptions, numbers, threads, loading.
MACHINE = ["abi", "backend", "behaviour", "contracts", "cpp", "python", "structural"]
MACHINE += [f"robustness/test_{name}.py" for name in ("exceptions", "loading", "threads")]
# The first makes millions of calls. QEMU aborts on the second, which starts threads after a fork.
TOO_LONG, UNEMULATED = "test_repr_stops_at_its_limit", "test_use_after_fork"


def paths(names: list[str]) -> list[str]:
    return [str(ROOT / "tests" / name) for name in names]


@dataclass
class Platform:
    python: str
    pytest: list[str]
    # Platforms with the same toolchain share a build folder, so only the module is compiled again.
    toolchain: str = "host"
    tools: dict[str, str] = field(default_factory=dict)
    # Folders of wheels for this platform, in place of those of `make external`.
    external: dict[str, str] = field(default_factory=dict)


ARM = Platform(
    python="3.12",
    pytest=[*paths([*MACHINE, "platforms/emulated_tvm.py"]), "-k", f"not {UNEMULATED}"],
    toolchain="aarch64",
    tools={
        "CC": "aarch64-linux-gnu-gcc",
        "CXX": "aarch64-linux-gnu-g++",
        "TVM_FFI_TEST_EMULATOR": "qemu-aarch64 -L /usr/aarch64-linux-gnu",
    },
    external={
        "peer": "apache-tvm-ffi==0.1.16",
        "peer-0.1.14": "apache-tvm-ffi==0.1.14.post1",
        "clients": "apache-tvm==0.27.0.post1 ml_dtypes",
    },
)
CLANG = Platform(
    python="3.12",
    pytest=paths([*MACHINE, "released", "robustness/test_entering_python.py"]),
    toolchain="clang",
    tools={"CC": "clang", "CXX": "clang++ -stdlib=libc++"},
)


def find(name: str) -> Platform:
    """Return `arm`, `clang`, or the host with an interpreter such as `3.14` or `3.14t`."""
    rest = [*paths(["."]), *(f"--ignore={path}" for path in paths(NATIVE)), "-k", f"not {TOO_LONG}"]
    return {"arm": ARM, "clang": CLANG}.get(name) or Platform(name, rest)


def run(*command: object, env: dict[str, str] | None = None, cwd: Path = ROOT) -> None:
    subprocess.run(list(map(str, command)), env={**os.environ, **(env or {})}, cwd=cwd, check=True)


def install_interpreter(platform: Platform, prefix: Path) -> Path:
    emulator = platform.tools.get("TVM_FFI_TEST_EMULATOR")
    python = prefix / "bin" / "python"
    if not python.exists():
        version = platform.python.removesuffix("t")
        # From 3.13 each release has a build with a GIL and one without.
        old = version in ("3.10", "3.11", "3.12")
        build = "*_cpython" if old else f"*_cp{platform.python.replace('.', '')}"
        options = ["--platform", f"linux-{platform.toolchain}"] if emulator else []
        options += ["--quiet", "--yes", "--no-pyc", "--channel", "conda-forge", "--prefix", prefix]
        run("micromamba", "create", *options, f"python={version}={build}")
    if not emulator:
        return python
    # With -0 this script is `sys.executable`, so child processes are emulated too.
    script = python.with_name("python-emulated")
    script.write_text(f'#!/bin/sh\nexec {emulator} -0 "$0" {shlex.quote(str(python))} "$@"\n')
    script.chmod(0o755)
    return script


def check(name: str, only: list[Path], jobs: str) -> None:
    platform, prefix = find(name), HOME / name
    python = install_interpreter(platform, prefix)
    install, env = [*UV, "--python", python], dict(platform.tools)
    run(*install, "--only-binary", ":all:", "--group", "platforms")
    for folder, wheels in platform.external.items():
        run(*install, "--no-deps", "--target", prefix / "external" / folder, *wheels.split())
        env["TVM_FFI_TEST_EXTERNAL"] = str(prefix / "external")

    options = ["--no-build-isolation", "--reinstall-package", "tvm-ffi-typed"]
    options += [f"-Cbuild-dir={ROOT / 'build' / f'platforms-{platform.toolchain}'}"]
    options += ["-Ccmake.define.CMAKE_CXX_FLAGS_RELEASE=-O1", "-Cinstall.strip=false"]
    options += [f"-Ccmake.define.CMAKE_PROJECT_INCLUDE={Path(__file__).with_name('quick.cmake')}"]
    run(*install, *options, ROOT, env=env)

    env["PYTHONDONTWRITEBYTECODE"] = ""  # Else each child would compile the standard library.
    # Outside the checkout, so that the installed package is the one under test.
    env["TVM_FFI_TEST_EVERYTHING"] = ""  # There is no torch here, so its tests are skipped.
    pytest = [python, "-m", "pytest", "--quiet", "--timeout", "1800", "-m", MARKS]
    pytest += ["--numprocesses", jobs, "--dist", "loadfile"]
    run(*pytest, *(only or platform.pytest), env=env, cwd=prefix)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platforms", nargs="+", help=find.__doc__)
    parser.add_argument("--only", nargs="+", default=[], help="test files, in place of all")
    parser.add_argument("--jobs", default="0", help="how many test files to run at once")
    options = parser.parse_args()
    tools = {tool.split()[0] for name in options.platforms for tool in find(name).tools.values()}
    if absent := sorted(tool for tool in {"micromamba", *tools} if not shutil.which(tool)):
        parser.error(f"cannot find {', '.join(absent)}. docs/platforms.md says what to install")

    results = {}
    for name in options.platforms:
        print(f"== {name}", flush=True)
        start = time.monotonic()
        try:
            check(name, [Path(path).resolve() for path in options.only], options.jobs)
            results[name] = f"passed in {time.monotonic() - start:.0f} s"
        except subprocess.CalledProcessError as error:
            results[name] = f"FAILED: {shlex.join(error.cmd[:5])}"
    for name, result in results.items():
        print(f"{name}: {result}")
    return any(result.startswith("FAILED") for result in results.values())


if __name__ == "__main__":
    sys.exit(main())
