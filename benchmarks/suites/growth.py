"""How time and memory grow with ten times the input, and how large a wrapper object is."""

from collections.abc import Callable
from functools import partial

from harness import builds, runtimes
from harness.report import Result, Table, Target
from harness.turns import Job, Worker

from suites import jobs
from suites.contest import Contest, bound

# Linear growth gives 10 and quadratic 100. Caches and tables that double blur the first.
_LINEAR = 15

_SIZED: dict[str, tuple[Callable[[int], Job], int]] = {
    "list of ints in": (jobs.list_in, 1000),
    "dict of str keys in": (jobs.dict_in, 100),
    "iterate ints": (jobs.iterate, 1000),
    "map items": (jobs.items, 100),
    "structural equality": (jobs.structural_equal, jobs.TREE_NODES),
    "structural hash": (jobs.structural_hash, jobs.TREE_NODES),
    "JSON graph, written": (jobs.write_graph, jobs.TREE_NODES),
    "JSON graph, read": (jobs.read_graph, jobs.TREE_NODES),
}

_PEAK = """
import ctypes, gc
heap = ctypes.PyDLL(None)
heap.heap_peak.restype = ctypes.c_int64
def peak(action):
    gc.collect()
    heap.heap_reset()
    action()
    return heap.heap_peak()
"""

_WRAPPED = {
    "object": "lib.Point(i, i)",
    "`Function`": "tvm_ffi.convert(lambda: i)",
    "`Array`": "tvm_ffi.convert([i])",
    "`Map`": "tvm_ffi.convert({i: i})",
    "`Tensor`": "tvm_ffi.from_dlpack(numpy.zeros(1))",
}
_WRAPPERS = 10_000


def _peak_bytes(side: str, job: Job) -> int:
    """Return the most heap memory that the job holds at once, Python's objects included."""
    runtime = runtimes.peer() if side == "peer" else runtimes.ours()
    variables = {"LD_PRELOAD": str(builds.library("heap_meter.c")), "PYTHONMALLOC": "malloc"}
    metered = bound(side, Job(_PEAK + job.setup, job.expression, job.check))
    with Worker(runtime, without=["torch"], variables=variables) as worker:
        return int(worker.evaluate(metered, f"peak(lambda: {job.expression})"))


def time(contest: Contest) -> Table:
    table = Table("Growth of time", ["Ten times the size", "The size"], "Times the cost")
    for name, (job, size) in _SIZED.items():
        large, small = ("ours", job(10 * size)), ("ours", job(size))
        contest.compare(table, f"{name}, {size:,}", _LINEAR, large, small)
    return table


def _memory(job: Callable[[int], Job], size: int) -> Result:
    large, small = _peak_bytes("ours", job(10 * size)), _peak_bytes("ours", job(size))
    return Result([f"{large:,} B", f"{small:,} B"], large / small)


def memory(contest: Contest) -> Table:
    table = Table("Growth of memory", ["Ten times the size", "The size"], "Times the peak")
    for name, (job, size) in _SIZED.items():
        target = Target(_LINEAR, is_upper=True)
        contest.measure(table, f"{name}, {size:,}", target, partial(_memory, job, size))
    return table


def _wrapper(make: str) -> Result:
    setup = (
        f"import numpy\narray = tvm_ffi.convert([{make} for i in range({_WRAPPERS})])\n"
        f"kind = type(array[0]); slots = [None] * {_WRAPPERS}\n"
        "def wrap():\n"
        "    for i, wrapper in enumerate(array):\n"
        "        slots[i] = wrapper\n"
        "    del wrapper\n"
        "    for i in range(len(slots)):\n"
        "        slots[i] = type(slots[i])\n"
        "    return slots"
    )
    job = Job(setup, "wrap()", "set(result) == {kind} and hasattr(kind, '__chandle__')")
    ours, peer = (round(_peak_bytes(side, job) / _WRAPPERS) for side in ("ours", "peer"))
    return Result([f"{ours} B", f"{peer} B"], ours / peer)


def wrappers(contest: Contest) -> Table:
    table = Table("Wrapper size", ["Ours", "Apache's"], "Times the size")
    for name, make in _WRAPPED.items():
        contest.measure(table, name, Target(1, is_upper=True), partial(_wrapper, make))
    return table
