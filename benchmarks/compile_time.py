"""Times the compiler on the same sources with our headers and with the peer's, turn by turn."""

import argparse
import functools
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.report import Result, Table, Target, add_publish_option, duration, publish
from harness.runtimes import BENCHMARKS, BenchmarkError, Runtime, ours, peer
from harness.turns import ratio, take_turns

# What a JIT build uses under either runtime.
FLAGS = ("-std=c++20", "-O2", "-fPIC")
ADD_ONE = (
    "(library.add_one(x := numpy.ones(3, 'float32'), y := numpy.zeros_like(x)), y.sum())[1] == 6"
)
CASES = {
    "a tensor kernel, with tvm_ffi.h": ("one_kernel", ADD_ONE),
    "a tensor kernel, with tensor.h only": ("one_kernel_least_headers", ADD_ONE),
    "a sum of integers, with tvm_ffi.h": ("one_function", "library.add(1, 2) == 3"),
    "a sum of integers, with function.h only": ("least_headers", "library.add(1, 2) == 3"),
    "two classes and 15 functions": (
        "two_classes",
        "tvm_ffi.get_global_func('sample.total')([1, 2]) == 3",
    ),
}


def run(command: list[str], runtime: Runtime, folder: Path) -> float:
    """Return the CPU seconds that a command and its children took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        command, cwd=folder, env=runtime.environment(), capture_output=True, text=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 0:
        raise BenchmarkError(f"{command[0]} failed:\n{done.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(compiler: str, stem: str, check: str, rounds: int) -> Result:
    runtimes = {"peer": peer(), "ours": ours()}
    source = str(BENCHMARKS / "compile" / f"{stem}.cc")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        samplers = {}
        for name, runtime in runtimes.items():
            include = f"-I{runtime.package / 'include'}"
            command = [compiler, *FLAGS, include, "-c", source, "-o", f"{name}.o"]
            samplers[name] = functools.partial(run, command, runtime, folder)
        samples = take_turns(samplers, rounds)
        for name, runtime in runtimes.items():
            run([compiler, "-shared", f"{name}.o", "-o", f"{name}.so"], runtime, folder)
            script = (
                "import sys; sys.modules['torch'] = None; import numpy, tvm_ffi\n"
                f"library = tvm_ffi.load_module('./{name}.so'); assert {check}"
            )
            run([sys.executable, "-c", script], runtime, folder)
    cells = [duration(samples[name]) for name in runtimes]
    return Result(cells, ratio(samples["peer"], samples["ours"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default="g++")
    parser.add_argument("--rounds", type=int, default=21, choices=range(2, 100), metavar="N")
    add_publish_option(parser)
    options = parser.parse_args()

    table = Table("Compile time", ["Apache's", "Ours"], "Times faster")
    for name, (stem, check) in CASES.items():
        case = functools.partial(measure, options.compiler, stem, check, options.rounds)
        table.measure(name, Target(1), case)
    if options.publish and not table.failed:
        version = subprocess.check_output([options.compiler, "--version"], text=True)
        publish("packaging.md", {"compile-time": table.for_manual()}, version.splitlines()[0])
    return int(table.failed)


if __name__ == "__main__":
    sys.exit(main())
