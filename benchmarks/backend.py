"""Times our backend services against those of Apache TVM's own runtime, on two cores.

docs/deploy.md gives the method.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from harness import builds, runtimes
from harness.report import Result, Table, Target, add_publish_option, duration, machine, publish
from harness.runtimes import ROOT
from harness.turns import Job, Sampler, Worker, ratio, take_turns

ROUNDS = 11
REPEATS = 1000

_NO_TVM = "import sys, tvm_ffi\nassert 'tvm' not in sys.modules\n"
_WITH_TVM = "import tvm, tvm_ffi\n"

# TVM's workers spin long after a launch, and would take a core from the other side's turn.
_SETTLE = Job(
    "import time\n"
    "def settle():\n"
    "    while True:\n"
    "        start = time.process_time()\n"
    "        time.sleep(0.01)\n"
    "        if time.process_time() - start < 0.002:\n"
    "            return True",
    "settle()",
    "result",
)


class Side:
    """A live process whose loader gives kernels one implementation of the services."""

    def __init__(self, processes: ExitStack, *, tvm: bool, threads: int) -> None:
        runtime = runtimes.peer_for_tvm().with_clients() if tvm else runtimes.ours()
        self._prelude = f"{_WITH_TVM if tvm else _NO_TVM}assert {runtime.is_loaded}\n"
        worker = Worker(runtime, without=["torch"], variables={"TVM_NUM_THREADS": str(threads)})
        self._worker = processes.enter_context(worker)

    def sampler(self, job: Job, operations: int = 1) -> Sampler:
        turn = self._worker.sampler(Job(self._prelude + job.setup, job.expression, job.check))

        def sample() -> float:
            turn()  # Wakes the pool.
            seconds = turn()
            self._worker.evaluate(_SETTLE, "None")
            return seconds / operations

        sample()
        return sample


def services(expression: str, expected: int) -> Job:
    library = builds.library("services.c", runtimes.ours())
    return Job(f"lib = tvm_ffi.load_module({str(library)!r})", expression, f"result == {expected}")


def mirror(folder: Path) -> Job:
    library = folder / "mirror.so"
    compiler = [sys.executable, str(ROOT / "examples" / "deploy" / "compile.py"), str(library)]
    subprocess.run(compiler, env=runtimes.peer_for_tvm().with_clients().environment(), check=True)
    setup = (
        "import numpy\n"
        f"kernel = tvm_ffi.load_module({str(library)!r}).mirror\n"
        "x, y = numpy.full(4096, 3, 'float32'), numpy.zeros(4096, 'float32')\n"
        "a, b = tvm_ffi.from_dlpack(x), tvm_ffi.from_dlpack(y)"
    )
    return Job(setup, "kernel(a, b)", "(y == 18).all()")


def versus(first: Callable[[], Sampler], second: Callable[[], Sampler]) -> Result:
    """Return the times of both, and how many times faster the first is."""
    a, b = take_turns({"first": first(), "second": second()}, ROUNDS).values()
    return Result([duration(a), duration(b)], ratio(b, a))


def measure(processes: ExitStack, folder: Path) -> dict[str, Table]:
    ours, tvm = (Side(processes, tvm=tvm, threads=2) for tvm in (False, True))
    latency = Table("Services", ["Ours", "Apache TVM"], "Times faster")
    nested = f"lib.allocate({REPEATS}, 1 << 20, 256, 1 << 16)"
    for name, job, operations in (
        ("launch two empty tasks", services(f"lib.launch({REPEATS})", 2 * REPEATS), REPEATS),
        ("launch two tasks with a barrier", services(f"lib.meet({REPEATS})", 2 * REPEATS), REPEATS),
        ("allocate and free 4 KiB", services(f"lib.allocate({REPEATS}, 4096)", REPEATS), REPEATS),
        ("allocate and free three nested blocks", services(nested, 3 * REPEATS), REPEATS),
        ("call `mirror` from Python", mirror(folder), 1),
    ):
        sides = (partial(side.sampler, job, operations) for side in (ours, tvm))
        latency.measure(name, Target(1), partial(versus, *sides))

    scaling = Table("Counting primes", ["Two threads", "One thread"], "Speed-up")
    primes = services("lib.odd_primes(100_000)", 9591)
    for name, two in (("Ours", ours), ("Apache TVM", tvm)):
        one = Side(processes, tvm=two is tvm, threads=1)
        sides = (partial(side.sampler, primes) for side in (two, one))
        scaling.measure(name, None, partial(versus, *sides))
    return {"services": latency, "scaling": scaling}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_publish_option(parser)
    arguments = parser.parse_args()
    print(machine())
    with ExitStack() as processes, tempfile.TemporaryDirectory() as folder:
        tables = measure(processes, Path(folder))
    if any(table.failed for table in tables.values()):
        sys.exit("some cases failed")
    if arguments.publish:
        publish("deploy.md", {name: table.for_manual() for name, table in tables.items()})


if __name__ == "__main__":
    main()
