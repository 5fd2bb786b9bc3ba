"""Measures how much more work two threads do than one, each on objects of its own.

Run it on free-threaded Python, with two idle cores. The first row shows the machine's limit.
"""

import argparse
import functools
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import builds
from harness.report import add_publish_option, duration, publish
from harness.runtimes import ours
from harness.turns import ratio, take_turns

import tvm_ffi
from tvm_ffi.dataclasses import py_class

# What a thread makes for itself, and what it then repeats. Classes and functions are shared.
CASES = {
    "Python alone: read and write a `list`": ("it = [0]", "it[0] = it[0]"),
    "Construct an object": ("", "Pair(1, 'text')"),
    "Read a field": ("it = Pair(1, 'text')", "it.number"),
    "Write a field": ("it = Pair(1, 'text')", "it.number = 2"),
    "Read a `List`": ("it = List([1])", "it[0]"),
    "Write a `List`": ("it = List([1])", "it[0] = 2"),
    "`append` and `pop`": ("it = List()", "it.append(2); it.pop()"),
    "Read an object from a `List`": ("it = List([Pair(1, 'text')])", "it[0]"),
    "Read a `Dict`": ("it = Dict({'key': 1})", "it['key']"),
    "Add and delete a key": ("it = Dict({n: n for n in range(9)})", "it[-1] = 2; del it[-1]"),
    "`keep_gil` function": ("", "add(1, 2)"),
    "`keep_gil` method": ("it = Point(1, 2)", "it.sum()"),
    "`structural_hash`": ("it = List([1, 2])", "tvm_ffi.structural_hash(it)"),
}
REPEATS = 500_000


@py_class("threads.Pair")
class Pair(tvm_ffi.Object):
    number: int
    text: str


def shared_names() -> dict[str, Any]:
    tvm_ffi.load_module(builds.library("annotated.cc", ours()))
    point = tvm_ffi.register_object("annotated.Point")(type("Point", (tvm_ffi.Object,), {}))
    add = tvm_ffi.get_global_func("annotated.add")
    classes = {"List": tvm_ffi.List, "Dict": tvm_ffi.Dict, "Pair": Pair, "Point": point}
    return {**classes, "add": add, "tvm_ffi": tvm_ffi}


def sample(work: Callable[[threading.Barrier], None], count: int) -> float:
    """Return the seconds that pass for each repeat, when that many threads share them."""
    times: list[float] = []
    barrier = threading.Barrier(count, lambda: times.append(time.perf_counter()))
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(work, [barrier] * count))
    return (times[1] - times[0]) / (count * REPEATS)


def row(name: str, names: dict[str, Any]) -> str:
    setup, statement = CASES[name]
    lines = [setup, "barrier.wait()", f"for _ in range({REPEATS}): {statement}", "barrier.wait()"]
    exec("def work(barrier):\n    " + "\n    ".join(lines), names)
    times = take_turns({n: functools.partial(sample, names["work"], int(n)) for n in "12"}, 31)
    return f"| {name} | {duration(times['1'])} | {ratio(times['1'], times['2']).median:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_publish_option(parser)
    options = parser.parse_args()
    if getattr(sys, "_is_gil_enabled", lambda: True)():
        parser.error("this interpreter has a GIL")
    names = shared_names()
    heading = ["| Each thread | One thread | Work of two over one |", "| --- | ---: | ---: |"]
    table = "\n".join([*heading, *(row(name, names) for name in CASES)])
    print(table)
    if options.publish:
        publish("platforms.md", {"threads": table})


if __name__ == "__main__":
    main()
