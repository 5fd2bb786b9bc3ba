"""Times `tvm_ffi.cuda.kernel`: from source to the first result, and the host time of a launch.

With a GPU it needs torch, CuPy, Triton and the CUDA toolkit. Without one it times the compile with
real NVRTC, and our part of a launch against the fake driver of the tests.
"""

import argparse
import ctypes
import functools
import os
import sys
import tempfile

from harness import builds, report, runtimes
from harness.report import Result, Table, Target, duration
from harness.runtimes import BENCHMARKS, ROOT
from harness.turns import CPU_CLOCK, Job, Worker, ratio, take_turns

SETUP = f"""
import sys
sys.path += [each for each in {[str(BENCHMARKS), str(ROOT / "tests")]!r} if each not in sys.path]
from harness import cuda_kernels
"""
READY = Job(SETUP, "None", "True")


def has_gpu() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def cold(call: str) -> float:
    """Run a function of `cuda_kernels` in a new process, where every cache is empty."""
    with tempfile.TemporaryDirectory() as cache:
        variables = {"TVM_FFI_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        with Worker(runtimes.ours(), variables=variables) as worker:
            return float(worker.evaluate(READY, f"cuda_kernels.{call}"))


def first_result(table: Table, on_gpu: bool) -> None:
    calls = {name: f"first_result({name!r}, {on_gpu})" for name in ("kernel", "load_inline")}
    samples = take_turns({k: functools.partial(cold, call) for k, call in calls.items()}, rounds=5)
    name = f"from source to {'the first result' if on_gpu else 'an image'}, against `load_inline`"
    cells = [duration(each) for each in samples.values()]
    table.measure(name, Target(15), lambda: Result(cells, ratio(*reversed(samples.values()))))


def launches(table: Table) -> str:
    targets = {"a C++ loop": Target(1 / 1.25), "CuPy's `RawKernel`": Target(1), "Triton": Target(3)}
    ways = dict(zip(["ours", *targets], ["kernel", "cpp", "cupy", "triton"], strict=True))
    with Worker(runtimes.ours()) as worker:

        def sample(way: str) -> float:
            return float(worker.evaluate(READY, f"cuda_kernels.host_time({way!r})"))

        samplers = {name: functools.partial(sample, way) for name, way in ways.items()}
        take_turns(samplers, rounds=1)
        samples = take_turns(samplers, rounds=51)
        for name, target in targets.items():
            cells = [duration(samples["ours"]), duration(samples[name])]
            result = functools.partial(Result, cells, ratio(samples[name], samples["ours"]))
            table.measure(f"a launch, against {name}", target, result)
        return str(worker.evaluate(READY, "cuda_kernels.description()"))


def faked_launches(table: Table) -> None:
    driver = builds.shared_library("libcuda.so.1", [ROOT / "tests" / "gpu" / "launch_driver.c"])
    empty = builds.library("contracts.cc", runtimes.ours())
    folders = [str(driver.parent), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    setup = f"{SETUP}add, unchecked, x, y, out = cuda_kernels.faked({str(empty)!r})"
    variables = {"LD_LIBRARY_PATH": os.pathsep.join(folders)}
    with Worker(runtimes.ours(), clock=CPU_CLOCK, variables=variables) as worker:
        ours = worker.sampler(Job(setup, "add(x, y, out)", "result is out"))
        other = worker.sampler(Job(setup, "unchecked(x, y, out)", "result is None"))
        samples = take_turns({"ours": ours, "other": other}, rounds=61)
    cells = [duration(each) for each in samples.values()]
    name = "a launch on a fake driver, against an empty C++ function"
    table.measure(name, None, lambda: Result(cells, ratio(samples["other"], samples["ours"])))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    report.add_publish_option(parser)
    args, on_gpu = parser.parse_args(), has_gpu()
    table = Table("A kernel that adds two tensors", ["Ours", "Other"], "Times faster")
    first_result(table, on_gpu)
    tools = [launches(table)] if on_gpu else []
    if not on_gpu:
        faked_launches(table)
    print(f"\nMeasured on {', '.join([report.machine(), *tools])}.")
    if args.publish:
        report.publish("gpu.md", {"kernel" if on_gpu else "faked": table.for_manual()}, *tools)
    return 0


if __name__ == "__main__":
    sys.exit(main())
