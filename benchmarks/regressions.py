"""Times every benchmarked call against another build of this project, in one run."""

import argparse
import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from harness.report import Result, Table, Target, duration, machine
from harness.runtimes import Runtime, ours
from harness.turns import CPU_CLOCK, WALL_CLOCK, Job, import_sampler, ratio, take_turns
from suites import calls, crossings, tensors
from suites.contest import Contest, bind_annotated, bind_subject

Bind = Callable[[Runtime], str]


def cases() -> Iterator[tuple[str, Bind, Job]]:
    """The library of `bind_annotated` is compiled with each build's own headers."""
    for case in (*crossings.CASES, *tensors.CASES):
        yield case.name, bind_subject, case.job
    for name, job in calls.KEEPING_THE_GIL.items():
        yield f"{name}, `keep_gil()`", bind_annotated, job
    for name, side, job, expression in calls.KEYWORDS:
        bind = bind_annotated if side == "annotated" else bind_subject
        yield f"keywords: {name}", bind, replace(job, expression=expression)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds the other `tvm_ffi`")
    parser.add_argument("only", nargs="*", metavar="TEXT", help="run the cases that hold a TEXT")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.add_argument("--rounds", type=int, default=31)
    options = parser.parse_args()
    folder = options.folder.resolve()
    builds = {"this": ours(), "other": Runtime(folder / "tvm_ffi", (folder,))}
    clock = CPU_CLOCK if options.cpu_time else WALL_CLOCK

    def result(samplers: dict[str, Callable[[], float]]) -> Result:
        this, other = take_turns(samplers, options.rounds).values()
        return Result([duration(this), duration(other)], ratio(this, other))

    def call(bind: Bind, job: Job) -> Result:
        samplers = {}
        for name, build in builds.items():
            worker = contest.worker(build, torch="torch" in job.setup)
            samplers[name] = worker.sampler(replace(job, setup=bind(build) + job.setup))
        return result(samplers)

    def importing() -> Result:
        return result({n: import_sampler(b, "tvm_ffi", "True", clock) for n, b in builds.items()})

    print(machine())
    table, most = Table("Builds", ["This", "Other"], "Times the cost"), Target(1.03, is_upper=True)
    with ExitStack() as processes:
        contest = Contest(clock, options.rounds, options.only, False, processes)
        for name, bind, job in cases():
            contest.measure(table, name, most, functools.partial(call, bind, job))
        contest.measure(table, "`import tvm_ffi`", most, importing)
    return int(table.failed)


if __name__ == "__main__":
    sys.exit(main())
