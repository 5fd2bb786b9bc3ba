"""Compares `tvm_ffi.torch.op` and `tvm_ffi.jax.op` with the other ways to call a kernel.

The kernel is empty and takes three float32 tensors: `x[4, 64]`, `weight[64]` and `out[4, 64]`.
"""

import argparse
import functools
import sys
from importlib import metadata

from harness import builds, report, runtimes
from harness.report import Result, Table, Target, duration
from harness.turns import CPU_CLOCK, WALL_CLOCK, Job, Worker, ratio, take_turns

CALLS = 50
"""In each compiled graph, so that the cost of entering it does not hide theirs."""

TORCH = """
import sys, torch, tvm_ffi
kernel = tvm_ffi.load_module({library!r}).checked
op = tvm_ffi.torch.op(kernel)
x, weight, out = torch.ones(4, 64), torch.ones(64), torch.ones(4, 64)
torch.set_grad_enabled(True)

def write(x: torch.Tensor, weight: torch.Tensor, out: torch.Tensor) -> None:
    kernel(x, weight, out)

def allocate(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return kernel(x, weight)

if not hasattr(torch.ops.by_hand, "write"):
    library = sys.modules["__main__"].library = torch.library.Library("by_hand", "DEF")
    library.define("write(Tensor x, Tensor weight, Tensor(a!) out) -> ()")
    library.define("allocate(Tensor x, Tensor weight) -> Tensor")
    library.impl("write", write, "CPU")
    library.impl("allocate", allocate, "CPU")
    torch.library.register_fake("by_hand::write", lambda *args: None)
    torch.library.register_fake("by_hand::allocate", lambda x, weight: torch.empty_like(x))
"""

NO_GRAD = "torch.set_grad_enabled(False)"

CUSTOM_OP = """
custom_write = torch.library.custom_op("custom::write", write, mutates_args=["out"])
custom_allocate = torch.library.custom_op("custom::allocate", allocate, mutates_args=[])
"""

INDUCTOR = """
@torch.compile(fullgraph=True)
def graph(x, weight, out):
    for _ in range({calls}):
        {step}
    return x
"""

JAX = """
import jax, jax_tvm_ffi, tvm_ffi
kernel = tvm_ffi.load_module({library!r}).checked
x, weight = jax.numpy.ones((4, 64)), jax.numpy.ones(64)
"""

JAX_OP = "call = tvm_ffi.jax.op(kernel)"
JAX_BY_HAND = """
name = f"by_hand_{jax_tvm_ffi.registered_count()}"
jax_tvm_ffi.register_ffi_target(name, kernel)
def call(x, weight):
    return jax.ffi.ffi_call(name, jax.ShapeDtypeStruct(x.shape, x.dtype))(x, weight)
"""

JIT = f"""
@jax.jit
def graph(x, weight):
    for _ in range({CALLS}):
        x = call(x, weight)
    return x
"""

SHAPED = "result.shape == x.shape"
NO_SLOWER = Target(1, is_upper=True)

Cases = dict[str, tuple[Job, Job, Target | None]]


def torch_cases(library: str) -> Cases:
    setup = TORCH.format(library=library)

    def eager(call: str, more: str = "") -> Job:
        return Job(setup + more, call, f"result is None or {SHAPED}")

    def compiled(step: str) -> Job:
        source = setup + INDUCTOR.format(calls=CALLS, step=step)
        return Job(source, "graph(x, weight, out)", SHAPED)

    writes, allocates = eager("op(x, weight, out)"), eager("op(x, weight)")
    near, far = Target(1.6, is_upper=True), Target(15)
    return {
        "`out` given: `op` / direct call": (writes, eager("kernel(x, weight, out)"), near),
        "`out` given, `no_grad`: `op` / direct call": (
            eager("op(x, weight, out)", NO_GRAD),
            eager("kernel(x, weight, out)", NO_GRAD),
            near,
        ),
        "`out` given: `custom_op` / `op`": (
            eager("custom_write(x, weight, out)", CUSTOM_OP),
            writes,
            far,
        ),
        "`out` given, compiled: `op` / `Library.impl`": (
            compiled("op(x, weight, out)"),
            compiled("torch.ops.by_hand.write(x, weight, out)"),
            NO_SLOWER,
        ),
        "allocating: `op` / direct call": (allocates, eager("kernel(x, weight)"), near),
        "allocating: `custom_op` / `op`": (
            eager("custom_allocate(x, weight)", CUSTOM_OP),
            allocates,
            None,
        ),
        "allocating, compiled: `op` / `Library.impl`": (
            compiled("x = op(x, weight)"),
            compiled("x = torch.ops.by_hand.allocate(x, weight)"),
            NO_SLOWER,
        ),
    }


def jax_cases(library: str) -> Cases:
    def both(more: str, call: str) -> tuple[Job, Job, Target]:
        ours, by_hand = (
            Job(JAX.format(library=library) + way + more, f"{call}.block_until_ready()", SHAPED)
            for way in (JAX_OP, JAX_BY_HAND)
        )
        return ours, by_hand, NO_SLOWER

    return {
        "under `jit`: `op` / by hand": both(JIT, "graph(x, weight)"),
        "outside `jit`: `op` / by hand": both("", "call(x, weight)"),
    }


def compare(worker: Worker, first: Job, second: Job) -> Result:
    samplers = {"first": worker.sampler(first), "second": worker.sampler(second)}
    samples = take_turns(samplers, rounds=61).values()
    return Result([duration(each) for each in samples], ratio(*samples))


def main() -> int:
    frameworks = {"torch": torch_cases, "jax": jax_cases}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=frameworks)
    report.add_publish_option(parser)
    args = parser.parse_args()
    ours = runtimes.ours()
    library = str(builds.library("contracts.cc", ours))
    failed = False
    for framework in [args.only] if args.only else frameworks:
        table = Table(f"Operators of {framework}", ["First", "Second"], "Ratio")
        # XLA runs its calls on other threads.
        with Worker(ours, clock=WALL_CLOCK if framework == "jax" else CPU_CLOCK) as worker:
            for name, (first, second, target) in frameworks[framework](library).items():
                table.measure(name, target, functools.partial(compare, worker, first, second))
        failed |= table.failed
        if args.publish and not table.failed:
            version = f"{framework} {metadata.version(framework)}"
            report.publish(f"{framework}.md", {"operators": table.for_manual()}, version)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
