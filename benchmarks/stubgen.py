"""Times the stub generator on Apache TVM against the peer's, and on larger synthetic registries."""

import argparse
import functools
import os
import runpy
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from harness.builds import shared_library
from harness.report import Result, Table, Target, add_publish_option, duration, publish
from harness.runtimes import ROOT, BenchmarkError, Runtime, external, ours, peer
from harness.turns import ratio, take_turns

SYNTHETIC = runpy.run_path(str(ROOT / "tests" / "support" / "synthetic.py"))
FUNCTIONS, TYPES, PREFIXES = 1830, 472, 80

BLOCKS = ["-m", "tvm_ffi.stub.cli"]
PEER_WITHOUT_TORCH = [
    "-c",
    "import runpy, sys; sys.modules['torch'] = None\n"
    "runpy.run_module('tvm_ffi.stub.cli', run_name='__main__')",
]

# The peer scaffolds one root prefix a run. Given empty blocks, it covers all of TVM in one.
EMPTY_BLOCKS = """
import pathlib, sys, tvm_ffi
from tvm_ffi.stub import lib_state
tvm_ffi.load_module(sys.argv[1])
functions, types = lib_state.collect_global_funcs(), lib_state.collect_type_keys()
def block(kind, indent=""):
    return f"{indent}# tvm-ffi-stubgen(begin): {kind}\\n{indent}# tvm-ffi-stubgen(end)\\n"
for prefix in {*functions, *types} - {"", "ffi", "ffi.reflection"}:
    text = block("import-section") + block(f"global/{prefix}")
    for key in types.get(prefix, []):
        text += f"class {key.rpartition('.')[2]}:\\n" + block(f"object/{key}", "    ")
    folder = pathlib.Path(sys.argv[2], *prefix.split("."))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "_ffi_api.py").write_text(text)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float


def run(runtime: Runtime, args: Sequence[object], functions: int, start: Path | None = None) -> Run:
    """Run Python in a copy of the folder `start`; it must declare that many functions there.

    The time is the CPU time of all its processes, and the memory the peak of the largest.
    """
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        if start:
            shutil.copytree(start, folder, dirs_exist_ok=True)
        process = subprocess.Popen(
            [sys.executable, *map(str, args)],
            env=runtime.environment(PYTHONDONTWRITEBYTECODE=""),
            cwd=folder,
            stdout=log,
            stderr=log,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        written = sum(file.read_text().count("def ") for file in Path(folder).rglob("*.py*"))
        if process.returncode != 0 or written < functions:
            log.seek(0)
            raise BenchmarkError(f"status {process.returncode}\n{log.read().decode()[-2000:]}")
    return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def generate(library: Path, functions: int = FUNCTIONS) -> Run:
    return run(ours(), ["-m", "tvm_ffi.stub.gen", "--lib", library, "--package", "t"], functions)


def against_peer(library: Path, command: Sequence[str], rounds: int) -> Result:
    with tempfile.TemporaryDirectory() as blocks:
        run(ours(), ["-c", EMPTY_BLOCKS, library, blocks], 0)
        args = [".", "--dlls", library]
        samplers = {
            "peer": lambda: run(peer(), [*command, *args], FUNCTIONS, Path(blocks)).seconds,
            "ours": lambda: run(ours(), [*BLOCKS, *args], FUNCTIONS, Path(blocks)).seconds,
        }
        take_turns(samplers, 1)  # Writes bytecode and fills the page cache.
        samples = take_turns(samplers, rounds)
    return Result([duration(samples[name]) for name in samplers], ratio(*samples.values()))


def memory(library: Path) -> Result:
    alone = run(ours(), ["-c", f"import tvm_ffi; tvm_ffi.load_module({str(library)!r})"], 0)
    whole = generate(library)
    cells = [f"{item.megabytes:.0f} MB" for item in (alone, whole)]
    return Result(cells, whole.megabytes - alone.megabytes)


def synthetic(folder: Path, scale: int) -> Path:
    """Make a registry with `scale` times TVM's counts, in which every signature is different."""
    make: Any = argparse.Namespace(**SYNTHETIC)
    keys = [f"p{n % (PREFIXES * scale)}.Type{n}" for n in range(TYPES * scale)]
    records = []
    for n, key in enumerate(keys):
        records.append(make.object_type(key, keys[n // 8 - 1] if n >= 8 else "ffi.Object"))
        records += [make.field(f"first{n}", keys[n // 2]), make.field(f"second{n}")]
    for n in range(FUNCTIONS * scale):
        types = [keys[n * step % (len(keys) - step)] for step in (1, 2, 3)]
        text = make.signature(types[0], make.schema("ffi.Array", types[1]), types[2], "int")
        records.append(make.function(f"p{n % (PREFIXES * scale)}.f{n}", text))
    built = shared_library("libsynthetic.so", [make.SOURCE], runtime=ours())
    return Path(make.library(built, folder / f"libtimes{scale}.so", records))


def growth(scale: int, rounds: int) -> Result:
    """The ratio is the time per function at the larger size, over that at TVM's size."""
    with tempfile.TemporaryDirectory() as folder:
        small, large = (synthetic(Path(folder), size) for size in (1, scale))
        samplers = {
            "small": lambda: generate(small).seconds,
            "large": lambda: generate(large, FUNCTIONS * scale).seconds,
        }
        samples = take_turns(samplers, rounds)
    spread = ratio([seconds / scale for seconds in samples["large"]], samples["small"])
    return Result([duration(samples[name]) for name in samplers], spread)


def read_sources(folder: Path, exports: int) -> Run:
    return run(ours(), ["-m", "tvm_ffi.stub.gen", "--sources", folder], exports)


def flashinfer(rounds: int) -> Result:
    folder = external("sources") / "flashinfer" / "csrc"
    seconds = [read_sources(folder, 3300).seconds for _ in range(rounds)]
    return Result([], statistics.median(seconds))


def synthetic_sources(folder: Path, files: int, exports: int) -> Path:
    """Write files with that many exports each, which a second file defines."""
    folder.mkdir()
    for number in range(files):
        names = [f"f{number}_{n}" for n in range(exports)]
        heads = [f"// Doc.\nvoid {name}(ffi::TensorView x, int64_t n)" for name in names]
        macros = [f"TVM_FFI_DLL_EXPORT_TYPED_FUNC({name}, {name})" for name in names]
        (folder / f"k{number}.cu").write_text("".join(f"{head} {{}}\n" for head in heads))
        (folder / f"b{number}.cc").write_text("".join(f"{line};\n" for line in heads + macros))
    return folder


def source_growth(files: int, exports: int, rounds: int) -> Result:
    """The ratio is the time per export, over that for 100 files of 20."""
    with tempfile.TemporaryDirectory() as folder:
        small = synthetic_sources(Path(folder, "small"), 100, 20)
        large = synthetic_sources(Path(folder, "large"), files, exports)
        samplers = {
            "small": lambda: read_sources(small, 2000).seconds,
            "large": lambda: read_sources(large, files * exports).seconds,
        }
        samples = take_turns(samplers, rounds)
    spread = ratio([s * 2000 / (files * exports) for s in samples["large"]], samples["small"])
    return Result([duration(samples[name]) for name in samplers], spread)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, choices=range(2, 100), metavar="N")
    add_publish_option(parser)
    options = parser.parse_args()
    library = external("clients") / "tvm" / "lib" / "libtvm_compiler.so"

    speed = Table("Stubs for all of TVM", ["Apache's", "Ours"], "Times faster")
    for name, command, target in [
        ("filling blocks", BLOCKS, Target(5)),
        ("with torch hidden from Apache's", PEER_WITHOUT_TORCH, Target(3)),
    ]:
        speed.measure(
            name, target, functools.partial(against_peer, library, command, options.rounds)
        )
    space = Table("Peak memory", ["Library alone", "Generating"], "MB more")
    space.measure("all of TVM", Target(300, is_upper=True), lambda: memory(library))
    scaling = Table("Synthetic registries", ["TVM's size", "Larger"], "Time per function")
    for scale in (3, 10):
        case = functools.partial(growth, scale, options.rounds)
        scaling.measure(f"{scale} times the size", Target(1.1, is_upper=True), case)

    sources = Table("Sources alone", [], "Seconds")
    case = functools.partial(flashinfer, options.rounds)
    sources.measure("FlashInfer's sources", Target(15, is_upper=True), case)
    reading = Table("Synthetic sources", ["100 files of 20 exports", "Larger"], "Time per export")
    for files, exports in ((1000, 20), (1, 20000)):
        case = functools.partial(source_growth, files, exports, options.rounds)
        name = f"{files:,} file{'s' * (files > 1)} of {exports:,} exports"
        reading.measure(name, Target(1.1, is_upper=True), case)

    tables = [speed, space, scaling, sources, reading]
    failed = any(table.failed for table in tables)
    if options.publish and not failed:
        publish("stubs.md", {"stubgen": "\n\n".join(table.for_manual() for table in tables)})
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
