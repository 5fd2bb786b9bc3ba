"""The cost of calls that keep the GIL, and of what a plan does: keywords and conversions."""

from dataclasses import replace

from harness.report import Table

from suites import jobs
from suites.contest import Contest

_FUNCTIONS = {
    "empty call": jobs.EMPTY,
    "two ints": jobs.TWO_INTS,
    "a 23-character str": jobs.STRING,
    "an object in and out": jobs.OBJECT,
}
KEEPING_THE_GIL = _FUNCTIONS | {"method call": jobs.METHOD}

_RELEASING = replace(jobs.TWO_INTS, setup="f = lib.find('add_releasing')")
_METHOD = replace(jobs.METHOD, expression="p.dot(1, 1)")
KEYWORDS = (
    ("two ints", "annotated", _RELEASING, "f(a=20, b=22)"),
    ("two ints, reordered", "annotated", _RELEASING, "f(b=22, a=20)"),
    ("two ints, keeping the GIL", "annotated", jobs.TWO_INTS, "f(a=20, b=22)"),
    ("method", "annotated", _METHOD, "p.dot(x=1, y=1)"),
    ("constructor", "annotated", jobs.CONSTRUCT, "Point(x=3, y=4)"),
    ("generated constructor", "ours", jobs.CONSTRUCT_FROM_FIELDS, "Pair(x=3, y=4)"),
)


def keeping_the_gil(contest: Contest) -> Table:
    table = Table("Keeping the GIL", ["Ours", "nanobind"], "Times the cost")
    for name, job in KEEPING_THE_GIL.items():
        contest.compare(table, f"{name}, `keep_gil()`", 1.25, ("annotated", job), ("nanobind", job))
    for name, job in _FUNCTIONS.items():
        kept = replace(job, setup=f"{job.setup}\nf.release_gil = False")
        contest.compare(table, f"{name}, `release_gil`", 1.25, ("ours", kept), ("nanobind", job))
    return table


def keywords(contest: Contest) -> Table:
    table = Table("Keywords", ["Keywords", "Positional"], "Times the cost")
    for name, side, job, expression in KEYWORDS:
        contest.compare(table, name, 1.3, (side, replace(job, expression=expression)), (side, job))
    return table


def plans(contest: Contest) -> Table:
    table = Table("Overloads and conversions", ["This", "Plain"], "Times the cost")
    plain = replace(jobs.OVERLOADED, expression="box.plain(21)")
    contest.compare(table, "the second overload", 1.5, ("ours", jobs.OVERLOADED), ("ours", plain))
    path = replace(
        jobs.STRING, setup=f"{jobs.STRING.setup}\nimport pathlib; text = pathlib.Path(text)"
    )
    contest.compare(table, "a `Path` for a `str`", 5, ("ours", path), ("ours", jobs.STRING))
    return table
