"""Every crossing between Python and C++, against the peer and the references."""

from dataclasses import replace

from harness import runtimes
from harness.report import Result, Table, Target, duration
from harness.turns import Job, import_sampler, ratio, take_turns

from suites import jobs
from suites.contest import REFERENCES, Case, Contest

_EVERYONE: dict[str, Job | None] = dict.fromkeys(REFERENCES)
_EXTENSIONS: dict[str, Job | None] = dict.fromkeys(("nanobind", "pybind11", "floor"))
_BUILT_IN: dict[str, Job | None] = {"floor": None}

CASES = (
    Case("empty call", 1.6, jobs.EMPTY, _EVERYONE),
    Case("two ints", 2.2, jobs.TWO_INTS, _EVERYONE),
    Case(
        "a 23-character str",
        3,
        jobs.STRING,
        _EXTENSIONS | {"ctypes": replace(jobs.STRING, expression="f(text.encode())")},
    ),
    Case("an object in and out", 2.5, jobs.OBJECT, _EXTENSIONS),
    Case(
        "three `Tensor`s",
        2,
        jobs.three(jobs.TENSOR),
        {"floor": Job("f = lib.find('ignore'); a = b = c = f", "f(a, b, c)", "result == 3")},
    ),
    Case(
        "three numpy arrays",
        2,
        jobs.three(jobs.NUMPY),
        _EXTENSIONS | {"ctypes": jobs.three(jobs.NUMPY, "{}.ctypes.data")},
    ),
    Case(
        "three torch tensors",
        1.6,
        jobs.three(jobs.TORCH),
        {"nanobind": None, "ctypes": jobs.three(jobs.TORCH, "{}.data_ptr()")},
    ),
    Case("12 torch tensors and 7 scalars", 2, jobs.wide(jobs.TORCH)),
    Case(
        "call that calls back into Python",
        1.8,
        jobs.CALLBACK,
        _EXTENSIONS | {"ctypes": replace(jobs.CALLBACK, expression="f(Callback(g), 41)")},
    ),
    Case(
        "C++ error caught in Python, backtrace kept",
        5,
        jobs.ERROR_WITH_BACKTRACE,
        dict.fromkeys(_EXTENSIONS, jobs.ERROR),
    ),
    Case("construct an object", 10, jobs.CONSTRUCT, _EXTENSIONS),
    Case("construct an object, generated constructor", 10, jobs.CONSTRUCT_FROM_FIELDS),
    Case("read an int field", 1.4, jobs.FIELD, _EXTENSIONS),
    Case("method call", 1.8, jobs.METHOD, _EXTENSIONS),
    Case("overloaded method call", 1, jobs.OVERLOADED),
    Case(
        "list of 1,000 ints in",
        4,
        jobs.list_in(),
        _EXTENSIONS
        | {"ctypes": replace(jobs.list_in(), expression="f((c_int64 * 1000)(*items), 1000)")},
    ),
    Case("dict of 100 str keys in", 2.5, jobs.dict_in(), _EXTENSIONS),
    Case("`array[i]`", 20, jobs.INDEX, _BUILT_IN),
    Case("iterate 1,000 ints", 40, jobs.iterate(), _BUILT_IN),
    Case("`map[key]`", 6, jobs.LOOK_UP, _BUILT_IN),
    Case("100 map items", 8, jobs.items(), _BUILT_IN),
    Case("structural equality, 5,461 nodes", 2, jobs.structural_equal()),
    Case("structural hash, 5,461 nodes", 2, jobs.structural_hash()),
    Case("JSON graph of the same tree, written", 5, jobs.write_graph()),
    Case("JSON graph of the same tree, read", 5, jobs.read_graph()),
)


def _import(contest: Contest, *without: str) -> Result:
    check = "list(tvm_ffi.convert([1, 2])) == [1, 2]"
    samplers = {
        "ours": import_sampler(runtimes.ours(), "tvm_ffi", check, contest.clock, without),
        "peer": import_sampler(runtimes.peer(), "tvm_ffi", check, contest.clock, without),
    }
    ours, peer = take_turns(samplers, min(contest.rounds, 11)).values()
    return Result([duration(ours), duration(peer), *[""] * len(REFERENCES)], ratio(peer, ours))


def run(contest: Contest) -> Table:
    table = Table("Crossings", ["Ours", "Apache's", *REFERENCES[:-1], "Floor"], "Times faster")
    for case in CASES:
        contest.against_peer(table, case, REFERENCES)
    name = "`import tvm_ffi`, without torch"
    contest.measure(table, name, Target(10), lambda: _import(contest, "torch"))
    # The peer also imports these if they are installed, and their cost varies a lot.
    optional = ("torch", "ml_dtypes", "cuda")
    name = "`import tvm_ffi`, without any optional package"
    contest.measure(table, name, None, lambda: _import(contest, *optional))
    return table
