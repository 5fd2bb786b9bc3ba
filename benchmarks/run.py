"""Times this runtime against Apache TVM FFI. docs/performance.md gives the method.

The status is 1 if a case failed or gave a wrong result. A missed target is only reported.
"""

import argparse
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from typing import NoReturn

from harness.chart import chart
from harness.report import Table, add_publish_option, machine, publish
from harness.runtimes import ROOT
from harness.turns import CPU_CLOCK, WALL_CLOCK, Job
from suites import calls, crossings, growth, programs, tensors, torch_calls
from suites.contest import Contest, bound

SUITES = {
    "crossings": crossings.run,
    "gil": calls.keeping_the_gil,
    "keywords": calls.keywords,
    "plans": calls.plans,
    "torch": torch_calls.against_peer,
    "torch-contracts": torch_calls.contracts,
    "tensors": tensors.run,
    "programs": programs.run,
    "time": growth.time,
    "memory": growth.memory,
    "wrappers": growth.wrappers,
}
# Regression checks, which are printed but tell a reader of the manual nothing.
UNPUBLISHED = ("time", "memory", "wrappers")
HEADLINES = {
    "three torch tensors": "A call with three torch tensors",
    "12 torch tensors and 7 scalars": "A call with 12 torch tensors and 7 scalars",
    "three numpy arrays": "A call with three numpy arrays",
    "two ints": "A call with two ints",
    "empty call": "An empty call",
    "construct an object": "Constructing an object",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("only", nargs="*", metavar="TEXT", help="run the cases whose 'table: name' holds a TEXT")
    add("--cpu-time", action="store_true", help="count the thread's CPU time, for a busy machine")
    add("--rounds", type=int, default=31, help="turns for each competitor (default: 31)")
    add("--no-references", action="store_true", help="leave out all but the peer in Crossings")
    add_publish_option(parser)
    add("--script", type=int, metavar="N", help="print a program that runs one case N times")
    arguments = parser.parse_args()
    if arguments.rounds < 2:
        parser.error("--rounds must be at least 2")
    if arguments.publish and (arguments.cpu_time or arguments.no_references):
        parser.error("--publish needs the wall clock and the references")
    if arguments.publish and arguments.only:
        parser.error("--publish needs every case")
    if arguments.script is not None and len(arguments.only) != 1:
        parser.error("--script needs one case")
    return arguments


class ScriptWriter(Contest):
    """Prints the first job that it is given as a program for a profiler, and exits."""

    def sampler(self, side: str, job: Job) -> NoReturn:
        setup = bound(side, job).setup
        print(f"{setup}\ndef run():\n    for _ in range({self.rounds}):\n        {job.expression}")
        print("run()")
        sys.exit(0)


def write_script(text: str, count: int) -> NoReturn:
    writer = ScriptWriter(WALL_CLOCK, count, [text], False, ExitStack())
    for name in ("crossings", "gil", "keywords", "tensors", "time"):
        SUITES[name](writer)
    sys.exit(f"no timed call matches {text!r}")


def write(tables: Mapping[str, Table]) -> None:
    # These time again what the first table holds, and a figure should stand once.
    repeats = ("gil", "keywords", "plans")
    shown = {name: table for name, table in tables.items() if name not in UNPUBLISHED}
    publish("performance.md", {n: t.for_manual(ratios_only=n in repeats) for n, t in shown.items()})
    found = {row.name: row.result and row.result.value for row in tables["crossings"].rows}
    rows = (f"| {text} | {found[name]:.1f} |" for name, text in HEADLINES.items())
    publish(
        "../README.md", {"headlines": "\n".join(["| Case | Times faster |", "|---|--:|", *rows])}
    )
    drawing = chart("Times faster than Apache TVM FFI 0.1.16", tables["crossings"].rows)
    (ROOT / "docs" / "performance.svg").write_text(drawing, encoding="utf-8")


def main() -> None:
    arguments = parse_arguments()
    if arguments.script is not None:
        write_script(arguments.only[0], arguments.script)
    print(machine())
    clock = CPU_CLOCK if arguments.cpu_time else WALL_CLOCK
    with ExitStack() as processes:
        references = not arguments.no_references
        contest = Contest(clock, arguments.rounds, arguments.only, references, processes)
        tables = {name: run(contest) for name, run in SUITES.items()}
    if not any(table.rows for table in tables.values()):
        sys.exit(f"no case matches {' or '.join(map(repr, arguments.only))}")
    if any(table.failed for table in tables.values()):
        sys.exit("some cases failed" + (", so nothing was written" if arguments.publish else ""))
    if arguments.publish:
        write(tables)


if __name__ == "__main__":
    main()
