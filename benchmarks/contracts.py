"""Measures what a tensor contract adds to a call, and compares it with nanobind's `ndarray`.

The kernel is empty and takes three float32 tensors: `x[4, 64]`, `weight[64]` and `out[4, 64]`.
Another has the nine tensors and the full contract of decode attention.
"""

import argparse
import functools
import sys

from harness import builds, report, runtimes
from harness.report import Result, Table, Target, duration
from harness.turns import CPU_CLOCK, Job, Worker, ratio, take_turns

SETUP = """
import importlib.util, tvm_ffi, {framework} as xp
lib = tvm_ffi.load_module({library!r})
checked, unchecked, empty, empty_like = lib.checked, lib.unchecked, xp.empty, xp.empty_like
given = tvm_ffi.with_contract(
    unchecked, x="T=float16|float32[..., d] @cpu", weight="T[d]", out="out T[..., d]"
)
spec = importlib.util.spec_from_file_location("contracts_nanobind", {nanobind!r})
module = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)
nanobind = module.checked
x, weight, out = (xp.ones(shape, dtype=xp.float32) for shape in [(4, 64), (64,), (4, 64)])
shape, dtype = (4, 64), xp.float32
"""
AS_TENSORS = "x, weight, out = map(tvm_ffi.from_dlpack, (x, weight, out))"

DECODE = """
import numpy, tvm_ffi
lib = tvm_ffi.load_module({library!r})
checked, unchecked = lib.checked, lib.unchecked
def new(dtype, *shape):
    return tvm_ffi.from_dlpack(numpy.ones(shape, dtype))
args = (
    new("uint8", 1024), new("uint8", 1024), tvm_ffi.Array([0] * 10), new("float16", 4, 32, 128),
    new("float16", 8, 16, 8, 128), new("float16", 8, 16, 8, 128),
    new("int32", 5), new("int32", 8), new("int32", 4),
    new("float16", 4, 32, 128), new("float32", 4, 32), 0, -1, False,
)
"""

# Each is an expression, and a test of its result.
CHECKED = "checked(x, weight, out)", "result is out"
GIVEN = "given(x, weight, out)", "result is out"
UNCHECKED = "unchecked(x, weight, out)", "result is None"
NANOBIND = "nanobind(x, weight, out)", "result is None"
ALLOCATING = "checked(x, weight)", "type(result) is type(x) and result.shape == x.shape"
EMPTY = "checked(x, weight, empty(shape, dtype=dtype))", ALLOCATING[1]
EMPTY_LIKE = "checked(x, weight, empty_like(x))", ALLOCATING[1]

CASES = {
    "checked / unchecked": (CHECKED, UNCHECKED, Target(1.15, is_upper=True)),
    "`with_contract` / unchecked": (GIVEN, UNCHECKED, None),
    "nanobind / checked": (NANOBIND, CHECKED, Target(1.5)),
    "allocating / `empty`, then a call": (ALLOCATING, EMPTY, Target(1, is_upper=True)),
    "allocating / `empty_like`, then a call": (ALLOCATING, EMPTY_LIKE, None),
}


def compare(worker: Worker, first: Job, second: Job) -> Result:
    samplers = {"first": worker.sampler(first), "second": worker.sampler(second)}
    samples = take_turns(samplers, rounds=61).values()
    return Result([duration(each) for each in samples], ratio(*samples))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    report.add_publish_option(parser)
    args = parser.parse_args()
    ours = runtimes.ours()
    library = str(builds.library("contracts.cc", ours))
    nanobind = str(builds.with_nanobind("contracts_nanobind.cc"))
    table = Table("One call", ["A", "B"], "A / B")
    with Worker(ours, clock=CPU_CLOCK) as worker:
        setups = {
            framework: SETUP.format(framework=framework, library=library, nanobind=nanobind)
            for framework in ("numpy", "torch")
        }
        setups["`Tensor`"] = setups["numpy"] + AS_TENSORS
        for kind, setup in setups.items():
            for name, (first, second, target) in CASES.items():
                if kind == "`Tensor`" and first is ALLOCATING:
                    continue  # It has no `empty` to compare with.
                jobs = Job(setup, *first), Job(setup, *second)
                table.measure(f"{kind}: {name}", target, functools.partial(compare, worker, *jobs))
        setup = DECODE.format(library=str(builds.library("contracts_decode.cc", ours)))
        checked = Job(setup, "checked(*args)", "result is args[9]")
        jobs = checked, Job(setup, "unchecked(*args)", "result is None")
        name = "`Tensor`: decode attention, checked / unchecked"
        table.measure(name, None, functools.partial(compare, worker, *jobs))
    if args.publish and not table.failed:
        report.publish("contracts.md", {"contracts": table.for_manual()})
    return int(table.failed)


if __name__ == "__main__":
    sys.exit(main())
