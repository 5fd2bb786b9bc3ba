"""Compares a kernel in torch with `torch.add`, and in JAX with one that is registered by hand.

The kernel is empty and takes three float32 tensors: `x[4, 64]`, `weight[64]` and `out[4, 64]`.
"""

import argparse
import functools
import sys
import tempfile
from importlib import metadata

from harness import builds, report, runtimes
from harness.report import Result, Table, Target, duration
from harness.turns import CPU_CLOCK, WALL_CLOCK, Job, Worker, ratio, take_turns

CALLS = 50
"""In each compiled graph, so that the cost of entering it does not hide theirs."""

TORCH = """
import torch, tvm_ffi
library = tvm_ffi.load_module({library!r})
kernel = library.checked
op = tvm_ffi.torch.op(kernel)
x, weight, out = torch.ones(4, 64), torch.ones(64), torch.ones(4, 64)
other = torch.ones(4, 64)
"""

UPDATING = """
update = tvm_ffi.with_contract(library.unchecked, x="T[..., d]", weight="T[d]", y="mut T[..., d]")
"""

TRAINING = """
x.requires_grad_()
tvm_ffi.torch.register_autograd(
    op,
    lambda ctx, grad: (grad, None),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)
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

BESIDE = {"torch": "`torch.add`", "jax": "By hand"}

Cases = dict[str, tuple[Job, Job, Target | None]]


def torch_cases(library: str) -> Cases:
    setup = TORCH.format(library=library)

    def eager(call: str, most: float, more: str = "") -> tuple[Job, Job, Target]:
        ours, add = (Job(setup + more, each, SHAPED) for each in (call, "torch.add(x, other)"))
        return ours, add, Target(most, is_upper=True)

    def compiled(step: str) -> tuple[Job, Job, Target]:
        source = setup + UPDATING + INDUCTOR.format(calls=CALLS, step=step)
        adds = f"{'torch.add(x, other) is None or ' * CALLS}x"
        jobs = Job(source, "graph(x, weight, out)", SHAPED), Job(setup, adds, SHAPED)
        return *jobs, Target(2, is_upper=True)

    return {
        "Eager, `out` given": eager("kernel(x, weight, out)", 0.5),
        "Eager, `out` given, through `op`": eager("op(x, weight, out)", 0.5),
        "Eager, allocating": eager("kernel(x, weight)", 1),
        "Eager, allocating, through `op`": eager("op(x, weight)", 1),
        f"{CALLS} compiled calls, allocating": compiled("x = kernel(x, weight)"),
        f"{CALLS} compiled calls, `out` given": compiled("x, out = kernel(x, weight, out), x"),
        f"{CALLS} compiled calls, updating": compiled("update(x, weight, out)"),
        "While autograd records": eager("kernel(x, weight)", 4, TRAINING),
    }


def jax_cases(library: str) -> Cases:
    def both(more: str, call: str) -> tuple[Job, Job, Target]:
        ours, by_hand = (
            Job(JAX.format(library=library) + way + more, f"{call}.block_until_ready()", SHAPED)
            for way in (JAX_OP, JAX_BY_HAND)
        )
        return ours, by_hand, NO_SLOWER

    return {
        "Under `jit`": both(JIT, "graph(x, weight)"),
        "Outside `jit`": both("", "call(x, weight)"),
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
        table = Table(f"Operators of {framework}", ["Ours", BESIDE[framework]], "Multiple")
        # XLA runs its calls on other threads.
        clock = WALL_CLOCK if framework == "jax" else CPU_CLOCK
        # Inductor's own cache may hold a graph that was compiled with other code of ours.
        with (
            tempfile.TemporaryDirectory() as cache,
            Worker(ours, clock=clock, variables={"TORCHINDUCTOR_CACHE_DIR": cache}) as worker,
        ):
            for name, (first, second, target) in frameworks[framework](library).items():
                table.measure(name, target, functools.partial(compare, worker, first, second))
        failed |= table.failed
        if args.publish and not table.failed:
            version = f"{framework} {metadata.version(framework)}"
            report.publish(f"{framework}.md", {"operators": table.for_manual()}, version)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
