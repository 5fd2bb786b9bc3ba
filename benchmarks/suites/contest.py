"""The competitors of one run: their live processes, and the source that gives each its `lib`."""

import functools
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from harness import builds, runtimes
from harness.report import Result, Table, Target, duration
from harness.runtimes import Runtime
from harness.turns import Job, Sampler, Worker, ratio, take_turns

REFERENCES = ("nanobind", "pybind11", "ctypes", "floor")

_BIND_FFI = """\
import types, tvm_ffi, tvm_ffi.serialization
assert {is_loaded}, "another runtime was imported"
module = tvm_ffi.load_module({library!r})
lib = vars(tvm_ffi).setdefault("_{prefix}", types.SimpleNamespace())
for name in {classes!r}:
    if not hasattr(lib, name):
        cls = type(name, (tvm_ffi.Object,), {{}})
        setattr(lib, name, tvm_ffi.register_object("{prefix}." + name)(cls))
lib.find = lambda name: tvm_ffi.get_global_func("{prefix}." + name)
lib.convert = tvm_ffi.convert
"""

_BIND_EXTENSION = """\
import sys, types
sys.path.append({folder!r})
import {name} as module
lib = types.SimpleNamespace(**vars(module), find=vars(module).get, convert=lambda value: value)
"""

_BIND_CTYPES = """\
import ctypes, types
from ctypes import c_char_p, c_int64, c_void_p, py_object
module = ctypes.CDLL({library!r})
Callback = ctypes.CFUNCTYPE(c_int64, c_int64)
signatures = {{
    "empty": (None,),
    "add": (c_int64, c_int64, c_int64),
    "length": (c_int64, c_char_p),
    "three": (c_int64, c_void_p, c_void_p, c_void_p),
    "apply": (c_int64, Callback, c_int64),
    "total": (c_int64, c_void_p, c_int64),
}}
lib = types.SimpleNamespace(find=lambda name: ctypes.CFUNCTYPE(*signatures[name])((name, module)))
"""


def _bind_ffi(runtime: Runtime, library: Path, classes: Sequence[str]) -> str:
    prefix = library.stem.removeprefix("lib")
    return _BIND_FFI.format(
        is_loaded=runtime.is_loaded, library=str(library), prefix=prefix, classes=classes
    )


def bind_subject(runtime: Runtime) -> str:
    library = builds.library("subject.cc", runtimes.peer())
    return _bind_ffi(runtime, library, ["Point", "Pair", "Box", "Node"])


def bind_annotated(runtime: Runtime) -> str:
    return _bind_ffi(runtime, builds.library("annotated.cc", runtime), ["Point"])


def _bind_extension(path: Path) -> str:
    return _BIND_EXTENSION.format(folder=str(path.parent), name=path.stem)


_PRELUDES: Mapping[str, Callable[[], str]] = {
    "ours": lambda: bind_subject(runtimes.ours()),
    "peer": lambda: bind_subject(runtimes.peer()),
    "annotated": lambda: bind_annotated(runtimes.ours()),
    "nanobind": lambda: _bind_extension(builds.with_nanobind()),
    "pybind11": lambda: _bind_extension(builds.with_pybind11()),
    "floor": lambda: _bind_extension(builds.floor()),
    "ctypes": lambda: _BIND_CTYPES.format(library=str(builds.library("plain.c"))),
}


@functools.cache
def _prelude(side: str) -> str:
    return _PRELUDES[side]()


def bound(side: str, job: Job) -> Job:
    """Return the job with `lib` defined as that competitor's version of the library."""
    return Job(_prelude(side) + job.setup, job.expression, job.check)


@dataclass(frozen=True)
class Case:
    """A job that both runtimes do, and the least times by which ours must be faster."""

    name: str
    target: float | None
    job: Job
    references: Mapping[str, Job | None] = field(default_factory=dict)
    """The references that can do it too, each with a job of its own where it needs one."""


@dataclass
class Contest:
    clock: str
    rounds: int
    only: Sequence[str]
    with_references: bool
    processes: ExitStack
    _workers: dict[tuple[Runtime, bool], Worker] = field(default_factory=dict)

    def wants(self, table: Table, name: str) -> bool:
        text = f"{table.title}: {name}".replace("`", "").lower()
        return not self.only or any(part.lower() in text for part in self.only)

    def measure(
        self, table: Table, name: str, target: Target | None, measure: Callable[[], Result]
    ) -> None:
        if self.wants(table, name):
            table.measure(name, target, measure)

    def worker(self, runtime: Runtime, *, torch: bool) -> Worker:
        """Return the runtime's process. The peer imports torch if it can, which takes seconds."""
        if (runtime, torch) not in self._workers:
            worker = Worker(runtime, clock=self.clock, without=() if torch else ("torch",))
            self._workers[runtime, torch] = self.processes.enter_context(worker)
        return self._workers[runtime, torch]

    def sampler(self, side: str, job: Job) -> Sampler:
        if side in REFERENCES:
            runtime = Runtime(Path())
        else:
            runtime = runtimes.peer() if side == "peer" else runtimes.ours()
        return self.worker(runtime, torch="torch" in job.setup).sampler(bound(side, job))

    def against_peer(self, table: Table, case: Case, references: Sequence[str] = ()) -> None:
        """Add a row with the columns ours, peer and the given references."""

        def measure() -> Result:
            jobs = {"ours": case.job, "peer": case.job}
            if self.with_references:
                jobs |= {side: job or case.job for side, job in case.references.items()}
            samplers = {side: self.sampler(side, job) for side, job in jobs.items()}
            samples = take_turns(samplers, self.rounds)
            cells = [duration(samples.get(side)) for side in ("ours", "peer", *references)]
            return Result(cells, ratio(samples["peer"], samples["ours"]))

        self.measure(table, case.name, Target(case.target) if case.target else None, measure)

    def compare(
        self, table: Table, name: str, most: float, first: tuple[str, Job], second: tuple[str, Job]
    ) -> None:
        """Add a row in which the first side and job may cost `most` times the second."""

        def measure() -> Result:
            samplers = {"first": self.sampler(*first), "second": self.sampler(*second)}
            a, b = take_turns(samplers, self.rounds).values()
            return Result([duration(a), duration(b)], ratio(a, b))

        self.measure(table, name, Target(most, is_upper=True), measure)
