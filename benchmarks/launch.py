"""Compares the host time of a kernel launch with the peer's and with Triton's own launcher.

Needs a GPU, the CUDA toolkit, torch and Triton. All three launch the same CUBIN.
"""

import argparse
import functools
import os
import sys
from pathlib import Path

from harness import builds, report, runtimes
from harness.report import Result, Table, Target, duration
from harness.runtimes import BENCHMARKS, BenchmarkError, Runtime
from harness.turns import Job, Sampler, Worker, ratio, take_turns

CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
SETUP = f"""
import sys
if {str(BENCHMARKS)!r} not in sys.path:
    sys.path.append({str(BENCHMARKS)!r})
from harness import launches
"""


def library(runtime: Runtime, driver_api: bool) -> str:
    flags = [f"-DTVM_FFI_CUBIN_LAUNCHER_USE_DRIVER_API={driver_api:d}", f"-I{CUDA / 'include'}"]
    flags += [f"-L{CUDA / 'lib64'}"]
    flags += [f"-Wl,-rpath,{CUDA / 'lib64'}", "-Wl,--no-as-needed", "-lcudart"]
    sources = [builds.NATIVE / "launch.cc"]
    # With hidden symbols, the two libraries of a process do not share their inline code.
    flags.append("-fvisibility=hidden")
    return str(builds.shared_library("liblaunch.so", sources, flags=flags, runtime=runtime))


def sampler(worker: Worker, runtime: Runtime, call: str) -> Sampler:
    worker.evaluate(Job(SETUP, f"launches.{call}", runtime.is_loaded), "None")
    return lambda: float(worker.evaluate(Job(SETUP, "None", "True"), f"launches.{call}"))


def measure() -> tuple[Table, str]:
    ours, peer = runtimes.ours(), runtimes.peer()
    table = Table("Host time of one launch", ["Ours", "Other"], "Times faster")
    with Worker(ours) as mine, Worker(peer) as theirs:
        gpu = mine.evaluate(Job(SETUP, "None", "True"), "launches.description()")
        for api, driver_api in (("runtime API", False), ("driver API", True)):
            own, other = library(ours, driver_api), library(peer, driver_api)
            samples = take_turns(
                {
                    "ours": sampler(mine, ours, f"through_ffi({own!r})"),
                    "Apache TVM FFI": sampler(theirs, peer, f"through_ffi({other!r})"),
                    "Triton's launcher": sampler(mine, ours, "through_triton()"),
                    "a C++ loop": sampler(mine, ours, f"from_cpp({own!r})"),
                },
                rounds=51,
            )
            targets = {
                "Apache TVM FFI": Target(1),
                "Triton's launcher": Target(3),
                "a C++ loop": None,
            }
            for name, target in targets.items():
                cells = [duration(samples["ours"]), duration(samples[name])]
                result = functools.partial(Result, cells, ratio(samples[name], samples["ours"]))
                table.measure(f"{api}, against {name}", target, result)
    return table, gpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    report.add_publish_option(parser)
    args = parser.parse_args()
    try:
        table, gpu = measure()
    except BenchmarkError as error:
        print(f"This benchmark needs a GPU, torch and Triton.\n{error}", file=sys.stderr)
        return 1
    print(f"\n{report.machine()}, {gpu}")
    if args.publish:
        report.publish("gpu.md", {"launch": table.for_manual()}, gpu)
    return 0


if __name__ == "__main__":
    sys.exit(main())
